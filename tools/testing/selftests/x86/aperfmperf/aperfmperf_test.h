/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers of the aperfmperf tests. One that returns no error ends the process when it fails. */
#ifndef APERFMPERF_TEST_H
#define APERFMPERF_TEST_H

#include <sched.h>
#include <time.h>

#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <linux/perf_event.h>

#include "../../kselftest_harness.h"
#include "../../nested/nested.h"

#define MSEC		1000000ULL
#define SEC		(1000 * MSEC)

#define DEVICES_DIR	"/sys/bus/event_source/devices/"
#define PMU_DIR		DEVICES_DIR "aperfmperf/"
#define MSR_PMU_DIR	DEVICES_DIR "msr/"
#define CPU_DIR		"/sys/devices/system/cpu/"

/* attr.config. The registers are one higher in the msr PMU. */
enum event { APERF, MPERF, PPERF, BUSY, NR_EVENTS };

/* Skips the test, also from within a helper. */
#define REQUIRE(condition, ...) do {				\
	if (!(condition))					\
		SKIP(exit(KSFT_SKIP), __VA_ARGS__);		\
} while (0)

#define EXPECT_WITHIN(percent, seen, wanted) \
	expect_within(_metadata, percent, #seen, seen, wanted)

static inline void expect_within(struct __test_metadata *_metadata, int percent,
				 const char *what, double seen, double wanted)
{
	double error = 100 * (seen - wanted) / wanted;

	ksft_print_msg("%s is %.6g for %.6g (%+.2f%%)\n", what, seen, wanted, error);
	EXPECT_TRUE(error >= -percent && error <= percent);
}

static inline long must(long ret, const char *what)
{
	if (ret < 0)
		err(KSFT_FAIL, "%s", what);
	return ret;
}

static inline bool exists(const char *path)
{
	return !access(path, F_OK);
}

/* The first line of a file, valid until the next call; empty if there is none. */
static inline const char *read_line(const char *path)
{
	static char line[4096];
	int fd = open(path, O_RDONLY);
	ssize_t len = read(fd, line, sizeof(line) - 1);

	close(fd);
	line[len > 0 ? len : 0] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return line;
}

static inline bool write_line(const char *path, const char *line)
{
	int fd = open(path, O_WRONLY);
	bool done = write(fd, line, strlen(line)) > 0;

	close(fd);
	return done;
}

static inline __u64 now_ns(void)
{
	struct timespec ts;

	must(clock_gettime(CLOCK_MONOTONIC, &ts), "clock_gettime");
	return ts.tv_sec * SEC + ts.tv_nsec;
}

/* NOPs cost an emulator little. */
static inline void spin_ms(int ms)
{
	for (__u64 end = now_ns() + ms * MSEC; now_ns() < end;) {
		for (int i = 0; i < 64; i++)
			asm volatile(".rept 256\n\tnop\n\t.endr");
	}
}

static inline void sleep_ms(int ms)
{
	usleep(1000 * ms);
}

/* The CPUs that we may use. Work runs on the last, and is watched from the first. */
static int cpus[CPU_SETSIZE], nr_cpus, home_cpu, work_cpu;

static void __attribute__((constructor)) choose_cpus(void)
{
	cpu_set_t set;

	must(sched_getaffinity(0, sizeof(set), &set), "sched_getaffinity");
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &set))
			cpus[nr_cpus++] = cpu;
	}
	home_cpu = cpus[0];
	work_cpu = cpus[nr_cpus - 1];
}

static inline void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(sched_setaffinity(0, sizeof(set), &set), "sched_setaffinity");
}

static inline bool set_cpu_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), CPU_DIR "cpu%d/online", cpu);
	return write_line(path, online ? "1" : "0");
}

/* The function call IPIs that @cpu has taken. */
static inline __u64 count_ipis(int cpu)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char *line = NULL, *p, heading[16];
	int columns = 1;
	size_t size = 0;
	__u64 count = 0;

	if (!file || getline(&line, &size, file) < 0)
		err(KSFT_FAIL, "/proc/interrupts");
	snprintf(heading, sizeof(heading), "CPU%d", cpu);
	for (p = strtok(line, "\n "); p && strcmp(p, heading); p = strtok(NULL, "\n "))
		columns++;

	do {
		must(getline(&line, &size, file), "no CAL row in /proc/interrupts");
		p = strstr(line, "CAL:");
	} while (!p);
	for (p += strlen("CAL:"); columns--;)
		count = strtoull(p, &p, 10);

	free(line);
	fclose(file);
	return count;
}

