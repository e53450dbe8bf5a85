#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's own perf, which knows nothing of the series, counts both PMUs.
# shellcheck disable=SC2016 # the guest's and awk's variables
. "$(dirname "$0")/../tap.sh"

export PERF=/usr/bin/perf
build kernel

# Each command runs for long enough that its start-up does not matter.
measure_cputime() {
	ICOUNT=1 guest 'count() {
			$prefix perf stat -x, -e cputime/user/,cputime/system/,task-clock -- "${@:2}" 2>&1 | sed "s/^/$who-$1,/"
		}
		echo 2 >/proc/sys/kernel/perf_event_paranoid
		for who in root nobody; do
			[ $who = root ] || prefix="setpriv --reuid=65534 --regid=65534 --clear-groups"
			count spin /guest/busybox/awk "BEGIN { while (i++ < 200000); }"
			count copy /guest/busybox/dd if=/dev/zero of=/dev/null bs=1M count=1000 status=none
		done' | tee "$TMP/counts"
}

# mostly NAME ROW: the first (user) or second (system) row has nine tenths of
# the task clock, and the two add up to it.
mostly() {
	grep "^$1," "$TMP/counts" | tee /dev/stderr | awk -F, -v row="$2" '{ count[NR] = $2; units = units $3 " " }
		END {
			total = count[3] * 1e6; sum = count[1] + count[2]
			exit !(units == "ns ns msec " && count[row] > 0.9 * total && sum > 0.97 * total && sum < 1.005 * total)
		}'
}

# The nested monitor runs APERF at 1.5 times MPERF.
aperfmperf() {
	NESTED=1 guest "perf stat -x, -e '{aperfmperf/aperf/,aperfmperf/mperf/}' \
		awk 'BEGIN { while (i++ < 200000); }' 2>&1" | tee /dev/stderr |
		awk -F, '{ count[NR] = $1; units = units $2 " " }
			END { exit !(units == "cycles cycles " && count[1] > 1.455 * count[2] && count[1] < 1.545 * count[2]) }'
}

echo "# $($PERF version)"
check "it opens cputime events" measure_cputime
for who in root nobody; do
	check "as $who: a loop is user time, in ns" mostly "$who-spin" 1
	check "as $who: reading /dev/zero is system time, in ns" mostly "$who-copy" 2
done
check "aperfmperf counts cycles, in the modelled ratio" aperfmperf
