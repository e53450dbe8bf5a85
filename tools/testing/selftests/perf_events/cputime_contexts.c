// SPDX-License-Identifier: GPL-2.0
/*
 * Reads from places that must not wait: the samples of a group leader, and BPF
 * programs in a system call, in the scheduler and in NMIs.
 */
#include "cputime_bpf.h"
#include "cputime_test.h"

#define RING_PAGES	64
#define NR_READS	200
#define MAX_RATE	"perf_event_max_sample_rate"

FIXTURE(reads)
{
	struct target target;
	char max_rate[24];
};

FIXTURE_VARIANT(reads)
{
	enum source source;
	bool cpu;
};

FIXTURE_VARIANT_ADD(reads, microstate_task)
{
	.source = MICROSTATE,
};

FIXTURE_VARIANT_ADD(reads, microstate_cpu)
{
	.source = MICROSTATE,
	.cpu = true,
};

FIXTURE_VARIANT_ADD(reads, procstat_task)
{
	.source = PROCSTAT,
};

FIXTURE_VARIANT_ADD(reads, procstat_cpu)
{
	.source = PROCSTAT,
	.cpu = true,
};

FIXTURE_SETUP(reads)
{
	require_observer(_metadata, variant->source);
	self->target = variant->cpu ? of_cpu(work_cpu) : of_task(0);
	pin(work_cpu);
}

FIXTURE_TEARDOWN_PARENT(reads)
{
	if (self->max_rate[0])
		write_line(SYSCTL_DIR, MAX_RATE, self->max_rate);
}

/* The body of a sample, or a read of the leader. Its own count comes before the modes. */
struct sample {
	__u64 nr, enabled, running, clock;
	__u64 ns[NR_MODES];
};

static struct times sample_times(const struct sample *sample)
{
	struct times times = { NR_MODES, sample->enabled, sample->running };

	memcpy(times.ns, sample->ns, sizeof(times.ns));
	return times;
}

/* Ticks can charge a task that often sleeps with more than it ran, up to the time elapsed. */
static void expect_total(struct __test_metadata *_metadata, struct times times, __u64 start,
			 enum source source, bool exact)
{
	__u64 most = now_ns() - start + tolerance(source, times.running);
	/* This is timed, not sampled, so ticks do not add up with it either. */
	__u64 idle = times.ns[IDLE] + times.ns[IOWAIT];

	EXPECT_LE(idle, most);
	EXPECT_LE(exclusive_sum(times) - idle, most);
	if (exact)
		expect_no_jump(_metadata, source, times);
}

/* Like perf record -e '{cpu-clock,cputime/user/,...}:S'. Returns the number of throttles. */
static int check_samples(struct __test_metadata *_metadata, enum source source,
			 struct target target, __u64 period)
{
	struct perf_event_attr attr = cpu_clock_attr(period);
	struct times previous = {}, first = {};
	struct perf_event_mmap_page *ring;
	int leader, samples = 0, throttles = 0;
	__u64 start = now_ns();
	struct sample final;

	attr.sample_type = PERF_SAMPLE_READ;
	attr.disabled = 1;
	leader = event_open(attr, target, -1);
	for (int mode = 0; mode < NR_MODES; mode++)
		event_open(cputime_attr(source, mode), target, leader);

	/* A writable ring fills up instead of wrapping. */
	ring = mmap(NULL, (1 + RING_PAGES) * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
		    leader, 0);
	ASSERT_TRUE(ring != MAP_FAILED);

	ASSERT_EQ(0, ioctl(leader, PERF_EVENT_IOC_ENABLE, 0));
	for (int i = 0; i < 100 && ring->data_head < NR_READS * sizeof(final); i++) {
		mixed_for(stretch(PROCSTAT));
		user_for(2 * tick_ns());
		syscalls_for(MSEC);
	}
	ASSERT_EQ(0, ioctl(leader, PERF_EVENT_IOC_DISABLE, 0));
	ASSERT_EQ(sizeof(final), read(leader, &final, sizeof(final)));

