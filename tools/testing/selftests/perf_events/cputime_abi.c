// SPDX-License-Identifier: GPL-2.0
/* The cputime PMU's sysfs files, the attributes that it refuses, and who may open what. */
#include <glob.h>

#include "cputime_test.h"

FIXTURE(sysfs)
{
};

FIXTURE_SETUP(sysfs)
{
	REQUIRE(have_pmu(), "no cputime PMU");
}

FIXTURE_TEARDOWN(sysfs)
{
}

static size_t count_files(const char *pattern)
{
	glob_t files = {};

	glob(pattern, 0, NULL, &files);
	return files.gl_pathc;
}

TEST_F(sysfs, events)
{
	char name[32], encoding[32];

	for (int mode = 0; mode < NR_MODES; mode++) {
		snprintf(encoding, sizeof(encoding), "event=0x%02x", mode);
		EXPECT_STREQ(encoding, read_line(PMU_DIR "/events", mode_name(mode)));
		snprintf(name, sizeof(name), "%s.unit", mode_name(mode));
		EXPECT_STREQ("ns", read_line(PMU_DIR "/events", name));
	}
	EXPECT_EQ(2 * NR_MODES, count_files(PMU_DIR "/events/*"));
}

TEST_F(sysfs, format)
{
	EXPECT_STREQ("config:0-63", read_line(PMU_DIR, "format/event"));
	EXPECT_STREQ("config1:0", read_line(PMU_DIR, "format/procstat"));
	EXPECT_EQ(2, count_files(PMU_DIR "/format/*"));
}

/* perf would open system-wide events on the CPUs of such a mask alone. */
TEST_F(sysfs, no_cpu_mask)
{
	EXPECT_EQ(0, count_files(PMU_DIR "/cpu*"));
}

/* The default source is finer than a tick where caps/ says so, and counts anyway. */
TEST_F(sysfs, caps_describe_the_default_source)
{
	struct group group = group_open_attr(cputime_attr(MICROSTATE, USER), of_task(0), NICE + 1);

	if (!have_source(MICROSTATE)) {
		EXPECT_STREQ("0", read_line(PMU_DIR, "caps/microstate"));
		user_for(stretch(PROCSTAT));
		EXPECT_GT(exclusive_sum(group_read(&group)), 0);
		return;
	}
	for (int i = 0; i < 10; i++) {
		__u64 before = exclusive_sum(group_read(&group));

		user_for(STEP_NS);
		EXPECT_GT(exclusive_sum(group_read(&group)), before);
	}
}

FIXTURE(attr)
{
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(attr)
{
	enum source source;
};

FIXTURE_VARIANT_ADD(attr, microstate)
{
	.source = MICROSTATE,
};

FIXTURE_VARIANT_ADD(attr, procstat)
{
	.source = PROCSTAT,
};

FIXTURE_SETUP(attr)
{
	require_source(_metadata, variant->source);
	self->attr = cputime_attr(variant->source, USER);
	REQUIRE(event_error(self->attr, of_task(0)) != EACCES || !geteuid(),
		"no permission to use perf events");
	ASSERT_EQ(0, event_error(self->attr, of_task(0)));
}

FIXTURE_TEARDOWN(attr)
{
}

TEST_F(attr, unknown_event)
{
	self->attr.config = NR_MODES;
	EXPECT_EQ(EINVAL, event_error(self->attr, of_task(0)));

	for (int bit = 4; bit < 64; bit++) {
		self->attr.config = 1ULL << bit;
		EXPECT_EQ(EINVAL, event_error(self->attr, of_task(0)))
			TH_LOG("config bit %d", bit);
	}
}

TEST_F(attr, unknown_config1_bit)
{
	for (int bit = 1; bit < 64; bit++) {
		self->attr.config1 = variant->source | 1ULL << bit;
		EXPECT_EQ(EINVAL, event_error(self->attr, of_task(0)))
			TH_LOG("config1 bit %d", bit);
	}
}

TEST_F(attr, sampling)
{
	self->attr.sample_period = MSEC;
	EXPECT_EQ(EOPNOTSUPP, event_error(self->attr, of_task(0)));

	self->attr.freq = 1;
	self->attr.sample_freq = 10;
	EXPECT_EQ(EOPNOTSUPP, event_error(self->attr, of_task(0)));
}

TEST_F(attr, exclude_bits_are_ignored)
{
	struct times times;
	struct group group;

	self->attr.exclude_user = 1;
	self->attr.exclude_kernel = 1;
	self->attr.exclude_hv = 1;
	self->attr.exclude_idle = 1;
	self->attr.exclude_host = 1;
	self->attr.exclude_guest = 1;
	group = group_open_attr(self->attr, of_task(0), SYSTEM + 1);

	user_for(stretch(variant->source));
	kernel_for(stretch(variant->source));

	times = group_read(&group);
	EXPECT_GT(times.ns[USER] + times.ns[NICE], times.running / 4);
	EXPECT_GT(times.ns[SYSTEM], times.running / 4);
}

TEST_F(attr, unprivileged_user)
{
	require_paranoid_2(_metadata);
	become_nobody();
	REQUIRE(!may_observe_cpus(), "holds CAP_PERFMON without being root");

	for (int mode = 0; mode < NR_MODES; mode++) {
		self->attr.config = mode;
		EXPECT_EQ(mode == IRQ || mode == SOFTIRQ ? EACCES : 0,
			  event_error(self->attr, of_task(0)))
			TH_LOG("%s of a task", mode_name(mode));
		EXPECT_EQ(EACCES, event_error(self->attr, of_cpu(home_cpu)))
			TH_LOG("%s of a CPU", mode_name(mode));
	}
}

static void spin_briefly(void)
{
	user_for(stretch(PROCSTAT));
}

/* A command that drops its privileges can still fork, and its children are counted. */
TEST_F(attr, permission_is_inherited)
{
	struct times times;
	struct group group;

	require_paranoid_2(_metadata);
	REQUIRE(!geteuid(), "needs root");
	group = group_open_inherited(variant->source);
	become_nobody();

	times = group_read(&group);
	child_wait(child_start(child_create(work_cpu, spin_briefly)));
	times = times_since(times, group_read(&group));

	EXPECT_EQ(NR_MODES, times.nr);
	EXPECT_GT(times.ns[USER] + times.ns[NICE], times.running / 2);
}

TEST_HARNESS_MAIN
