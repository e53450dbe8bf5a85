// SPDX-License-Identifier: GPL-2.0
/*
 * Each kind of work shows up in its own mode, and nothing is lost or counted
 * twice: microstates add up to the time running, and procstat matches /proc/stat.
 */
#include "cputime_test.h"

#define SECTOR		4096
#define IO_LATENCY	(2 * MSEC)

static __u64 proc_stat_unit(void)
{
	return SEC / sysconf(_SC_CLK_TCK);
}

static struct times proc_stat(int cpu)
{
	static const enum mode columns[NR_MODES] = {
		USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, GUEST, GUEST_NICE,
	};
	FILE *file = must_fopen("/proc/stat");
	char line[512], label[16], *p;
	struct times times = {};
	int len = snprintf(label, sizeof(label), "cpu%d ", cpu);

	do {
		if (!fgets(line, sizeof(line), file))
			errx(KSFT_FAIL, "/proc/stat lacks CPU %d", cpu);
	} while (strncmp(line, label, len));
	fclose(file);

	p = line + len;
	for (int i = 0; i < NR_MODES; i++)
		times.ns[columns[i]] = strtoull(p, &p, 10) * proc_stat_unit();
	return times;
}

static void expect_sum(struct __test_metadata *_metadata, struct times times)
{
	ksft_print_msg("sum of the modes: %.4f%% of the time running\n",
		       100.0 * exclusive_sum(times) / times.running);
	EXPECT_GT(times.running, 0);
	EXPECT_NEAR(exclusive_sum(times), times.running, times.running / 1000);
}

static void expect_as_proc_stat(struct __test_metadata *_metadata, struct times counted,
				struct times shown)
{
	__u64 tolerance = 2 * tick_ns() + proc_stat_unit();

	times_print("/proc/stat", shown);
	for (int mode = 0; mode < NR_MODES; mode++) {
		if (mode != IDLE && mode != IOWAIT)
			expect_near(_metadata, __LINE__, mode_name(mode), counted.ns[mode],
				    shown.ns[mode], tolerance);
	}
	/* The kernel moves time between these two after the fact. */
	EXPECT_NEAR(counted.ns[IDLE] + counted.ns[IOWAIT], shown.ns[IDLE] + shown.ns[IOWAIT],
		    tolerance + proc_stat_unit());
}

struct meter {
	enum source source;
	int cpu;
	struct group group;
	struct times counted;
	struct times shown;
};

static struct meter meter_start(enum source source, int cpu)
{
	struct meter meter = { source, cpu, group_open(source, of_cpu(cpu)) };

	meter.shown = proc_stat(cpu);
	meter.counted = group_read(&meter.group);
	return meter;
}

/* Checks what holds for any work, and returns the CPU's times since the start. */
static struct times meter_stop(struct __test_metadata *_metadata, struct meter *meter)
{
	meter->counted = times_since(meter->counted, group_read(&meter->group));
	meter->shown = times_since(meter->shown, proc_stat(meter->cpu));
	group_close(&meter->group);

	times_print("counted", meter->counted);
	if (meter->source == PROCSTAT)
		expect_as_proc_stat(_metadata, meter->counted, meter->shown);
	else
		expect_sum(_metadata, meter->counted);
	return meter->counted;
}

FIXTURE(modes)
{
	__u64 run_ns;
	struct cgroup spinner, flooded;
	char disk_dir[PATH_MAX];
};

FIXTURE_VARIANT(modes)
{
	enum source source;
};

FIXTURE_VARIANT_ADD(modes, microstate)
{
	.source = MICROSTATE,
};

FIXTURE_VARIANT_ADD(modes, procstat)
{
	.source = PROCSTAT,
};

FIXTURE_SETUP(modes)
{
	require_observer(_metadata, variant->source);
	require_quiet_cpu(_metadata, work_cpu);
	self->run_ns = variant->source == PROCSTAT ? 40 * tick_ns() : 40 * MSEC;
}

FIXTURE_TEARDOWN_PARENT(modes)
{
	cgroup_destroy(&self->spinner);
	cgroup_destroy(&self->flooded);
	rmdir(self->disk_dir);
}

TEST_F(modes, user_nice_and_system)
{
	struct meter meter = meter_start(variant->source, work_cpu);
	struct times times;

	user_for(self->run_ns / 2);
	kernel_for(self->run_ns / 4);
	ASSERT_EQ(0, setpriority(PRIO_PROCESS, 0, 5));
	user_for(self->run_ns);
	times = meter_stop(_metadata, &meter);

	EXPECT_NEAR(times.ns[USER], self->run_ns / 2, tolerance(variant->source, times.running));
	EXPECT_NEAR(times.ns[SYSTEM], self->run_ns / 4, tolerance(variant->source, times.running));
	EXPECT_NEAR(times.ns[NICE], self->run_ns, tolerance(variant->source, times.running));
	EXPECT_EQ(0, times.ns[GUEST] + times.ns[GUEST_NICE]);
}

