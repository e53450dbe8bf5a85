#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Reasons why an event does not open

err=0

# Arguments: a pattern for the reason, and the command.
expect_reason() {
	local reason=$1 output
	shift

	output=$("$@" 2>&1)
	if [[ $output != *$reason* || $output == *"system wide with '-a'"* ]]; then
		echo "$*: expected '$reason' and no advice to use -a, got:"
		echo "$output"
		err=1
	fi
}

expect_reason "leader of its group (software/config=999/" \
	perf record -o /dev/null -e '{software/config=999/,page-faults}' true

if [ ! -e /sys/bus/event_source/devices/msr/events/tsc ]; then
	echo "Not testing privilege: no msr/tsc/ event"
elif [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -ne 2 ]; then
	echo "Not testing privilege: perf_event_paranoid is not 2"
elif [ "$(id -u)" -ne 0 ] || ! command -v setpriv > /dev/null; then
	echo "Not testing privilege: dropping it needs root and setpriv"
else
	expect_reason "needs more privilege*perf_event_paranoid" \
		setpriv --bounding-set=-all perf stat -e msr/tsc/ true
	expect_reason "Invalid argument" perf stat -e msr/tsc/u true
fi

exit $err
