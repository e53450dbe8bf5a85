#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Usage: arm-pmu.sh PMU DTB QEMU [MACHINE-ARGUMENT...]
#
# Give a 32-bit virt machine the PMU of a core: write its device tree to DTB
# and print the QEMU arguments that use it. Every core is QEMU's Cortex-A15
# under another compatible string. "max" is the only CPU with a PMCEID0; it is
# bound to the Cortex-A7 driver.
set -eu
pmu=$1 dtb=$2
shift 2

case $pmu in
cortex-a[5789] | cortex-a1[257]) cpu=cortex-a15 core=$pmu ;;
max) cpu=max core=cortex-a7 ;;
*)
	echo "PMU=$pmu: expected cortex-a5, -a7, -a8, -a9, -a12, -a15, -a17 or max" >&2
	exit 2
	;;
esac

# QEMU reports a successful dump on standard error.
log=$("$@" -cpu $cpu -machine dumpdtb="${dtb//,/,,}" 2>&1 </dev/null) || {
	echo "$log" >&2
	exit 1
}
fdtput -p -t s "$dtb" /pmu compatible "arm,$core-pmu"
# PPI 7, level-triggered, on every CPU
fdtput -t x "$dtb" /pmu interrupts 1 7 ff04
echo "-cpu $cpu -dtb $dtb"
