#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Groups of software context events

err=0
dir=$(mktemp -d /tmp/__perf_test.software_groups.XXXXX)
trap 'rm -rf "$dir"' EXIT

type=100
for pmu in cpu aperfmperf cputime msr other; do
	mkdir -p "$dir/bus/event_source/devices/$pmu"
	echo $((type++)) > "$dir/bus/event_source/devices/$pmu/type"
done
mkdir -p "$dir/bus/event_source/devices/software"
echo 1 > "$dir/bus/event_source/devices/software/type"

# Arguments: "kept" or "split", and the group.
check_parse() {
	local output result=kept

	output=$(SYSFS_PATH=$dir perf record --dry-run -e "$2" 2>&1) || result=refused
	[[ $output == *regrouped* ]] && result="split"
	if [ "$result" != "$1" ]; then
		echo "$2 is $result, not $1: $output"
		err=1
	fi
}

check_parse kept '{cpu-clock,msr/config=0/}'
check_parse kept '{msr/config=0/,cpu-clock}'
check_parse kept '{cpu-clock,mem:0x1000:w}'
check_parse kept '{cpu-clock,cputime/config=0/,cputime/config=2/}:S'
check_parse kept '{aperfmperf/config=0/,cputime/config=0/}'
check_parse kept '{cpu/config=0/,cputime/config=0/,aperfmperf/config=0/}'
check_parse kept '{cputime/config=0/,cpu/config=0/}'
check_parse split '{cpu/config=0/,cputime/config=0/,other/config=0/}'
check_parse split '{duration_time,cpu-clock}'
check_parse split '{duration_time,cpu/config=0/}'

for event in msr/tsc/ cputime/system/ aperfmperf/mperf/; do
	if ! perf stat -e "$event" true > /dev/null 2>&1; then
		echo "Not sampling with $event, which cannot be opened"
		continue
	fi
	perf record -q -B -c 1 -o "$dir/perf.data" -e "{page-faults,$event}:S" true
	if ! perf script -i "$dir/perf.data" -F event | grep -qF "$event"; then
		echo "The samples of page-faults do not carry $event"
		err=1
	fi
done

exit $err
