// SPDX-License-Identifier: GPL-2.0
/*
 * User, nice and system time against phases that the workload times itself.
 * Microstates must be within 1.5 percentage points of the elapsed time. In an
 * emulator that takes instruction counting.
 */
#include <pthread.h>

#include "cputime_test.h"

#define RUN_NS		(40 * MSEC)
#define NR_REQUESTS	100
#define NR_PROCESSES	1000

static double points(__u64 ns, __u64 wall)
{
	return 100.0 * ns / wall;
}

/* On a nohz_full CPU, context tracking lies outside the hooks and counts as user time. */
static __u64 accuracy_here(__u64 wall)
{
	return accuracy(wall) * (sched_getcpu() == nohz_full_cpu() ? 2 : 1);
}

static void expect_split(struct __test_metadata *_metadata, struct times counted,
			 struct times truth, __u64 wall, __u64 tolerance)
{
	times_print("truth", truth);
	times_print("counted", counted);
	ksft_print_msg("error in points: user %.2f, nice %.2f, system %.2f\n",
		       points(distance(counted.ns[USER], truth.ns[USER]), wall),
		       points(distance(counted.ns[NICE], truth.ns[NICE]), wall),
		       points(distance(counted.ns[SYSTEM], truth.ns[SYSTEM]), wall));

	EXPECT_NEAR(counted.ns[USER], truth.ns[USER], tolerance);
	EXPECT_NEAR(counted.ns[NICE], truth.ns[NICE], tolerance);
	EXPECT_NEAR(counted.ns[SYSTEM], truth.ns[SYSTEM], tolerance);
}

static void steady_user(struct stopwatch *watch)
{
	user_phase(watch, now_ns() + RUN_NS);
}

static void steady_kernel(struct stopwatch *watch)
{
	kernel_phase(watch, now_ns() + RUN_NS);
}

/* In storms that make up an eighth of the time; see nothing_but_page_faults. */
static void page_faults(struct stopwatch *watch)
{
	for (int i = 0; i < 10; i++) {
		user_phase(watch, now_ns() + RUN_NS * 7 / 80);
		fault_until(now_ns() + RUN_NS / 80);
		stopwatch_lap(watch, SYSTEM);
	}
}

static void tick_dodger(struct stopwatch *watch)
{
	dodge_ticks(watch, 25 * tick_ns());
}

static void renice(struct stopwatch *watch)
{
	user_phase(watch, now_ns() + RUN_NS / 4);
	must(setpriority(PRIO_PROCESS, 0, 5), "setpriority");
	watch->user_mode = NICE;
	user_phase(watch, now_ns() + RUN_NS / 2);
	kernel_phase(watch, now_ns() + RUN_NS / 4);
}

static void measure_task(struct __test_metadata *_metadata, const struct group *group,
			 void (*workload)(struct stopwatch *watch))
{
	struct stopwatch watch;
	struct times counted;
	__u64 wall;

	warm_up();
	watch = stopwatch_create();
	counted = group_read(group);
	workload(&watch);
	counted = times_since(counted, group_read(group));

	wall = exclusive_sum(watch.truth);
	expect_split(_metadata, counted, watch.truth, wall, accuracy_here(wall));
}

FIXTURE(task)
{
};

FIXTURE_VARIANT(task)
{
	void (*workload)(struct stopwatch *watch);
};

FIXTURE_VARIANT_ADD(task, steady_user)
{
	.workload = steady_user,
};

FIXTURE_VARIANT_ADD(task, steady_kernel)
{
	.workload = steady_kernel,
};

FIXTURE_VARIANT_ADD(task, page_faults)
{
	.workload = page_faults,
};

FIXTURE_VARIANT_ADD(task, tick_dodger)
{
	.workload = tick_dodger,
};

FIXTURE_VARIANT_ADD(task, renice)
{
	.workload = renice,
};

FIXTURE_SETUP(task)
{
	require_observer(_metadata, MICROSTATE);
	pin(work_cpu);
}

FIXTURE_TEARDOWN(task)
{
}

TEST_F(task, split)
{
	struct group group = group_open(MICROSTATE, of_task(0));

	measure_task(_metadata, &group, variant->workload);
}

/*
 * A workload cannot time the part of a fault that lies outside the hooks: its
 * own loop, and the entry and exit assembly. Both count as user time.
 */