struct target {
	pid_t pid;
	int cpu;
	unsigned long flags;
};

static inline struct target of_self(void)
{
	return (struct target){ 0, -1 };
}

static inline struct target of_cpu(int cpu)
{
	return (struct target){ -1, cpu };
}

static inline struct target of_cgroup(int fd, int cpu)
{
	return (struct target){ fd, cpu, PERF_FLAG_PID_CGROUP };
}

static inline struct perf_event_attr event_attr(__u32 type, __u64 config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
}

static inline struct perf_event_attr our_attr(__u64 event)
{
	return event_attr(atoi(read_line(PMU_DIR "type")), event);
}

static inline struct perf_event_attr msr_attr(enum event event)
{
	return event_attr(atoi(read_line(MSR_PMU_DIR "type")), event + 1);
}

static inline struct perf_event_attr dummy_attr(void)
{
	return event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
}

static inline int event_try_open(struct perf_event_attr attr, struct target target, int leader)
{
	return syscall(__NR_perf_event_open, &attr, target.pid, target.cpu, leader, target.flags);
}

static inline int event_open(struct perf_event_attr attr, struct target target, int leader)
{
	return must(event_try_open(attr, target, leader), "perf_event_open");
}

/* The errno of an attempt to open an event, or 0. */
static inline int event_error(struct perf_event_attr attr, struct target target)
{
	int fd = event_try_open(attr, target, -1);

	return fd < 0 ? errno : close(fd);
}

static inline void event_ioctl(int fd, unsigned long request)
{
	must(ioctl(fd, request, 0), "ioctl of an event");
}

/* What read() gives for a group. */
struct counts {
	__u64 nr;
	__u64 running;
	__u64 of[NR_EVENTS + 1];
};

static inline struct counts event_read(int fd)
{
	struct counts counts = {};

	must(read(fd, &counts, sizeof(counts)), "read of an event");
	return counts;
}

static inline double ratio_of(struct counts counts)
{
	return (double)counts.of[APERF] / counts.of[MPERF];
}

/* Starts a group of @attr, which is an aperf event, and its mperf. Returns the leader. */
static inline int pair_open(struct perf_event_attr attr, struct target target)
{
	int leader;

	attr.disabled = 1;
	leader = event_open(attr, target, -1);
	attr.disabled = 0;
	attr.config++;
	event_open(attr, target, leader);
	event_ioctl(leader, PERF_EVENT_IOC_ENABLE);
	return leader;
}

static inline void require_pmu(struct __test_metadata *_metadata)
{
	REQUIRE(exists(PMU_DIR), "no aperfmperf PMU");
	REQUIRE(!event_error(dummy_attr(), of_cpu(home_cpu)), "no permission to observe CPUs");
}

static inline void require_two_cpus(struct __test_metadata *_metadata)
{
	REQUIRE(nr_cpus > 1, "needs two CPUs");
}

/* Real registers are never written: the scheduler and cpufreq depend on them. */
static inline void require_model(struct __test_metadata *_metadata)
{
	REQUIRE(nested_model(), "needs the modelled registers of nested_vmm");
}

static inline void set_ratio(int cpu, int percent)
{
	msr_write(cpu, NESTED_MSR_RATIO, percent);
}

static inline void set_registers(int cpu, __u64 value)
{
	msr_write(cpu, MSR_APERF, value);
	msr_write(cpu, MSR_MPERF, value);
}

/* What MPERF would be if nothing ever changed it. */
static inline __u64 true_cycles(int cpu)
{
	return msr_read(cpu, NESTED_MSR_CYCLES);
}

static inline void restore_model(void)
{
	for (int i = 0; nested_model() && i < nr_cpus; i++)
		set_ratio(cpus[i], NESTED_START_RATIO);
}

#endif /* APERFMPERF_TEST_H */
