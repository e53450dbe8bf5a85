#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a guest that counts instructions: loads on CPU 1, watched from CPU 0.
export LC_ALL=C
taskset -pc 0 $$ >/dev/null
cgroups=/sys/fs/cgroup
mkdir $cgroups/{web,batch,unused}

# start CGROUP COMMAND...
start() { (echo $BASHPID >"$cgroups/$1/cgroup.procs" && exec taskset -c 1 "${@:2}") & }
stop() { kill "$@"; wait "$@" 2>/dev/null; }

# beside_mpstat SECTION SECONDS OPTION: both tools watch the same seconds.
beside_mpstat() {
	echo "== $1"
	perf stat "$3" -a -I 5000 mpstat -P ALL "$2" 1 >/tmp/mpstat
	echo "== $1-mpstat"
	cat /tmp/mpstat
}

start web load
load=$!
mpstat >/dev/null
beside_mpstat steady 2 --top
beside_mpstat procstat 2 --top=procstat
echo "== process"
perf stat --top -p $load --timeout 1000
echo "== cgroup"
perf stat --top --for-each-cgroup web,unused --timeout 1000
stop $load

start batch nice perf test -w noploop 10
load=$!
sleep 0.05
echo "== pinned"
perf stat --top -a --for-each-cgroup batch,unused --timeout 100
echo "== pinned-socket"
perf stat --top -a --for-each-cgroup batch --per-socket --timeout 100
stop $load

start batch cputime_dodger 1200 >/tmp/truth
sleep 0.05
beside_mpstat dodger 1 --top
wait
echo "== dodger-truth"
cat /tmp/truth

echo "== command"
perf stat --top dd if=/dev/zero of=/dev/null bs=1M count=20 status=none

echo "== unprivileged"
echo 2 >/proc/sys/kernel/perf_event_paranoid
setpriv --bounding-set=-all perf stat --top perf test -w noploop 0.05
echo "== unprivileged-other"
setpriv --reuid=65534 perf stat --top -p 1 --interval-count 1
echo "status $?"
echo "== unprivileged-cpus"
setpriv --bounding-set=-all perf stat --top --interval-count 1
echo "status $?"
