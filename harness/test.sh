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
# A guest keeps one host CPU busy. Slow suites rebuild what the others boot, so they take turns.
printf '%s\n' "${suites[@]}" | sed '/^slow\//d' | xargs -rn1 -P"$JOBS" "$HARNESS/suite.sh" "$TMP/results"
printf '%s\n' "${suites[@]}" | sed '/^slow\//!d' | xargs -rn1 "$HARNESS/suite.sh" "$TMP/results"

awk '$2 == "not" { failed++; print; next }
	toupper($0) ~ /# SKIP/ { skipped++; print; next }
	{ passed++ }
	END {
		if (skipped) print skipped " skipped"
		printf "%d passed, %d failed\n", passed, failed
		exit failed > 0
	}' "$TMP/results"
