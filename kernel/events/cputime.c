// SPDX-License-Identifier: GPL-2.0
/*
 * The cputime PMU: nanoseconds in each of the ten modes of /proc/stat, for a
 * task, a cgroup or a CPU.
 *
 * Both of its sources keep a running total for each mode and CPU, and an event
 * counts how much its total grows while the event is scheduled in. So a task's
 * events include the interrupts that hit the task, and nothing is kept per
 * task, which lets the core swap inherited contexts behind our back.
 *
 * There is nothing to overflow, so the events cannot sample. They can be read
 * by the samples of a group leader.
 *
 * See Documentation/admin-guide/perf/cputime.rst.
 */
#include <linux/microstate.h>
#include <linux/nospec.h>
#include <linux/perf_event.h>
#include <linux/sysfs.h>

#include "cputime_procstat.h"

#define CPUTIME_CONFIG1_PROCSTAT	BIT_ULL(0)

/* In hw.config_base. The mode is in hw.idx. */
enum cputime_source {
	SOURCE_MICROSTATE,
	SOURCE_PROCSTAT,
};

/* In hw.flags: the event is not simply a microstate that every task can be in. */
#define CPUTIME_SPECIAL			BIT(0)

static bool has_microstates __ro_after_init;

static bool uses_microstates(struct perf_event *event)
{
	return IS_ENABLED(CONFIG_MICROSTATE_ACCOUNTING) &&
	       likely(event->hw.config_base == SOURCE_MICROSTATE);
}

static bool counts_idle(struct perf_event *event)
{
	return event->hw.idx == CPUTIME_IDLE || event->hw.idx == CPUTIME_IOWAIT;
}

/* Can be interrupted by itself. If @total has stepped back, wait for it. */
static __always_inline void cputime_advance(struct perf_event *event, u64 total)
{
	s64 prev = local64_read(&event->hw.prev_count);

	do {
		if ((s64)total <= prev)
			return;
	} while (!local64_try_cmpxchg(&event->hw.prev_count, &prev, total));

	local64_add(total - prev, &event->count);
}

static bool cputime_total(struct perf_event *event, u64 *total)
{
	u64 now = perf_read_clock();

	if (uses_microstates(event))
		return microstate_read(event->hw.idx, now, total);

	return procstat_read(event->hw.idx, now, total);
}

static void cputime_read(struct perf_event *event)
{
	u64 total;

	/* To an NMI, an event looks active before ->add() and after ->del(). */
	if (READ_ONCE(event->hw.state) & PERF_HES_STOPPED)
		return;

	if (cputime_total(event, &total))
		cputime_advance(event, total);
}

static bool cputime_read_remote(struct perf_event *event, u64 now,
				u64 counters[PERF_REMOTE_COUNTERS])
{
	BUILD_BUG_ON(NR_STATS > PERF_REMOTE_COUNTERS);

	if (uses_microstates(event))
		return microstate_read_remote(event->cpu, now, counters);

	return procstat_read_remote(event->cpu, counters);
}

static __always_inline void cputime_count_from(struct perf_event *event, u64 total)
{
	local64_set(&event->hw.prev_count, total);
	barrier();
	WRITE_ONCE(event->hw.state, 0);
}

/* Once the event is stopped, no NMI competes for its count. */
static __always_inline void cputime_count_to(struct perf_event *event, u64 total)
{
	s64 prev = local64_read(&event->hw.prev_count);

	if ((s64)total > prev)
		local64_add(total - prev, &event->count);
}

/* A task or a cgroup is never idle, not even the root with the idle tasks. */
static bool cputime_stays_zero(struct perf_event *event)
{
	return counts_idle(event) &&
	       ((event->attach_state & PERF_ATTACH_TASK) || perf_event_has_cgroup(event));
}

/*
 * Microstates start and end at the core's own timestamps. That saves reading
 * the clock, and makes the modes add up to the time running however often the
 * event is switched.
 */
