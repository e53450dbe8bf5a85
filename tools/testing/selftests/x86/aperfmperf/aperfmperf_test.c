// SPDX-License-Identifier: GPL-2.0
/*
 * The aperfmperf PMU. On real hardware the msr PMU and the clock are the
 * yardsticks. Tests that set a frequency, write a register or suspend need the
 * guest that aperfmperf_nested.sh boots, and skip elsewhere.
 */
#include <cpuid.h>

#include <sys/klog.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "aperfmperf_test.h"

#define WORK_MS		40
#define START_RATIO	(NESTED_START_RATIO / 100.0)
#define NOBODY		65534
#define KLOG_READ_ALL	3

/* As after a long uptime, so that a reset is a step back. */
#define AGED		(100000 * SEC)

static bool is_model(const char *name)
{
	return nested_model() && !strcmp(nested_model(), name);
}

static bool cpuid_has_registers(void)
{
	unsigned int eax, ebx, ecx, edx;

	return __get_cpuid(6, &eax, &ebx, &ecx, &edx) && (ecx & 1);
}

TEST(pmu_needs_working_registers)
{
	REQUIRE(nested_model() || !cpuid_has_registers() || exists(PMU_DIR),
		"the PMU is not built in, or cannot use this CPU's registers");
	if (nested_model())
		ASSERT_EQ(!is_model("none"), cpuid_has_registers());

	EXPECT_EQ(cpuid_has_registers() && !is_model("zero") && !is_model("phi"), exists(PMU_DIR));
	EXPECT_EQ(cpuid_has_registers(), exists(MSR_PMU_DIR "events/aperf"));
}

TEST(probe_logs_nothing)
{
	static char log[1 << 20];

	require_model(_metadata);
	ASSERT_GT(klogctl(KLOG_READ_ALL, log, sizeof(log) - 1), 0);
	EXPECT_EQ(NULL, strcasestr(log, "aperf"));
	EXPECT_EQ(NULL, strstr(log, "RDMSR from 0xe7"));
	EXPECT_EQ(NULL, strstr(log, "RDMSR from 0xe8"));
	EXPECT_EQ(NULL, strstr(log, "RDMSR from 0x64e"));
}

FIXTURE(abi)
{
};

FIXTURE_SETUP(abi)
{
	require_pmu(_metadata);
}

FIXTURE_TEARDOWN(abi)
{
}

TEST_F(abi, events_are_listed_if_they_open)
{
	static const char * const names[] = { "aperf", "mperf", "pperf", "busy" };

	EXPECT_STREQ("config:0-63", read_line(PMU_DIR "format/event"));

	for (int event = 0; event < NR_EVENTS; event++) {
		const char *unit = event == BUSY ? "msec" : "cycles";
		char path[128], config[32];
		bool listed;

		snprintf(path, sizeof(path), PMU_DIR "events/%s", names[event]);
		snprintf(config, sizeof(config), "event=0x%02x", event);
		listed = exists(path);

		if (event <= MPERF || nested_model())
			EXPECT_EQ(event <= MPERF || is_model("full"), listed);
		EXPECT_EQ(listed ? 0 : EINVAL, event_error(our_attr(event), of_self()));
		EXPECT_STREQ(listed ? config : "", read_line(path));
		EXPECT_STREQ(listed ? unit : "", read_line(strcat(path, ".unit")));
	}
	EXPECT_EQ(exists(PMU_DIR "events/busy"), exists(PMU_DIR "events/busy.scale"));
}

TEST_F(abi, sampling_is_refused)
{
	struct perf_event_attr attr = our_attr(APERF);

	attr.sample_period = 100;
	EXPECT_EQ(EOPNOTSUPP, event_error(attr, of_self()));
	attr.freq = 1;
	EXPECT_EQ(EOPNOTSUPP, event_error(attr, of_cpu(home_cpu)));

	attr = our_attr(APERF);
	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	EXPECT_EQ(EOPNOTSUPP, event_error(attr, of_self()));
}

