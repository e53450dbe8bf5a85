/* SPDX-License-Identifier: GPL-2.0 */
/* See asm-generic/microstate.h. */
#ifndef _ASM_X86_MICROSTATE_H
#define _ASM_X86_MICROSTATE_H

#include <linux/sched/clock.h>

#include <asm/timer.h>
#include <asm/tsc.h>

/* Under a paravirtual clock, the rate of the TSC can change behind our back. */
static inline bool arch_microstate_has_cycles(void)
{
	return using_native_sched_clock();
}

static __always_inline u64 arch_microstate_cycles(void)
{
	return rdtsc();
}

static __always_inline u64 arch_microstate_cycles_to_ns(u64 cycles)
{
	return cyc2ns_interval(cycles);
}

static inline u64 arch_microstate_cycles_to_clock(u64 cycles)
{
	return native_sched_clock_from_tsc(cycles) + __sched_clock_offset;
}

#endif /* _ASM_X86_MICROSTATE_H */
