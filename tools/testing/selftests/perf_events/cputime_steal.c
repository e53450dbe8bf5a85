// SPDX-License-Identifier: GPL-2.0
/* steal, in a guest whose hypervisor is short of CPU time or has a bad steal clock. */
#include "../nested/nested.h"
#include "cputime_test.h"

#define MSR_TSC		0x10
#define PHASE_NS	(200 * MSEC)

FIXTURE(steal)
{
	enum source source;
	struct group cpu, task;
};

FIXTURE_VARIANT(steal)
{
	enum source source;
};

FIXTURE_VARIANT_ADD(steal, microstate)
{
	.source = MICROSTATE,
};

FIXTURE_VARIANT_ADD(steal, procstat)
{
	.source = PROCSTAT,
};

FIXTURE_SETUP(steal)
{
	REQUIRE(nested_model(), "%s", nested_obstacle());
	require_observer(_metadata, variant->source);
	pin(work_cpu);
	warm_up();

	self->source = variant->source;
	self->cpu = group_open(variant->source, of_cpu(work_cpu));
	self->task = group_open(variant->source, of_task(0));
}

FIXTURE_TEARDOWN_PARENT(steal)
{
	if (nested_model())
		msr_write(work_cpu, NESTED_MSR_HOG, false);
}

/* The TSC, and for how much of it the host has run the vCPU, by its own books. */
struct host_time {
	__u64 tsc, ran;
};

static struct host_time host_time(void)
{
	return (struct host_time){
		.tsc = msr_read(work_cpu, MSR_TSC),
		.ran = msr_read(work_cpu, NESTED_MSR_CYCLES),
	};
}

static double withheld_since(struct host_time start)
{
	__u64 ran = msr_read(work_cpu, NESTED_MSR_CYCLES) - start.ran;
	__u64 tsc = msr_read(work_cpu, MSR_TSC) - start.tsc;

	return ran < tsc ? 1 - (double)ran / tsc : 0;
}

struct phase {
	struct times cpu, task;
	/* For how long the host did not run the vCPU. */
	__u64 off_cpu;
};

/* Spend a while in @mode, with the steal clock moved by @step at the start. */
static struct phase run_phase(struct __test_metadata *_metadata, FIXTURE_DATA(steal) * self,
			      enum mode mode, __s64 step)
{
	struct times cpu = group_read(&self->cpu), task = group_read(&self->task);
	struct host_time start = host_time();
	struct phase phase;
	double withheld;

	if (step)
		msr_write(work_cpu, NESTED_MSR_STEAL, step);

	if (mode == USER)
		user_for(PHASE_NS);
	else if (mode == SYSTEM)
		kernel_for(PHASE_NS);
	else
		sleep_ns(PHASE_NS);

	withheld = withheld_since(start);
	phase.task = group_read(&self->task);
	phase.cpu = group_read(&self->cpu);
	EXPECT_TRUE(times_in_order(cpu, phase.cpu));
	EXPECT_TRUE(times_in_order(task, phase.task));

	phase.cpu = times_since(cpu, phase.cpu);
	phase.task = times_since(task, phase.task);
	phase.off_cpu = phase.cpu.running * withheld;
	times_print(mode_name(mode), phase.cpu);
	return phase;
}

/* @times must be @stolen of steal, and the rest in @mode. */
static void expect_split(struct __test_metadata *_metadata, enum source source,
			 struct times times, enum mode mode, __u64 stolen)
{
	__u64 slack = tolerance(source, times.running) + times.running / 50;

	EXPECT_LE(times.ns[STEAL], times.running);
	EXPECT_NEAR(times.ns[STEAL], stolen, slack);
	EXPECT_NEAR(times.ns[mode], times.running - stolen, slack);
	EXPECT_NEAR(exclusive_sum(times), times.running,
		    source == MICROSTATE ? times.running / 1000 : slack);
}

static void share_with_hog(struct __test_metadata *_metadata, FIXTURE_DATA(steal) * self,
			   enum mode mode)
{
	struct phase phase;

