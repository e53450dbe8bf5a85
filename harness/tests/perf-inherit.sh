#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Inheritance, groups and tool events in perf: the series' "perf test" suites, then its own PMUs.
. "$(dirname "$0")/perf-test/lib.sh"

build kernel perf
TIMEOUT=900 perf_test \
	'Parsing of inherit terms' \
	'inherit and no-inherit terms in stat, record and top' \
	'inherit and no-inherit terms on tracepoints' \
	'Groups of software context events' \
	'perf stat of a group with a member that does not open' \
	'perf record of a group with a member that does not open' \
	'perf stat times of a workload' \
	'Reasons why an event does not open'

# One boot serves the rest. Counting instructions makes the times independent of the host's load.
measure() {
	ICOUNT=1 guest "$(cat <<-'END'
		spin=(sh -c 'perf test -w noploop 0.05; true')
		count() { "${@:2}" -- "${spin[@]}" 2>&1 | awk -F, -v name="$1" '{ printf "%s %s", NR == 1 ? name : "", $1 } END { print "" }'; }
		count tree perf stat -x, -e cputime/user,no-inherit/,cputime/user/,task-clock/no-inherit/
		count reverse perf stat -x, -i -e cputime/user/,cputime/user,inherit/
		echo 2 >/proc/sys/kernel/perf_event_paranoid
		count unprivileged setpriv --bounding-set=-all perf stat -x, -e '{cputime/user/,cputime/irq/,cputime/system/}'
		perf record -q -B -o /tmp/perf.data -c 1000000 -e '{task-clock,cputime/user/,cputime/system/}:S' -- "${spin[@]}"
		perf script -i /tmp/perf.data -F period,event | awk '{ sum[$2] += $1 } END {
			print "samples", sum["task-clock:"], sum["cputime/user/:"], sum["cputime/system/:"] }'
	END
	)" | tee "$TMP/measured"
}

# holds NAME CONDITION: an awk condition on the line that the guest printed under that name.
holds() {
	grep "^$1 " "$TMP/measured" | tee /dev/stderr | awk "{ ok = ($2) } END { exit !ok }"
}

# shellcheck disable=SC2016 # awk's fields
{
	check "the guest measures a shell whose child spins for 50 ms" measure
	check "cputime/user,no-inherit/ is the shell's own time, beside the tree's" \
		holds tree '$2 > 0 && $2 <= $4 * 1e6 && $3 - $2 > 45e6'
	check "cputime/user,inherit/ overrides -i" holds reverse '$2 > 0 && $2 < 5e6 && $3 - $2 > 45e6'
	check "a group counts without the member that needs privilege" \
		holds unprivileged '$2 > 45e6 && $3 $4 == "<notsupported>" && $5 > 0'
	check "a clock's samples carry user and system time that add up to it" \
		holds samples '$3 > 45e6 && $4 > 0 && $3 + $4 > 0.95 * $2 && $3 + $4 < 1.01 * $2'
}
