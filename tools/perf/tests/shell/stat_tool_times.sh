#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat times of a workload

export LC_ALL=C
err=0

# Spends CPU time rather than wall time, so that load cannot starve it.
workload=(bash -c 'for ((i = 0; i < 20000; i++)); do :; done')

expect_positive() {
	local event=$1 output
	shift

	output=$(perf stat -x, "$@" -- "${workload[@]}" 2>&1)
	if ! grep -qE "^[1-9][0-9]*,[^,]*,$event" <<< "$output"; then
		echo "perf stat $*: $event did not count"
		echo "$output"
		err=1
	fi
}

expect_positive duration_time -e task-clock,duration_time
expect_positive duration_time -e task-clock,duration_time -r 2
expect_positive user_time -e task-clock,user_time

output=$(perf stat -x, -M CPUs_utilized -- "${workload[@]}" 2>&1)
if ! grep -qE ',[0-9.]+,CPUs +CPUs_utilized' <<< "$output"; then
	echo "CPUs_utilized is not a number"
	echo "$output"
	err=1
fi

exit $err
