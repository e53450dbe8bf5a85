// SPDX-License-Identifier: GPL-2.0
/*
 * The aperfmperf PMU: the real frequency of a task, a cgroup or a CPU.
 *
 * While a CPU is in C0, APERF counts at its actual frequency, MPERF at a fixed
 * one, and PPERF like APERF but without stalls. The msr PMU has the same
 * registers, but treats each as a counter of its own. Here:
 *
 *  - A group samples its registers together, since only their ratio means
 *    anything. Its first member reads them all, and the others share that.
 *  - A register that was reset or overwritten does not make a count jump.
 *  - A halted CPU is not woken to be read, since waking it is what changes the
 *    counters. It leaves a sample behind as it goes idle.
 *
 * There is no overflow interrupt, so the events cannot sample. What a register
 * gained between the last sample and a reset is lost, except across suspend.
 *
 * See Documentation/admin-guide/perf/aperfmperf.rst.
 */
#include <linux/context_tracking_state.h>
#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/nospec.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>
#include <linux/sysfs.h>

#include <trace/events/power.h>

#include <asm/cpu_device_id.h>
#include <asm/msr.h>
#include <asm/perf_aperfmperf.h>
#include <asm/tsc.h>

#include "probe.h"

/* attr.config. The registers come first, in the order in which they are read. */
enum aperfmperf_id {
	APERF,
	MPERF,
	PPERF,
	NR_REGS,
	BUSY = NR_REGS,
	NR_EVENTS
};

/* A step up to this size is believed without a look at the clock. */
#define SMALL_STEP		S32_MAX
/* No CPU runs at 16 GHz. */
#define MAX_CYCLES_PER_NS	16

/*
 * An event's state, in fields of hw_perf_event:
 *
 * event_base	its register
 * idx		its index in aperfmperf_cpu::counter[]
 * config	the registers of its group, a bit each
 * last_tag	the leader's group_generation when those two were set
 * freq_time_stamp
 *		a local_clock() value from before prev_count was sampled
 *
 * Events of tasks and cgroups follow the registers. Those of a CPU follow
 * totals from which resets are already removed, which remote reads need.
 */
#define TOTAL(reg)	(NR_REGS + (reg))

/*
 * The fast path is for what is switched often: a task's or a cgroup's group
 * with both APERF and MPERF. All other events have SLOW_PATH in hw.state.
 */
#define FAST_REGS	(BIT(APERF) | BIT(MPERF))
#define SLOW_PATH	PERF_HES_ARCH

struct aperfmperf_cpu {
	/* The latest sample of each register, and then the totals. */
	u64		counter[2 * NR_REGS];
	/* The sample_key() of whoever took that sample. */
	u64		key;
	/* Added to each register, to make up for what suspend has cleared. */
	u64		offset[NR_REGS];

	/* Each register, and local_clock(), when its total was last updated. */
	u64		last[NR_REGS];
	u64		last_time[NR_REGS];
	bool		updating_totals;
	/* The active events that follow each total. */
	unsigned int	users[NR_REGS];
	/* Between entry to an idle state other than polling, and the exit. */
	bool		halting;
};

static DEFINE_PER_CPU_ALIGNED(struct aperfmperf_cpu, aperfmperf_cpu);

static unsigned long available __ro_after_init;

static const u32 reg_msr[NR_REGS] = { MSR_IA32_APERF, MSR_IA32_MPERF, MSR_PPERF };

static __always_inline void sample_reg(unsigned int regs, int reg)
{
	/* Not rdmsrq(): its tracepoint would come between the reads. */
	if (regs & (1U << reg))
		this_cpu_write(aperfmperf_cpu.counter[reg], __rdmsr(reg_msr[reg]) +
			       __this_cpu_read(aperfmperf_cpu.offset[reg]));
}

static __always_inline void sample_regs(unsigned int regs)
{
	sample_reg(regs, APERF);
	sample_reg(regs, MPERF);
	sample_reg(regs, PPERF);
}

static __always_inline u64 counter(int idx)
{
	return this_cpu_read(aperfmperf_cpu.counter[idx]);
}

