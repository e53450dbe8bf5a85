// SPDX-License-Identifier: GPL-2.0
/*
 * Microstate accounting: the exact time that a CPU spends in each mode.
 *
 * Tick accounting charges a whole tick to whatever the tick interrupts, which
 * says little about work that is short, or in step with the tick. Here the
 * clock is read at every change of mode instead, and the time since the last
 * change goes to the mode that has just ended, less what a hypervisor stole.
 *
 * That costs two clock reads for each system call, so it is switched on in two
 * steps. microstate_get() patches the hooks in, on all CPUs. microstate_arm()
 * makes them count on one CPU, and is cheap enough for a context switch.
 *
 * Where it can, a system call does even less: the mode stays system, and the raw
 * cycles spent in user space are added up. They are scaled, and taken out of the
 * system time, at the next other change of mode or when they are read.
 *
 * There is no stack of modes. In the kernel, the mode follows from the preempt
 * count and the running task; only the return to user space sets user or nice.
 * So a CPU can be armed anywhere, even half way through an interrupt.
 *
 * A CPU writes only its own state, with IRQs disabled. NMIs do not change the
 * mode, and no reader waits for a writer without a bound.
 */
#include <linux/delay.h>
#include <linux/mmu_context.h>
#include <linux/sched/clock.h>
#include <linux/sched/cputime.h>

#include <asm/microstate.h>

#include "sched.h"
#include "microstate.h"

/* A busy writer can starve a remote reader, who then has to interrupt it. */
#define REMOTE_READ_TRIES	1000

DEFINE_PER_CPU_ALIGNED(struct microstate_cpu, microstate_cpu) = {
	.seq = SEQCNT_ZERO(microstate_cpu.seq),
	.state.user_mode = CPUTIME_SYSTEM,
};

DEFINE_PER_CPU(unsigned int, microstate_users);
EXPORT_PER_CPU_SYMBOL_GPL(microstate_users);

DEFINE_STATIC_KEY_FALSE(microstate_key);
EXPORT_SYMBOL_GPL(microstate_key);

static __always_inline bool current_is_nice(void)
{
	return current->static_prio > NICE_TO_PRIO(0);
}

static __always_inline bool has_steal_clock(void)
{
#ifdef CONFIG_PARAVIRT
	return static_key_false(&paravirt_steal_enabled);
#else
	return false;
#endif
}

static __always_inline u64 steal_clock(int cpu)
{
#ifdef CONFIG_PARAVIRT
	if (has_steal_clock())
		return paravirt_steal_clock(cpu);
#endif
	return 0;
}

/*
 * nr_iowait cannot rise while a CPU is idle, so an idle stretch is iowait up to
 * the wakeup of the last waiter, wherever that one goes to run, and idle after.
 */
static __always_inline u64 iowait_end(const struct microstate *ms, int cpu, u64 now)
{
	if (likely(ms->mode != CPUTIME_IDLE))
		return 0;

	/* Pairs with the barrier in __microstate_iowait_end(). */
	if (atomic_read_acquire(&cpu_rq(cpu)->nr_iowait) > 0)
		return now;

	return atomic64_read(&per_cpu(microstate_cpu, cpu).iowait_end);
}

void __microstate_iowait_end(int cpu)
{
	atomic64_set(&per_cpu(microstate_cpu, cpu).iowait_end, sched_clock_cpu(cpu));
	/* Whoever sees nr_iowait drop also sees when. */
	smp_mb__before_atomic();
}

static __always_inline void charge_user_cycles(struct microstate *ms, u64 now)
{
	s64 cycles = ms->user_cycles;

	if (unlikely(ms->user_since)) {
		cycles += arch_microstate_cycles() - ms->user_since;
		ms->user_since = 0;
	}
	ms->user_cycles = 0;

	if (cycles > 0)
		microstate_charge_user(ms, now, arch_microstate_cycles_to_ns(cycles));
}

/* Complete @ms, this CPU's state or a copy of it, up to @now. */
static __always_inline void charge_until(struct microstate *ms, u64 now, u64 steal)
{
	charge_user_cycles(ms, now);
	microstate_charge(ms, now, steal, iowait_end(ms, raw_smp_processor_id(), now));
}

static noinline notrace void change_mode(enum cpu_usage_stat mode)
{
	struct microstate_cpu *mc = raw_cpu_ptr(&microstate_cpu);
	u64 now, steal;

	raw_write_seqcount_begin(&mc->seq);
	now = local_clock_noinstr();
	steal = steal_clock(raw_smp_processor_id());

	/* The theft may have come between the two reads. */
	if (unlikely(steal != mc->state.steal_clock))
		now = local_clock_noinstr();

	charge_until(&mc->state, now, steal);
	mc->state.mode = mode;
	raw_write_seqcount_end(&mc->seq);
}

