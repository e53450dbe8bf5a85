#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The cputime PMU as people meet it: through perf, the sample and the tick dodger.
# shellcheck disable=SC2317 # the tests are called by name

dir=$(dirname "$0")
# shellcheck source=/dev/null
. "$dir/../kselftest/ktap_helpers.sh"

max_rate=/proc/sys/kernel/perf_event_max_sample_rate
as_nobody="setpriv --reuid=65534 --regid=65534 --clear-groups"

perf_list() {
	perf list cputime >"$tmp/out" || return
	for mode in user nice system softirq irq idle iowait steal guest guest_nice; do
		grep -q "cputime/$mode/" "$tmp/out" || return
	done
}

# The rows "truth" and "cputime" agree within 1.5 points.
rows_agree() {
	awk '$1 == "truth" { user = $2; sys = $3 }
	     $1 == "cputime" { u = $2 - user; s = $3 - sys; seen = 1 }
	     END { exit !(seen && user + 0 > 50 && u * u <= 2.25 && s * s <= 2.25) }' "$tmp/out"
}

dodger() {
	"$dir/cputime_dodger" 100 >"$tmp/out" && rows_agree
}

# Puts perf's counts, as shares of the time running, in place of the dodger's own.
perf_stat() {
	cp "$dir/cputime_dodger" "$tmp" &&
	"$@" perf stat -x, -e cputime/user/,cputime/system/ "$tmp/cputime_dodger" 400 \
		>"$tmp/raw" 2>&1 || return
	grep -v '^cputime ' "$tmp/raw" >"$tmp/out"
	awk -F, '$2 == "ns" { row = row " " 100 * $1 / $4 } END { print "cputime" row }' \
		"$tmp/raw" >>"$tmp/out"
	rows_agree
}

perf_stat_unprivileged() {
	# shellcheck disable=SC2086 # a command and its options
	perf_stat $as_nobody
}

# The samples hold the split of the dodger, which runs for 100 ms.
perf_record() {
	perf record -q -N -B --no-bpf-event -o "$tmp/data" -c "${1:-1000000}" \
		-e '{cpu-clock,cputime/user/,cputime/system/}:S' \
		"$dir/cputime_dodger" 100 >/dev/null || return
	perf script -i "$tmp/data" -F period,event |
		awk '{ sum[$2] += $1 } END { for (e in sum) printf "%s %.0f\n", e, sum[e] }' \
		>"$tmp/out"
	awk '/user/ { user = $2 } /system/ { sys = $2 }
	     END { exit !(user > sys && sys > 1e7 && user + sys < 2e8) }' "$tmp/out"
}

perf_record_throttled() (
	trap 'echo "$rate" >$max_rate' EXIT
	rate=$(cat $max_rate)
	echo 2000 >$max_rate && perf_record 100000 &&
		perf report -i "$tmp/data" --stats 2>/dev/null | grep -q ' THROTTLE events'
)

sample() {
	"$dir/request_times" >"$tmp/out" &&
	awk '$1 == "compute" && $3 > $6 || $1 == "fetch" && $6 > $3 { right++ }
	     END { exit right != 2 }' "$tmp/out"
}

# run TEST [REASON TO SKIP IT]
run() {
	if [ -n "$2" ]; then
		ktap_test_skip "$1: $2"
		return
	fi
	: >"$tmp/out"
	ktap_test_result "$1" "$1"
	[ "$1" = perf_list ] || sed 's/^/# /' "$tmp/out"
}

ktap_print_header
if [ "$(cat /sys/bus/event_source/devices/cputime/caps/microstate 2>/dev/null)" != 1 ]; then
	ktap_skip_all "no cputime PMU with microstates"
	exit "$KSFT_SKIP"
fi

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
chmod 755 "$tmp"

command -v perf >/dev/null || no_perf="perf is not installed"
[ -w $max_rate ] || no_root="needs root"
$as_nobody true 2>/dev/null || no_nobody="setpriv cannot change the user"
[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || no_nobody="perf_event_paranoid is not 2"

ktap_set_plan 7
run sample
run dodger
run perf_list "$no_perf"
run perf_stat "$no_perf"
run perf_stat_unprivileged "${no_perf:-$no_nobody}"
run perf_record "$no_perf"
run perf_record_throttled "${no_perf:-$no_root}"
ktap_finished
