#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The aperfmperf PMU, against the registers that the nested monitor models.
. "$(dirname "$0")/../tap.sh"

build kernel perf selftests

perf_stat() {
	NESTED=1 guest "perf stat -x, -e '{aperfmperf/aperf/,aperfmperf/mperf/,aperfmperf/busy/,task-clock}' \
		awk 'BEGIN { while (i++ < 200000); }' 2>&1" | tee "$TMP/counts"
	awk -F, '{ count[NR] = $1; units = units $2 " " }
		END {
			ratio = count[1] / count[2]
			busy = count[3] / count[4]
			exit !(units == "cycles cycles msec msec " && ratio > 1.455 && ratio < 1.545 &&
				busy > 0.25 && busy < 1.1)
		}' "$TMP/counts"
}

streams_and_status() {
	local status=0
	NESTED=1 guest "echo 'a  \"b\"'; echo \$((6 * 7)) >&2; exit 3" >"$TMP/out" 2>"$TMP/err" || status=$?
	same "$status" 3
	same "$(<"$TMP/out")" 'a  "b"'
	grep -x 42 "$TMP/err"
}

check "NESTED=1: perf stat shows a ratio of 1.5 and busy in milliseconds" perf_stat
check "NESTED=1 passes on the command's output and status" streams_and_status

CPU=qemu64,+svm,+npt TIMEOUT=900 guest "NESTED_KERNEL=/host$(realpath "${KERNEL:-$KERNEL_OBJ/$IMAGE}") \
	$SELFTESTS/x86/aperfmperf/aperfmperf_nested.sh"