/* What @reg has counted if it was @prev at the time @since, and is @now. */
static u64 cycles_between(int reg, u64 prev, u64 now, u64 since)
{
	u64 most, from_zero;

	/* This includes a wrap. */
	if (now - prev <= SMALL_STEP)
		return now - prev;

	/* An unstable local_clock() can lag by a tick. */
	most = (local_clock() - since + TICK_NSEC) * MAX_CYCLES_PER_NS;
	if (now - prev <= most)
		return now - prev;

	/* It was reset, or else set to a value that tells nothing. */
	from_zero = now - __this_cpu_read(aperfmperf_cpu.offset[reg]);
	return from_zero <= most ? from_zero : 0;
}

static void update_totals(unsigned int regs)
{
	struct aperfmperf_cpu *ac = this_cpu_ptr(&aperfmperf_cpu);
	u64 time, now;

	/* An NMI that gets in here makes do with the totals as they are. */
	if (READ_ONCE(ac->updating_totals))
		return;
	WRITE_ONCE(ac->updating_totals, true);
	barrier();

	time = local_clock();
	sample_regs(regs);
	for (int reg = 0; reg < NR_REGS; reg++) {
		if (!(regs & BIT(reg)))
			continue;

		now = counter(reg);
		this_cpu_add(aperfmperf_cpu.counter[TOTAL(reg)],
			     cycles_between(reg, ac->last[reg], now, ac->last_time[reg]));
		ac->last[reg] = now;
		ac->last_time[reg] = time;
	}

	barrier();
	WRITE_ONCE(ac->updating_totals, false);
}

static __always_inline bool follows_total(struct perf_event *event)
{
	return event->hw.idx >= NR_REGS;
}

/*
 * The core calls the members of a group one by one, but gives them one @stamp.
 * Events share a sample if they want the same registers at the same stamp.
 */
static __always_inline u64 sample_key(struct perf_event *event, u64 stamp, bool fast)
{
	u64 key = (stamp << NR_REGS) + event->hw.config;

	return !fast && follows_total(event) ? ~key : key;
}

static __always_inline bool is_sampled(struct perf_event *event, u64 stamp, bool fast)
{
	return __this_cpu_read(aperfmperf_cpu.key) == sample_key(event, stamp, fast);
}

/* The key comes first, so that an NMI that samples meanwhile cancels it. */
static __always_inline void take_sample(struct perf_event *event, u64 stamp, bool fast)
{
	unsigned int regs = event->hw.config;

	__this_cpu_write(aperfmperf_cpu.key, sample_key(event, stamp, fast));
	barrier();

	if (fast) {
		sample_regs(FAST_REGS);
		sample_reg(regs, PPERF);
	} else if (follows_total(event)) {
		update_totals(regs);
	} else {
		sample_regs(regs);
	}
}

static __always_inline void get_sample(struct perf_event *event, u64 stamp, bool fast)
{
	if (!is_sampled(event, stamp, fast))
		take_sample(event, stamp, fast);
}

static __always_inline void advance(struct perf_event *event, s64 prev, u64 now, u64 step,
				    u64 stamp)
{
	/* If this fails, an NMI has just done the job. */
	if (likely(local64_try_cmpxchg(&event->hw.prev_count, &prev, now))) {
		local64_add(step, &event->count);
		event->hw.freq_time_stamp = stamp;
	}
}

static void update_slowly(struct perf_event *event, u64 stamp)
{
	struct hw_perf_event *hw = &event->hw;
	u64 prev = local64_read(&hw->prev_count), now;

	get_sample(event, stamp, false);

	/* Before taking this for a reset, rule out an NMI that overtook the sample. */
	if ((s64)(counter(hw->idx) - prev) < 0)
		take_sample(event, stamp, false);

	now = counter(hw->idx);
	advance(event, prev, now, follows_total(event) ? now - prev :
		cycles_between(hw->event_base, prev, now, hw->freq_time_stamp), stamp);
}

static noinline void read_slowly(struct perf_event *event)
{
	/* To an NMI, an event looks active before ->add() and after ->del(). */
	if (!(event->hw.state & PERF_HES_STOPPED))
		update_slowly(event, perf_read_clock());
}

