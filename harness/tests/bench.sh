#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The benchmark program and its tracer still work. No time is judged.
. "$(dirname "$0")/../tap.sh"

program=$SELFTESTS/perf_events/bench/cputime_bench
export FILES=$program ICOUNT=1

every_benchmark_gives_a_row() {
	SMP=3 APPEND=nohz_full=1 guest 'cputime_bench -r 1 -m microstate -c true; ls /sys/fs/cgroup >&2' \
		>"$TMP/rows" 2>"$TMP/cgroups"
	same "$(awk '!/^#/ && $4 > 0 { print $1 }' "$TMP/rows")" "$("$program" -h | awk '/^  [a-z]/ { print $1 }')"
	same "$(grep -c cputime- "$TMP/cgroups")" 0
}

refuses_bad_arguments() {
	refuses "no benchmark 'nap'" "$program" nap
	refuses "no meter 'software/1,'" "$program" -m software/1, syscall
	refuses "takes a number" "$program" -r 0
}

tracer_counts_hooks_and_clock_reads() {
	"$HARNESS/bench/trace.py" "$ARCH" "$program" "$KERNEL_OBJ/System.map" "$TMP" \
		"$HARNESS/boot.sh" 'cputime_bench -t -r 1 -m none -m microstate syscall' >"$TMP/rows"
	same "$(awk '!/^#/ { print $3, $7, $8 }' "$TMP/rows")" $'none 2 0\nmicrostate 2 2'
}

build kernel perf selftests
check "every benchmark gives a row, and leaves no cgroup" every_benchmark_gives_a_row
check "bad arguments are refused" refuses_bad_arguments
if [[ ${KERNEL:-} ]]; then
	skip "a system call has two hooks" "KERNEL= comes without a System.map"
else
	check "a system call has two hooks, which read the clock only if it is measured" tracer_counts_hooks_and_clock_reads
fi
