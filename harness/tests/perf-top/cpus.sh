#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a guest with four CPUs: what watching them does to them, and CPUs that go offline.
taskset -pc 0 $$ >/dev/null
online() { echo "$2" >"/sys/devices/system/cpu/cpu$1/online"; }

# Run perf until it has printed some tables, then a command, then more tables.
mkfifo /tmp/tables
tables() { for ((n = 0; n < $1; n += ${#line} == 0)); do read -r -u 3 line || exit; echo "$line"; done; }
start() { env --default-signal=INT perf stat --top -I 20 2>/tmp/tables & exec 3</tmp/tables; }
stop() { kill -INT $!; cat <&3; wait; }

interrupts() { awk '/CAL:|RES:/ { sum += $3 + $4 + $5 } END { print sum }' /proc/interrupts; }

start
tables 2 >/dev/null
before=$(interrupts)
tables 50 >/dev/null
echo "== interrupts"
echo $(($(interrupts) - before))

online 2 0
echo "== unplugged"
# The pipe may hold tables from before.
until [[ $(tables 1 | tee /tmp/table) == *" 2  "*-* ]] || ((++tries > 500)); do :; done
cat /tmp/table
echo "== unplugged-averages"
stop

echo "== offline"
perf stat --top --timeout 100
echo "== offline-requested"
perf stat --top -C 1-3 --timeout 100