static noinline notrace void enter_user_slowly(enum cpu_usage_stat mode)
{
	change_mode(mode);

	/* Stolen time has to come out of the very stay in which it was stolen. */
	if (!has_steal_clock() && arch_microstate_has_cycles())
		raw_cpu_write(microstate_cpu.state.user_mode, mode);
}

notrace void __microstate_user_enter(void)
{
	enum cpu_usage_stat mode = current_is_nice() ? CPUTIME_NICE : CPUTIME_USER;
	struct microstate_cpu *mc = raw_cpu_ptr(&microstate_cpu);

	if (unlikely(mc->state.user_mode != mode || mc->state.mode != CPUTIME_SYSTEM)) {
		enter_user_slowly(mode);
		return;
	}

	raw_write_seqcount_begin(&mc->seq);
	mc->state.user_since = arch_microstate_cycles();
	raw_write_seqcount_end(&mc->seq);
}

notrace void __microstate_user_exit(void)
{
	struct microstate_cpu *mc = raw_cpu_ptr(&microstate_cpu);

	if (unlikely(!mc->state.user_since)) {
		change_mode(CPUTIME_SYSTEM);
		return;
	}

	raw_write_seqcount_begin(&mc->seq);
	mc->state.user_until = arch_microstate_cycles();
	mc->state.user_cycles += mc->state.user_until - mc->state.user_since;
	mc->state.user_since = 0;
	raw_write_seqcount_end(&mc->seq);
}

static enum cpu_usage_stat kernel_mode(unsigned int leaving)
{
	unsigned int count = irq_count() - leaving;
	struct rq *rq = this_rq();

	if (count & (HARDIRQ_MASK | SOFTIRQ_OFFSET))
		return count & HARDIRQ_MASK ? CPUTIME_IRQ : CPUTIME_SOFTIRQ;
	if (current->flags & PF_VCPU)
		return current_is_nice() ? CPUTIME_GUEST_NICE : CPUTIME_GUEST;

	/* Not current: a CPU can be armed on behalf of the task that is next. */
	return rcu_access_pointer(rq->curr) == rq->idle ? CPUTIME_IDLE : CPUTIME_SYSTEM;
}

void __microstate_update(unsigned int leaving)
{
	enum cpu_usage_stat mode = kernel_mode(leaving);

	if (mode != __this_cpu_read(microstate_cpu.state.mode))
		change_mode(mode);
}
EXPORT_SYMBOL_GPL(__microstate_update);

void __microstate_prepare_switch(void)
{
	change_mode(CPUTIME_SYSTEM);
}

static __always_inline void __catch_up(struct microstate_cpu *mc, u64 now)
{
	struct microstate *ms = &mc->state;
	u64 steal = steal_clock(smp_processor_id());

	/* Time stolen since @now is left for the next charge. */
	if (has_steal_clock())
		steal = ms->steal_clock + min_t(s64, steal - ms->steal_clock, now - ms->since);

	raw_write_seqcount_begin(&mc->seq);
	charge_until(ms, now, steal);
	raw_write_seqcount_end(&mc->seq);
}

static noinline void catch_up(struct microstate_cpu *mc, u64 now)
{
	__catch_up(mc, now);
}

/**
 * microstate_arm - count on this CPU until the matching microstate_disarm()
 * @now: a local_clock() value, read since IRQs were disabled
 *
 * Completes the totals up to @now.
 *
 * Context: IRQs disabled, not NMI, between microstate_get() and _put().
 */
void microstate_arm(u64 now)
{
	struct microstate_cpu *mc = this_cpu_ptr(&microstate_cpu);
	struct microstate *ms = &mc->state;

	mc->armed_at = now;
	mc->disarmed_at = 0;

	if (unlikely(__this_cpu_inc_return(microstate_users) != 1)) {
		catch_up(mc, now);
		return;
	}

	/* Nobody reads a CPU before it is armed. */
	ms->mode = kernel_mode(0);
	ms->user_cycles = 0;
	ms->steal_clock = steal_clock(smp_processor_id());
	/* The last user may have left with a later stamp, and counted up to it. */
	ms->since = max(ms->since, now);
}

/**
 * microstate_disarm - undo microstate_arm()
 * @now: a local_clock() value, read since IRQs were disabled
 *
 * Completes the totals up to @now.
 *
 * Context: IRQs disabled, not NMI.
 */
void microstate_disarm(u64 now)
{
	struct microstate_cpu *mc = this_cpu_ptr(&microstate_cpu);

	mc->armed_at = 0;
	mc->disarmed_at = now;
	__this_cpu_dec(microstate_users);
	__catch_up(mc, now);
}

