#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Guest time in the host of the nested monitor, and steal time in its guest, on each
# kind of accounting.
. "$(dirname "$0")/cputime/lib.sh"

# virt LABEL KERNEL-ARGUMENTS: those are for both the host and its guest.
virt() {
	local settings
	settings="NESTED_KERNEL=/host$(realpath "${KERNEL:-$KERNEL_OBJ/$IMAGE}") NESTED_APPEND=$2"
	APPEND=$2 SVM=1 ICOUNT=1 selftests "$1" "cp -r $SELFTESTS/nested /tmp" \
		"$settings cputime_guest" "$settings cputime_steal"
}

build kernel perf selftests
virt "tick accounting" tsc=noirqtime
virt "IRQ time accounting" ""
virt nohz_full nohz_full=1
