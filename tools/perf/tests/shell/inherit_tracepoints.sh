#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# inherit and no-inherit terms on tracepoints

export LC_ALL=C
err=0
exec=sched:sched_process_exec
exit=sched:sched_process_exit

if ! perf check feature -q libtraceevent; then
	echo "Skip: perf is built without libtraceevent"
	exit 2
fi
if ! perf record -q -B -o /dev/null -e $exit true 2> /dev/null; then
	echo "Skip: $exit cannot be recorded"
	exit 2
fi

perfdata=$(mktemp /tmp/__perf_test.perf.data.XXXXX)
trap 'rm -f "$perfdata" "$perfdata.old"' EXIT

# Three tasks exit: the shell and its two children.
workload=(sh -c 'perf version > /dev/null; perf version > /dev/null; true')

# Arguments: what is tested, the expected output and the actual one.
expect() {
	if [ "$2" != "$3" ]; then
		echo "Failed: $1: expected '$2', got '$3'"
		err=1
	fi
}

count() {
	perf stat -x ' ' "$@" -- "${workload[@]}" 2>&1 | awk '{ print $1, $2 }' | xargs
}

sample() {
	perf record -q -B -o "$perfdata" "$@" -- "${workload[@]}"
	perf script -i "$perfdata" -F event | tr -d ' ' | sort | uniq -c | xargs
}

# Prints the comm and the event of each line.
trace() {
	perf trace --sort-events "$@" -- "${workload[@]}" 2>&1 |
		sed -nE 's|^ *[0-9.]+ ([^/ ]+)/[0-9]+ ([^(]+)\(.*|\1 \2|p' | xargs
}

expect "stat of one copy" "1 $exit" "$(count -e $exit/no-inherit/)"
expect "stat of two copies" "1 $exit/no-inherit/ 3 $exit" "$(count -e $exit/no-inherit/,$exit)"
expect "stat -i" "1 $exit 3 all" "$(count -i -e $exit -e $exit/inherit,name=all/)"

expect "record of two copies" "1 $exit/no-inherit/: 3 $exit:" \
	"$(sample -e $exit/inherit=0/ -e $exit)"
expect "record with a name" "3 all: 1 own:" \
	"$(sample -e $exit/no-inherit,name=own/,$exit/name=all/)"

expect "trace" "sh $exec perf $exit perf $exit sh $exit" "$(trace -e $exec/no-inherit/,$exit)"
expect "trace --no-inherit" "sh $exec perf $exit perf $exit sh $exit" \
	"$(trace --no-inherit -e $exec,$exit/inherit/)"

expect "trace of a mixed group" 1 \
	"$(perf trace -e "{$exec/no-inherit/,$exit}" true 2>&1 | grep -c "in one group")"
expect "trace -p" 1 \
	"$(timeout 60 perf trace -p $$ -e $exit/inherit/ 2>&1 | grep -c "per-CPU buffers")"

exit $err
