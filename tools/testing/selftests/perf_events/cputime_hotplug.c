// SPDX-License-Identifier: GPL-2.0
/* cputime events that are open while a CPU goes offline and comes back. */
#include "cputime_test.h"

#define OFFLINE_NS	(200 * MSEC)

FIXTURE(hotplug)
{
};

FIXTURE_VARIANT(hotplug)
{
	enum source source;
};

FIXTURE_VARIANT_ADD(hotplug, microstate)
{
	.source = MICROSTATE,
};

FIXTURE_VARIANT_ADD(hotplug, procstat)
{
	.source = PROCSTAT,
};

FIXTURE_SETUP(hotplug)
{
	require_observer(_metadata, variant->source);
	require_two_cpus(_metadata);
	pin(home_cpu);
}

FIXTURE_TEARDOWN_PARENT(hotplug)
{
	set_cpu_online(work_cpu, true);
}

static void take_offline(struct __test_metadata *_metadata)
{
	REQUIRE(!set_cpu_online(work_cpu, false), "CPU %d cannot go offline: %s", work_cpu,
		strerror(errno));
}

/* As with any perf event, the CPU's events end for good and keep their counts. */
TEST_F(hotplug, events_of_the_cpu_stop)
{
	struct times before = { NR_MODES }, offline = before, after = before;
	__u64 elapsed = now_ns();
	int fd[NR_MODES];

	for (int mode = 0; mode < NR_MODES; mode++)
		fd[mode] = event_open(cputime_attr(variant->source, mode), of_cpu(work_cpu), -1);
	sleep_ns(stretch(variant->source));

	for (int mode = 0; mode < NR_MODES; mode++)
		before.ns[mode] = event_read(fd[mode]).ns[0];
	take_offline(_metadata);
	elapsed = now_ns() - elapsed;
	for (int mode = 0; mode < NR_MODES; mode++)
		offline.ns[mode] = event_read(fd[mode]).ns[0];

	EXPECT_EQ(ENODEV, event_error(cputime_attr(variant->source, USER), of_cpu(work_cpu)));
	sleep_ns(OFFLINE_NS);
	ASSERT_EQ(0, set_cpu_online(work_cpu, true));
	sleep_ns(stretch(variant->source));
	for (int mode = 0; mode < NR_MODES; mode++)
		after.ns[mode] = event_read(fd[mode]).ns[0];

	EXPECT_GT(exclusive_sum(before), 0);
	EXPECT_TRUE(times_in_order(before, offline));
	EXPECT_LE(exclusive_sum(offline), elapsed + tolerance(variant->source, elapsed));
	EXPECT_EQ(exclusive_sum(offline), exclusive_sum(after));
}

TEST_F(hotplug, new_events_leave_out_the_time_offline)
{
	struct group old = group_open(variant->source, of_cpu(work_cpu));
	struct times times;
	struct group new;

	take_offline(_metadata);
	sleep_ns(OFFLINE_NS);
	ASSERT_EQ(0, set_cpu_online(work_cpu, true));

	new = group_open(variant->source, of_cpu(work_cpu));
	group_close(&old);
	sleep_ns(stretch(variant->source));
	group_ioctl(&new, PERF_EVENT_IOC_DISABLE);
	times = group_read(&new);

	expect_no_jump(_metadata, variant->source, times);
	EXPECT_GT(times.ns[IDLE], 0);
}

TEST_F(hotplug, task_counts_on)
{
	pid_t spinner = child_create(work_cpu, spin_forever);
	struct group group = group_open(variant->source, of_task(spinner));
	struct times last = {}, times;

	for (int step = 0; step < 3; step++) {
		if (step == 0) {
			child_start(spinner);
		} else if (step == 1) {
			take_offline(_metadata);
		} else {
			ASSERT_EQ(0, set_cpu_online(work_cpu, true));
			ASSERT_EQ(0, try_pin(spinner, work_cpu));
		}

		do {
			sleep_ns(stretch(PROCSTAT));
			times = group_read(&group);
			ASSERT_TRUE(times_in_order(last, times));
		} while (times.ns[USER] == last.ns[USER]);
		last = times;
	}
	child_kill(spinner);
	expect_no_jump(_metadata, variant->source, group_read(&group));
}

TEST_HARNESS_MAIN
