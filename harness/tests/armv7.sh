#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The Arm PMUs list the events that their core has, and count.
export ARCH=arm
. "$(dirname "$0")/../tap.sh"

here=$HARNESS/tests/armv7
build kernel perf
"${CROSS}gcc" -O2 -Wall -Werror -static -o "$TMP/loop" "$here/loop.c"
export FILES="$TMP/loop $here/report.sh" SMP=1

report() { guest report.sh >"$TMP/report"; }
section() { sed -n "s/^$1 //p" "$TMP/report"; }

# These print "NUMBER NAME" lines, in order.
in_sysfs() { section sysfs | sed -E 's/(.*):event=0x(00)?([0-9a-f]{2})$/\3 \1/' | sort; }
in_perf_list() {
	local name number _
	section list | while read -r name number _; do
		printf '%02x %s\n' "$number" "$name"
	done | sort
}
in_arm64_tables() {
	jq -r '.[] | "\(.EventCode[2:]) \(.EventName)" | ascii_downcase' \
		"$SRC/tools/perf/pmu-events/arch/arm64/recommended.json" | sort
}

expected_numbers() {
	local range
	sed -n "s/^$1 //p" "$here/numbers" | tr ' ' '\n' | while read -r range; do
		seq "0x${range%-*}" "0x${range#*-}"
	done | xargs printf '%02x\n'
}

has_numbers() { diff <(expected_numbers "$1") <(in_sysfs | cut -d' ' -f1); }

# named_as COMMAND...: the numbers that it prints, if listed, have the names that it gives them.
named_as() { join <("$@") <(in_sysfs) | awk '$2 != $3 { print; wrong = 1 } END { exit wrong || !NR }'; }

perf_list_is_sysfs() { diff <(in_sysfs) <(in_perf_list); }

all_described() {
	[[ $(section list) ]]
	same "$(section list | grep -vE '^\S+ \S+ \[[A-Z].*\]$' || true)" ""
}

# With more events than counters, some open and never get their turn.
all_open() {
	same "$(section stat | grep -cE '^([0-9]+|<not counted>),,armv')" "$(section list | wc -l)"
}

for pmu in cortex-a{5,7,8,9,12,15,17} max; do
	core=${pmu/max/cortex-a7}
	PMU=$pmu check "$pmu: boots" report
	check "$pmu: the PMU is named after $core" same "$(section name)" "armv7_${core/-/_}"
	check "$pmu: sysfs has the core's events, in lowercase hex" has_numbers "$pmu"
	check "$pmu: the architected events keep their names" named_as grep -v '^#' "$here/names"
	# The A8 and A9 are older than Arm's recommended numbers.
	[[ $pmu == cortex-a[89] ]] || check "$pmu: its own events are named as on arm64" named_as in_arm64_tables
	check "$pmu: perf list has the same events" perf_list_is_sysfs
	check "$pmu: perf list -v describes every event" all_described
	check "$pmu: perf stat opens every event" all_open
done

# within_1_percent ACTUAL EXPECTED
within_1_percent() {
	((${1:-0} * 100 >= $2 * 99 && $1 * 100 <= $2 * 101)) || die "got '$1', expected $2"
}

# counts_loop PMU-NAME
counts_loop() {
	within_1_percent "$(guest "perf stat -x, -e $1/inst_retired/ loop 200 2>&1" | cut -d, -f1)" 200000000
}

ICOUNT=1 check "inst_retired counts a known loop" counts_loop armv7_cortex_a15
ICOUNT=1 PMU=max check "PMCEID0 gains inst_retired with instruction counting" counts_loop armv7_cortex_a7
PMU=cortex-a9 check "an event that the core lacks is refused by name" \
	refuses "unknown term 'inst_retired'" guest 'perf stat -e armv7_cortex_a9/inst_retired/ true'

# samples_fork TERM CHILD-SAMPLES: under icount, a cycle is an instruction.
samples_fork() {
	guest "perf record -q -e cycles/$1/ -c 1000000 loop 200 400 | perf script -i - -F comm" >"$TMP/samples"
	within_1_percent "$(grep -cw loop "$TMP/samples")" 200
	within_1_percent "$(grep -cw child "$TMP/samples")" "$2"
}

ICOUNT=1 check "cycles/inherit/ samples parent and child" samples_fork inherit 400
ICOUNT=1 check "cycles/no-inherit/ samples only the parent" samples_fork no-inherit 0

kunit_passes() {
	APPEND='kunit.enable=1 kunit.filter_glob=armv7_pmu' guest dmesg | grep -E 'ok |armv7_pmu|EXPECT|ASSERT' | tee "$TMP/kunit"
	grep -qE '\] ok [0-9]+ armv7_pmu$' "$TMP/kunit"
}

check "KUnit: Krait, Scorpion and the generic maps" kunit_passes

# Under icount QEMU's Cortex-A57 has PMCEID0 0x00020101. Linux hides sw_incr.
arm64_follows_pmceid() {
	same "$(in_sysfs | xargs)" "08 inst_retired 11 cpu_cycles"
	same "$(comm -23 <(in_sysfs) <(in_perf_list))" ""
}

export ARCH=arm64
build kernel perf
ICOUNT=1 check "arm64: boots" report
check "arm64: sysfs has what PMCEID reports" arm64_follows_pmceid
check "arm64: perf list -v describes every event" all_described
check "arm64: perf stat opens every event" all_open
