#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# NMIs with tick accounting; PREEMPT_RT; and ten minutes of torture under KASAN and lockdep.
. "$(dirname "$0")/../cputime/lib.sh"

build kernel perf selftests
APPEND=tsc=noirqtime under_nmis "tick accounting"

noinstr_is_clean() {
	grep -x CONFIG_NOINSTR_VALIDATION=y "$KERNEL_OBJ/.config"
	"$KERNEL_OBJ/tools/objtool/objtool" --dry-run --link --noinstr "$KERNEL_OBJ/vmlinux.o" 2>&1 | tee "$TMP/objtool"
	[[ ! -s $TMP/objtool ]]
}

FLAVOR=rt
choose_arch x86_64
build kernel
# This kernel's idle CPUs can keep their tick, even with no event open.
MAY_SKIP='does not sleep without a tick' all_selftests PREEMPT_RT

# This kernel's tick alone takes more time than the tests of accuracy allow.
FLAVOR=debug MEMORY=2048
export MEMORY
choose_arch x86_64
build kernel
check "objtool finds no fault in noinstr code" noinstr_is_clean

# kmemleak reports only what is five seconds old, and unchanged since the scan before.
# shellcheck disable=SC2016 # for the guest
no_leak='(k=/sys/kernel/debug/kmemleak; sleep 6; echo scan >$k && echo scan >$k && ! grep . $k && echo ok - no leak)'
SMP=4 TIMEOUT=1800 selftests "torture" 'cputime_torture 600 2' cputime_patching "$no_leak"
