// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests of the microstate arithmetic, with clocks that no guest can be
 * made to see.
 */
#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/prandom.h>
#include <linux/sched/clock.h>

#include "microstate.h"

#define START	1000000ULL

static struct microstate starting_in(enum cpu_usage_stat mode)
{
	return (struct microstate){ .mode = mode, .since = START, .steal_clock = 5000 };
}

static u64 exclusive_sum(const struct microstate *ms)
{
	u64 sum = 0;

	for (int mode = CPUTIME_USER; mode <= CPUTIME_STEAL; mode++)
		sum += ms->total[mode];

	return sum;
}

static void steal_comes_out_of_the_mode(struct kunit *test)
{
	struct microstate ms = starting_in(CPUTIME_GUEST_NICE);

	microstate_charge(&ms, START + 1000, 5300, 0);

	KUNIT_EXPECT_EQ(test, ms.total[CPUTIME_STEAL], 300);
	KUNIT_EXPECT_EQ(test, ms.total[CPUTIME_GUEST_NICE], 700);
	KUNIT_EXPECT_EQ(test, ms.total[CPUTIME_NICE], 700);
	KUNIT_EXPECT_EQ(test, ms.total[CPUTIME_USER], 0);
}

static void steal_clock_steps_back(struct kunit *test)
{
	struct microstate ms = starting_in(CPUTIME_USER);

	microstate_charge(&ms, START + 1000, 0, 0);
	KUNIT_EXPECT_EQ(test, ms.total[CPUTIME_STEAL], 0);

	microstate_charge(&ms, START + 2000, 100, 0);
	KUNIT_EXPECT_EQ(test, ms.total[CPUTIME_STEAL], 100);
	KUNIT_EXPECT_EQ(test, ms.total[CPUTIME_USER], 1900);
}

static void steal_clock_leaps_ahead(struct kunit *test)
{
	struct microstate ms = starting_in(CPUTIME_USER);

	microstate_charge(&ms, START + 1000, 1ULL << 50, 0);
	microstate_charge(&ms, START + 3000, 1ULL << 50, 0);

	KUNIT_EXPECT_EQ(test, ms.total[CPUTIME_STEAL], 1000);
	KUNIT_EXPECT_EQ(test, ms.total[CPUTIME_USER], 2000);
}

static void iowait_ends_with_the_wakeup(struct kunit *test)
{
	struct microstate ms = starting_in(CPUTIME_IDLE);

	microstate_charge(&ms, START + 1000, 5000, START + 250);
	microstate_charge(&ms, START + 2000, 5000, START + 250);

	KUNIT_EXPECT_EQ(test, ms.total[CPUTIME_IOWAIT], 250);
	KUNIT_EXPECT_EQ(test, ms.total[CPUTIME_IDLE], 1750);
}

static void an_earlier_instant_changes_nothing(struct kunit *test)
{
	struct microstate ms = starting_in(CPUTIME_SYSTEM);

	microstate_charge_user(&ms, START - 1, 500);
	microstate_charge(&ms, START - 1, 6000, 0);

	KUNIT_EXPECT_EQ(test, exclusive_sum(&ms), 0);
	KUNIT_EXPECT_EQ(test, ms.since, START);
}

static void user_time_comes_out_of_system(struct kunit *test)
{
	struct microstate ms = starting_in(CPUTIME_SYSTEM);

	ms.user_mode = CPUTIME_NICE;
	microstate_charge_user(&ms, START + 1000, 700);
	microstate_charge(&ms, START + 1000, 5000, 0);
	KUNIT_EXPECT_EQ(test, ms.total[CPUTIME_NICE], 700);
	KUNIT_EXPECT_EQ(test, ms.total[CPUTIME_SYSTEM], 300);

	/* The cycle counter leaps ahead of the clock. */
	microstate_charge_user(&ms, START + 2000, 1ULL << 63);
	microstate_charge(&ms, START + 2000, 5000, 0);
	KUNIT_EXPECT_EQ(test, ms.total[CPUTIME_NICE], 1700);
	KUNIT_EXPECT_EQ(test, ms.total[CPUTIME_SYSTEM], 300);
}

static void modes_add_up_whatever_the_clocks_do(struct kunit *test)
{
	static const enum cpu_usage_stat modes[] = {
		CPUTIME_USER, CPUTIME_NICE, CPUTIME_SYSTEM, CPUTIME_SOFTIRQ,
		CPUTIME_IRQ, CPUTIME_IDLE, CPUTIME_GUEST, CPUTIME_GUEST_NICE,
	};
	/* The clock wraps on the way. */
	const u64 start = U64_MAX - 1000000;
	struct microstate ms = { .since = start };
	u64 now = start, steal = 0;
	struct rnd_state rnd;

	prandom_seed_state(&rnd, 1);

	for (int step = 0; step < 10000; step++) {
		struct microstate before = ms;
		u64 iowait_end = now + prandom_u32_state(&rnd) % 3000 - 1000;

		now += prandom_u32_state(&rnd) % 1000;
		steal += (s64)(prandom_u32_state(&rnd) % 2000) - 800;
		ms.mode = modes[prandom_u32_state(&rnd) % ARRAY_SIZE(modes)];
		microstate_charge(&ms, now, steal, iowait_end);

		KUNIT_ASSERT_EQ(test, exclusive_sum(&ms), now - start);
		KUNIT_ASSERT_LE(test, ms.total[CPUTIME_GUEST], ms.total[CPUTIME_USER]);
		KUNIT_ASSERT_LE(test, ms.total[CPUTIME_GUEST_NICE], ms.total[CPUTIME_NICE]);
		for (int mode = 0; mode < NR_MICROSTATES; mode++)
			KUNIT_ASSERT_GE(test, ms.total[mode], before.total[mode]);
	}
}

/* perf switches the events of a CPU and of a task together, at different stamps. */
static void arming_in_the_past_counts_nothing_twice(struct kunit *test)
{
	struct microstate *ms;
	u64 early, late, once, twice;

	microstate_get();
	scoped_guard(irqsave) {
		ms = this_cpu_ptr(&microstate_cpu.state);
		early = local_clock();
		udelay(5);
		late = local_clock();

		microstate_arm(early);
		microstate_disarm(late);
		once = exclusive_sum(ms);

		microstate_arm(early);
		microstate_disarm(late);
		twice = exclusive_sum(ms);
	}
	microstate_put();

	KUNIT_EXPECT_EQ(test, once, twice);
}

static struct kunit_case microstate_cases[] = {
	KUNIT_CASE(steal_comes_out_of_the_mode),
	KUNIT_CASE(steal_clock_steps_back),
	KUNIT_CASE(steal_clock_leaps_ahead),
	KUNIT_CASE(iowait_ends_with_the_wakeup),
	KUNIT_CASE(an_earlier_instant_changes_nothing),
	KUNIT_CASE(user_time_comes_out_of_system),
	KUNIT_CASE(modes_add_up_whatever_the_clocks_do),
	KUNIT_CASE(arming_in_the_past_counts_nothing_twice),
	{}
};

static struct kunit_suite microstate_suite = {
	.name		= "microstate",
	.test_cases	= microstate_cases,
};

kunit_test_suite(microstate_suite);