TEST(nothing_but_page_faults)
{
	struct times counted;
	struct group group;

	require_observer(_metadata, MICROSTATE);
	pin(work_cpu);
	group = group_open(MICROSTATE, of_task(0));
	fault_until(now_ns() + RUN_NS / 2);
	counted = group_read(&group);

	times_print("counted", counted);
	EXPECT_GT(counted.ns[SYSTEM], counted.running * 3 / 4);
}

TEST(unprivileged_user)
{
	struct group group;

	require_source(_metadata, MICROSTATE);
	require_paranoid_2(_metadata);
	become_nobody();
	group = group_open_attr(cputime_attr(MICROSTATE, USER), of_task(0), SYSTEM + 1);
	measure_task(_metadata, &group, tick_dodger);
}

/* The errors of the requests are added by magnitude, so that none cancels another. */
TEST(requests_one_by_one)
{
	__u64 user_error = 0, system_error = 0, wall = 0;
	struct stopwatch watch;
	struct group group;

	require_observer(_metadata, MICROSTATE);
	pin(work_cpu);
	group = group_open_attr(cputime_attr(MICROSTATE, USER), of_task(0), SYSTEM + 1);
	warm_up();
	watch = stopwatch_create();

	for (int i = 0; i < NR_REQUESTS; i++) {
		struct times counted = group_read(&group);
		__u64 start = now_ns();

		stopwatch_reset(&watch);
		user_phase(&watch, start + (50 + 3 * i) * USEC);
		kernel_phase(&watch, start + 500 * USEC);
		counted = times_since(counted, group_read(&group));

		user_error += distance(counted.ns[USER], watch.truth.ns[USER]);
		system_error += distance(counted.ns[SYSTEM], watch.truth.ns[SYSTEM]);
		wall += exclusive_sum(watch.truth);
	}

	ksft_print_msg("mean error in points: user %.2f, system %.2f\n",
		       points(user_error, wall), points(system_error, wall));
	EXPECT_LE(user_error, accuracy(wall));
	EXPECT_LE(system_error, accuracy(wall));
}

/* Each burst begins after one tick and ends before the next. */
TEST(cpu_busy_in_bursts)
{
	__u64 tick = tick_ns(), start;
	struct stopwatch watch;
	struct times counted;
	struct group group;

	require_observer(_metadata, MICROSTATE);
	require_quiet_cpu(_metadata, work_cpu);
	group = group_open(MICROSTATE, of_cpu(work_cpu));
	warm_up();
	watch = stopwatch_create();
	counted = group_read(&group);

	for (int i = 0; i < 25; i++) {
		sleep_ns(tick - now_ns() % tick + tick / 10);
		stopwatch_lap(&watch, SYSTEM);
		start = now_ns();
		user_phase(&watch, start + tick * 4 / 10);
		kernel_phase(&watch, start + tick * 6 / 10);
	}

	counted = times_since(counted, group_read(&group));
	expect_split(_metadata, counted, watch.truth, counted.running, accuracy(counted.running));
}

/* procstat is the kernel's own accounting, also where a tick dodger fools that. */
TEST(procstat_agrees_with_getrusage)
{
	struct times counted, usage;
	struct stopwatch watch;
	struct group group;

	require_observer(_metadata, PROCSTAT);
	pin(work_cpu);
	group = group_open(PROCSTAT, of_task(0));
	watch = stopwatch_create();
	usage = rusage_times();
	counted = group_read(&group);
	tick_dodger(&watch);
	counted = times_since(counted, group_read(&group));
	usage = times_since(usage, rusage_times());

	times_print("truth", watch.truth);
	times_print("counted", counted);
	times_print("getrusage", usage);
	EXPECT_NEAR(counted.ns[USER], usage.ns[USER], tolerance(PROCSTAT, counted.running));
	EXPECT_NEAR(counted.ns[SYSTEM], usage.ns[SYSTEM], tolerance(PROCSTAT, counted.running));
}

FIXTURE(inherited)
{
};

FIXTURE_VARIANT(inherited)
{
	enum source source;
};

FIXTURE_VARIANT_ADD(inherited, microstate)
{
	.source = MICROSTATE,
};

FIXTURE_VARIANT_ADD(inherited, procstat)
{
	.source = PROCSTAT,
};

FIXTURE_SETUP(inherited)
{
	require_observer(_metadata, variant->source);
	/* On a nohz_full CPU, the kernel's own accounting loses or inflates a short process. */
	pin(variant->source == PROCSTAT && work_cpu == nohz_full_cpu() ? home_cpu : work_cpu);
	warm_up();
}