TEST_F(modes, short_bursts)
{
	struct meter meter = meter_start(variant->source, work_cpu);

	mixed_for(self->run_ns);
	EXPECT_GT(meter_stop(_metadata, &meter).ns[IDLE], self->run_ns / 10);
}

static __u64 interrupts_during_sleep(__u64 ns)
{
	__u64 before = count_irqs(work_cpu, ":");

	sleep_ns(ns);
	return count_irqs(work_cpu, ":") - before;
}

TEST_F(modes, tickless_idle)
{
	const __u64 ticks = 200, ns = ticks * tick_ns();
	struct times times;
	struct meter meter;

	pin(home_cpu);
	REQUIRE(interrupts_during_sleep(ns) < ticks / 4, "CPU %d does not sleep without a tick",
		work_cpu);

	meter = meter_start(variant->source, work_cpu);
	EXPECT_LT(interrupts_during_sleep(ns), ticks / 2);
	times = meter_stop(_metadata, &meter);
	EXPECT_NEAR(times.ns[IDLE], times.running, tolerance(variant->source, times.running));
}

static void require_loopback(struct __test_metadata *_metadata)
{
	REQUIRE(!close(loopback_socket()), "no IPv4 loopback device");
}

/* Softirqs are a small part of that traffic, so ticks need longer to find it. */
static __u64 loopback_ns(enum source source, __u64 run_ns)
{
	return source == PROCSTAT ? 4 * run_ns : run_ns;
}

TEST_F(modes, loopback_traffic_is_softirq)
{
	struct times times;
	struct meter meter;

	require_loopback(_metadata);
	meter = meter_start(variant->source, work_cpu);
	loopback_for(loopback_ns(variant->source, self->run_ns));
	times = meter_stop(_metadata, &meter);

	EXPECT_GT(times.ns[SOFTIRQ], times.running / 20);
	EXPECT_GT(times.ns[SYSTEM], times.running / 20);
}

TEST_F(modes, timer_storm_is_irq)
{
	struct times calm, storm;
	struct meter meter;
	int timer;

	meter = meter_start(variant->source, work_cpu);
	user_for(self->run_ns);
	calm = meter_stop(_metadata, &meter);

	meter = meter_start(variant->source, work_cpu);
	timer = event_open(cpu_clock_attr(50 * USEC), of_cpu(work_cpu), -1);
	user_for(self->run_ns);
	close(timer);
	storm = meter_stop(_metadata, &meter);

	/* A tick never lands in an interrupt: without IRQ time accounting, procstat sees none. */
	if (variant->source == PROCSTAT && !calm.ns[IRQ] && !meter.shown.ns[IRQ]) {
		EXPECT_NEAR(storm.ns[USER], storm.running, tolerance(PROCSTAT, storm.running));
		return;
	}
	/* There are at least twenty times as many interrupts, if cheaper ones than the tick. */
	EXPECT_GT(storm.ns[IRQ], 4 * calm.ns[IRQ]);
	EXPECT_GT(storm.ns[IRQ], storm.running / 200);
}

static int disk;

/* A null_blk device that takes IO_LATENCY for each request. */
static void require_disk(struct __test_metadata *_metadata, char *dir)
{
	const char *configfs = mount_point("configfs");

	REQUIRE(configfs, "configfs is not mounted");
	snprintf(dir, PATH_MAX, "%s/nullb/cputime%d", configfs, getpid());
	REQUIRE(!mkdir(dir, 0700), "cannot make a null_blk device: %s", strerror(errno));

	ASSERT_EQ(0, write_number(dir, "size", 1));
	ASSERT_EQ(0, write_number(dir, "irqmode", 2));
	ASSERT_EQ(0, write_number(dir, "completion_nsec", IO_LATENCY));
	ASSERT_EQ(0, write_number(dir, "power", 1));
	disk = open_in("/dev", strrchr(dir, '/') + 1, O_RDONLY | O_DIRECT);
	REQUIRE(disk >= 0, "no node for the null_blk device: %s", strerror(errno));
}

static void direct_io_for(__u64 ns)
{
	void *buffer = shared_memory(SECTOR);

	for (__u64 end = now_ns() + ns; now_ns() < end;)
		must(pread(disk, buffer, SECTOR, 0), "direct read");
}

static void direct_io_forever(void)
{
	direct_io_for(FOREVER);
}

TEST_F(modes, direct_io_is_iowait)
{
	struct times times;
	struct meter meter;
	struct group task;

	require_disk(_metadata, self->disk_dir);
	task = group_open(variant->source, of_task(0));
	meter = meter_start(variant->source, work_cpu);
	direct_io_for(self->run_ns);
	times = meter_stop(_metadata, &meter);

	/* On a nohz_full CPU the kernel books the wait after the wakeup, and so as idle. */
	if (variant->source == PROCSTAT && work_cpu == nohz_full_cpu())
		times.ns[IOWAIT] += times.ns[IDLE];

	EXPECT_GT(times.ns[IOWAIT], times.running / 2);
	EXPECT_EQ(0, group_read(&task).ns[IOWAIT]);
}

