/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading the time that a CPU has spent in each mode; see
 * kernel/sched/microstate.c. Totals are in nanoseconds, and only differences
 * taken while the CPU stays armed have a meaning.
 */
#ifndef _LINUX_MICROSTATE_H
#define _LINUX_MICROSTATE_H

#include <linux/kernel_stat.h>

#define NR_MICROSTATES	(CPUTIME_GUEST_NICE + 1)

bool microstate_clock_is_fine(void);

void microstate_get(void);
void microstate_put(void);

u64 microstate_arm(enum cpu_usage_stat mode, u64 now);
u64 microstate_disarm(enum cpu_usage_stat mode, u64 now);

bool microstate_read(enum cpu_usage_stat mode, u64 *total);
bool microstate_read_remote(int cpu, u64 now, u64 totals[NR_MICROSTATES]);

#endif /* _LINUX_MICROSTATE_H */