/* Whether completing the totals could add to that of @mode. */
static bool may_have_pending(const struct microstate *ms, enum cpu_usage_stat mode)
{
	if (ms->mode != CPUTIME_SYSTEM && ms->mode != CPUTIME_IRQ)
		return true;

	return mode == ms->mode || mode == ms->user_mode || mode == CPUTIME_STEAL;
}

static noinline u64 total_with_pending(const struct microstate *ms, enum cpu_usage_stat mode,
				       u64 now)
{
	struct microstate copy = *ms;

	charge_until(&copy, now, steal_clock(raw_smp_processor_id()));

	return copy.total[mode];
}

/**
 * microstate_read - get the total of one mode on this CPU
 * @mode: the mode
 * @now: a local_clock() value, read since IRQs were disabled
 * @total: where to store it
 *
 * An NMI that interrupts a change of mode misses the time since the last one.
 *
 * Context: any, with IRQs disabled and this CPU armed.
 * Return: false if there is no value to be had without waiting.
 */
bool microstate_read(enum cpu_usage_stat mode, u64 now, u64 *total)
{
	struct microstate_cpu *mc = this_cpu_ptr(&microstate_cpu);
	struct microstate *ms = &mc->state;

	*total = ms->total[mode];

	/* We have interrupted the writer, perhaps between the halves of a u64. */
	if (unlikely(raw_read_seqcount(&mc->seq) & 1))
		return IS_ENABLED(CONFIG_64BIT);

	/* The rest of a group finds the totals complete. */
	if (ms->since == now)
		return true;

	/* Who may have interrupted a hook, or a stay in user space, works on a copy. */
	if (likely(!in_nmi() && !ms->user_since)) {
		catch_up(mc, now);
		*total = ms->total[mode];
	} else if (may_have_pending(ms, mode)) {
		*total = total_with_pending(ms, mode, now);
	}

	return true;
}

/*
 * Reading the cycle counter here would mix two instants. Returns the one that
 * @ms is good for: @now, or its last change of mode if that came later.
 */
static u64 charge_remote_user_cycles(struct microstate *ms, u64 now)
{
	u64 ns = 0, changed;

	if (!ms->user_since && !ms->user_cycles)
		return now;

	changed = arch_microstate_cycles_to_clock(ms->user_since ?: ms->user_until);
	now = max(now, changed);

	if (ms->user_cycles > 0)
		ns = arch_microstate_cycles_to_ns(ms->user_cycles);
	if (ms->user_since)
		ns += now - changed;
	microstate_charge_user(ms, now, ns);

	return now;
}

/**
 * microstate_read_remote - get all totals of another CPU, at one instant
 * @cpu: the CPU, which the caller keeps armed
 * @now: local_clock(), which must be stable across CPUs
 * @totals: where to store them
 *
 * Time that is being stolen from @cpu is reported only once it runs again, so
 * until then the current mode is ahead of what later reads will say.
 *
 * Return: false if @cpu changed mode too often to be caught.
 */
bool microstate_read_remote(int cpu, u64 now, u64 totals[NR_MICROSTATES])
{
	struct microstate_cpu *mc = per_cpu_ptr(&microstate_cpu, cpu);

	for (int try = 0; try < REMOTE_READ_TRIES; try++) {
		unsigned int seq = raw_seqcount_begin(&mc->seq);
		/* A torn copy fails the check of the sequence count. */
		struct microstate copy = data_race(mc->state);
		u64 end = iowait_end(&copy, cpu, now);

		if (!read_seqcount_retry(&mc->seq, seq)) {
			now = charge_remote_user_cycles(&copy, now);
			microstate_charge(&copy, now, steal_clock(cpu), end);
			memcpy(totals, copy.total, sizeof(copy.total));
			return true;
		}
		cpu_relax();
	}

	return false;
}

static void drop_key(struct work_struct *work)
{
	static_branch_dec(&microstate_key);
}

static DECLARE_DELAYED_WORK(drop_key_work, drop_key);

/**
 * microstate_get - allow CPUs to be armed until the matching microstate_put()
 *
 * Context: may sleep.
 */
void microstate_get(void)
{
	static_branch_inc(&microstate_key);
}

/**
 * microstate_put - undo microstate_get()
 *
 * Context: may sleep.
 */
void microstate_put(void)
{
	/*
	 * Patching interrupts every CPU, so do not let a stream of short users
	 * repeat it: the pending work holds on to one reference.
	 */
	if (!schedule_delayed_work(&drop_key_work, HZ))
		static_branch_dec(&microstate_key);
}

/**
 * microstate_clock_is_fine - is sched_clock() any better than jiffies?
 */
bool __init microstate_clock_is_fine(void)
{
	u64 start = sched_clock();

	fsleep(100);

	return (u32)(sched_clock() - start) % (NSEC_PER_SEC / HZ);
}
