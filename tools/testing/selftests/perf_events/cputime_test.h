/* SPDX-License-Identifier: GPL-2.0 */
/* What the cputime tests add to the harness: preconditions and tolerances. */
#ifndef CPUTIME_TEST_H
#define CPUTIME_TEST_H

#include "../kselftest_harness.h"
#include "cputime_work.h"

/* Skips the test, also from within a helper. Only a parent's teardown runs afterwards. */
#define REQUIRE(condition, ...) do {				\
	if (!(condition))					\
		SKIP(exit(KSFT_SKIP), __VA_ARGS__);		\
} while (0)

#define EXPECT_NEAR(seen, wanted, tolerance) \
	expect_near(_metadata, __LINE__, #seen, seen, wanted, tolerance)

static inline __u64 distance(__u64 a, __u64 b)
{
	return a > b ? a - b : b - a;
}

static inline void expect_near(struct __test_metadata *_metadata, int line, const char *what,
			       __u64 seen, __u64 wanted, __u64 tolerance)
{
	EXPECT_LE(distance(seen, wanted), tolerance)
		TH_LOG("line %d: %s is %llu ns, not %llu", line, what, seen, wanted);
}

static inline void require_source(struct __test_metadata *_metadata, enum source source)
{
	REQUIRE(have_pmu(), "no cputime PMU");
	REQUIRE(have_source(source), "no microstate tracker on this machine");
}

/* Most tests watch irq time or whole CPUs, and expect their own work to count as user. */
static inline void require_observer(struct __test_metadata *_metadata, enum source source)
{
	require_source(_metadata, source);
	REQUIRE(may_observe_cpus(), "no permission to observe CPUs");
	REQUIRE(getpriority(PRIO_PROCESS, 0) <= 0, "started with a positive nice value");
}

static inline void require_two_cpus(struct __test_metadata *_metadata)
{
	REQUIRE(home_cpu != work_cpu, "needs two CPUs");
}

static inline void require_paranoid_2(struct __test_metadata *_metadata)
{
	REQUIRE(!strcmp(read_line(SYSCTL_DIR, "perf_event_paranoid"), "2"),
		"perf_event_paranoid is not 2");
}

/* Leaves the caller on @cpu. */
static inline void require_quiet_cpu(struct __test_metadata *_metadata, int cpu)
{
	__u64 start, ran;

	pin(cpu);
	for (int tries = 0; tries < 3; tries++) {
		start = now_ns();
		ran = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		user_for(20 * MSEC);
		ran = clock_ns(CLOCK_THREAD_CPUTIME_ID) - ran;
		if (100 * ran >= 99 * (now_ns() - start))
			return;
	}
	REQUIRE(false, "CPU %d has other work", cpu);
}

static inline void require_cgroup(struct __test_metadata *_metadata, struct cgroup *cgroup)
{
	const char *root = mount_point("cgroup2");

	REQUIRE(root && !access(root, W_OK), "no writable cgroup2 mount");
	cgroup_create(cgroup, root);
	REQUIRE(!event_error(cpu_clock_attr(0), of_cgroup(cgroup, home_cpu)),
		"no perf_event controller in cgroup2");
}

/* One and a half percentage points of @wall. */
static inline __u64 accuracy(__u64 wall)
{
	return wall * 15 / 1000;
}

/* How far a source may be out after @wall ns of work that changes mode rarely. */
static inline __u64 tolerance(enum source source, __u64 wall)
{
	return accuracy(wall) + (source == PROCSTAT ? 2 * tick_ns() : 0);
}

/* A stretch of work that is long beside that tolerance. */
static inline __u64 stretch(enum source source)
{
	return source == PROCSTAT ? 12 * tick_ns() : 20 * MSEC;
}

/*
 * For the counts of a group that has stopped. Microstates add up to its time running.
 * Ticks only sample that, and can get lost on a busy hypervisor.
 */
static inline void expect_no_jump(struct __test_metadata *_metadata, enum source source,
				  struct times times)
{
	times_print("counted", times);
	EXPECT_GT(exclusive_sum(times), 0);
	if (source == MICROSTATE)
		EXPECT_NEAR(exclusive_sum(times), times.running, times.running / 1000);
	else
		EXPECT_LE(exclusive_sum(times), times.running * 5 / 4 + tolerance(source, 0));
}

#endif /* CPUTIME_TEST_H */
