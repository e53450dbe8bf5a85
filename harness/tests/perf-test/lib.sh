# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What a suite that runs "perf test" sources.
. "$(dirname "${BASH_SOURCE[0]}")/../../tap.sh"

JUNIT=$HARNESS/tests/perf-test/junit.py

# perf_report [SUITE...]: run those suites of "perf test", or all, in one guest and print the
# JUnit report. perf finds its shell tests from the current folder, where some of them also write.
perf_report() {
	guest "cd /tmp && ln -s ${SRC@Q}/tools/perf source &&
		{ perf test --verbose --sequential --junit=report.xml ${*@Q} >&2; cat report.xml; }"
}

# perf_test SUITE...: the same, as TAP. The report repeats all that the log has of a failure.
perf_test() {
	perf_report "$@" 2>"$TMP/perf-test.log" | "$JUNIT" tap "$@" ||
		die "perf test made no report:"$'\n'"$(tail -n 40 "$TMP/perf-test.log")"
}
