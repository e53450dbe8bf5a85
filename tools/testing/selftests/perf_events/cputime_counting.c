// SPDX-License-Identifier: GPL-2.0
/* Whose time a cputime event counts, and when: tasks, CPUs, cgroups, groups and ioctls. */
#include <pthread.h>

#include "cputime_test.h"

/* The length of one piece of work, and the user time that the pieces done so far took. */
static __u64 piece_ns, *user_ns;

static struct perf_event_attr task_clock_attr(void)
{
	return event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
}

/* Not the thread's CPU clock, which can lose the IRQ time of an earlier task. */
static void user_piece(void)
{
	int clock = event_open(task_clock_attr(), of_task(0), -1);
	__u64 start = event_read(clock).ns[0];

	user_for(piece_ns);
	*user_ns += event_read(clock).ns[0] - start;
	close(clock);
}

/* Work that the events under test must not see. */
static void stray_piece(void)
{
	user_for(piece_ns);
}

static void *call(void *fn)
{
	((void (*)(void))fn)();
	return NULL;
}

static void in_thread(void (*fn)(void))
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, call, fn);
	if (errno)
		err(KSFT_FAIL, "pthread_create");
	pthread_join(thread, NULL);
}

static void in_child(void (*fn)(void))
{
	child_wait(child_start(child_create(work_cpu, fn)));
}

FIXTURE(counting)
{
	struct perf_event_attr attr;
	struct cgroup outer, inner;
	/* For each piece of work. */
	__u64 tolerance;
};

FIXTURE_VARIANT(counting)
{
	enum source source;
};

FIXTURE_VARIANT_ADD(counting, microstate)
{
	.source = MICROSTATE,
};

FIXTURE_VARIANT_ADD(counting, procstat)
{
	.source = PROCSTAT,
};

FIXTURE_SETUP(counting)
{
	require_observer(_metadata, variant->source);
	self->attr = cputime_attr(variant->source, USER);
	piece_ns = stretch(variant->source);
	self->tolerance = tolerance(variant->source, piece_ns);
	user_ns = shared_memory(sizeof(*user_ns));
	pin(work_cpu);
	warm_up();
}

FIXTURE_TEARDOWN_PARENT(counting)
{
	cgroup_destroy(&self->inner);
	cgroup_destroy(&self->outer);
}

TEST_F(counting, task_without_its_threads_and_children)
{
	struct group group = group_open(variant->source, of_task(0));

	user_piece();
	in_thread(stray_piece);
	in_child(stray_piece);
	EXPECT_NEAR(group_read(&group).ns[USER], *user_ns, self->tolerance);
}

TEST_F(counting, task_is_never_idle)
{
	struct group group = group_open(variant->source, of_task(0));
	struct times times;

	for (int i = 0; i < 4; i++)
		sleep_ns(piece_ns);
	times = group_read(&group);

	EXPECT_EQ(0, times.ns[IDLE]);
	EXPECT_EQ(0, times.ns[IOWAIT]);
	EXPECT_LT(exclusive_sum(times), piece_ns);
}

TEST_F(counting, other_task_after_its_exit)
{
	pid_t child = child_create(work_cpu, user_piece);
	struct group group = group_open(variant->source, of_task(child));

	child_wait(child_start(child));
	stray_piece();
	EXPECT_NEAR(group_read(&group).ns[USER], *user_ns, self->tolerance);
}

/* The events start and are read in an interrupt of a task that makes no system call. */
TEST_F(counting, other_task_while_it_runs)
{
	pid_t child = child_start(child_create(work_cpu, spin_forever));
	struct times times;
	struct group group;

	pin(home_cpu);
	sleep_ns(piece_ns);
	group = group_open(variant->source, of_task(child));
	sleep_ns(piece_ns);
	times = group_read(&group);
	child_kill(child);

	EXPECT_GT(times.running, 0);
	EXPECT_NEAR(times.ns[USER], times.running, self->tolerance);
}

TEST_F(counting, task_that_migrates)
{
	struct group anywhere, on_one_cpu;
	__u64 on_work_cpu;

	require_two_cpus(_metadata);
	anywhere = group_open(variant->source, of_task(0));
	on_one_cpu = group_open(variant->source, (struct target){ 0, work_cpu });

	user_piece();
	on_work_cpu = *user_ns;
	pin(home_cpu);
	user_piece();

	EXPECT_NEAR(group_read(&anywhere).ns[USER], *user_ns, 2 * self->tolerance);
	EXPECT_NEAR(group_read(&on_one_cpu).ns[USER], on_work_cpu, self->tolerance);
}

