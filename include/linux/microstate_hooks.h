/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The places where a CPU changes mode; see kernel/sched/microstate.c.
 * All are called with IRQs disabled.
 */
#ifndef _LINUX_MICROSTATE_HOOKS_H
#define _LINUX_MICROSTATE_HOOKS_H

#include <linux/instrumentation.h>
#include <linux/jump_label.h>
#include <linux/percpu.h>

DECLARE_STATIC_KEY_FALSE(microstate_key);
DECLARE_PER_CPU(unsigned int, microstate_users);

void __microstate_user_enter(void);
void __microstate_user_exit(void);
void __microstate_update(unsigned int leaving);

static __always_inline bool microstate_enabled(void)
{
	return IS_ENABLED(CONFIG_MICROSTATE_ACCOUNTING) &&
	       static_branch_unlikely(&microstate_key);
}

static __always_inline bool microstate_armed(void)
{
	return microstate_enabled() && raw_cpu_read(microstate_users);
}

/* The user hooks are for noinstr code, while RCU is watching. */
static __always_inline void microstate_user_enter(void)
{
	instrumentation_begin();
	if (microstate_armed())
		__microstate_user_enter();
	instrumentation_end();
}

static __always_inline void microstate_user_exit(void)
{
	instrumentation_begin();
	if (microstate_armed())
		__microstate_user_exit();
	instrumentation_end();
}

/* The preempt count, PF_VCPU or the running task has changed. */
static __always_inline void microstate_update(void)
{
	if (microstate_armed())
		__microstate_update(0);
}

/* @offset, HARDIRQ_OFFSET or SOFTIRQ_OFFSET, is about to leave the count. */
static __always_inline void microstate_irq_exit(unsigned int offset)
{
	if (microstate_armed())
		__microstate_update(offset);
}

#endif /* _LINUX_MICROSTATE_HOOKS_H */