FIXTURE_TEARDOWN(inherited)
{
}

/* Random lengths keep short work from falling into step with the tick. */
static __u64 about(__u64 ns)
{
	return ns / 2 + random() % ns;
}

/*
 * Only user work is timed: forks, exits and switches are system time just as the
 * kernel work is. Ticks take n random samples of such short work, so procstat gets
 * four standard deviations, which is at most 2 * sqrt(n) ticks.
 */
static void expect_user_and_rest(struct __test_metadata *_metadata, enum source source,
				 struct times counted, struct times truth)
{
	__u64 wall = counted.running, root = 0;

	while (source == PROCSTAT && root * root < wall / tick_ns())
		root++;

	truth.ns[SYSTEM] = wall - truth.ns[USER] - truth.ns[NICE];
	/* The exit of a process leaves work to softirqs, which run on its successors' time. */
	counted.ns[SYSTEM] += counted.ns[SOFTIRQ];
	counted.ns[SOFTIRQ] = 0;
	expect_split(_metadata, counted, truth, wall, accuracy_here(wall) + 2 * root * tick_ns());
}

static void short_processes(struct __test_metadata *_metadata, enum source source,
			    int user_percent)
{
	struct times *truth = shared_memory(sizeof(*truth));
	struct group group = group_open_inherited(source);

	for (int i = 0; i < NR_PROCESSES; i++) {
		__u64 ns = about(MSEC);
		pid_t pid;

		/* An exit can end on a tick, and then no tick would hit the next process. */
		if (source == PROCSTAT)
			sleep_ns(random() % tick_ns());

		pid = must(fork(), "fork");
		if (!pid) {
			struct stopwatch watch;
			__u64 start;

			/* Keep the page faults of a new process out of its user phase. */
			user_step(1);
			now_ns();
			watch = stopwatch_create();
			start = now_ns();
			user_phase(&watch, start + ns * user_percent / 100);
			kernel_until(start + ns);
			truth->ns[USER] += watch.truth.ns[USER];
			_exit(0);
		}
		child_wait(pid);
	}
	expect_user_and_rest(_metadata, source, group_read(&group), *truth);
}

/* On PREEMPT_RT, an exiting task takes milliseconds to free each event of any PMU. */
TEST_F_TIMEOUT(inherited, user_bound_processes, 300)
{
	short_processes(_metadata, variant->source, 100);
}

TEST_F_TIMEOUT(inherited, syscall_bound_processes, 300)
{
	short_processes(_metadata, variant->source, 10);
}

struct player {
	pthread_t thread;
	int socket;
	int nice;
	int turns;
	__u64 turn_ns;
	struct stopwatch watch;
};

static void *take_turns(void *arg)
{
	struct player *player = arg;
	char token;

	must(setpriority(PRIO_PROCESS, 0, player->nice), "setpriority");
	player->watch = stopwatch_create();
	for (int i = 0; i < player->turns; i++) {
		must(read(player->socket, &token, 1), "read");
		stopwatch_lap(&player->watch, SYSTEM);
		user_phase(&player->watch, now_ns() + about(player->turn_ns));
		must(write(player->socket, &token, 1), "write");
	}
	return NULL;
}

/* perf swaps the two threads' cloned contexts without a word to the PMU. */
TEST_F(inherited, threads_at_different_nice_values)
{
	struct player players[] = {
		{ .nice = 0, .turn_ns = 3 * MSEC / 2 },
		{ .nice = 5, .turn_ns = MSEC / 2 },
	};
	struct group group = group_open_inherited(variant->source);
	struct times truth = {};
	int sockets[2];

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	ASSERT_EQ(1, write(sockets[1], "", 1));
	for (int i = 0; i < 2; i++) {
		players[i].socket = sockets[i];
		players[i].turns = variant->source == PROCSTAT ? 400 * tick_ns() / (2 * MSEC) : 50;
		ASSERT_EQ(0, pthread_create(&players[i].thread, NULL, take_turns, &players[i]));
	}
	for (int i = 0; i < 2; i++)
		pthread_join(players[i].thread, NULL);

	truth.ns[USER] = players[0].watch.truth.ns[USER];
	truth.ns[NICE] = players[1].watch.truth.ns[NICE];
	expect_user_and_rest(_metadata, variant->source, group_read(&group), truth);
}

TEST_HARNESS_MAIN
