#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The aperfmperf PMU, against the registers that the nested monitor models. The outer
# guest counts instructions, so the host's load does not reach the figures.
. "$(dirname "$0")/cputime/lib.sh"

tests=$SELFTESTS/x86/aperfmperf

# One boot for the checks below. Without NESTED_MODEL the selftest takes the CPUs for real.
run_nested() {
	local status=0
	ICOUNT=1 NESTED=1 FILES=$tests/aperfmperf_test guest "
		perf stat -x, -e '{aperfmperf/aperf/,aperfmperf/mperf/,aperfmperf/busy/,task-clock}' \
			awk 'BEGIN { while (i++ < 50000); }'
		env -u NESTED_MODEL aperfmperf_test -F halted -F hotplug
		echo 'a  \"b\"'; exit 3" >"$TMP/out" 2>"$TMP/err" || status=$?
	cat "$TMP/out" "$TMP/err"
	same "$status" 3
	same "$(tail -n 1 "$TMP/out")" 'a  "b"'
}

perf_stat() {
	cat "$TMP/err"
	awk -F, '/aperfmperf|task-clock/ { count[++n] = $1; units = units $2 " " }
		END {
			ratio = count[1] / count[2]
			busy = count[3] / count[4]
			exit !(units == "cycles cycles msec msec " && ratio > 1.455 && ratio < 1.545 &&
				busy > 0.97 && busy < 1.03)
		}' "$TMP/err"
}

as_on_hardware() {
	cat "$TMP/out"
	grep -q '^# PASSED' "$TMP/out"
	grep -q '^ok .*task_agrees_with_msr$' "$TMP/out"
	grep -q '^ok .*counts_on_from_zero # SKIP needs the modelled' "$TMP/out"
}

build kernel perf selftests
check "NESTED=1 passes on the command's output and status" run_nested
check "NESTED=1: perf stat shows a ratio of 1.5, and busy in milliseconds" perf_stat
check "without the model, the selftest runs what it can and skips the rest" as_on_hardware

SVM=1 ICOUNT=1 SMP=3 selftests nested \
	"NESTED_KERNEL=/host$(realpath "${KERNEL:-$KERNEL_OBJ/$IMAGE}") $tests/aperfmperf_nested.sh"
