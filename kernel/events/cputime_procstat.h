/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_CPUTIME_PROCSTAT_H
#define _KERNEL_EVENTS_CPUTIME_PROCSTAT_H

#include <linux/kernel_stat.h>

/**
 * struct procstat_idle - idle and iowait totals that never decrease
 * @idle:		our idle total
 * @iowait:		our iowait total; the sum of the two is the kernel's
 * @kernel_iowait:	the kernel's iowait when that sum last grew
 */
struct procstat_idle {
	u64	idle;
	u64	iowait;
	u64	kernel_iowait;
};

void procstat_split_idle(struct procstat_idle *split, u64 cpustat[NR_STATS]);

bool procstat_read(enum cpu_usage_stat mode, u64 *total);
bool procstat_read_remote(int cpu, u64 cpustat[NR_STATS]);

#endif /* _KERNEL_EVENTS_CPUTIME_PROCSTAT_H */
