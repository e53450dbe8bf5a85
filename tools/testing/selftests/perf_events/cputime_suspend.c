// SPDX-License-Identifier: GPL-2.0
/*
 * cputime events that are open across suspend and resume. This really suspends
 * the machine, as /sys/power/mem_sleep says, so it is not run by default.
 */
#include <sys/timerfd.h>

#include "cputime_test.h"

#define SUSPEND_SECONDS	8

FIXTURE(suspend)
{
};

FIXTURE_VARIANT(suspend)
{
	enum source source;
};

FIXTURE_VARIANT_ADD(suspend, microstate)
{
	.source = MICROSTATE,
};

FIXTURE_VARIANT_ADD(suspend, procstat)
{
	.source = PROCSTAT,
};

FIXTURE_SETUP(suspend)
{
	require_observer(_metadata, variant->source);
	pin(home_cpu);
}

FIXTURE_TEARDOWN(suspend)
{
}

static __u64 time_suspended(void)
{
	__u64 awake = now_ns();

	return clock_ns(CLOCK_BOOTTIME) - awake;
}

/* Returns the time asleep. */
static __u64 suspend_and_resume(struct __test_metadata *_metadata)
{
	struct itimerspec wakeup = { .it_value.tv_sec = SUSPEND_SECONDS };
	int alarm = timerfd_create(CLOCK_BOOTTIME_ALARM, 0);
	__u64 before = time_suspended();

	REQUIRE(!access("/sys/class/rtc/rtc0/wakealarm", F_OK) &&
		!timerfd_settime(alarm, 0, &wakeup, NULL), "no alarm to wake the machine");
	REQUIRE(!write_line("/sys/power", "state", "mem"), "cannot suspend: %s", strerror(errno));
	REQUIRE(time_suspended() > before + SEC / 2, "the clocks did not stop");
	return time_suspended() - before;
}

TEST_F_TIMEOUT(suspend, counts_go_on_without_a_jump, 60)
{
	struct group groups[] = {
		group_open(variant->source, of_task(0)),
		group_open(variant->source, of_cpu(home_cpu)),
	};
	struct times before[2], resumed[2], after;
	__u64 awake = now_ns(), asleep;

	user_for(stretch(PROCSTAT));
	for (int i = 0; i < 2; i++)
		before[i] = group_read(&groups[i]);

	asleep = suspend_and_resume(_metadata);

	for (int i = 0; i < 2; i++)
		resumed[i] = group_read(&groups[i]);
	user_for(stretch(PROCSTAT));
	for (int i = 0; i < 2; i++)
		group_ioctl(&groups[i], PERF_EVENT_IOC_DISABLE);
	awake = now_ns() - awake;

	for (int i = 0; i < 2; i++) {
		after = group_read(&groups[i]);
		EXPECT_TRUE(times_in_order(before[i], resumed[i]));
		EXPECT_TRUE(times_in_order(resumed[i], after));
		EXPECT_GT(after.ns[USER], resumed[i].ns[USER]);
		expect_no_jump(_metadata, variant->source, after);
		/* The scheduler's clock stops later than this one, and starts earlier. */
		EXPECT_LT(exclusive_sum(after), awake + asleep / 2)
			TH_LOG("the time asleep was counted");
	}
}

TEST_HARNESS_MAIN