static __always_inline bool read_fast(struct perf_event *event)
{
	u64 stamp = perf_read_clock_peek(), prev, now;

	if (unlikely(event->hw.state & (PERF_HES_STOPPED | SLOW_PATH)))
		return false;

	if (!is_sampled(event, stamp, true)) {
		if (unlikely(!stamp))
			return false;
		take_sample(event, stamp, true);
	}

	prev = local64_read(&event->hw.prev_count);
	now = counter(event->hw.idx);
	if (unlikely(now - prev > SMALL_STEP))
		return false;

	advance(event, prev, now, now - prev, stamp);
	return true;
}

static void aperfmperf_read(struct perf_event *event)
{
	if (!read_fast(event))
		read_slowly(event);
}

static noinline void del_slowly(struct perf_event *event)
{
	update_slowly(event, perf_event_clock_stamp(event));
	if (follows_total(event))
		__this_cpu_dec(aperfmperf_cpu.users[event->hw.event_base]);
}

static __always_inline bool del_fast(struct perf_event *event)
{
	u64 step;

	if (unlikely(event->hw.state & SLOW_PATH))
		return false;

	get_sample(event, perf_event_clock_stamp(event), true);
	step = counter(event->hw.idx) - local64_read(&event->hw.prev_count);
	if (unlikely(step > SMALL_STEP))
		return false;

	local64_add(step, &event->count);
	return true;
}

static void aperfmperf_del(struct perf_event *event, int flags)
{
	/* From here on, no NMI competes for the count. */
	event->hw.state |= PERF_HES_STOPPED;
	barrier();

	if (!del_fast(event))
		del_slowly(event);
}

static bool counts_whole_cpu(struct perf_event *event)
{
	return !(event->attach_state & PERF_ATTACH_TASK) && !perf_event_has_cgroup(event);
}

static bool shares_samples(struct perf_event *sub, struct perf_event *event)
{
	return sub->pmu == event->pmu && counts_whole_cpu(sub) == counts_whole_cpu(event);
}

/* event_init() can neither walk the siblings nor tell a cgroup's event from a CPU's. */
static void link_group(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sub = leader;
	bool whole_cpu = counts_whole_cpu(event);
	unsigned int regs = 0;

	/* Both loops go backwards, and end with the leader. */
	do {
		sub = list_prev_entry(sub, sibling_list);
		if (shares_samples(sub, event))
			regs |= BIT(sub->hw.event_base);
	} while (sub != leader);

	do {
		sub = list_prev_entry(sub, sibling_list);
		if (!shares_samples(sub, event))
			continue;

		sub->hw.idx = whole_cpu ? TOTAL(sub->hw.event_base) : sub->hw.event_base;
		sub->hw.config = regs;
		sub->hw.last_tag = leader->group_generation;
		if (whole_cpu || (~regs & FAST_REGS))
			sub->hw.state |= SLOW_PATH;
		else
			sub->hw.state &= ~SLOW_PATH;
	} while (sub != leader);
}

static __always_inline bool is_linked(struct perf_event *event)
{
	return event->hw.last_tag == event->group_leader->group_generation;
}

static __always_inline void start_from_sample(struct perf_event *event, u64 stamp)
{
	local64_set(&event->hw.prev_count, counter(event->hw.idx));
	event->hw.freq_time_stamp = stamp;
	barrier();
	event->hw.state &= ~PERF_HES_STOPPED;
}

static noinline void add_slowly(struct perf_event *event, u64 stamp)
{
	if (!is_linked(event))
		link_group(event);

	if (follows_total(event)) {
		__this_cpu_inc(aperfmperf_cpu.users[event->hw.event_base]);
		/* The last exit from idle may have come while nobody was watching. */
		__this_cpu_write(aperfmperf_cpu.halting, false);
	}

	get_sample(event, stamp, false);
	start_from_sample(event, stamp);
}

static __always_inline bool add_fast(struct perf_event *event, u64 stamp)
{
	if (unlikely(event->hw.state & SLOW_PATH))
		return false;

	if (!is_sampled(event, stamp, true)) {
		if (unlikely(!is_linked(event)))
			return false;
		take_sample(event, stamp, true);
	}

	start_from_sample(event, stamp);
	return true;
}

static int aperfmperf_add(struct perf_event *event, int flags)
{
	u64 stamp = perf_event_clock_stamp(event);

	if (!add_fast(event, stamp))
		add_slowly(event, stamp);

	return 0;
}

/* The core stops a group while it throttles the leader's samples. Count on. */
static void aperfmperf_start_stop(struct perf_event *event, int flags)
{
}

