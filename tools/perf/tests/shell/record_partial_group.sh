#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record of a group with a member that does not open

err=0
perfdata=$(mktemp /tmp/__perf_test.perf.data.XXXXX)
trap 'rm -f "$perfdata" "$perfdata.old"' EXIT

bad=software/config=999/

# Arguments: the events to record, and those that the file must have samples of.
check() {
	local sampled

	perf record -q -B -c 1 -o "$perfdata" -e "$1" true 2> /dev/null
	sampled=$(perf script -i "$perfdata" -F event | grep -oE '[a-z]+-faults' | sort -u | xargs)
	if [ "$sampled" != "$2" ]; then
		echo "$1: expected samples of '$2', got '$sampled'"
		err=1
	fi
}

check "{page-faults,$bad}" "page-faults"
check "{page-faults,$bad,minor-faults}" "minor-faults page-faults"
check "{page-faults,$bad,minor-faults}:S" "minor-faults page-faults"
check "{page-faults,$bad},{minor-faults,major-faults/period=1000000/}" "minor-faults page-faults"
check "{$bad,minor-faults},page-faults" "page-faults"

exit $err