TEST_F(abi, bad_configs_are_refused)
{
	static const __u64 configs[] = { NR_EVENTS, 64, 1ULL << 32, ~0ULL };
	struct perf_event_attr attr;

	for (int i = 0; i < ARRAY_SIZE(configs); i++)
		EXPECT_EQ(EINVAL, event_error(our_attr(configs[i]), of_self()));

	attr = our_attr(APERF);
	attr.config1 = 1;
	EXPECT_EQ(EINVAL, event_error(attr, of_self()));

	attr = our_attr(APERF);
	attr.config2 = 1;
	EXPECT_EQ(EINVAL, event_error(attr, of_self()));

	attr = our_attr(APERF);
	attr.exclude_user = 1;
	EXPECT_EQ(EINVAL, event_error(attr, of_self()));
}

TEST_F(abi, privilege_is_that_of_msr)
{
	struct perf_event_attr ours = our_attr(APERF), msr = msr_attr(APERF);
	bool paranoid = atoi(read_line("/proc/sys/kernel/perf_event_paranoid")) >= 2;

	REQUIRE(!setresuid(NOBODY, NOBODY, NOBODY), "cannot change user");

	for (int exclude = 0; exclude < 2; exclude++) {
		ours.exclude_kernel = exclude;
		msr.exclude_kernel = exclude;
		EXPECT_EQ(event_error(msr, of_self()), event_error(ours, of_self()));
		EXPECT_EQ(event_error(msr, of_cpu(home_cpu)), event_error(ours, of_cpu(home_cpu)));
		if (paranoid)
			EXPECT_NE(0, event_error(ours, of_self()));
	}
}

FIXTURE(counting)
{
};

FIXTURE_SETUP(counting)
{
	require_pmu(_metadata);
	pin(work_cpu);
}

FIXTURE_TEARDOWN(counting)
{
	restore_model();
}

TEST_F(counting, task_agrees_with_msr)
{
	int ours_fd = pair_open(our_attr(APERF), of_self());
	int msr_fd = pair_open(msr_attr(APERF), of_self());
	struct counts ours, msr;

	must(prctl(PR_TASK_PERF_EVENTS_DISABLE), "prctl");
	must(ioctl(ours_fd, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP), "reset");
	must(ioctl(msr_fd, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP), "reset");
	must(prctl(PR_TASK_PERF_EVENTS_ENABLE), "prctl");
	for (int i = 0; i < 4; i++) {
		spin_ms(WORK_MS);
		sleep_ms(10);
	}
	ours = event_read(ours_fd);
	msr = event_read(msr_fd);

	EXPECT_WITHIN(1, ours.of[APERF], msr.of[APERF]);
	EXPECT_WITHIN(1, ours.of[MPERF], msr.of[MPERF]);
}

static double busy_ms(__u64 count)
{
	return count * atof(read_line(PMU_DIR "events/busy.scale"));
}

TEST_F(counting, busy_is_the_time_running)
{
	struct counts counts;
	int fd;

	REQUIRE(exists(PMU_DIR "events/busy"), "no busy event: the TSC is not invariant");
	fd = event_open(our_attr(BUSY), of_self(), -1);
	spin_ms(WORK_MS);
	sleep_ms(WORK_MS);
	spin_ms(WORK_MS);
	counts = event_read(fd);

	EXPECT_WITHIN(3, busy_ms(counts.of[0]), (double)counts.running / MSEC);
}

TEST_F(counting, pperf)
{
	struct counts counts;
	int fd;

	REQUIRE(exists(PMU_DIR "events/pperf"), "the CPU has no PPERF");
	fd = pair_open(our_attr(APERF), of_self());
	event_open(our_attr(PPERF), of_self(), fd);
	must(ioctl(fd, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP), "reset");
	spin_ms(WORK_MS);
	counts = event_read(fd);

	EXPECT_GT(counts.of[PPERF], 0);
	EXPECT_LE(counts.of[PPERF], counts.of[APERF] * 1.03);
	if (nested_model())
		EXPECT_WITHIN(3, 100.0 * counts.of[PPERF] / counts.of[APERF], NESTED_PPERF_PERCENT);
}

static const int ratios[] = { 50, 100, 150 };

static void set_three_ratios(struct __test_metadata *_metadata)
{
	require_model(_metadata);
	REQUIRE(nr_cpus >= ARRAY_SIZE(ratios), "needs three CPUs");
	for (int i = 0; i < ARRAY_SIZE(ratios); i++)
		set_ratio(cpus[i], ratios[i]);
}

