#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# under-nmis.sh COMMAND...: run it while the host sends NMIs. Boot with apic_extnmi=all.

# The kernel complains of each unknown NMI, but a real warning must still fail the run.
echo 0 >/proc/sys/kernel/printk
echo 1 >/proc/sys/kernel/panic_on_warn

exec 3<> <(:)
while echo nmi >/dev/host; do read -rt 0.002 -u 3; done >/dev/null 2>&1 &
"$@"