	msr_write(work_cpu, NESTED_MSR_HOG, true);
	phase = run_phase(_metadata, self, mode, 0);
	ksft_print_msg("the host withheld %llu us\n", phase.off_cpu / USEC);

	ASSERT_GT(phase.off_cpu, phase.cpu.running / 4);
	expect_split(_metadata, self->source, phase.cpu, mode, phase.off_cpu);
	expect_split(_metadata, self->source, phase.task, mode, phase.off_cpu);
}

TEST_F(steal, hog_takes_from_user)
{
	share_with_hog(_metadata, self, USER);
}

TEST_F(steal, hog_takes_from_system)
{
	share_with_hog(_metadata, self, SYSTEM);
}

TEST_F(steal, hog_is_watched_from_another_cpu)
{
	struct times first, last, times;

	require_two_cpus(_metadata);
	pin(home_cpu);
	child_start(child_create(work_cpu, mixed_forever));
	msr_write(work_cpu, NESTED_MSR_HOG, true);

	first = group_read(&self->cpu);
	for (last = first; last.running - first.running < PHASE_NS; last = times) {
		sleep_ns(MSEC);
		times = group_read(&self->cpu);
		ASSERT_TRUE(times_in_order(last, times));
	}

	times = times_since(first, last);
	times_print("mixed", times);
	EXPECT_GT(times.ns[STEAL], times.running / 50);
	EXPECT_LE(times.ns[STEAL], times.running);

	/* Ticks and timed idle do not add up, and a theft can be in both. */
	if (variant->source == PROCSTAT)
		return;

	/* A theft in progress is first counted as the mode that it interrupted. */
	EXPECT_LE(exclusive_sum(times), times.running * 11 / 10);
}

/* Reads come back to back, so that many a theft falls in the middle of one. */
TEST_F(steal, theft_during_a_read)
{
	struct times first, last, times;
	struct host_time start;
	__u64 worst = 0;

	msr_write(work_cpu, NESTED_MSR_HOG, true);
	first = group_read(&self->task);
	start = host_time();
	for (last = first; last.running - first.running < PHASE_NS; last = times) {
		times = group_read(&self->task);
		ASSERT_TRUE(times_in_order(last, times));
		if (distance(exclusive_sum(times), times.running) > worst)
			worst = distance(exclusive_sum(times), times.running);
	}

	times = times_since(first, last);
	EXPECT_NEAR(times.ns[STEAL], times.running * withheld_since(start),
		    tolerance(variant->source, times.running) + times.running / 50);
	times_print("reading", times);
	EXPECT_GT(times.ns[STEAL], times.running / 4);
	if (variant->source == MICROSTATE)
		EXPECT_LE(worst, 50 * USEC);
}

/* The step must be forgotten: time goes where it belongs, and real steal counts again. */
static void survive_step(struct __test_metadata *_metadata, FIXTURE_DATA(steal) * self, __s64 step)
{
	struct phase phase = run_phase(_metadata, self, IDLE, step);

	/* Nothing looks at the clock of an idle CPU, so a leap can pass for that much steal. */
	EXPECT_LE(phase.cpu.ns[STEAL], phase.cpu.running + tick_ns());
	if (step < 0)
		expect_split(_metadata, self->source, phase.cpu, IDLE, 0);

	phase = run_phase(_metadata, self, USER, step);
	expect_split(_metadata, self->source, phase.cpu, USER, phase.off_cpu);
	expect_split(_metadata, self->source, phase.task, USER, phase.off_cpu);

	share_with_hog(_metadata, self, USER);
}

TEST_F(steal, clock_steps_back)
{
	survive_step(_metadata, self, -SEC);
}

TEST_F(steal, clock_leaps_ahead)
{
	survive_step(_metadata, self, 3600 * SEC);
}

int main(int argc, char **argv)
{
	if (!nested_model() && !nested_obstacle())
		nested_exec("2", "none", argc, argv);

	return test_harness_run(argc, argv);
}
