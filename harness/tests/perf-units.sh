#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Units, scales, CSV and JSON in perf: the series' "perf test" suites, then recordings from Debian's perf.
. "$(dirname "$0")/perf-test/lib.sh"

build kernel perf

# The tests want a locale with a decimal comma, which is slow to compile in the guest.
localedef -i de_DE -f ISO-8859-1 "$TMP/de_DE"
guest() { SHARE=$TMP "$HARNESS/boot.sh" "export LOCPATH=${TMP@Q}; $1"; }

TIMEOUT=900 perf_test \
	'Test api io' \
	'Metrics in CSV and JSON' \
	'perf stat digits, quoting and locale' \
	'Units and scales of event aliases' \
	'Units and scales in recordings'

guest "${HARNESS@Q}/tests/perf-units/exchange.sh /usr/bin/perf perf"