static noinline void cputime_add_slowly(struct perf_event *event)
{
	u64 stamp = perf_event_clock_stamp(event);

	if (uses_microstates(event)) {
		microstate_arm(stamp);
		cputime_count_from(event, microstate_total(event->hw.idx));
	} else {
		u64 total;

		if (!WARN_ON_ONCE(!procstat_read(event->hw.idx, stamp, &total)))
			cputime_count_from(event, total);
	}
}

static noinline void cputime_del_slowly(struct perf_event *event)
{
	u64 stamp = perf_event_clock_stamp(event);

	if (uses_microstates(event)) {
		microstate_disarm(stamp);
		cputime_count_to(event, microstate_total(event->hw.idx));
	} else {
		u64 total;

		if (!WARN_ON_ONCE(!procstat_read(event->hw.idx, stamp, &total)))
			cputime_count_to(event, total);
	}
}

/* In a context switch, most events need a load, and no call or stack frame. */
static int cputime_add(struct perf_event *event, int flags)
{
	bool microstates = IS_ENABLED(CONFIG_MICROSTATE_ACCOUNTING);
	u64 total;

	if (unlikely(event->hw.flags & CPUTIME_SPECIAL)) {
		if (cputime_stays_zero(event))
			return 0;
		microstates = uses_microstates(event);
	}

	if (microstates && microstate_try_arm(perf_event_clock_stamp(event)))
		cputime_count_from(event, microstate_total(event->hw.idx));
	else if (!microstates && procstat_try_load(event->hw.idx, &total))
		cputime_count_from(event, total);
	else
		cputime_add_slowly(event);

	return 0;
}

static void cputime_del(struct perf_event *event, int flags)
{
	bool microstates = IS_ENABLED(CONFIG_MICROSTATE_ACCOUNTING);
	u64 total;

	if (unlikely(event->hw.flags & CPUTIME_SPECIAL)) {
		if (event->hw.state & PERF_HES_STOPPED)
			return;
		microstates = uses_microstates(event);
	}

	/* First, because an NMI must not read a CPU that is disarmed. */
	WRITE_ONCE(event->hw.state, PERF_HES_STOPPED);
	barrier();

	if (microstates && microstate_try_disarm(perf_event_clock_stamp(event)))
		cputime_count_to(event, microstate_total(event->hw.idx));
	else if (!microstates && procstat_try_load(event->hw.idx, &total))
		cputime_count_to(event, total);
	else
		cputime_del_slowly(event);
}

/*
 * The core stops a group while it throttles the leader's samples. The time
 * running goes on meanwhile and counting costs no interrupt, so count on.
 */
static void cputime_start_stop(struct perf_event *event, int flags)
{
}

static void cputime_put_microstates(struct perf_event *event)
{
	microstate_put();
}

static int cputime_event_init(struct perf_event *event)
{
	u64 mode = event->attr.config;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;

	if (mode >= NR_MICROSTATES || (event->attr.config1 & ~CPUTIME_CONFIG1_PROCSTAT))
		return -EINVAL;

	if (has_branch_stack(event))
		return -EOPNOTSUPP;

	/* These time other people's interrupts. Children inherit the verdict. */
	if ((mode == CPUTIME_IRQ || mode == CPUTIME_SOFTIRQ) && !event->parent) {
		int err = perf_allow_kernel();

		if (err)
			return err;
	}

	event->hw.idx = array_index_nospec((u32)mode, NR_MICROSTATES);
	event->hw.config_base = has_microstates && !event->attr.config1 ? SOURCE_MICROSTATE :
									  SOURCE_PROCSTAT;
	event->hw.flags = !uses_microstates(event) || counts_idle(event) ? CPUTIME_SPECIAL : 0;
	event->hw.state = PERF_HES_STOPPED;
	event->event_caps |= PERF_EV_CAP_READ_REMOTE;

	/* A parent outlives its children, so fork() need not touch the key. */
	if (uses_microstates(event) && !event->parent) {
		microstate_get();
		event->destroy = cputime_put_microstates;
	}

	return 0;
}

