#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What make run shows without a CMD.
. "$(dirname "$0")/lib.sh"

"${CROSS}gcc" -O2 -static -D_GNU_SOURCE -o "$TMP/cputime_dodger" \
	"$SRC/tools/testing/selftests/perf_events/cputime_dodger.c"

# Counting instructions keeps the host's load out of the figures.
[[ ${KVM:-} == 1 ]] || export ICOUNT=${ICOUNT:-1}

FILES=$TMP/cputime_dodger "$HARNESS/boot.sh" "$(cat <<-'END'
	set -e
	show() { printf '\n# %s\n$ %s\n' "$1" "$2"; eval "$2" 2>&1; }

	show "The ten modes" 'perf list cputime'
	show "A command that is busy in the kernel" \
		'perf stat -e cputime/system/,cputime/user/ -- dd if=/dev/zero of=/dev/null bs=64k count=2000 status=none'
	show "A task that is 70% in user space, but in the kernel at every tick" 'cputime_dodger'
	cputime_dodger 60000 >/dev/null &
	show "Every CPU, while that task runs again" 'perf stat --top -I 200 --interval-count 2'
END
)"