TEST_F(modes, io_waiter_migrates)
{
	const int cpus[] = { home_cpu, work_cpu };
	struct times last[2];
	struct meter meters[2];
	__u64 start, elapsed;
	pid_t waiter;

	require_two_cpus(_metadata);
	require_disk(_metadata, self->disk_dir);
	waiter = child_start(child_create(work_cpu, direct_io_forever));
	start = now_ns();
	for (int i = 0; i < 2; i++) {
		meters[i] = meter_start(variant->source, cpus[i]);
		last[i] = meters[i].counted;
	}

	for (int ms = 0; ms < 300; ms++) {
		if (ms % 5 == 0)
			ASSERT_EQ(0, try_pin(waiter, cpus[ms / 5 % 2]));
		sleep_ns(MSEC);
		for (int i = 0; i < 2; i++) {
			struct times times = group_read(&meters[i].group);

			ASSERT_TRUE(times_in_order(last[i], times));
			last[i] = times;
		}
	}

	/* One task waits on one CPU at a time. */
	elapsed = now_ns() - start;
	EXPECT_LE(times_since(meters[0].counted, last[0]).ns[IOWAIT] +
		  times_since(meters[1].counted, last[1]).ns[IOWAIT],
		  elapsed + tolerance(variant->source, elapsed));

	for (int i = 0; i < 2; i++) {
		struct times total = meter_stop(_metadata, &meters[i]);

		EXPECT_GT(total.ns[IOWAIT], 0);
		EXPECT_LE(total.ns[IDLE] + total.ns[IOWAIT],
			  total.running + tolerance(variant->source, 0));
	}
	child_kill(waiter);
}

static void loopback_forever(void)
{
	loopback_for(FOREVER);
}

TEST_F(modes, two_cgroups_share_a_cpu)
{
	struct times spinner, flooded, cpu;
	struct group groups[2];
	struct meter meter;
	pid_t children[2];
	__u64 rest;

	require_loopback(_metadata);
	require_cgroup(_metadata, &self->spinner);
	require_cgroup(_metadata, &self->flooded);
	children[0] = cgroup_add(&self->spinner, child_create(work_cpu, spin_forever));
	children[1] = cgroup_add(&self->flooded, child_create(work_cpu, loopback_forever));
	groups[0] = group_open(variant->source, of_cgroup(&self->spinner, work_cpu));
	groups[1] = group_open(variant->source, of_cgroup(&self->flooded, work_cpu));

	meter = meter_start(variant->source, work_cpu);
	for (int i = 0; i < 2; i++)
		child_start(children[i]);
	sleep_ns(2 * loopback_ns(variant->source, self->run_ns));
	for (int i = 0; i < 2; i++)
		child_kill(children[i]);
	sleep_ns(self->run_ns);
	cpu = meter_stop(_metadata, &meter);

	spinner = group_read(&groups[0]);
	flooded = group_read(&groups[1]);
	times_print("spinner", spinner);
	times_print("flooded", flooded);

	EXPECT_GT(flooded.ns[SOFTIRQ], flooded.running / 20);
	EXPECT_NEAR(spinner.ns[SOFTIRQ], 0, tolerance(variant->source, spinner.running));
	EXPECT_GT(spinner.ns[USER], spinner.running / 2);

	/* What the cgroups leave of the CPU is the time when neither ran, mostly idle. */
	for (int mode = 0; mode < NR_MODES; mode++) {
		EXPECT_LE(spinner.ns[mode] + flooded.ns[mode],
			  cpu.ns[mode] + tolerance(variant->source, 0))
			TH_LOG("%s", mode_name(mode));
	}
	rest = cpu.running - spinner.running - flooded.running;
	EXPECT_NEAR(exclusive_sum(spinner) + exclusive_sum(flooded) + rest, exclusive_sum(cpu),
		    variant->source == PROCSTAT ? tolerance(PROCSTAT, cpu.running) :
						  cpu.running / 1000);
}

/* A task's events start and stop at each of its switches, and must lose nothing there. */
TEST(modes_of_a_task_add_up)
{
	struct times times;
	struct group group;

	require_observer(_metadata, MICROSTATE);
	pin(work_cpu);
	group = group_open(MICROSTATE, of_task(0));
	times = group_read(&group);
	mixed_for(50 * MSEC);
	syscalls_for(5 * MSEC);
	fault_until(now_ns() + 5 * MSEC);
	expect_sum(_metadata, times_since(times, group_read(&group)));
}

TEST_HARNESS_MAIN