TEST_F(counting, each_cpu_has_its_ratio)
{
	int fd[ARRAY_SIZE(ratios)];

	set_three_ratios(_metadata);
	for (int i = 0; i < ARRAY_SIZE(ratios); i++)
		fd[i] = pair_open(our_attr(APERF), of_cpu(cpus[i]));
	for (int i = 0; i < ARRAY_SIZE(ratios); i++) {
		pin(cpus[i]);
		spin_ms(WORK_MS);
	}
	for (int i = 0; i < ARRAY_SIZE(ratios); i++)
		EXPECT_WITHIN(3, ratio_of(event_read(fd[i])), ratios[i] / 100.0);
}

TEST_F(counting, task_migrates)
{
	double aperf = 0, mperf = 0;
	struct counts counts;
	int fd;

	set_three_ratios(_metadata);
	/* Far apart, and yet near enough for a step from one to another to look real. */
	for (int i = 0; i < ARRAY_SIZE(ratios); i++)
		set_registers(cpus[i], AGED + i * SEC);

	fd = pair_open(our_attr(APERF), of_self());
	for (int turn = 0; turn < 2 * ARRAY_SIZE(ratios); turn++) {
		int i = turn % ARRAY_SIZE(ratios);
		__u64 cycles;

		pin(cpus[i]);
		cycles = true_cycles(cpus[i]);
		spin_ms((i + 1) * WORK_MS / 4);
		cycles = true_cycles(cpus[i]) - cycles;
		mperf += cycles;
		aperf += cycles * ratios[i] / 100;
	}
	counts = event_read(fd);

	EXPECT_WITHIN(3, counts.of[MPERF], mperf);
	EXPECT_WITHIN(3, ratio_of(counts), aperf / mperf);
}

