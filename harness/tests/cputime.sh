#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The cputime PMU's selftests and KUnit suites on x86-64, with each kind of accounting.
. "$(dirname "$0")/cputime/lib.sh"

# QEMU's virtio devices do not survive a suspend, and the guest's status travels through
# one. So this guest reports on a second serial port, and powers off by itself,
# for which BusyBox must not find the host's /var/log/wtmp.
suspends() {
	export QEMU_ARGS="-chardev file,id=tap,path=$TMP/tap -device isa-serial,chardev=tap,index=1"
	FILES=$SELFTESTS/perf_events/cputime_suspend refuses 'the guest stopped before' guest \
		'cd /; umount -l /var; exec /guest/busybox/sh -c "cputime_suspend >/dev/ttyS1 2>&1; /guest/busybox/poweroff -fn"'
	cat "$TMP/tap"
	grep -q '^# Totals: pass:2 fail:0' "$TMP/tap"
}

build kernel perf selftests
APPEND=tsc=noirqtime all_selftests "tick accounting"
all_selftests "IRQ time accounting"
APPEND=nohz_full=1 all_selftests nohz_full cputime_nohz_full
APPEND=nohz_full=1 under_nmis nohz_full
ICOUNT=1 selftests commands cputime_commands.sh
check "KUnit" kunit_passes
check "both sources count on across suspend to RAM" suspends
