#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# inherit and no-inherit terms in stat, record and top

export LC_ALL=C
err=0
dir=$(mktemp -d /tmp/__perf_test.inherit.XXXXX)
trap 'rm -rf "$dir"' EXIT

# The child, perf, takes several times the page faults of the shell.
workload=(sh -c 'perf version > /dev/null; true')

fail() {
	echo "Failed: $*"
	err=1
}

# Sets the array "count" to the value of each event.
stat_counts() {
	mapfile -t count < <(perf stat -x, "$@" -- "${workload[@]}" 2>&1 | grep -oE '^[0-9]+')
}

test_stat_spellings() {
	local option own all

	for option in --inherit --no-inherit; do
		stat_counts $option -e page-faults/no-inherit/,page-faults/inherit=0/ \
			-e page-faults/inherit/,page-faults/no-inherit=0/,page-faults
		own=${count[0]:-0} all=${count[2]:-0}
		((own > 0 && all > 2 * own)) || fail "stat $option: own $own, with children $all"
		[ "${count[1]}" = "$own" ] || fail "stat $option: inherit=0 is not no-inherit"
		[ "${count[3]}" = "$all" ] || fail "stat $option: no-inherit=0 is not inherit"
		[ $option = --inherit ] || all=$own
		[ "${count[4]}" = "$all" ] || fail "stat $option: an event without a term changed"
	done
}

test_stat_groups() {
	stat_counts -e '{page-faults/no-inherit/,page-faults/inherit=0/},page-faults'
	((count[0] > 0 && count[0] == count[1] && count[2] > count[0])) ||
		fail "a group that agrees counted ${count[*]}"

	stat_counts -e '{page-faults/no-inherit/,page-faults}:W'
	((count[0] > 0 && count[1] > count[0])) || fail "a weak group counted ${count[*]}"
}

# Arguments: the options of perf record, in which minor-faults is inherited.
expect_children_tracked() {
	local samples

	perf record -q -B -c 1 -o "$dir/perf.data" "$@" -- "${workload[@]}" 2> /dev/null
	samples=$(perf script -i "$dir/perf.data" -F comm,event,ip,dso)
	grep -qE '^ *perf +minor-faults.*/perf[^/]*\)$' <<< "$samples" ||
		fail "record $*: no sample has the child's comm and executable"
	! grep -qE '^ *perf +page-faults' <<< "$samples" ||
		fail "record $*: page-faults followed the child"
}

test_record_tracking() {
	expect_children_tracked -e page-faults/no-inherit/ -e minor-faults
	expect_children_tracked -i -e page-faults -e minor-faults/inherit/
	expect_children_tracked -i -e dummy -e minor-faults/inherit/
	expect_children_tracked -e software/config=999/,page-faults/no-inherit/,minor-faults

	expect_children_tracked -e minor-faults -e page-faults/no-inherit/
	# Hybrid CPUs always get a dummy event.
	! perf evlist -i "$dir/perf.data" | grep -q dummy ||
		[ "$(compgen -G '/sys/bus/event_source/devices/*/cpus' | wc -l)" -gt 1 ] ||
		fail "a dummy event was added though the first event is inherited"
}

# Arguments: a pattern for the reason, and the arguments of perf.
expect_refusal() {
	local reason=$1 output
	shift

	output=$(timeout 60 perf "$@" 2>&1 < /dev/null) && fail "perf $*: succeeded"
	[[ $output == *$reason* ]] || fail "perf $*: expected '$reason', got: $output"
	[ ! -e "$dir/touched" ] || fail "perf $*: ran the workload or wrote a file"
	rm -f "$dir/touched"
}

test_refusals() {
	local mixed='{page-faults/no-inherit/,minor-faults}'
	local reason="inherit 'minor-faults' but not 'page-faults/no-inherit/'"
	local touch=(-- touch "$dir/touched")

	expect_refusal "$reason" stat -e "$mixed" "${touch[@]}"
	expect_refusal "$reason" record -o "$dir/touched" -e "$mixed" "${touch[@]}"
	expect_refusal "but not 'page-faults'" stat -i -e '{page-faults,cs/inherit/}' "${touch[@]}"

	reason="inherit needs per-CPU buffers"
	expect_refusal "$reason" record -o "$dir/touched" --per-thread -e cs/inherit/ "${touch[@]}"
	expect_refusal "$reason" top --stdio -p $$ -e cpu-clock/inherit/
}

test_cpu_events() {
	if ! perf stat -a -e cs true > /dev/null 2>&1; then
		echo "Not testing CPU events: no permission"
		return
	fi
	stat_counts -a -e '{page-faults/no-inherit/,page-faults}'
	((count[0] > 0 && count[1] > 0)) || fail "a group of CPU events counted ${count[*]}"
}

test_stat_spellings
test_stat_groups
test_record_tracking
test_refusals
test_cpu_events
exit $err
