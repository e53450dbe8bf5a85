// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests of the procstat source of the cputime PMU, in the middle of
 * updates that user space cannot aim at.
 */
#include <kunit/test.h>
#include <linux/prandom.h>
#include <linux/sched/clock.h>

#include "cputime_procstat.h"

static void kernel_says(struct procstat_idle *split, u64 idle, u64 iowait)
{
	u64 cpustat[NR_STATS] = { [CPUTIME_IDLE] = idle, [CPUTIME_IOWAIT] = iowait };

	procstat_split_idle(split, cpustat);
}

static void iowait_taken_back_counts_once(struct kunit *test)
{
	struct procstat_idle split = {};

	kernel_says(&split, 100, 50);
	/* The waiter has woken up elsewhere: the period turns into idle. */
	kernel_says(&split, 160, 0);
	KUNIT_EXPECT_EQ(test, split.idle, 110);
	KUNIT_EXPECT_EQ(test, split.iowait, 50);

	kernel_says(&split, 160, 30);
	KUNIT_EXPECT_EQ(test, split.idle, 110);
	KUNIT_EXPECT_EQ(test, split.iowait, 80);
}

static void idle_and_iowait_follow_the_peak_of_their_sum(struct kunit *test)
{
	struct procstat_idle split = {};
	u64 sum = 1000, peak = 0;
	struct rnd_state rnd;

	prandom_seed_state(&rnd, 1);

	for (int step = 0; step < 10000; step++) {
		struct procstat_idle before = split;
		u64 iowait;

		sum += (s64)(prandom_u32_state(&rnd) % 100) - 20;
		iowait = prandom_u32_state(&rnd) % (u32)sum;
		peak = max(peak, sum);
		kernel_says(&split, sum - iowait, iowait);

		KUNIT_ASSERT_EQ(test, split.idle + split.iowait, peak);
		KUNIT_ASSERT_GE(test, split.idle, before.idle);
		KUNIT_ASSERT_GE(test, split.iowait, before.iowait);
	}
}

/* The sequence count that an NMI on this CPU could find odd. */
static seqcount_t *accounting_seqcount(void)
{
#ifdef CONFIG_VIRT_CPU_ACCOUNTING_GEN
	if (vtime_accounting_enabled_this_cpu())
		return &current->vtime.seqcount;
#endif
#if defined(CONFIG_NO_HZ_COMMON) && !defined(CONFIG_HAVE_VIRT_CPU_ACCOUNTING_IDLE)
	return &kcpustat_this_cpu->idle_sleeptime_seq;
#else
	return NULL;
#endif
}

static void a_read_does_not_wait_for_the_update_it_interrupted(struct kunit *test)
{
	bool during, after;
	seqcount_t *seq;
	u64 total;

	local_irq_disable();
	seq = accounting_seqcount();
	if (seq) {
		raw_write_seqcount_begin(seq);
		during = procstat_read(CPUTIME_IDLE, local_clock(), &total);
		raw_write_seqcount_end(seq);
		after = procstat_read(CPUTIME_IDLE, local_clock(), &total);
	}
	local_irq_enable();

	if (!seq)
		kunit_skip(test, "this kernel's accounting has no sequence count");

	KUNIT_EXPECT_FALSE(test, during);
	KUNIT_EXPECT_TRUE(test, after);
}

static struct kunit_case cputime_cases[] = {
	KUNIT_CASE(iowait_taken_back_counts_once),
	KUNIT_CASE(idle_and_iowait_follow_the_peak_of_their_sum),
	KUNIT_CASE(a_read_does_not_wait_for_the_update_it_interrupted),
	{}
};

static struct kunit_suite cputime_suite = {
	.name		= "perf_cputime",
	.test_cases	= cputime_cases,
};

kunit_test_suite(cputime_suite);
