#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The suites of the kernel parts once more, on Linux 6.12.
export BASE=6.12 LINUX='' TREE='' KERNEL=''
. "$(dirname "$0")/../../tap.sh"

for suite in series cputime cputime-virt aperfmperf armv7 cputime-arm; do
	echo "# $suite on Linux $BASE"
	bash "$HARNESS/tests/$suite.sh" || echo "not ok - $suite ended with status $?"
done