#define CPUTIME_ATTR(_name, _text)						\
	(&((struct perf_pmu_events_attr) {					\
		.attr		= __ATTR(_name, 0444, perf_event_sysfs_show, NULL), \
		.event_str	= _text,					\
	}).attr.attr)

/* The event numbers are ABI, and index the totals as they are. */
static_assert(CPUTIME_USER == 0 && CPUTIME_NICE == 1 && CPUTIME_SYSTEM == 2 &&
	      CPUTIME_SOFTIRQ == 3 && CPUTIME_IRQ == 4 && CPUTIME_IDLE == 5 &&
	      CPUTIME_IOWAIT == 6 && CPUTIME_STEAL == 7 && CPUTIME_GUEST == 8 &&
	      CPUTIME_GUEST_NICE == 9);

static struct attribute *cputime_event_attrs[] = {
	CPUTIME_ATTR(user, "event=0x00"),		CPUTIME_ATTR(user.unit, "ns"),
	CPUTIME_ATTR(nice, "event=0x01"),		CPUTIME_ATTR(nice.unit, "ns"),
	CPUTIME_ATTR(system, "event=0x02"),		CPUTIME_ATTR(system.unit, "ns"),
	CPUTIME_ATTR(softirq, "event=0x03"),		CPUTIME_ATTR(softirq.unit, "ns"),
	CPUTIME_ATTR(irq, "event=0x04"),		CPUTIME_ATTR(irq.unit, "ns"),
	CPUTIME_ATTR(idle, "event=0x05"),		CPUTIME_ATTR(idle.unit, "ns"),
	CPUTIME_ATTR(iowait, "event=0x06"),		CPUTIME_ATTR(iowait.unit, "ns"),
	CPUTIME_ATTR(steal, "event=0x07"),		CPUTIME_ATTR(steal.unit, "ns"),
	CPUTIME_ATTR(guest, "event=0x08"),		CPUTIME_ATTR(guest.unit, "ns"),
	CPUTIME_ATTR(guest_nice, "event=0x09"),		CPUTIME_ATTR(guest_nice.unit, "ns"),
	NULL
};

static const struct attribute_group cputime_events_group = {
	.name	= "events",
	.attrs	= cputime_event_attrs,
};

PMU_FORMAT_ATTR(event, "config:0-63");
PMU_FORMAT_ATTR(procstat, "config1:0");

static struct attribute *cputime_format_attrs[] = {
	&format_attr_event.attr,
	&format_attr_procstat.attr,
	NULL
};

static const struct attribute_group cputime_format_group = {
	.name	= "format",
	.attrs	= cputime_format_attrs,
};

static ssize_t microstate_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", has_microstates);
}
static DEVICE_ATTR_RO(microstate);

static struct attribute *cputime_caps_attrs[] = {
	&dev_attr_microstate.attr,
	NULL
};

static const struct attribute_group cputime_caps_group = {
	.name	= "caps",
	.attrs	= cputime_caps_attrs,
};

static const struct attribute_group *cputime_attr_groups[] = {
	&cputime_events_group,
	&cputime_format_group,
	&cputime_caps_group,
	NULL
};

static struct pmu cputime_pmu = {
	.task_ctx_nr	= perf_sw_context,
	.capabilities	= PERF_PMU_CAP_NO_INTERRUPT,
	.attr_groups	= cputime_attr_groups,
	.event_init	= cputime_event_init,
	.add		= cputime_add,
	.del		= cputime_del,
	.start		= cputime_start_stop,
	.stop		= cputime_start_stop,
	.read		= cputime_read,
	.read_remote	= cputime_read_remote,
};

static int __init cputime_pmu_init(void)
{
	has_microstates = IS_ENABLED(CONFIG_MICROSTATE_ACCOUNTING) && microstate_clock_is_fine();

	return perf_pmu_register(&cputime_pmu, "cputime", -1);
}

/* Late, because some platforms register sched_clock() from a driver. */
late_initcall(cputime_pmu_init);