/* On x86, idle state 0 is the polling loop, in which the counters run. */
static void aperfmperf_idle(void *data, unsigned int state, unsigned int cpu)
{
	struct aperfmperf_cpu *ac = this_cpu_ptr(&aperfmperf_cpu);
	unsigned int regs = 0;

	if (state && state != PWR_EVENT_EXIT) {
		for (int reg = 0; reg < NR_REGS; reg++)
			regs |= ac->users[reg] ? BIT(reg) : 0;
	}
	if (regs)
		update_totals(regs);

	/* RCU's entry to idle orders this and the totals for remote readers. */
	WRITE_ONCE(ac->halting, regs);
}

/*
 * HLT serves interrupts before the idle state is left. RCU knows of those, and
 * it watches whenever the totals change, so its counter is a sequence count.
 */
static bool aperfmperf_read_remote(struct perf_event *event, u64 now,
				   u64 counters[PERF_REMOTE_COUNTERS])
{
#ifdef CONFIG_SMP
	struct aperfmperf_cpu *ac = per_cpu_ptr(&aperfmperf_cpu, event->cpu);
	int seq = ct_rcu_watching_cpu_acquire(event->cpu);

	if ((seq & CT_RCU_WATCHING) || !READ_ONCE(ac->halting))
		return false;

	for (int reg = 0; reg < NR_REGS; reg++)
		counters[TOTAL(reg)] = READ_ONCE(ac->counter[TOTAL(reg)]);

	/* Pairs with the barrier in RCU's exit from idle. */
	smp_rmb();
	return ct_rcu_watching_cpu(event->cpu) == seq;
#else
	return false;
#endif
}

static DEFINE_MUTEX(idle_probe_mutex);
static unsigned int idle_probe_users;

static int idle_probe_get(void)
{
	int err = 0;

	guard(mutex)(&idle_probe_mutex);
	if (!idle_probe_users)
		err = register_trace_cpu_idle(aperfmperf_idle, NULL);
	if (!err)
		idle_probe_users++;

	return err;
}

static void idle_probe_put(struct perf_event *event)
{
	guard(mutex)(&idle_probe_mutex);
	if (!--idle_probe_users)
		unregister_trace_cpu_idle(aperfmperf_idle, NULL);
}

#ifdef CONFIG_PM_SLEEP
/* Only the boot CPU sleeps with events active; the others have gone offline. */
static u64 before_sleep[NR_REGS];

void perf_aperfmperf_save(void)
{
	sample_regs(available);
	for (int reg = 0; reg < NR_REGS; reg++)
		before_sleep[reg] = counter(reg);
}

void perf_aperfmperf_restore(void)
{
	sample_regs(available);
	for (int reg = 0; reg < NR_REGS; reg++)
		__this_cpu_add(aperfmperf_cpu.offset[reg], before_sleep[reg] - counter(reg));
}
#endif

static int aperfmperf_event_init(struct perf_event *event)
{
	u64 id = event->attr.config;
	int err;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;

	if (id >= NR_EVENTS || !(available & BIT(id)) || event->attr.config1 || event->attr.config2)
		return -EINVAL;

	if (has_branch_stack(event))
		return -EOPNOTSUPP;

	event->hw.event_base = id == BUSY ? MPERF : array_index_nospec(id, NR_REGS);
	event->hw.last_tag = U64_MAX;
	event->hw.state = PERF_HES_STOPPED | SLOW_PATH;

	if (event->attach_state & PERF_ATTACH_TASK)
		return 0;

	err = idle_probe_get();
	if (err)
		return err;

	event->destroy = idle_probe_put;
	event->event_caps |= PERF_EV_CAP_READ_REMOTE;
	return 0;
}

PMU_EVENT_ATTR_STRING(aperf,		attr_aperf,		"event=0x00");
PMU_EVENT_ATTR_STRING(aperf.unit,	attr_aperf_unit,	"cycles");
PMU_EVENT_ATTR_STRING(mperf,		attr_mperf,		"event=0x01");
PMU_EVENT_ATTR_STRING(mperf.unit,	attr_mperf_unit,	"cycles");
PMU_EVENT_ATTR_STRING(pperf,		attr_pperf,		"event=0x02");
PMU_EVENT_ATTR_STRING(pperf.unit,	attr_pperf_unit,	"cycles");
PMU_EVENT_ATTR_STRING(busy,		attr_busy,		"event=0x03");
PMU_EVENT_ATTR_STRING(busy.unit,	attr_busy_unit,		"msec");

