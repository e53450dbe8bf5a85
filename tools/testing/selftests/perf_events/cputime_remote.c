// SPDX-License-Identifier: GPL-2.0
/* On 64-bit kernels, reading a CPU's cputime events from another CPU does not disturb it. */
#include "cputime_bpf.h"
#include "cputime_test.h"

#define NR_READS	10
#define NR_TRIES	10

/*
 * Whether a CPU's microstates grew, within 0.1%, by the time between two reads.
 * This holds however long either read was held up.
 */
static bool readings_add_up(struct reading before, struct reading after)
{
	__u64 sum = exclusive_sum(times_since(before.times, after.times));
	__u64 least = after.earliest - before.latest;
	__u64 most = after.latest - before.earliest;

	if (sum >= least - least / 1000 && sum <= most + most / 1000)
		return true;
	ksft_print_msg("the modes grew by %llu ns in %llu to %llu ns\n", sum, least, most);
	return false;
}

static __u64 cross_calls(int cpu)
{
	return count_irqs(cpu, "Function call interrupts");
}

static void require_remote_reads(struct __test_metadata *_metadata, enum source source)
{
	require_observer(_metadata, source);
	require_two_cpus(_metadata);
	REQUIRE(sizeof(long) == 8, "32-bit kernels read on the event's own CPU");
#ifdef __x86_64__
	REQUIRE(!strcmp(read_line("/sys/devices/system/clocksource/clocksource0",
				  "current_clocksource"), "tsc"),
		"the CPUs may not share a stable clock");
#endif
	pin(home_cpu);
}

/* Others send interrupts too, so take the quietest of a few tries. */
static __u64 interrupts_for_reads(int cpu, int fd, int tries)
{
	__u64 least = -1;

	for (int try = 0; try < tries && least; try++) {
		__u64 count = cross_calls(cpu);

		for (int i = 0; i < NR_READS; i++) {
			sleep_ns(100 * USEC);
			event_read(fd);
		}
		count = cross_calls(cpu) - count;
		if (count < least)
			least = count;
	}
	return least;
}

static void check_undisturbed(struct __test_metadata *_metadata, enum source source, int cpu,
			      enum mode mode)
{
	struct perf_event_attr alone = cputime_attr(source, mode);
	int control = event_open(cpu_clock_attr(0), of_cpu(cpu), -1);
	struct reading before, after;
	struct group group;

	REQUIRE(interrupts_for_reads(cpu, control, 1) >= NR_READS / 2,
		"CPU %d shows no interrupt even for reads of cpu-clock", cpu);

	alone.read_format = 0;
	EXPECT_EQ(0, interrupts_for_reads(cpu, event_open(alone, of_cpu(cpu), -1), NR_TRIES));

	group = group_open(source, of_cpu(cpu));
	EXPECT_EQ(0, interrupts_for_reads(cpu, group.fd[0], NR_TRIES));

	/* The counts are nonetheless current. */
	before = group_read_timed(&group);
	sleep_ns(2 * stretch(source));
	after = group_read_timed(&group);
	EXPECT_GT(after.times.ns[mode], before.times.ns[mode]);
	EXPECT_GE(after.times.running - before.times.running, stretch(source));
	if (source == MICROSTATE)
		EXPECT_TRUE(readings_add_up(before, after));
}

FIXTURE(remote)
{
};

FIXTURE_VARIANT(remote)
{
	enum source source;
};

FIXTURE_VARIANT_ADD(remote, microstate)
{
	.source = MICROSTATE,
};

FIXTURE_VARIANT_ADD(remote, procstat)
{
	.source = PROCSTAT,
};

FIXTURE_SETUP(remote)
{
	require_remote_reads(_metadata, variant->source);
}

FIXTURE_TEARDOWN(remote)
{
}

TEST_F(remote, idle_cpu)
{
	check_undisturbed(_metadata, variant->source, work_cpu, IDLE);
}

TEST_F(remote, busy_cpu)
{
	pid_t spinner = child_start(child_create(work_cpu, spin_forever));

	check_undisturbed(_metadata, variant->source, work_cpu, USER);
	child_kill(spinner);
}

TEST_F(remote, nohz_full_cpu)
{
	int cpu = nohz_full_cpu();
	pid_t spinner;

	REQUIRE(cpu >= 0 && cpu != home_cpu, "no other CPU is nohz_full");
	spinner = child_start(child_create(cpu, spin_forever));
	check_undisturbed(_metadata, variant->source, cpu, USER);
	child_kill(spinner);
}

/* A remote read leaves its result aside, where the event's own CPU must not miss it. */
TEST_F(remote, local_read_and_reset_afterwards)
{
	struct group group = group_open(variant->source, of_cpu(work_cpu));
	struct times remote;

	sleep_ns(stretch(PROCSTAT));
	remote = group_read(&group);
	EXPECT_GT(exclusive_sum(remote), 0);

	pin(work_cpu);
	EXPECT_TRUE(times_in_order(remote, group_read(&group)));

	pin(home_cpu);
	remote = group_read(&group);
	group_ioctl(&group, PERF_EVENT_IOC_DISABLE);
	EXPECT_TRUE(times_in_order(remote, group_read(&group)));

	group_ioctl(&group, PERF_EVENT_IOC_RESET);
	EXPECT_EQ(0, exclusive_sum(group_read(&group)));
}

static struct bpf_reader reader;

static void read_by_bpf_forever(void)
{
	for (;;)
		program_run(reader.prog, 0);
}

/*
 * Two system events start together in one group. BPF keeps reading one of them
 * on their CPU, yet a remote read sees a single instant, at which they are equal.
 */
TEST(group_is_coherent_against_bpf)
{
	struct perf_event_attr attr;
	__u64 unequal = 0, calls;
	struct times last = {};
	struct group group;
	pid_t child;

	require_remote_reads(_metadata, MICROSTATE);
	REQUIRE(have_bpf(), "cannot load BPF tracing programs");
	attr = cputime_attr(MICROSTATE, SYSTEM);
	attr.disabled = 1;
	group = group_open_attr(attr, of_cpu(work_cpu), SYSTEM + 1);
	attr.disabled = 0;
	event_open(attr, of_cpu(work_cpu), group.fd[0]);
	group_ioctl(&group, PERF_EVENT_IOC_ENABLE);

	reader = bpf_reader_create(&group, work_cpu);
	child = child_start(child_create(work_cpu, read_by_bpf_forever));
	while (!bpf_reader_findings(&reader).reads)
		sleep_ns(MSEC);

	calls = cross_calls(work_cpu);
	for (int i = 0; i < 20000; i++) {
		struct times times = group_read(&group);

		ASSERT_TRUE(times_in_order(last, times));
		unequal += times.ns[SYSTEM] != times.ns[SYSTEM + 1];
		last = times;
	}
	calls = cross_calls(work_cpu) - calls;
	child_kill(child);

	ksft_print_msg("%llu BPF reads, %llu interrupts\n", bpf_reader_findings(&reader).reads,
		       calls);
	/* A reader that the CPU starves falls back on an interrupt, with no such promise. */
	EXPECT_LE(unequal, calls);
	EXPECT_EQ(0, bpf_reader_findings(&reader).decreases);
}

TEST_HARNESS_MAIN
