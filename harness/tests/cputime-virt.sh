#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Guest time in the host of the nested monitor, and steal time in its guest.
. "$(dirname "$0")/../tap.sh"

build kernel perf selftests

CPU=qemu64,+svm,+npt TIMEOUT=900 guest "
	export NESTED_KERNEL=/host$(realpath "${KERNEL:-$KERNEL_OBJ/$IMAGE}")
	$SELFTESTS/perf_events/cputime_guest || failed=1
	$SELFTESTS/perf_events/cputime_steal && [ -z \"\$failed\" ]"
