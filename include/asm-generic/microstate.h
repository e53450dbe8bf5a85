/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counter with which microstate accounting times user space. It is read
 * twice in every system call, so an architecture can offer what lies under its
 * sched_clock(), and have it scaled later.
 */
#ifndef _ASM_GENERIC_MICROSTATE_H
#define _ASM_GENERIC_MICROSTATE_H

#include <linux/sched/clock.h>

static inline bool arch_microstate_has_cycles(void)
{
	return true;
}

static __always_inline u64 arch_microstate_cycles(void)
{
	return local_clock_noinstr();
}

/* For a difference of two readings. Any context. */
static __always_inline u64 arch_microstate_cycles_to_ns(u64 cycles)
{
	return cycles;
}

/* What local_clock() was at a reading. Only while that clock is stable. */
static inline u64 arch_microstate_cycles_to_clock(u64 cycles)
{
	return cycles;
}

#endif /* _ASM_GENERIC_MICROSTATE_H */
