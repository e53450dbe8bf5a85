/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading the time that a CPU has spent in each mode; see
 * kernel/sched/microstate.c. Totals are in nanoseconds, and only differences
 * taken while the CPU stays armed have a meaning.
 */
#ifndef _LINUX_MICROSTATE_H
#define _LINUX_MICROSTATE_H

#include <linux/kernel_stat.h>
#include <linux/microstate_hooks.h>
#include <linux/seqlock.h>

#define NR_MICROSTATES	(CPUTIME_GUEST_NICE + 1)

/**
 * struct microstate - where one CPU's time has gone
 * @mode:	the current mode; CPUTIME_IDLE also stands for iowait
 * @user_mode:	the mode, user or nice, that is timed in cycles; else system
 * @user_since:	the cycle counter on return to user space, or 0 in the kernel
 * @user_until:	the cycle counter at the end of the last stay in user space
 * @user_cycles: finished stays in user space after @since
 * @since:	local_clock() up to which @total is complete
 * @steal_clock: the steal clock at @since
 * @total:	nanoseconds in each mode; user and nice include their guests
 */
struct microstate {
	enum cpu_usage_stat	mode;
	enum cpu_usage_stat	user_mode;
	u64			user_since;
	u64			user_until;
	s64			user_cycles;
	u64			since;
	u64			steal_clock;
	u64			total[NR_MICROSTATES];
};

struct microstate_cpu {
	seqcount_t		seq;
	struct microstate	state;
	/* When an I/O waiter was last woken; written by the waker's CPU. */
	atomic64_t		iowait_end;
	/* The stamp of the latest batch of users; the other one is 0. */
	u64			armed_at;
	u64			disarmed_at;
};

DECLARE_PER_CPU_ALIGNED(struct microstate_cpu, microstate_cpu);

bool microstate_clock_is_fine(void);

void microstate_get(void);
void microstate_put(void);

void microstate_arm(u64 now);
void microstate_disarm(u64 now);

/*
 * Users come and go in batches with one @now, and all but the first find the
 * totals complete. These two do the job for them, or else return false.
 */
static __always_inline bool microstate_try_arm(u64 now)
{
	if (unlikely(__this_cpu_read(microstate_cpu.armed_at) != now))
		return false;

	__this_cpu_inc(microstate_users);
	return true;
}

static __always_inline bool microstate_try_disarm(u64 now)
{
	if (unlikely(__this_cpu_read(microstate_cpu.disarmed_at) != now))
		return false;

	__this_cpu_dec(microstate_users);
	return true;
}

/* The total of @mode when this CPU was armed or disarmed, just before. */
static __always_inline u64 microstate_total(enum cpu_usage_stat mode)
{
	return __this_cpu_read(microstate_cpu.state.total[mode]);
}

bool microstate_read(enum cpu_usage_stat mode, u64 now, u64 *total);
bool microstate_read_remote(int cpu, u64 now, u64 totals[NR_MICROSTATES]);

#endif /* _LINUX_MICROSTATE_H */
