#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What make run promises about the guest.
# shellcheck disable=SC2016 # the guest expands these
. "$(dirname "$0")/../tap.sh"

command_arrives_as_typed() {
	local text=$'$(shell false) $$ ${x} \'a  b\' "c" `d` \\ # % ; \\\n\tsecond line'
	same "$(cd "$ROOT" && make run CMD="cat <<'END'"$'\n'"$text"$'\nEND')" "$text"
}

streams_and_status() {
	local status=0
	guest 'echo out; echo err >/dev/stderr; sleep 1000 & exit 7' >"$TMP/out" 2>"$TMP/err" || status=$?
	same "$status $(<"$TMP/out") $(<"$TMP/err")" "7 out err"
}

surroundings() {
	same "$(SMP=3 APPEND=greeting=hello guest 'id -u; pwd; nproc; grep -o "greeting=.*" /proc/cmdline
		ls Makefile; touch new 2>/dev/null || echo read-only; touch /tmp/new && perf version >/dev/null && echo works')" \
		"$(printf '%s\n' 0 "$ROOT" 3 greeting=hello Makefile read-only works)"
}

binary_output_to_a_slow_reader() {
	head -c 1000000 /dev/urandom >"$TMP/random"
	SHARE=$TMP guest "cat $TMP/random" | (sleep 5; cmp - "$TMP/random")
}

interactive_shell() {
	echo 'n=42; [ "$n" ] && echo "answer $n" && exit' >"$TMP/keys"
	# The kernel drops what is typed before the shell starts, so keep typing.
	while cat "$TMP/keys"; do sleep 1; done | timeout 200 "$HARNESS/boot.sh" >"$TMP/screen" || true
	grep -q 'answer 42' "$TMP/screen"
}

for arch in x86_64 arm arm64; do
	choose_arch "$arch"
	build kernel perf
	check "$ARCH: the streams stay apart, and the status is the command's" streams_and_status
	check "$ARCH: root, in the read-only checkout, with SMP and APPEND" surroundings
	check "$ARCH: a megabyte of binary output survives a slow reader" binary_output_to_a_slow_reader
done

choose_arch x86_64
check "CMD arrives as typed" command_arrives_as_typed
check "a kernel warning fails the run" refuses 'the kernel warned' guest 'echo "<4>WARNING: a test" >/dev/kmsg'
APPEND=rdinit=/guest/busybox/busybox check "a panic fails the run" refuses 'Kernel panic' guest true
TIMEOUT=5 check "a hang fails the run" refuses 'the guest hung' guest 'sleep 1000'
check "an early power-off fails the run" refuses 'stopped before' guest '/guest/busybox/poweroff -f'
TIMEOUT=120 check "the host injects an NMI on request" \
	guest 'echo nmi >/dev/host; until grep -qE "^ *NMI: +[1-9]" /proc/interrupts; do sleep 0.1; done'
check "make shell takes commands" interactive_shell
