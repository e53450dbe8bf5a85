/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The arithmetic of microstate accounting, and the scheduler's own hooks.
 */
#ifndef _KERNEL_SCHED_MICROSTATE_H
#define _KERNEL_SCHED_MICROSTATE_H

#include <linux/microstate.h>
#include <linux/minmax.h>

/*
 * Take @ns of the time up to @now for user space. The two come from different
 * readings of the clock, and @now decides what the modes add up to.
 */
static __always_inline void microstate_charge_user(struct microstate *ms, u64 now, u64 ns)
{
	s64 ran = now - ms->since;

	if (unlikely(ran < 0))
		return;

	ns = min_t(u64, ns, ran);
	ms->total[ms->user_mode] += ns;
	ms->since += ns;
}

/*
 * Complete the totals up to @now. If the CPU is idle, it was waiting for I/O
 * until @iowait_end, which need not lie between ms->since and @now.
 */
static __always_inline void microstate_charge(struct microstate *ms, u64 now,
					      u64 steal_clock, u64 iowait_end)
{
	s64 stolen = steal_clock - ms->steal_clock;
	s64 ran = now - ms->since;

	if (unlikely(ran < 0))
		return;

	if (unlikely(stolen)) {
		/* The hypervisor's clock is not trusted to move sensibly. */
		stolen = clamp_t(s64, stolen, 0, ran);
		ms->steal_clock = steal_clock;
		ms->total[CPUTIME_STEAL] += stolen;
		ran -= stolen;
	}

	if (ms->mode == CPUTIME_IDLE) {
		s64 waited = clamp_t(s64, iowait_end - ms->since, 0, ran);

		ms->total[CPUTIME_IOWAIT] += waited;
		ran -= waited;
	} else if (ms->mode >= CPUTIME_GUEST) {
		ms->total[ms->mode == CPUTIME_GUEST ? CPUTIME_USER : CPUTIME_NICE] += ran;
	}

	ms->total[ms->mode] += ran;
	ms->since = now;
}

void __microstate_prepare_switch(void);
void __microstate_iowait_end(int cpu);

/* Before perf switches cgroups: the next task gets none of this one's mode. */
static inline void microstate_prepare_switch(void)
{
	if (microstate_armed() && __this_cpu_read(microstate_cpu.state.mode) != CPUTIME_SYSTEM)
		__microstate_prepare_switch();
}

/* A task is about to leave @cpu's nr_iowait. */
static inline void microstate_iowait_end(int cpu)
{
	if (microstate_enabled() && per_cpu(microstate_users, cpu))
		__microstate_iowait_end(cpu);
}

/* Nice is latched on the way out of the kernel, so send @p through it. */
static inline void microstate_renice(struct task_struct *p)
{
	if (microstate_enabled() && per_cpu(microstate_users, task_cpu(p)))
		kick_process(p);
}

#endif /* _KERNEL_SCHED_MICROSTATE_H */
