#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The cputime PMU's selftests and KUnit suites on x86-64, with each kind of accounting.
. "$(dirname "$0")/cputime/lib.sh"

build kernel perf selftests
APPEND=tsc=noirqtime all_selftests "tick accounting"
all_selftests "IRQ time accounting"
APPEND=nohz_full=1 all_selftests nohz_full cputime_nohz_full
APPEND=nohz_full=1 under_nmis nohz_full
ICOUNT=1 selftests commands cputime_commands.sh
check "KUnit" kunit_passes

# The shared folders do not survive a suspend.
FILES=$SELFTESTS/perf_events/cputime_suspend guest 'exec /guest/busybox/sh -c "cputime_suspend 2>&1"' |
	label_results "suspend to RAM"
