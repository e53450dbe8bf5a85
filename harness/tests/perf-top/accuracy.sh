#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a guest that counts instructions: loads on CPU 1.
# Waiting for a host file takes any time, so no program starts while another measures.
export LC_ALL=C
taskset -pc 0 $$ >/dev/null
cgroups=/sys/fs/cgroup
mkdir $cgroups/{web,batch,unused}

# start CGROUP COMMAND...: returns once the command has taken 50 ms.
start() {
	(echo $BASHPID >"$cgroups/$1/cgroup.procs" && exec taskset -c 1 "${@:2}") &
	until awk '{ exit $14 + $15 < 5 }' /proc/$!/stat; do sleep 0.02; done
}
stop() { kill $!; wait $! 2>/dev/null; }
show() { echo "== $1"; "${@:2}"; }
# The emulated CPUs take long turns, so a watcher on CPU 0 can be held up at any point.
promptly() { show "$1" chrt -f 1 taskset -c 1 "${@:2}"; }

# Bring in the host files that the watchers need.
{ promptly cache mpstat -P ALL 1 1; promptly cache perf stat --top --timeout 100; } >/dev/null 2>&1

# The load repeats every second, so any whole seconds look alike.
start web load
promptly mpstat mpstat -P ALL 2 1
promptly steady perf stat --top --timeout 1000
promptly procstat perf stat --top=procstat --timeout 1000
promptly process perf stat --top -p $! --timeout 1000
promptly cgroup perf stat --top --for-each-cgroup web,unused --timeout 1000
stop

start batch nice cputime_dodger 60000
show pinned perf stat --top --for-each-cgroup batch,unused --timeout 500
show pinned-socket perf stat --top --for-each-cgroup batch --per-socket --timeout 500
stop

start batch cputime_dodger 60000
show dodger-mpstat mpstat -P 1 1 1
show dodger perf stat --top -C 1 --timeout 200
stop

PATH=/guest/busybox show command /guest/bin/perf stat --top dd if=/dev/zero of=/dev/null bs=1M count=20 status=none

echo 2 >/proc/sys/kernel/perf_event_paranoid
show unprivileged setpriv --bounding-set=-all perf stat --top cputime_dodger 100
show unprivileged-other setpriv --reuid=65534 perf stat --top -p 1 --interval-count 1
echo "status $?"
show unprivileged-cpus setpriv --bounding-set=-all perf stat --top --interval-count 1
echo "status $?"
