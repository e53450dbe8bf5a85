#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Count what the series costs, in instructions. BENCH chooses the parts; see
# docs/performance.md.
. "$(dirname "$0")/lib.sh"

read -ra parts <<<"${BENCH:-targets wide}"
for part in "${parts[@]}"; do
	[[ $part =~ ^(targets|wide|tenfold|build|tools)$ ]] ||
		die "BENCH=$part: choose from targets, wide, tenfold, build and tools"
	[[ ! $part =~ build|tools || $ARCH == x86_64 ]] || die "BENCH=$part needs ARCH=x86_64, whose guest has the host's programs"
done
[[ ${KVM:-0} == 0 ]] || die "make bench counts instructions, which KVM=1 cannot; run cputime_bench itself instead"

program=$SELFTESTS/perf_events/bench/cputime_bench
results=$OBJ/bench-$ARCH
# A KERNEL= image is expected in the folder that it was built in.
objects=${KERNEL:+${KERNEL%/"$IMAGE"}}
system_map=${objects:-$KERNEL_OBJ}/System.map
[[ -f $system_map ]] || die "there is no $system_map"
export FILES=$program ICOUNT=1 TIMEOUT=${TIMEOUT:-1800}

# table NAME TITLE LINE...: run the lines in one guest, and keep what they print.
table() {
	local script
	printf '\n== %s\n' "$2"
	rm -rf "${results:?}/$1"
	mkdir -p "$results/$1"
	script=$(printf '%s\n' 'set -e' 'bench() { cputime_bench -r 3 "$@"; }' "${@:3}")
	"$HARNESS/bench/trace.py" "$ARCH" "$program" "$system_map" "$results/$1" "$HARNESS/boot.sh" "$script" |
		awk '!/^# benchmark/ { print; fflush(); next } !seen++ { sub(/  ns/, "inst"); print }' |
		tee "$results/$1/table"
}

with_peer='-m none -m microstate -m procstat'

targets() {
	table plain "System calls, switches and reads" \
		'bench -t syscall syscall-bystander read-self switch' 'bench -t -m dummy switch' "bench -t $with_peer read-cpus"

	if [[ $ARCH != x86_64 ]]; then
		ICOUNT=0 SMP=2 table ipis "IPIs (two CPUs, so times are the host's, not instructions)" 'bench read-idle read-busy'
		return
	fi

	for cpus in 16 64; do
		SMP=$cpus table "cpus-$cpus" "$cpus CPUs" "bench -t $with_peer read-cpus"
	done
	SMP=3 APPEND="nohz_full=1 ${APPEND:-}" table nohz "A nohz_full CPU" 'bench -t -m none syscall-nohz'
	SMP=3 APPEND="nohz_full=1 ${APPEND:-}" table ipis "IPIs (a reader's time includes the turns of busy CPUs)" \
		"bench $with_peer read-idle read-busy read-nohz" 'bench -r 1 -m task-clock read-idle read-busy read-nohz'
	CPU=Nehalem APPEND="setcpuid=aperfmperf ${APPEND:-}" table aperfmperf "aperfmperf beside msr" \
		'bench -t -m none -m msr/1,2 -m aperfmperf/0,1 switch' 'bench -t -m msr/1,2 -m aperfmperf/0,1 read-self'
	"$HARNESS/bench/targets.py" "$results"
}

# scaled NAME TITLE FACTOR
scaled() {
	local bench="bench -x $3"
	MEMORY=2560 table "$1" "$2" "$bench switch-cgroups open-cgroups read-cgroups" \
		"$bench -r 1 -m none -m task-clock -m microstate read-threads threads"
}

wide() {
	table other "Other work" 'bench -t fault switch-inherited' 'bench interrupt fork open'
	scaled wide "Usual sizes" 1
}

# On one CPU, because a task's time includes the turns of the others.
build() { SMP=1 table build "A small build" "bench -r 2 -c '$HARNESS/bench/compile.sh' command"; }

tenfold() { scaled tenfold "Ten times the usual sizes" 10; }

tools() {
	"$HARNESS/packages.sh" test
	[[ ${STOCK_PERF:-} ]] || "$HARNESS/stock.sh" perf
	install "${STOCK_PERF:-$OBJ/stock/$ARCH/perf}" "$TMP/stock-perf"
	for cpus in 2 20; do
		FILES="$program $TMP/stock-perf" SMP=$cpus table "tools-$cpus" "Tools, $cpus CPUs" "$HARNESS/bench/tools.sh"
	done
}

say "One emulated instruction counts as one nanosecond. Tables and profiles: ${results#"$PWD"/}"
for part in "${parts[@]}"; do
	"$part"
done