static void piece_and_grandchild(void)
{
	user_piece();
	in_child(user_piece);
}

TEST_F(counting, inherit)
{
	struct group group = group_open_inherited(variant->source);

	user_piece();
	in_thread(user_piece);
	in_child(piece_and_grandchild);
	EXPECT_NEAR(group_read(&group).ns[USER], *user_ns, 4 * self->tolerance);
}

TEST_F(counting, inherit_thread)
{
	struct group group;

	self->attr.inherit = 1;
	self->attr.inherit_thread = 1;
	group = group_open_attr(self->attr, of_task(0), NR_MODES);

	in_thread(user_piece);
	in_child(stray_piece);
	EXPECT_NEAR(group_read(&group).ns[USER], *user_ns, self->tolerance);
}

static void stray_piece_and_exec(void)
{
	char ns[24];

	stray_piece();
	snprintf(ns, sizeof(ns), "%llu", piece_ns);
	must(execl("/proc/self/exe", "cputime_counting", "--spin", ns, NULL), "exec");
}

TEST_F(counting, enable_on_exec)
{
	pid_t child = child_create(work_cpu, stray_piece_and_exec);
	struct times times;
	struct group group;

	self->attr.disabled = 1;
	self->attr.enable_on_exec = 1;
	group = group_open_attr(self->attr, of_task(child), NR_MODES);
	child_wait(child_start(child));
	times = group_read(&group);

	EXPECT_GT(times.ns[USER], times.running / 2);
	EXPECT_LT(times.ns[USER], piece_ns * 3 / 2);
}

TEST_F(counting, cpu_with_all_its_tasks)
{
	struct group group;

	require_quiet_cpu(_metadata, work_cpu);
	group = group_open(variant->source, of_cpu(work_cpu));

	user_piece();
	in_child(user_piece);
	if (home_cpu != work_cpu) {
		pin(home_cpu);
		stray_piece();
	}
	EXPECT_NEAR(group_read(&group).ns[USER], *user_ns, 2 * self->tolerance);
}

TEST_F(counting, cgroup_with_its_descendants)
{
	struct group outer, inner;
	struct times times;
	__u64 in_inner;

	require_cgroup(_metadata, &self->outer);
	cgroup_create(&self->inner, self->outer.path);
	outer = group_open(variant->source, of_cgroup(&self->outer, work_cpu));
	inner = group_open(variant->source, of_cgroup(&self->inner, work_cpu));

	child_wait(child_start(cgroup_add(&self->inner, child_create(work_cpu, user_piece))));
	in_inner = *user_ns;
	stray_piece();
	sleep_ns(piece_ns);
	child_wait(child_start(cgroup_add(&self->outer, child_create(work_cpu, user_piece))));

	EXPECT_NEAR(group_read(&inner).ns[USER], in_inner, self->tolerance);
	times = group_read(&outer);
	EXPECT_NEAR(times.ns[USER], *user_ns, 2 * self->tolerance);
	EXPECT_EQ(0, times.ns[IDLE]);
	EXPECT_EQ(0, times.ns[IOWAIT]);
}

/* No cgroup switch and no first event of the CPU starts the cgroup's clock here. */
TEST_F(counting, cgroup_that_is_running)
{
	struct cgroup root;

	require_cgroup(_metadata, &self->outer);
	require_quiet_cpu(_metadata, work_cpu);
	root.fd = must(open_in(self->outer.path, "..", O_RDONLY), "root cgroup");
	event_open(cpu_clock_attr(0), of_cpu(work_cpu), -1);
	event_open(task_clock_attr(), of_task(0), -1);

	for (int i = 0; i < 2; i++) {
		__u64 elapsed = clock_ns(CLOCK_MONOTONIC_RAW);
		struct group group = group_open(variant->source, of_cgroup(&root, work_cpu));
		struct times times;

		*user_ns = 0;
		user_piece();
		/* Nor does a switch of the task's events start it again. */
		sleep_ns(MSEC);
		times = group_read(&group);
		elapsed = clock_ns(CLOCK_MONOTONIC_RAW) - elapsed;
		group_close(&group);
		stray_piece();

		EXPECT_NEAR(times.ns[USER], *user_ns, self->tolerance);
		EXPECT_GE(times.running, *user_ns);
		EXPECT_LE(times.running, elapsed + self->tolerance);
	}
}

