#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel builds and links, without a warning, in configurations that we do not boot.
. "$(dirname "$0")/../../tap.sh"

# links NAME OPTION...: allnoconfig plus OPTIONs; !OPTION must come out unset.
links() {
	local objects=$OBJ/config-$1 option
	for option in EXPERT WERROR CC_OPTIMIZE_FOR_SIZE "${@:2}"; do
		[[ $option == !* ]] || echo "CONFIG_$option=y"
	done >"$TMP/fragment"
	"$HARNESS/configure.sh" "$objects" "$TMP/fragment"
	for option in "${@:2}"; do
		[[ $option != !* ]] || same "$(grep "^CONFIG_${option#!}=" "$objects/.config")" ""
	done
	kmake "$objects" -s vmlinux
}

ours=(PERF_CPUTIME MICROSTATE_ACCOUNTING)
build source
check "our options off" links off 64BIT SMP "${ours[@]/#/!}" !PERF_EVENTS_APERFMPERF
check "no SMP" links up 64BIT !SMP JUMP_LABEL FTRACE ENABLE_DEFAULT_TRACERS "${ours[@]}" PERF_EVENTS_APERFMPERF
KERNEL_ARCH=i386 check "i386" links i386 !64BIT SMP HIGH_RES_TIMERS NO_HZ_IDLE PERF_CPUTIME !MICROSTATE_ACCOUNTING

# x86 cannot do without perf.
choose_arch arm
"$HARNESS/packages.sh" arm
check "no PERF_EVENTS" links no-perf MMU ARCH_MULTIPLATFORM ARCH_MULTI_V7 ARCH_VIRT AEABI !PERF_EVENTS
