#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a guest of any size: the last CPU is busy with the last of 200 cgroups.
taskset -pc 0 $$ >/dev/null
cpus=$(getconf _NPROCESSORS_ONLN)
mkdir /sys/fs/cgroup/c{001..200}
taskset -c $((cpus - 1)) perf test -w noploop 1000 &
echo $! >/sys/fs/cgroup/c200/cgroup.procs

echo "== cpus-$cpus"
perf stat --top --interval-count 3
echo "== cgroups-$cpus"
perf stat --top -C "$((cpus - 2))-$((cpus - 1))" --for-each-cgroup '^c[0-9]' --interval-count 3
kill $!
