#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# test.sh [--all]: run the suites and add up their TAP lines.
# Each suite chooses its own guests.
export ARCH=x86_64 FLAVOR=
. "$(dirname "$0")/lib.sh"

shopt -s nullglob
cd "$HARNESS/tests"
suites=(*.sh)
[[ ${1:-} != --all ]] || suites+=(slow/*.sh)
suites=("${suites[@]%.sh}")
[[ -z ${SUITES:-} ]] || read -ra suites <<<"${SUITES//,/ }"
for suite in "${suites[@]}"; do
	[[ -f $suite.sh ]] || die "there is no suite harness/tests/$suite.sh"
done
unset SUITES

cd "$ROOT"
mkdir -p "$BUILD/logs"
for suite in "${suites[@]}"; do
	log=$BUILD/logs/test-${suite//\//-}.tap start=$SECONDS status=0
	echo "# $suite"
	bash "$HARNESS/tests/$suite.sh" </dev/null | tee "$log" || status=$?
	if ((status)); then
		grep -qa '^not ok\b' "$log" || printf '\nnot ok - the suite ended with status %d\n' "$status" | tee -a "$log"
	elif ! grep -qaE '^(not )?ok\b' "$log"; then
		printf '\nnot ok - the suite reported nothing\n' | tee -a "$log"
	fi
	echo "# $suite took $((SECONDS - start)) s"
	awk -v suite="$suite" '/^(not )?ok( |$)/ { print suite ": " $0 }' "$log" >>"$TMP/results"
done

awk '$2 == "not" { failed++; print; next }
	toupper($0) ~ /# SKIP/ { skipped++; print; next }
	{ passed++ }
	END {
		if (skipped) print skipped " skipped"
		printf "%d passed, %d failed\n", passed, failed
		exit failed > 0
	}' "$TMP/results"
