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
show() { echo "== $1"; cat "/tmp/$1"; }

mkfifo /tmp/ready
start web python3 -I "$ROOT/harness/tests/perf-top/load.py" >/tmp/ready
load=$!
read -r </tmp/ready
perf stat --top -I 5000 -o /tmp/steady -a \
	perf stat --top=procstat -I 5000 -o /tmp/procstat -a \
	perf stat --top -I 5000 -o /tmp/process -p $load \
	perf stat --top -I 5000 -o /tmp/cgroup -a --for-each-cgroup web,unused \
	mpstat -P ALL 2 1 >/tmp/steady-mpstat
stop $load
for name in steady steady-mpstat procstat process cgroup; do show $name; done

start batch nice perf test -w noploop 10
load=$!
sleep 0.05
echo "== pinned"
perf stat --top -a --for-each-cgroup batch,unused --timeout 100
echo "== pinned-socket"
perf stat --top -a --for-each-cgroup batch --per-socket --timeout 100
stop $load

echo "== dodger-truth"
start batch "$SELFTESTS/perf_events/cputime_dodger" 1200
sleep 0.1
perf stat --top -I 5000 -o /tmp/dodger -C 1 mpstat -P 1 1 1 >/tmp/dodger-mpstat
wait
show dodger
show dodger-mpstat

echo "== command"
perf stat --top dd if=/dev/zero of=/dev/null bs=1M count=20 status=none

echo "== unprivileged"
echo 2 >/proc/sys/kernel/perf_event_paranoid
setpriv --bounding-set=-all perf stat --top perf test -w noploop 0.05
echo "== unprivileged-cpus"
setpriv --bounding-set=-all perf stat --top --interval-count 1
echo "status $?"
