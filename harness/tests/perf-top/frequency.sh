#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# In the nested guest: CPU 1 is busy and CPU 0 mostly halted.
echo "== tsc"
perf stat -C 0 -x, -e msr/tsc/ sleep 1 2>&1 | awk -F, '{ print $1 * 1000 / $4 }'
taskset -c 1 perf test -w noploop 100 &
echo "== frequency"
taskset -c 0 perf stat --top --interval-count 2
echo "== task-frequency"
taskset -c 0 perf stat --top -p $! --timeout 1000
echo "== metrics"
perf stat -a -A --metric-only -M CpuFreq sleep 1
kill $!
