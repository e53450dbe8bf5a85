/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_CPUTIME_PROCSTAT_H
#define _KERNEL_EVENTS_CPUTIME_PROCSTAT_H

#include <linux/kernel_stat.h>
#include <linux/vtime.h>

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

/* Get the total of @mode on this CPU if that takes only a load. Not from NMI. */
static __always_inline bool procstat_try_load(enum cpu_usage_stat mode, u64 *total)
{
	if (mode == CPUTIME_IDLE || mode == CPUTIME_IOWAIT || vtime_accounting_enabled_this_cpu())
		return false;

	*total = __this_cpu_read(kernel_cpustat.cpustat[mode]);
	return true;
}

bool procstat_read(enum cpu_usage_stat mode, u64 stamp, u64 *total);
bool procstat_read_remote(int cpu, u64 cpustat[NR_STATS]);

#endif /* _KERNEL_EVENTS_CPUTIME_PROCSTAT_H */
