// SPDX-License-Identifier: GPL-2.0
/*
 * The procstat source of the cputime PMU: the times behind /proc/stat, made fit
 * for a counter that is read from any context and must not run backwards.
 */
#include <linux/bitops.h>
#include <linux/minmax.h>
#include <linux/percpu.h>

#include "cputime_procstat.h"

/* The other CPU may be in a context switch, waiting for a lock that we hold. */
#define REMOTE_READ_TRIES	1000

struct procstat_snapshot {
	u64	stamp;
	u64	cpustat[NR_STATS];
};

static DEFINE_PER_CPU(struct procstat_snapshot, snapshot);
static DEFINE_PER_CPU(struct procstat_idle, idle_split);
static DEFINE_PER_CPU(unsigned long, idle_split_busy);

/*
 * The kernel calls the whole of an idle period idle or iowait, and changes its
 * mind when the waiter wakes up elsewhere. Holding each total at its peak would
 * count that period twice, so follow their sum and share out its growth.
 */
void procstat_split_idle(struct procstat_idle *split, u64 cpustat[NR_STATS])
{
	s64 growth = cpustat[CPUTIME_IDLE] + cpustat[CPUTIME_IOWAIT] -
		     split->idle - split->iowait;

	if (growth > 0) {
		s64 waited = clamp_t(s64, cpustat[CPUTIME_IOWAIT] - split->kernel_iowait,
				     0, growth);

		split->iowait += waited;
		split->idle += growth - waited;
		split->kernel_iowait = cpustat[CPUTIME_IOWAIT];
	}

	cpustat[CPUTIME_IDLE] = split->idle;
	cpustat[CPUTIME_IOWAIT] = split->iowait;
}

/* An NMI can find the lock taken by its own CPU, so nobody waits for it. */
static bool peek_with_idle(int cpu, u64 cpustat[NR_STATS])
{
	unsigned long *busy = per_cpu_ptr(&idle_split_busy, cpu);
	bool valid;

	if (test_and_set_bit_lock(0, busy))
		return false;

	valid = kcpustat_cpu_peek(cpustat, cpu);
	if (valid)
		procstat_split_idle(per_cpu_ptr(&idle_split, cpu), cpustat);

	clear_bit_unlock(0, busy);
	return valid;
}

/*
 * Pending vtime falls due a tick at a time, so two looks can be that far apart.
 * All who come with one @stamp get the same. An NMI can only mix in newer totals.
 */
static noinline bool read_with_pending(enum cpu_usage_stat mode, u64 stamp, u64 *total)
{
	struct procstat_snapshot *last = this_cpu_ptr(&snapshot);
	int cpu = smp_processor_id();
	u64 cpustat[NR_STATS];

	if (mode == CPUTIME_IDLE || mode == CPUTIME_IOWAIT) {
		if (!peek_with_idle(cpu, cpustat))
			return false;

		*total = cpustat[mode];
		return true;
	}

	if (READ_ONCE(last->stamp) != stamp) {
		if (!kcpustat_cpu_peek(cpustat, cpu))
			return false;

		for (int i = 0; i < NR_STATS; i++)
			WRITE_ONCE(last->cpustat[i], cpustat[i]);
		WRITE_ONCE(last->stamp, stamp);
	}

	*total = READ_ONCE(last->cpustat[mode]);
	return true;
}

/*
 * Get the total of @mode on this CPU, from any context with IRQs disabled.
 * @stamp is a local_clock() value, read since they were.
 *
 * Fails only if it interrupted an update or met a remote reader. Neither can
 * happen under the lock of the CPU's perf context, which remote readers hold.
 */
bool procstat_read(enum cpu_usage_stat mode, u64 stamp, u64 *total)
{
	/* Between the halves of an addition, a total can be 4.29 s off. */
	if (!IS_ENABLED(CONFIG_64BIT) && in_nmi())
		return false;

	return procstat_try_load(mode, total) || read_with_pending(mode, stamp, total);
}

bool procstat_read_remote(int cpu, u64 cpustat[NR_STATS])
{
	for (int try = 0; try < REMOTE_READ_TRIES; try++) {
		if (peek_with_idle(cpu, cpustat))
			return true;
		cpu_relax();
	}

	return false;
}
