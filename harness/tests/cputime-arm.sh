#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The cputime PMU's selftests and KUnit suites on the ARM architectures.
. "$(dirname "$0")/cputime/lib.sh"

for arch in arm arm64; do
	choose_arch "$arch"
	build kernel perf selftests
	all_selftests "$arch"
	check "$arch: KUnit" kunit_passes
done
