#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --top and its metrics: "perf test" on mock PMUs, then the real ones beside mpstat.
. "$(dirname "$0")/perf-top/lib.sh"

build kernel perf
selftests=$SRC/tools/testing/selftests/perf_events
for program in "$selftests/cputime_dodger" "$HARNESS/tests/perf-top/load"; do
	gcc -O2 -static -D_GNU_SOURCE -I"$selftests" -o "$TMP/${program##*/}" "$program.c"
done

TIMEOUT=900 perf_test 'Simple expression parser' 'perf stat CpuTime and CpuFreq metrics' 'perf stat --top'

# is_load SECTION: CPU 1 shows what load.c does.
is_load() {
	near "$(cell "$1" 1 %usr)" 40 2
	near "$(cell "$1" 1 %sys)" 20 2
	near "$(cell "$1" 1 %idle)" 40 2
	adds_up "$1"
}

agrees_with_mpstat() {
	local row column value
	same "$(rows "$1")" "$(rows mpstat)"
	same "$(section "$1" | grep ^Average: | head -1 | xargs)" \
		"$(section mpstat | grep ^Average: | head -1 | xargs)"
	# Not CPU 0: whatever mode it is in goes on for as long as CPU 1 has its turn.
	while read -r row column value; do
		near "$(cell "$1" "$row" "$column")" "$value" 2
	done < <(cells mpstat | grep '^1 ')
}

# is_load_alone SECTION ROW
is_load_alone() {
	near "$(cell "$1" "$2" %usr)" 66.7 2
	near "$(cell "$1" "$2" %sys)" 33.3 2
	near "$(cell "$1" "$2" %CPU)" 60 2
	same "$(cell "$1" "$2" %idle)" ''
	adds_up "$1"
}

unused_cgroup() {
	same "$(cell cgroup unused %usr)" -
	same "$(cell cgroup unused %CPU)" 0.00
}

pinned_cgroup() {
	near "$(cell "$1" batch %nice | tail -1)" 70 2
	# Watched from the other CPU, whose clock reading can come a turn late.
	near "$(cell "$1" batch %CPU | tail -1)" 100 40
}

# It spends 70% in user mode.
dodger() {
	near "$(cell dodger 1 %usr)" 70 2
	between "$(cell dodger-mpstat 1 %usr)" 0 40
}

short_command() {
	between "$(cell command dd %sys)" 50 100
	between "$(cell command dd %usr)" 0.01 50
	between "$(cell command dd %CPU)" 10 100
	adds_up command
}

unprivileged() {
	section unprivileged | grep 'Not showing %irq, %soft: these need CAP_PERFMON'
	same "$(cells unprivileged | awk '{ print $2 }' | xargs)" '%usr %nice %sys %steal %guest %gnice %CPU'
	between "$(cell unprivileged cputime_dodger %usr)" 65 75
}

# denied SECTION
denied() {
	section "$1" | grep CAP_PERFMON
	section "$1" | grep 'status [1-9]'
	same "$(rows "$1")" ''
}

ICOUNT=1 TIMEOUT=900 FILES="$TMP/cputime_dodger $TMP/load" check "the guest measures known loads" measure accuracy.sh
for source in steady procstat; do
	check "$source: a load of 40% user and 20% system shows as such" is_load $source
	check "$source: mpstat's rows and columns, and its values within 2 points" agrees_with_mpstat $source
done
check "the same load as a process" is_load_alone process "$(rows process)"
check "the same load as a cgroup" is_load_alone cgroup web
check "a cgroup that did not run has no shares and 0 %CPU" unused_cgroup
check "a cgroup that never leaves its CPU" pinned_cgroup pinned
check "a cgroup on one CPU of a socket" pinned_cgroup pinned-socket
check "right under a tick dodger, where mpstat is 30 points or more out" dodger
check "a command of a few milliseconds has a split" short_command
check "an unprivileged user gets a task's columns, and is told what the rest need" unprivileged
check "an unprivileged user is told what watching CPUs needs" denied unprivileged-cpus
check "and what watching another user's process needs" denied unprivileged-other

# without_cpu_2 SECTION ROWS
without_cpu_2() {
	same "$(rows "$1")" "$2"
	same "$(cell "$1" 2 %idle | tr -d -)" ''
	between "$(cell "$1" 3 %idle)" 0.01 100
	adds_up "$1"
}

SMP=4 ICOUNT=1 check "the guest watches four CPUs and unplugs one" measure cpus.sh
# An interrupt for each read would make 150; the kernel sends a few of its own.
check "50 intervals do not interrupt the three other CPUs" between "$(section interrupts)" 0 49
check "a CPU that goes offline keeps its row" without_cpu_2 unplugged 'all 0 1 2 3'
check "Ctrl-C ends with averages, which cover that CPU's time online" \
	between "$(cell unplugged-averages 2 %idle)" 50 100
check "a CPU that is offline has no row" without_cpu_2 offline 'all 0 1 3'
check "asking for an offline CPU spoils no other" without_cpu_2 offline-requested 'all 1 2 3'

# The monitor runs APERF at 1.5 times the TSC.
frequency() {
	local mhz
	mhz=$(section tsc)
	near "$(cell "$1" "$2" Bzy_MHz)" "1.5 * $mhz" "0.03 * 1.5 * $mhz"
	fits "$1"
}

busy() {
	local product
	product="$(cell frequency 1 Busy%) * $(cell frequency 1 Bzy_MHz) / 100"
	near "$(cell frequency 1 Avg_MHz)" "$product" 1
	between "$(cell frequency 0 Busy%)" 0 "$(cell frequency 1 Busy%)"
}

NESTED=1 TIMEOUT=900 check "the nested guest measures modelled counters" measure frequency.sh
check "a CPU's Bzy_MHz is the modelled frequency within 3%" frequency frequency 1
check "so is that of all CPUs" frequency frequency all
check "so is a task's" frequency task-frequency "$(rows task-frequency)"
check "Avg_MHz is Busy% of Bzy_MHz, and a halted CPU is less busy" busy
check "productive cycles are the modelled 80%" \
	near "$(section metrics | awk '$1 == "CPU1" { print $NF }')" 80 2.4
