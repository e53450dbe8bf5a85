#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# suite.sh RESULTS NAME: run one suite, print its log, and add its verdicts to the file RESULTS.
. "$(dirname "$0")/lib.sh"

results=$1 suite=$2 status=0
log=$BUILD/logs/test-${suite//\//-}.tap
say "Running $suite (log: ${log#"$PWD"/})"
bash "$HARNESS/tests/$suite.sh" </dev/null >"$log" || status=$?
if ((status)); then
	grep -qa '^not ok\b' "$log" || printf '\nnot ok - the suite ended with status %d\n' "$status" >>"$log"
elif ! grep -qaE '^(not )?ok\b' "$log"; then
	printf '\nnot ok - the suite reported nothing\n' >>"$log"
fi

lock "$results"
echo "# $suite took $SECONDS s"
cat "$log"
awk -v suite="$suite" '/^(not )?ok( |$)/ { print suite ": " $0 }' "$log" >>"$results"