/* Not a fixed string, because tsc_khz is refined some time after boot. */
static ssize_t busy_scale_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%llue-18\n", div_u64((u64)NSEC_PER_SEC * NSEC_PER_SEC, tsc_khz));
}

static struct device_attribute attr_busy_scale = __ATTR(busy.scale, 0444, busy_scale_show, NULL);

#define EVENT_GROUP(_name, ...)							\
static struct attribute_group group_##_name = {					\
	.name	= "events",							\
	.attrs	= (struct attribute *[]) {					\
		&attr_##_name.attr.attr, &attr_##_name##_unit.attr.attr,	\
		__VA_ARGS__							\
	},									\
}

EVENT_GROUP(aperf, NULL);
EVENT_GROUP(mperf, NULL);
EVENT_GROUP(pperf, NULL);
EVENT_GROUP(busy, &attr_busy_scale.attr, NULL);

static bool is_intel(int idx, void *data)
{
	return boot_cpu_data.x86_vendor == X86_VENDOR_INTEL;
}

/* Only then does MPERF count at a known rate, which is the TSC's. */
static bool has_invariant_tsc(int idx, void *data)
{
	return boot_cpu_has(X86_FEATURE_CONSTANT_TSC) && boot_cpu_has(X86_FEATURE_NONSTOP_TSC) &&
	       tsc_khz;
}

static struct perf_msr aperfmperf_msrs[NR_EVENTS] = {
	[APERF]	= { MSR_IA32_APERF,	&group_aperf,				},
	[MPERF]	= { MSR_IA32_MPERF,	&group_mperf,				},
	[PPERF]	= { MSR_PPERF,		&group_pperf,	is_intel,		},
	[BUSY]	= { MSR_IA32_MPERF,	&group_busy,	has_invariant_tsc,	},
};

PMU_FORMAT_ATTR(event, "config:0-63");

static struct attribute *format_attrs[] = {
	&format_attr_event.attr,
	NULL
};

static const struct attribute_group format_group = {
	.name	= "format",
	.attrs	= format_attrs,
};

static const struct attribute_group *attr_groups[] = {
	&format_group,
	&group_aperf,
	NULL
};

/* Merged into the folder that group_aperf has made. */
static const struct attribute_group *attr_update[] = {
	&group_mperf,
	&group_pperf,
	&group_busy,
	NULL
};

static struct pmu aperfmperf_pmu = {
	.task_ctx_nr	= perf_sw_context,
	/* The registers count in the kernel too, so the caller must be allowed to watch it. */
	.capabilities	= PERF_PMU_CAP_NO_INTERRUPT | PERF_PMU_CAP_NO_EXCLUDE,
	.attr_groups	= attr_groups,
	.attr_update	= attr_update,
	.event_init	= aperfmperf_event_init,
	.add		= aperfmperf_add,
	.del		= aperfmperf_del,
	.start		= aperfmperf_start_stop,
	.stop		= aperfmperf_start_stop,
	.read		= aperfmperf_read,
	.read_remote	= aperfmperf_read_remote,
};

/* Their registers advance once in 1024 cycles, so every unit would be wrong. */
static const struct x86_cpu_id coarse_cpus[] __initconst = {
	X86_MATCH_VFM(INTEL_XEON_PHI_KNL, NULL),
	X86_MATCH_VFM(INTEL_XEON_PHI_KNM, NULL),
	{}
};

static int __init aperfmperf_pmu_init(void)
{
	unsigned long found;

	if (!boot_cpu_has(X86_FEATURE_APERFMPERF) || x86_match_cpu(coarse_cpus))
		return 0;

	/* Some hypervisors advertise the registers, and return 0 for ever. */
	found = perf_msr_probe(aperfmperf_msrs, NR_EVENTS, false, NULL);
	if (!(found & BIT(APERF)) || !(found & BIT(MPERF)))
		return 0;

	available = found;
	return perf_pmu_register(&aperfmperf_pmu, "aperfmperf", -1);
}
device_initcall(aperfmperf_pmu_init);
