#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat of a group with a member that does not open

export LC_ALL=C

output=$(perf stat -x, -e '{task-clock,software/config=999,name=bad/,page-faults}' true 2>&1)
for line in '^[0-9.]+,msec,task-clock' '^<not supported>,,bad' '^[1-9][0-9]*,,page-faults'; do
	if ! grep -qE "$line" <<< "$output"; then
		echo "No line matches $line"
		echo "$output"
		exit 1
	fi
done
