#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run aperfmperf_test in guests of the bzImage that NESTED_KERNEL names, on each
# kind of CPU that nested_vmm models and with each kind of idle loop.

here=$(dirname "$0")
test=$here/aperfmperf_test
vmm=$here/../../nested/nested_vmm

skip_all() {
	echo "1..0 # SKIP $1"
	exit 4
}

# boot LABEL MODEL CPUS KERNEL-ARGUMENTS TEST-ARGUMENT...
boot() {
	{
		"$vmm" -m "$2" -c "$3" -a "$4" "$NESTED_KERNEL" "$test" "${@:5}" 2>&1 ||
			echo "not ok 0 the guest ended with status $?"
	} | sed -uE "/^(TAP version|1\.\.)/d; s/^((not )?ok) [0-9]+/\1 0 $1:/"
}

boot_all() {
	boot halt full 3 "" -F polling
	boot cpuidle full 2 cpuidle_haltpoll.force=1 -f halted -f polling
	boot idle=poll full 2 idle=poll -f polling -f suspend
	boot "no PPERF or invariant TSC" basic 1 "" -f global -f abi -t task_agrees_with_msr
	boot "stuck at 0" zero 1 "" -f global
	boot "Xeon Phi" phi 1 "" -f global
	boot "no feature" none 1 "" -f global
}

echo "TAP version 13"
[[ -x $vmm ]] || skip_all "needs selftests/nested"
[[ $NESTED_KERNEL ]] || skip_all "NESTED_KERNEL does not name a bzImage to boot"
[[ -w /dev/kvm ]] || skip_all "no access to /dev/kvm"

boot_all | awk '/^not ok / { failed = 1 }
	/^(not )?ok / { sub(/0/, ++tests) }
	{ print; fflush() }
	END { print "1.." tests; exit failed }'
