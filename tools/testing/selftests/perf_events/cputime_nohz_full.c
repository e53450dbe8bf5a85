// SPDX-License-Identifier: GPL-2.0
/* cputime events on a nohz_full CPU, where no tick comes to bring the times up to date. */
#include "cputime_test.h"

FIXTURE(nohz_full)
{
	int cpu;
	struct cgroup cgroup;
};

FIXTURE_VARIANT(nohz_full)
{
	enum source source;
};

FIXTURE_VARIANT_ADD(nohz_full, microstate)
{
	.source = MICROSTATE,
};

FIXTURE_VARIANT_ADD(nohz_full, procstat)
{
	.source = PROCSTAT,
};

FIXTURE_SETUP(nohz_full)
{
	require_observer(_metadata, variant->source);
	self->cpu = nohz_full_cpu();
	REQUIRE(self->cpu >= 0 && self->cpu != home_cpu, "no other CPU is nohz_full");
	require_quiet_cpu(_metadata, self->cpu);
	pin(home_cpu);
}

FIXTURE_TEARDOWN_PARENT(nohz_full)
{
	cgroup_destroy(&self->cgroup);
}

static void check_spinner(struct __test_metadata *_metadata, enum source source, int cpu,
			  struct target target)
{
	struct group group = group_open(source, target);
	struct times last, times;
	__u64 taken;

	sleep_ns(100 * MSEC);
	taken = count_irqs(cpu, "timer");
	last = group_read(&group);
	for (int i = 0; i < 5; i++) {
		sleep_ns(100 * MSEC);
		times = times_since(last, group_read(&group));
		times_print("interval", times);
		EXPECT_NEAR(times.ns[USER], times.running, times.running / 100);
		last = group_read(&group);
	}
	EXPECT_LT(count_irqs(cpu, "timer") - taken, 100 * MSEC / tick_ns())
		TH_LOG("the tick did not stay stopped");
}

TEST_F(nohz_full, spinning_cpu)
{
	pid_t spinner = child_start(child_create(self->cpu, spin_forever));

	check_spinner(_metadata, variant->source, self->cpu, of_cpu(self->cpu));
	child_kill(spinner);
}

TEST_F(nohz_full, spinning_task)
{
	pid_t spinner = child_start(child_create(self->cpu, spin_forever));

	check_spinner(_metadata, variant->source, self->cpu, of_task(spinner));
	child_kill(spinner);
}

/* Pending time falls due at any moment, also between the members of a group. */
TEST_F(nohz_full, group_is_read_at_one_instant)
{
	struct perf_event_attr attr = cputime_attr(variant->source, SYSTEM);
	struct group group = { .nr = NR_MODES };
	struct times times;

	pin(self->cpu);
	for (int i = 0; i < group.nr; i++) {
		attr.disabled = !i;
		group.fd[i] = event_open(attr, of_task(0), i ? group.fd[0] : -1);
	}
	group_ioctl(&group, PERF_EVENT_IOC_ENABLE);

	do {
		times = group_read(&group);
		ASSERT_EQ(times.ns[0], times.ns[group.nr - 1]);
	} while (times.running < 25 * tick_ns());
	EXPECT_GT(times.ns[0], times.running / 4);
}

static void work_and_sleep(void)
{
	mixed_for(25 * tick_ns());
}

/*
 * The events stop in mid-switch, when the next task is already rq->curr but its
 * vtime has not begun. kcpustat_field() would wait there for ever.
 */
static void check_sleeper(struct __test_metadata *_metadata, enum source source, pid_t sleeper,
			  struct target target)
{
	struct group group = group_open(source, target);
	struct times times;

	child_wait(child_start(sleeper));
	times = group_read(&group);
	times_print("counted", times);
	EXPECT_NEAR(exclusive_sum(times), times.running, tolerance(source, times.running));
	EXPECT_GT(times.ns[USER], times.ns[SYSTEM]);
}

TEST_F(nohz_full, sleeping_task)
{
	pid_t sleeper = child_create(self->cpu, work_and_sleep);

	check_sleeper(_metadata, variant->source, sleeper, of_task(sleeper));
}

TEST_F(nohz_full, sleeping_cgroup)
{
	pid_t sleeper;

	require_cgroup(_metadata, &self->cgroup);
	sleeper = cgroup_add(&self->cgroup, child_create(self->cpu, work_and_sleep));
	check_sleeper(_metadata, variant->source, sleeper, of_cgroup(&self->cgroup, self->cpu));
}

TEST_HARNESS_MAIN
