/* SPDX-License-Identifier: GPL-2.0 */
/* Opening and reading the events of the cputime PMU. */
#ifndef CPUTIME_EVENT_H
#define CPUTIME_EVENT_H

#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <linux/perf_event.h>

#include "cputime_system.h"

#define PMU_DIR		"/sys/bus/event_source/devices/cputime"
#define SYSCTL_DIR	"/proc/sys/kernel"

/* attr.config. The modes before GUEST exclude one another. */
enum mode {
	USER, NICE, SYSTEM, SOFTIRQ, IRQ, IDLE, IOWAIT, STEAL, GUEST, GUEST_NICE,
	NR_MODES
};

/* attr.config1 */
enum source { MICROSTATE, PROCSTAT };

static inline const char *mode_name(enum mode mode)
{
	static const char * const names[NR_MODES] = {
		"user", "nice", "system", "softirq", "irq",
		"idle", "iowait", "steal", "guest", "guest_nice",
	};

	return names[mode];
}

/* What read() gives for a group whose members are the modes, in order. */
struct times {
	__u64 nr;
	__u64 enabled;
	__u64 running;
	__u64 ns[NR_MODES];
};

static inline struct times times_since(struct times before, struct times after)
{
	after.enabled -= before.enabled;
	after.running -= before.running;
	for (int mode = 0; mode < NR_MODES; mode++)
		after.ns[mode] -= before.ns[mode];
	return after;
}

static inline __u64 exclusive_sum(struct times times)
{
	__u64 sum = 0;

	for (int mode = 0; mode < GUEST; mode++)
		sum += times.ns[mode];
	return sum;
}

/* Whether no count went down. Names the first that did. */
static inline bool times_in_order(struct times before, struct times after)
{
	for (int mode = 0; mode < after.nr; mode++) {
		if (after.ns[mode] >= before.ns[mode])
			continue;
		ksft_print_msg("%s fell from %llu to %llu ns\n", mode_name(mode),
			       before.ns[mode], after.ns[mode]);
		return false;
	}
	return true;
}

static inline void times_print(const char *label, struct times times)
{
	printf("# %s, in us:", label);
	if (times.running)
		printf(" running %llu", times.running / USEC);
	for (int mode = 0; mode < NR_MODES; mode++) {
		if (times.ns[mode])
			printf(" %s %llu", mode_name(mode), times.ns[mode] / USEC);
	}
	printf("\n");
	fflush(stdout);
}

struct target {
	pid_t pid;
	int cpu;
	unsigned long flags;
};

static inline struct target of_task(pid_t pid)
{
	return (struct target){ pid, -1 };
}

static inline struct target of_cpu(int cpu)
{
	return (struct target){ -1, cpu };
}

static inline struct target of_cgroup(const struct cgroup *cgroup, int cpu)
{
	return (struct target){ cgroup->fd, cpu, PERF_FLAG_PID_CGROUP };
}

static inline bool have_pmu(void)
{
	return *read_line(PMU_DIR, "type");
}

static inline bool have_source(enum source source)
{
	return source == PROCSTAT ? have_pmu() :
				    !strcmp(read_line(PMU_DIR, "caps/microstate"), "1");
}

static inline struct perf_event_attr event_attr(__u32 type, __u64 config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		/* Ignored by the PMU, but the core wants it of unprivileged users. */
		.exclude_kernel = type != PERF_TYPE_SOFTWARE,
	};
}

static inline struct perf_event_attr cputime_attr(enum source source, enum mode mode)
{
	struct perf_event_attr attr = event_attr(atoi(read_line(PMU_DIR, "type")), mode);

	attr.config1 = source;
	return attr;
}

/* With a period, a timer that fires in hard interrupt context, even on PREEMPT_RT. */
static inline struct perf_event_attr cpu_clock_attr(__u64 period)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);

	attr.sample_period = period;
	return attr;
}

static inline int event_try_open(struct perf_event_attr attr, struct target target, int leader)
{
	return syscall(__NR_perf_event_open, &attr, target.pid, target.cpu, leader,
		       target.flags | PERF_FLAG_FD_CLOEXEC);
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

static inline bool may_observe_cpus(void)
{
	return !event_error(cpu_clock_attr(0), of_cpu(home_cpu));
}

static inline struct times event_read(int fd)
{
	struct times times = {};

	must(read(fd, &times, sizeof(times)), "read of an event");
	return times;
}

struct group {
	int nr;
	int fd[NR_MODES];
};

static inline void group_ioctl(const struct group *group, unsigned long request)
{
	/* The members follow their leader's state, but not its count. */
	int flags = request == PERF_EVENT_IOC_RESET ? PERF_IOC_FLAG_GROUP : 0;

	must(ioctl(group->fd[0], request, flags), "ioctl of an event");
}

static inline void group_close(struct group *group)
{
	while (group->nr)
		close(group->fd[--group->nr]);
}

/* Opens the first @nr modes. They start together, unless @attr is disabled. */
static inline int group_try_open(struct group *group, struct perf_event_attr attr,
				 struct target target, int nr)
{
	bool start = !attr.disabled;

	for (group->nr = 0; group->nr < nr; group->nr++) {
		int fd;

		attr.config = group->nr;
		attr.disabled = !group->nr;
		fd = event_try_open(attr, target, group->nr ? group->fd[0] : -1);
		if (fd < 0) {
			group_close(group);
			return -1;
		}
		group->fd[group->nr] = fd;
	}
	if (start)
		group_ioctl(group, PERF_EVENT_IOC_ENABLE);
	return 0;
}

static inline struct group group_open_attr(struct perf_event_attr attr, struct target target,
					   int nr)
{
	struct group group;

	must(group_try_open(&group, attr, target, nr), "perf_event_open");
	return group;
}

static inline struct group group_open(enum source source, struct target target)
{
	return group_open_attr(cputime_attr(source, USER), target, NR_MODES);
}

/* Counts the caller and all the threads and processes that it goes on to create. */
static inline struct group group_open_inherited(enum source source)
{
	struct perf_event_attr attr = cputime_attr(source, USER);

	attr.inherit = 1;
	return group_open_attr(attr, of_task(0), NR_MODES);
}

static inline struct times group_read(const struct group *group)
{
	return event_read(group->fd[0]);
}

/* A read, and the moments between which it took place. */
struct reading {
	__u64 earliest;
	struct times times;
	__u64 latest;
};

static inline struct reading group_read_timed(const struct group *group)
{
	struct reading reading;

	reading.earliest = clock_ns(CLOCK_MONOTONIC_RAW);
	reading.times = group_read(group);
	reading.latest = clock_ns(CLOCK_MONOTONIC_RAW);
	return reading;
}

#endif /* CPUTIME_EVENT_H */
