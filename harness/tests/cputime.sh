#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The cputime PMU's selftests and KUnit suites, on each kind of accounting and each
# architecture. Tests with a tolerance run under instruction counting. Those that look
# for races run in real time, where the CPUs work in parallel.
. "$(dirname "$0")/../tap.sh"
. "$HARNESS/tests/cputime/run.sh"

kunit_passes() {
	APPEND=kunit.enable=1 guest dmesg | grep -E 'ok |EXPECT|ASSERT' | tee "$TMP/kunit"
	same "$(grep -cE '\] ok [0-9]+ (microstate|perf_cputime)$' "$TMP/kunit")" 2
}

# x86 LABEL KERNEL-ARGUMENTS
x86() {
	local counted=("${COUNTED[@]}" "cputime_accuracy${3:+ $3}")
	[[ $2 != *nohz_full* ]] || counted+=(cputime_nohz_full)
	APPEND=$2 ICOUNT=1 selftests "$1, counted" "${counted[@]}"
	APPEND="$2 apic_extnmi=all" MAY_SKIP='no other CPU is nohz_full' \
		selftests "$1" "$UNDER_NMIS" cputime_remote "${RACING[@]}"
}

build kernel perf selftests
x86 "tick accounting" tsc=noirqtime
x86 "IRQ time accounting" ""
x86 nohz_full nohz_full=1
ICOUNT=1 selftests commands cputime_commands.sh
check "x86_64: KUnit" kunit_passes

# The shared folders do not survive a suspend.
FILES=$SELFTESTS/perf_events/cputime_suspend guest 'exec /guest/busybox/sh -c "cputime_suspend 2>&1"' |
	label_results "suspend to RAM"
