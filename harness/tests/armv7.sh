#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The Arm PMUs list the events that their core has, and count.
export ARCH=arm
. "$(dirname "$0")/../tap.sh"

here=$HARNESS/tests/armv7
build kernel perf selftests
"${CROSS}gcc" -O2 -Wall -Werror -static -o "$TMP/loop" "$here/loop.c"
export FILES="$TMP/loop $here/report.sh $here/mock.sh" SMP=1

report() { guest report.sh >"$TMP/report"; }
section() { sed -n "s/^$1 //p" "$TMP/report"; }

expected_numbers() {
	local range
	sed -n "s/^$1 //p" "$here/numbers" | tr ' ' '\n' | while read -r range; do
		seq "0x${range%-*}" "0x${range#*-}"
	done | xargs printf '%02x\n'
}

# The core's architected events, as "NUMBER NAME"
expected_names() { grep -v '^#' "$here/names" | join - <(expected_numbers "$1"); }

listed_names() {
	local name number _
	section list | while read -r name number _; do
		printf '%02x %s\n' "$number" "$name"
	done | sort
}

sysfs_is_right() {
	diff <(expected_names "$1") <(section sysfs | sed -E 's/(.*):event=0x(.*)/\2 \1/' | sort)
}

list_is_right() {
	diff <(expected_numbers "$1") <(listed_names | cut -d' ' -f1)
	same "$(comm -23 <(expected_names "$1") <(listed_names))" ""
}

all_described() {
	[[ $(section list) ]]
	same "$(section list | grep -vE '^\S+ \S+ \[[A-Z].*\]$' || true)" ""
}

# With more events than counters, some open and never get their turn.
all_open() {
	same "$(section stat | grep -cE '^([0-9]+|<not counted>),,armv')" "$(section list | wc -l)"
}

selftest_passes() { section selftest | grep '^# Totals: pass:3 fail:0'; }

check_any_pmu() {
	check "$1: perf list -v describes every event" all_described
	check "$1: perf stat opens every event" all_open
	check "$1: the arm_pmu selftest passes" selftest_passes
}

for pmu in cortex-a{5,7,8,9,12,15,17} max; do
	core=${pmu/max/cortex-a7}
	PMU=$pmu check "$pmu: boots" report
	check "$pmu: the PMU is named after $core" same "$(section name)" "armv7_${core/-/_}"
	check "$pmu: sysfs has the core's architected events" sysfs_is_right "$pmu"
	check "$pmu: perf list has the core's events" list_is_right "$pmu"
	check_any_pmu "$pmu"
done

# within_1_percent ACTUAL EXPECTED
within_1_percent() {
	((${1:-0} * 100 >= $2 * 99 && $1 * 100 <= $2 * 101)) || die "got '$1', expected $2"
}

# counts_loop PMU-NAME
counts_loop() {
	within_1_percent "$(guest "perf stat -x, -e $1/inst_retired/u loop 100 2>&1" | cut -d, -f1)" 100000000
}

ICOUNT=1 check "inst_retired counts a known loop" counts_loop armv7_cortex_a15
ICOUNT=1 PMU=max check "PMCEID0 gains inst_retired with instruction counting" counts_loop armv7_cortex_a7
PMU=cortex-a9 check "an event that the core lacks is refused by name" \
	refuses inst_retired guest 'perf stat -e armv7_cortex_a9/inst_retired/ true'

# samples_fork TERM CHILD-SAMPLES: under icount, a cycle is an instruction.
samples_fork() {
	guest "cd /tmp && perf record -q -e cycles/$1/ -c 1000000 loop 200 400 && perf script -F comm" >"$TMP/samples"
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

each_pmu_has_its_own_events() {
	guest 'mock.sh perf list -j' | jq -r '.[] | select(.BriefDescription and .Encoding) | "\(.Unit) \(.EventName)"' |
		grep -E ' (ld_retired|st_retired|ld_spec|exc_irq)$' | sort >"$TMP/events"
	diff "$TMP/events" - <<-END
		armv7_cortex_a15 ld_spec
		armv7_cortex_a7 exc_irq
		armv7_cortex_a7 ld_retired
		armv7_krait st_retired
	END
}

region_fields_encode() {
	guest 'mock.sh perf stat -vv -e armv7_krait/prefix=1,region=2,code=2,group=1/ true 2>&1; true' >"$TMP/attr"
	grep -E '^ +config +0x12021\b' "$TMP/attr"
}

check "mock sysfs: each of several PMUs has its own events" each_pmu_has_its_own_events
check "mock sysfs: Krait's fields make up a region event" region_fields_encode

# Under icount QEMU's Cortex-A57 has PMCEID0 0x00020101, and no PMCEID1 bit.
arm64_follows_pmceid() {
	same "$(section sysfs | xargs)" "cpu_cycles:event=0x0011 inst_retired:event=0x0008"
	same "$(listed_names | grep -E '^(08|11) ' | xargs)" "08 inst_retired 11 cpu_cycles"
}

export ARCH=arm64
build kernel perf selftests
ICOUNT=1 check "arm64: boots" report
check "arm64: sysfs has what PMCEID reports" arm64_follows_pmceid
check_any_pmu arm64