	for (__u64 offset = 0; offset < ring->data_head;) {
		struct perf_event_header *header = (void *)ring + ring->data_offset + offset;
		struct sample *sample = (void *)(header + 1);

		offset += header->size;
		throttles += header->type == PERF_RECORD_THROTTLE;
		if (header->type != PERF_RECORD_SAMPLE)
			continue;

		ASSERT_EQ(1 + NR_MODES, sample->nr);
		ASSERT_TRUE(times_in_order(previous, sample_times(sample)));
		previous = sample_times(sample);
		if (!samples++)
			first = previous;
	}
	ksft_print_msg("%d samples, %d throttles\n", samples, throttles);

	EXPECT_GE(samples, NR_READS / 4);
	EXPECT_GT(exclusive_sum(previous), exclusive_sum(first));
	EXPECT_TRUE(times_in_order(previous, sample_times(&final)));
	/* Throttling holds back samples, but loses no time. */
	expect_total(_metadata, sample_times(&final), start, source, source == MICROSTATE);
	return throttles;
}

TEST_F(reads, samples)
{
	check_samples(_metadata, variant->source, self->target, MSEC);
}

TEST_F(reads, throttled_samples)
{
	snprintf(self->max_rate, sizeof(self->max_rate), "%.20s", read_line(SYSCTL_DIR, MAX_RATE));
	REQUIRE(!write_number(SYSCTL_DIR, MAX_RATE, 2 * SEC / tick_ns()), "cannot set " MAX_RATE);
	EXPECT_GT(check_samples(_metadata, variant->source, self->target, tick_ns() / 16), 0);
}

/* Works until BPF has read often enough, or for five seconds without any read. */
static void check_bpf(struct __test_metadata *_metadata, enum source source,
		      struct target target, const char *tracepoint, void (*work)(int prog))
{
	bool in_nmi = tracepoint && !strcmp(tracepoint, "nmi_handler");
	struct bpf_findings findings = {};
	struct bpf_reader reader;
	struct times before, final;
	struct group group;
	__u64 start, deadline;
	int link = -1;

	REQUIRE(have_bpf(), "cannot load BPF tracing programs");
	start = now_ns();
	group = group_open(source, target);
	reader = bpf_reader_create(&group, work_cpu);
	before = group_read(&group);
	if (tracepoint) {
		link = program_try_attach(reader.prog, tracepoint);
		REQUIRE(link >= 0, "no %s tracepoint", tracepoint);
	}

	deadline = now_ns() + 5 * SEC;
	while (findings.reads < NR_READS || exclusive_sum(findings.last) <= exclusive_sum(before)) {
		if (!findings.reads && now_ns() > deadline)
			break;
		work(reader.prog);
		findings = bpf_reader_findings(&reader);
	}
	close(link);
	findings = bpf_reader_findings(&reader);
	REQUIRE(findings.reads || !in_nmi,
		"no NMI came: needs a hardware PMU, or a hypervisor that injects them");

	ksft_print_msg("%llu reads\n", findings.reads);
	EXPECT_GE(findings.reads, NR_READS);
	EXPECT_EQ(0, findings.decreases);
	EXPECT_TRUE(times_in_order(before, findings.last));
	EXPECT_TRUE(times_in_order(findings.last, group_read(&group)));

	group_ioctl(&group, PERF_EVENT_IOC_DISABLE);
	final = group_read(&group);
	/* An NMI can read an event just after its time running has stopped. */
	expect_total(_metadata, final, start, source, source == MICROSTATE && !in_nmi);
}

static void run_program(int prog)
{
	user_for(STEP_NS);
	program_run(prog, 0);
}

static void switch_tasks(int prog)
{
	mixed_for(MSEC);
}

/* Many of the NMIs then land inside the accounting itself. */
static void change_modes(int prog)
{
	syscalls_for(MSEC);
	for (int i = 0; i < 10; i++)
		sleep_ns(USEC);
}

TEST_F(reads, bpf_in_a_system_call)
{
	check_bpf(_metadata, variant->source, self->target, NULL, run_program);
}

TEST_F(reads, bpf_in_sched_switch)
{
	check_bpf(_metadata, variant->source, self->target, "sched_switch", switch_tasks);
}

TEST_F_TIMEOUT(reads, bpf_in_nmi, 100)
{
	struct perf_event_attr cycles = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);

	cycles.sample_period = 1000000;
	cycles.exclude_kernel = 0;
	event_try_open(cycles, of_cpu(work_cpu), -1);
	check_bpf(_metadata, variant->source, self->target, "nmi_handler", change_modes);
}

TEST_HARNESS_MAIN