TEST_F(counting, children_inherit)
{
	struct perf_event_attr ours = our_attr(APERF), msr = msr_attr(APERF);
	int ours_fd, msr_fd, own_fd = pair_open(ours, of_self());

	ours.inherit = 1;
	msr.inherit = 1;
	ours_fd = pair_open(ours, of_self());
	msr_fd = pair_open(msr, of_self());
	for (int i = 0; i < 2; i++) {
		if (!must(fork(), "fork")) {
			spin_ms(2 * WORK_MS);
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		;

	EXPECT_WITHIN(3, event_read(ours_fd).of[APERF], event_read(msr_fd).of[APERF]);
	EXPECT_GT(event_read(ours_fd).of[MPERF], 5 * event_read(own_fd).of[MPERF]);
}

/* More than 2^31 cycles between two samples must not be taken for a reset. */
TEST_F(counting, long_stretch)
{
	const int ms = 250, ghz = 12;
	__u64 cycles;
	int fd, percent;

	require_model(_metadata);
	percent = 100 * ghz * busy_ms(MSEC);
	set_ratio(work_cpu, percent);

	fd = pair_open(our_attr(APERF), of_self());
	cycles = true_cycles(work_cpu);
	spin_ms(ms);
	cycles = true_cycles(work_cpu) - cycles;

	EXPECT_WITHIN(3, event_read(fd).of[APERF], cycles * percent / 100);
}

#define CGROUP_ROOT	"/sys/fs/cgroup/"
#define CGROUP		CGROUP_ROOT "aperfmperf_test/"

FIXTURE(cgroup)
{
};

FIXTURE_SETUP(cgroup)
{
	require_pmu(_metadata);
	REQUIRE(exists(CGROUP_ROOT "cgroup.procs") && !mkdir(CGROUP, 0755),
		"no writable cgroup2 at " CGROUP_ROOT);
	pin(work_cpu);
}

FIXTURE_TEARDOWN_PARENT(cgroup)
{
	rmdir(CGROUP);
}

TEST_F(cgroup, counts_only_its_members)
{
	struct target target = of_cgroup(must(open(CGROUP, O_RDONLY), CGROUP), work_cpu);
	struct counts counts, msr;
	int fd, msr_fd, cpu_fd;

	REQUIRE(!event_error(dummy_attr(), target), "no perf_event controller in cgroup2");
	fd = pair_open(our_attr(APERF), target);
	msr_fd = pair_open(msr_attr(APERF), target);
	cpu_fd = pair_open(our_attr(APERF), of_cpu(work_cpu));

	spin_ms(WORK_MS);
	EXPECT_EQ(0, event_read(fd).of[MPERF]);
	ASSERT_TRUE(write_line(CGROUP "cgroup.procs", "0"));
	spin_ms(WORK_MS);
	ASSERT_TRUE(write_line(CGROUP_ROOT "cgroup.procs", "0"));
	spin_ms(WORK_MS);
	counts = event_read(fd);
	msr = event_read(msr_fd);

	EXPECT_WITHIN(1, counts.of[APERF], msr.of[APERF]);
	EXPECT_WITHIN(1, counts.of[MPERF], msr.of[MPERF]);
	EXPECT_GT(event_read(cpu_fd).of[MPERF], 2 * counts.of[MPERF]);
}

FIXTURE(group)
{
};

FIXTURE_VARIANT(group)
{
	bool whole_cpu;
};

FIXTURE_VARIANT_ADD(group, task)
{
};

FIXTURE_VARIANT_ADD(group, cpu)
{
	.whole_cpu = true,
};

FIXTURE_SETUP(group)
{
	require_pmu(_metadata);
	require_model(_metadata);
	pin(work_cpu);
}

FIXTURE_TEARDOWN(group)
{
}

/* The registers read when a group starts, is read and stops, as in NESTED_MSR_READS. */
static void expect_reads(struct __test_metadata *_metadata, int leader, __u64 wanted)
{
	__u64 start, read, stop;

	/* The tick reads them too, so try until it stays away. */
	for (int tries = 0; tries < 100; tries++) {
		msr_read(work_cpu, NESTED_MSR_READS);
		event_ioctl(leader, PERF_EVENT_IOC_ENABLE);
		start = msr_read(work_cpu, NESTED_MSR_READS);
		event_read(leader);
		read = msr_read(work_cpu, NESTED_MSR_READS);
		event_ioctl(leader, PERF_EVENT_IOC_DISABLE);
		stop = msr_read(work_cpu, NESTED_MSR_READS);
		if (start == wanted && read == wanted && stop == wanted)
			return;
	}
	ASSERT_TRUE(false)
		TH_LOG("read %llx, %llx and %llx, not %llx", start, read, stop, wanted);
}

TEST_F(group, reads_each_register_once_in_order)
{
	static const struct {
		/* The initials of the events; d is a software event. */
		const char *members;
		__u64 reads;
	} groups[] = {
		{ "am", 0x12 }, { "ma", 0x12 }, { "ba", 0x12 }, { "dma", 0x12 }, { "mda", 0x12 },
		{ "ampb", 0x123 }, { "bpma", 0x123 }, { "dpmab", 0x123 },
		{ "m", 0x2 }, { "mb", 0x2 }, { "pa", 0x13 },
	};
	struct target target = variant->whole_cpu ? of_cpu(work_cpu) : of_self();
	static const char initials[] = "ampb";

	for (int i = 0; i < ARRAY_SIZE(groups); i++) {
		int fd[NR_EVENTS + 1] = {}, nr = 0;

		for (const char *member = groups[i].members; *member; member++, nr++) {
			struct perf_event_attr attr = dummy_attr();

			if (*member != 'd')
				attr = our_attr(strchr(initials, *member) - initials);
			attr.disabled = !nr;
			fd[nr] = event_open(attr, target, nr ? fd[0] : -1);
		}
		expect_reads(_metadata, fd[0], groups[i].reads);
		while (nr)
			close(fd[--nr]);
	}
}

TEST_F(group, outlives_a_member)
{
	struct target target = variant->whole_cpu ? of_cpu(work_cpu) : of_self();
	int leader = event_open(our_attr(APERF), target, -1);
	int middle = event_open(our_attr(PPERF), target, leader);

	event_open(our_attr(MPERF), target, leader);
	must(ioctl(leader, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP), "reset");
	spin_ms(WORK_MS / 2);
	close(middle);
	spin_ms(WORK_MS / 2);
	EXPECT_WITHIN(3, ratio_of(event_read(leader)), START_RATIO);

	event_ioctl(leader, PERF_EVENT_IOC_DISABLE);
	expect_reads(_metadata, leader, 0x12);
}

FIXTURE(reset)
{
	int fd;
	bool remote;
	__u64 start;
};

FIXTURE_VARIANT(reset)
{
	bool whole_cpu;
	bool remote;
};

FIXTURE_VARIANT_ADD(reset, task)
{
};

FIXTURE_VARIANT_ADD(reset, cpu)
{
	.whole_cpu = true,
};

FIXTURE_VARIANT_ADD(reset, halted_cpu)
{
	.whole_cpu = true,
	.remote = true,
};

FIXTURE_SETUP(reset)
{
	require_pmu(_metadata);
	require_model(_metadata);
	require_two_cpus(_metadata);
	pin(work_cpu);

	set_registers(work_cpu, AGED);
	self->remote = variant->remote;
	self->fd = pair_open(our_attr(APERF), variant->whole_cpu ? of_cpu(work_cpu) : of_self());
	self->start = true_cycles(work_cpu);
}

FIXTURE_TEARDOWN(reset)
{
}

static struct counts read_after_work(FIXTURE_DATA(reset) * self)
{
	struct counts counts;

	spin_ms(WORK_MS);
	if (self->remote) {
		pin(home_cpu);
		sleep_ms(5);
	}
	counts = event_read(self->fd);
	pin(work_cpu);
	return counts;
}

static void expect_all_counted(struct __test_metadata *_metadata, FIXTURE_DATA(reset) * self)
{
	struct counts counts = read_after_work(self);

	EXPECT_WITHIN(3, counts.of[MPERF], true_cycles(work_cpu) - self->start);
	EXPECT_WITHIN(3, ratio_of(counts), START_RATIO);
}

TEST_F(reset, counts_on_from_zero)
{
	read_after_work(self);
	set_registers(work_cpu, 0);
	expect_all_counted(_metadata, self);
}

TEST_F(reset, wrap_counts_on)
{
	__u64 half_way = read_after_work(self).of[MPERF] / 2;

	set_registers(work_cpu, -half_way);
	event_read(self->fd);
	expect_all_counted(_metadata, self);
	EXPECT_LT(msr_read(work_cpu, MSR_MPERF), 4 * half_way);
}

/* Each loses the stretch that it falls in, at worst. */
TEST_F(reset, no_value_makes_a_jump)
{
	static const __u64 values[] = { AGED - SEC, 2 * AGED, 1ULL << 63, 0 };
	struct counts last = {}, counts;

	for (int i = 0; i < ARRAY_SIZE(values); i++) {
		__u64 most;

		spin_ms(WORK_MS / 4);
		set_registers(work_cpu, values[i]);
		counts = read_after_work(self);
		most = 1.03 * (true_cycles(work_cpu) - self->start);

		EXPECT_GE(counts.of[APERF], last.of[APERF]);
		EXPECT_GE(counts.of[MPERF], last.of[MPERF]);
		EXPECT_LE(counts.of[APERF], most * START_RATIO);
		EXPECT_LE(counts.of[MPERF], most);
		last = counts;
	}
	EXPECT_GT(last.of[MPERF], 0);
}

FIXTURE(hotplug)
{
};

FIXTURE_SETUP(hotplug)
{
	require_pmu(_metadata);
	require_two_cpus(_metadata);
	REQUIRE(set_cpu_online(work_cpu, true), "CPU %d is not ours to take offline", work_cpu);
	pin(work_cpu);
}

FIXTURE_TEARDOWN_PARENT(hotplug)
{
	set_cpu_online(work_cpu, true);
}

/* Leaves the caller on that CPU, whose registers have restarted if they are modelled. */
static void replug(struct __test_metadata *_metadata)
{
	REQUIRE(set_cpu_online(work_cpu, false), "CPU %d cannot go offline", work_cpu);
	EXPECT_EQ(ENODEV, event_error(our_attr(APERF), of_cpu(work_cpu)));
	ASSERT_TRUE(set_cpu_online(work_cpu, true));
	pin(home_cpu);
	if (nested_model())
		set_registers(work_cpu, 0);
	pin(work_cpu);
}

TEST_F(hotplug, task_counts_on)
{
	int fd = pair_open(our_attr(APERF), of_self());
	int msr_fd = pair_open(msr_attr(APERF), of_self());

	spin_ms(2 * WORK_MS);
	replug(_metadata);
	spin_ms(2 * WORK_MS);

	EXPECT_WITHIN(3, event_read(fd).of[APERF], event_read(msr_fd).of[APERF]);
	EXPECT_WITHIN(3, event_read(fd).of[MPERF], event_read(msr_fd).of[MPERF]);
}

/* As with any PMU, they end and keep their counts. */
TEST_F(hotplug, events_of_the_cpu_end_and_new_ones_count)
{
	int fd = event_open(our_attr(MPERF), of_cpu(work_cpu), -1);
	int msr_fd = event_open(msr_attr(MPERF), of_cpu(work_cpu), -1);
	__u64 at_the_end;

	spin_ms(2 * WORK_MS);
	replug(_metadata);
	at_the_end = event_read(fd).of[0];
	EXPECT_WITHIN(3, at_the_end, event_read(msr_fd).of[0]);
	spin_ms(WORK_MS / 4);
	EXPECT_EQ(at_the_end, event_read(fd).of[0]);

	fd = event_open(our_attr(MPERF), of_cpu(work_cpu), -1);
	msr_fd = event_open(msr_attr(MPERF), of_cpu(work_cpu), -1);
	spin_ms(2 * WORK_MS);
	pin(home_cpu);
	sleep_ms(5);
	EXPECT_WITHIN(3, event_read(fd).of[0], event_read(msr_fd).of[0]);
}

static bool booted_to_poll(void)
{
	return strstr(read_line("/proc/cmdline"), "idle=poll");
}

FIXTURE(halted)
{
};

FIXTURE_SETUP(halted)
{
	require_pmu(_metadata);
	require_two_cpus(_metadata);
	REQUIRE(!booted_to_poll(), "booted with idle=poll");
	pin(home_cpu);
}

FIXTURE_TEARDOWN(halted)
{
}

#define POLLS	50

/* Reads at 100 Hz, and returns how many IPIs the CPU took. */
static __u64 poll_event(struct __test_metadata *_metadata, int fd)
{
	__u64 ipis = count_ipis(work_cpu);
	struct counts last = {}, counts;

	for (int i = 0; i < POLLS; i++) {
		sleep_ms(10);
		counts = event_read(fd);
		EXPECT_GE(counts.of[APERF], last.of[APERF]);
		EXPECT_GE(counts.of[MPERF], last.of[MPERF]);
		last = counts;
	}
	return count_ipis(work_cpu) - ipis;
}

TEST_F(halted, reads_send_no_interrupt)
{
	int fd = pair_open(our_attr(APERF), of_cpu(work_cpu));
	__u64 ours, msr;

	/* A read can meet the CPU awake for reasons of its own. */
	for (int tries = 0; tries < 5; tries++) {
		ours = poll_event(_metadata, fd);
		if (!ours)
			break;
	}
	msr = poll_event(_metadata, pair_open(msr_attr(APERF), of_cpu(work_cpu)));
	ksft_print_msg("%d reads sent %llu IPIs; those of msr sent %llu\n", POLLS, ours, msr);

	if (!nested_model()) {
		REQUIRE(msr >= POLLS / 2, "this CPU is woken from MWAIT, without IPIs to count");
		REQUIRE(!ours || ours >= POLLS / 2, "CPU %d has other work", work_cpu);
	}
	EXPECT_EQ(0, ours);
	EXPECT_GE(msr, POLLS / 2);
}

TEST_F(halted, totals_agree_with_msr)
{
	int fd = pair_open(our_attr(APERF), of_cpu(work_cpu));
	int msr_fd = pair_open(msr_attr(APERF), of_cpu(work_cpu));
	struct counts ours, msr;

	must(ioctl(fd, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP), "reset");
	must(ioctl(msr_fd, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP), "reset");
	if (!must(fork(), "fork")) {
		pin(work_cpu);
		for (int i = 0; i < 10; i++) {
			spin_ms(13);
			sleep_ms(24);
		}
		_exit(0);
	}
	poll_event(_metadata, fd);
	must(wait(NULL), "wait");

	/* No read interrupts this, so only the sample taken at the halt has it. */
	pin(work_cpu);
	spin_ms(WORK_MS);
	pin(home_cpu);
	sleep_ms(10);
	ours = event_read(fd);
	msr = event_read(msr_fd);

	EXPECT_WITHIN(1, ours.of[APERF], msr.of[APERF]);
	EXPECT_WITHIN(1, ours.of[MPERF], msr.of[MPERF]);
}

/* Nothing else in the kernel reads PPERF. */
static bool idle_reads_pperf(void)
{
	__u64 reads;

	msr_read(home_cpu, NESTED_MSR_READS);
	sleep_ms(5);
	for (reads = msr_read(home_cpu, NESTED_MSR_READS); reads; reads >>= 4) {
		if ((reads & 0xf) == PPERF + 1)
			return true;
	}
	return false;
}

TEST_F(halted, idle_is_left_alone_without_events)
{
	int fd;

	require_model(_metadata);
	fd = event_open(our_attr(PPERF), of_cpu(home_cpu), -1);
	EXPECT_TRUE(idle_reads_pperf());
	close(fd);
	EXPECT_FALSE(idle_reads_pperf());
}

/* Keeps idle CPUs in C0 until the process ends. */
static void require_polling(struct __test_metadata *_metadata)
{
	__s32 latency = 0;

	if (booted_to_poll())
		return;
	REQUIRE(!strcmp(read_line(CPU_DIR "cpu0/cpuidle/state0/name"), "POLL"),
		"needs idle=poll, or a cpuidle driver that can poll");
	REQUIRE(write(open("/dev/cpu_dma_latency", O_WRONLY), &latency, sizeof(latency)) > 0,
		"cannot write to /dev/cpu_dma_latency");
}

FIXTURE(polling)
{
};

FIXTURE_SETUP(polling)
{
	require_pmu(_metadata);
	require_two_cpus(_metadata);
	pin(home_cpu);
}

FIXTURE_TEARDOWN(polling)
{
}

TEST_F(polling, counts_as_busy)
{
	struct counts counts;
	int fd;

	REQUIRE(exists(PMU_DIR "events/busy"), "no busy event: the TSC is not invariant");
	require_polling(_metadata);
	fd = event_open(our_attr(BUSY), of_cpu(work_cpu), -1);
	sleep_ms(3 * WORK_MS);
	counts = event_read(fd);

	EXPECT_WITHIN(3, busy_ms(counts.of[0]), (double)counts.running / MSEC);
}

FIXTURE(suspend)
{
};

FIXTURE_SETUP(suspend)
{
	require_pmu(_metadata);
	require_model(_metadata);
	REQUIRE(write_line("/sys/power/mem_sleep", "deep"), "the kernel has no suspend to RAM");
	pin(0);
}

FIXTURE_TEARDOWN(suspend)
{
}

/*
 * A CPU that halts takes a sample each time, which leaves little to lose. It is
 * with idle=poll that all the work before the sleep is at stake.
 */
TEST_F(suspend, loses_nothing)
{
	int task_fd = pair_open(our_attr(APERF), of_self());
	int fd = pair_open(our_attr(APERF), of_cpu(0));
	__u64 start = true_cycles(0);
	struct counts counts, task;

	for (int i = 0; i < 2; i++) {
		spin_ms(WORK_MS);
		ASSERT_TRUE(write_line("/sys/power/state", "mem"));
		ASSERT_LT(msr_read(0, MSR_MPERF), true_cycles(0) - start);
	}
	spin_ms(WORK_MS);
	counts = event_read(fd);
	task = event_read(task_fd);

	EXPECT_WITHIN(1, counts.of[MPERF], true_cycles(0) - start);
	EXPECT_WITHIN(3, ratio_of(counts), START_RATIO);
	EXPECT_WITHIN(3, ratio_of(task), START_RATIO);
	EXPECT_GE(busy_ms(task.of[MPERF]), 0.97 * 3 * WORK_MS);
	EXPECT_LE(task.of[MPERF], counts.of[MPERF]);

	/* A reset is still seen for what it is, though the driver now adds an offset. */
	set_registers(0, 0);
	spin_ms(WORK_MS);
	EXPECT_WITHIN(3, event_read(fd).of[MPERF], true_cycles(0) - start);
}

TEST_HARNESS_MAIN