TEST_F(counting, each_event_alone_as_in_a_group)
{
	struct group group = group_open(variant->source, of_cpu(work_cpu));
	__u64 alone_before[NR_MODES], alone[NR_MODES];
	struct times first, second, third, fourth;
	int fd[NR_MODES];

	for (int mode = 0; mode < NR_MODES; mode++)
		fd[mode] = event_open(cputime_attr(variant->source, mode), of_cpu(work_cpu), -1);

	first = group_read(&group);
	for (int mode = 0; mode < NR_MODES; mode++)
		alone_before[mode] = event_read(fd[mode]).ns[0];
	second = group_read(&group);

	mixed_for(piece_ns);

	third = group_read(&group);
	for (int mode = 0; mode < NR_MODES; mode++)
		alone[mode] = event_read(fd[mode]).ns[0] - alone_before[mode];
	fourth = group_read(&group);

	EXPECT_GT(alone[USER] + alone[SYSTEM] + alone[IDLE], piece_ns / 2);
	for (int mode = 0; mode < NR_MODES; mode++) {
		EXPECT_GE(alone[mode], times_since(second, third).ns[mode])
			TH_LOG("%s", mode_name(mode));
		EXPECT_LE(alone[mode], times_since(first, fourth).ns[mode])
			TH_LOG("%s", mode_name(mode));
	}
}

TEST_F(counting, group_with_other_events)
{
	struct perf_event_attr task_clock = task_clock_attr();
	int leads = event_open(self->attr, of_task(0), -1);
	int follows = event_open(task_clock, of_task(0), -1);
	struct times led, followed;

	event_open(task_clock, of_task(0), leads);
	event_open(self->attr, of_task(0), follows);
	/* A member added to a running group may wait for the next switch. */
	sleep_ns(MSEC);

	led = event_read(leads);
	followed = event_read(follows);
	user_piece();
	led = times_since(led, event_read(leads));
	followed = times_since(followed, event_read(follows));

	EXPECT_NEAR(led.ns[0], *user_ns, self->tolerance);
	EXPECT_GE(led.ns[1], *user_ns);
	EXPECT_GE(followed.ns[0], *user_ns);
	EXPECT_NEAR(followed.ns[1], *user_ns, self->tolerance);
}

TEST_F(counting, closing_one_event_leaves_the_others)
{
	struct group closed = group_open(variant->source, of_cpu(work_cpu));
	struct group kept = group_open(variant->source, of_task(0));

	group_close(&closed);
	/* Outlast any deferred work of the close. */
	sleep_ns(1500 * MSEC);
	user_piece();
	EXPECT_NEAR(group_read(&kept).ns[USER], *user_ns, self->tolerance);
}

static void check_ioctls(struct __test_metadata *_metadata, struct perf_event_attr attr,
			 struct target target, __u64 tolerance)
{
	struct times stopped;
	struct group group;

	attr.disabled = 1;
	group = group_open_attr(attr, target, NR_MODES);
	stray_piece();
	EXPECT_EQ(0, exclusive_sum(group_read(&group)));

	group_ioctl(&group, PERF_EVENT_IOC_ENABLE);
	user_piece();
	group_ioctl(&group, PERF_EVENT_IOC_DISABLE);
	stopped = group_read(&group);
	EXPECT_NEAR(stopped.ns[USER], *user_ns, tolerance);

	stray_piece();
	EXPECT_EQ(exclusive_sum(stopped), exclusive_sum(group_read(&group)));

	group_ioctl(&group, PERF_EVENT_IOC_ENABLE);
	user_piece();
	EXPECT_NEAR(group_read(&group).ns[USER], *user_ns, 2 * tolerance);

	/* A reset also drops the time that no read has collected yet. */
	stray_piece();
	group_ioctl(&group, PERF_EVENT_IOC_RESET);
	*user_ns = 0;
	user_piece();
	EXPECT_NEAR(group_read(&group).ns[USER], *user_ns, tolerance);

	group_ioctl(&group, PERF_EVENT_IOC_DISABLE);
	group_ioctl(&group, PERF_EVENT_IOC_RESET);
	EXPECT_EQ(0, exclusive_sum(group_read(&group)));
}

TEST_F(counting, enable_disable_reset_a_task)
{
	check_ioctls(_metadata, self->attr, of_task(0), self->tolerance);
}

TEST_F(counting, enable_disable_reset_a_cpu)
{
	require_quiet_cpu(_metadata, work_cpu);
	check_ioctls(_metadata, self->attr, of_cpu(work_cpu), self->tolerance);
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "--spin")) {
		user_for(strtoull(argv[2], NULL, 10));
		return 0;
	}
	return test_harness_run(argc, argv);
}
