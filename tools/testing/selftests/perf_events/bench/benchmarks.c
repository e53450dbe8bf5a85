// SPDX-License-Identifier: GPL-2.0
/* The operations that cputime_bench times. All start out pinned to home_cpu. */
#include <pthread.h>
#include <sys/timerfd.h>

#include "../cputime_work.h"
#include "bench.h"

#define PAGES		16
#define THREAD_STACK	(128 * 1024)

static void *zalloc(size_t size)
{
	void *p = calloc(1, size);

	if (!p)
		err(KSFT_FAIL, "calloc");
	return p;
}

static void pause_forever(void)
{
	for (;;)
		pause();
}

/* The groups that read_groups() reads. */
static int *leaders, nr_leaders;

static void measure(struct target target)
{
	struct group group = meter_open(row.meter, target);

	if (!leaders)
		leaders = zalloc((row.size + CPU_SETSIZE) * sizeof(*leaders));
	leaders[nr_leaders++] = group.fd[0];
}

static void read_groups(void)
{
	struct times times;

	for (int i = 0; i < nr_leaders; i++)
		must(read(leaders[i], &times, sizeof(times)), "read of an event");
}

static void measure_self(void)
{
	measure(of_task(0));
}

static void measure_family(void)
{
	row.meter.attr.inherit = 1;
	measure_self();
}

/* System calls, faults and interrupts */

static void measure_sleeper(void)
{
	measure(of_task(child_create(home_cpu, pause_forever)));
}

static int require_nohz_full_cpu(void)
{
	int cpu = nohz_full_cpu();

	if (cpu < 0 || cpu == home_cpu)
		skip_row("no other CPU is nohz_full");
	return cpu;
}

static void measure_self_on_nohz_full(void)
{
	row.watched_cpu = require_nohz_full_cpu();
	pin(row.watched_cpu);
	measure_self();
}

static void call_getppid(void)
{
	syscall(__NR_getppid);
}

static void touch_pages(void)
{
	fault_step(PAGES);
}

static int timer_fd;
static __u64 interrupted_ns;

static void setup_timer(void)
{
	timer_fd = must(timerfd_create(CLOCK_MONOTONIC, 0), "timerfd_create");
	measure_self();
}

/* The interrupt is the longest gap between two looks at the clock. */
static void take_interrupt(void)
{
	struct itimerspec soon = { .it_value.tv_nsec = 20 * USEC };
	__u64 longest = 0, now, end;

	must(timerfd_settime(timer_fd, 0, &soon, NULL), "timerfd_settime");
	for (now = now_ns(), end = now + 60 * USEC; now < end;) {
		__u64 last = now;

		now = now_ns();
		if (now - last > longest)
			longest = now - last;
	}
	interrupted_ns += longest;
}

static __u64 time_interrupted(void)
{
	return interrupted_ns;
}

/* Context switches */

static int ping[2], pong[2];

static void echo(void)
{
	char byte;

	while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
		;
}

static pid_t start_echo(void)
{
	pid_t pid;

	must(pipe(ping), "pipe");
	must(pipe(pong), "pipe");
	pid = child_start(child_create(home_cpu, echo));
	/* Or a round trip would hang if the child died. */
	close(pong[1]);
	return pid;
}

static void round_trip(void)
{
	char byte = 0;

	if (write(ping[1], &byte, 1) != 1 || read(pong[0], &byte, 1) != 1)
		errx(KSFT_FAIL, "no echo");
}

static void setup_switch(void)
{
	start_echo();
	measure_self();
}

static void setup_switch_inherited(void)
{
	measure_family();
	start_echo();
}

/* Reads */

static void measure_user_and_system(void)
{
	if (row.meter.nr == NR_MODES) {
		row.meter.nr = 2;
		row.meter.configs[1] = row.meter.configs[SYSTEM];
	}
	measure_self();
}

static void call_getrusage(void)
{
	struct rusage usage;

	must(getrusage(RUSAGE_THREAD, &usage), "getrusage");
}

static int stat_fd;

static void measure_cpus(void)
{
	int cpus = sysconf(_SC_NPROCESSORS_CONF);

	stat_fd = must(open("/proc/stat", O_RDONLY), "/proc/stat");
	for (int cpu = 0; cpu < cpus && cpu < CPU_SETSIZE; cpu++) {
		char name[32];

		snprintf(name, sizeof(name), "cpu%d/online", cpu);
		if (strcmp(read_line(CPU_DIR, name), "0"))
			measure(of_cpu(cpu));
	}
	row.size = nr_leaders;
}

/* The file stays open, and only the lines of single CPUs are parsed. */
static void read_proc_stat(void)
{
	static char text[256 * CPU_SETSIZE];
	char *p = text;

	text[must(pread(stat_fd, text, sizeof(text) - 1, 0), "/proc/stat")] = '\0';
	while ((p = strchr(p, '\n')) && !strncmp(++p, "cpu", 3)) {
		p = strchr(p, ' ');
		for (int mode = 0; mode < NR_MODES; mode++)
			strtoull(p, &p, 10);
	}
}

static void measure_other_cpu(int cpu)
{
	if (cpu == home_cpu)
		skip_row("there is only one CPU");
	row.watched_cpu = cpu;
	stat_fd = must(open("/proc/stat", O_RDONLY), "/proc/stat");
	measure(of_cpu(cpu));
}

static void measure_idle_cpu(void)
{
	measure_other_cpu(work_cpu);
}

static void measure_busy_cpu(void)
{
	measure_other_cpu(work_cpu);
	child_start(child_create(work_cpu, spin_forever));
}

static void measure_nohz_full_cpu(void)
{
	measure_other_cpu(require_nohz_full_cpu());
	child_start(child_create(row.watched_cpu, spin_forever));
}

/* Tasks */

static void open_and_close(void)
{
	struct group group = meter_open(row.meter, of_task(0));

	group_close(&group);
}

static void fork_and_wait(void)
{
	pid_t pid = must(fork(), "fork");

	if (!pid)
		_exit(0);
	child_wait(pid);
}

static pthread_barrier_t barrier;
static pthread_t *threads;

static void *wait_for_all(void *unused)
{
	pthread_barrier_wait(&barrier);
	return NULL;
}

static void setup_threads(void)
{
	threads = zalloc(row.size * sizeof(*threads));
	pthread_barrier_init(&barrier, NULL, row.size + 1);
	measure_family();
}

static void start_threads(void)
{
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, THREAD_STACK);
	for (int i = 0; i < row.size; i++) {
		errno = pthread_create(&threads[i], &attr, wait_for_all, NULL);
		if (errno)
			err(KSFT_FAIL, "pthread_create");
	}
	pthread_attr_destroy(&attr);
}

static void start_and_join_threads(void)
{
	start_threads();
	wait_for_all(NULL);
	for (int i = 0; i < row.size; i++)
		pthread_join(threads[i], NULL);
}

static void setup_sleeping_threads(void)
{
	setup_threads();
	start_threads();
}

static void run_command(void)
{
	if (system(row.command))
		errx(KSFT_FAIL, "'%s' failed", row.command);
}

static void setup_command(void)
{
	if (!row.command)
		skip_row("no command was given");
	measure_family();
}

/* The split between these two is sampled, but their sum is exact. */
static __u64 time_of_children(void)
{
	struct rusage usage;

	must(getrusage(RUSAGE_CHILDREN, &usage), "getrusage");
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SEC +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * USEC;
}

/* Cgroups */

static struct cgroup *cgroups;

static void create_cgroups(void)
{
	cgroups = zalloc(row.size * sizeof(*cgroups));
	for (int i = 0; i < row.size; i++)
		cgroup_create(&cgroups[i], row.cgroup.path);
}

static void measure_cgroups(void)
{
	create_cgroups();
	for (int i = 0; i < row.size; i++)
		measure(of_cgroup(&cgroups[i], home_cpu));
}

static void setup_switch_cgroups(void)
{
	measure_cgroups();
	cgroup_add(&cgroups[0], start_echo());
	cgroup_add(&cgroups[row.size - 1], getpid());
}

static void open_and_close_cgroups(void)
{
	struct group *groups = zalloc(row.size * sizeof(*groups));

	for (int i = 0; i < row.size; i++)
		groups[i] = meter_open(row.meter, of_cgroup(&cgroups[i], home_cpu));
	for (int i = 0; i < row.size; i++)
		group_close(&groups[i]);
	free(groups);
}

const struct benchmark benchmarks[] = {
	{ "syscall", "getppid() by a measured task",
	  measure_self, call_getppid, 10000 },
	{ "syscall-bystander", "getppid() while another task is measured",
	  measure_sleeper, call_getppid, 10000 },
	{ "syscall-nohz", "getppid() on a nohz_full CPU",
	  measure_self_on_nohz_full, call_getppid, 10000 },
	{ "fault", "map, touch and unmap 16 pages",
	  measure_self, touch_pages, 100 },
	{ "interrupt", "a timer interrupt from user space",
	  setup_timer, take_interrupt, 50, time_interrupted },
	{ "switch", "a pipe round trip to a task that is not measured",
	  setup_switch, round_trip, 500 },
	{ "switch-inherited", "the same, to a child with inherited events",
	  setup_switch_inherited, round_trip, 500 },
	{ "switch-cgroups", "the same, between two of many measured cgroups",
	  setup_switch_cgroups, round_trip, 200, .size = 200, .cgroups = true },
	{ "read-self", "read this thread's user and system time",
	  measure_user_and_system, read_groups, 2000,
	  .peer = "getrusage", .run_peer = call_getrusage },
	{ "read-cpus", "read the ten modes of every CPU",
	  measure_cpus, read_groups, 50, .peer = "/proc/stat", .run_peer = read_proc_stat },
	{ "read-idle", "read those of an idle CPU",
	  measure_idle_cpu, read_groups, 20, .peer = "/proc/stat", .run_peer = read_proc_stat },
	{ "read-busy", "read those of a busy CPU",
	  measure_busy_cpu, read_groups, 20, .peer = "/proc/stat", .run_peer = read_proc_stat },
	{ "read-nohz", "read those of a busy nohz_full CPU",
	  measure_nohz_full_cpu, read_groups, 20,
	  .peer = "/proc/stat", .run_peer = read_proc_stat },
	{ "read-threads", "read a process, for each of its threads",
	  setup_sleeping_threads, read_groups, 2,
	  .size = 1000, .per_item = true, .needs_meter = true },
	{ "read-cgroups", "read one of many cgroups on one CPU",
	  measure_cgroups, read_groups, 2,
	  .size = 200, .per_item = true, .cgroups = true, .needs_meter = true },
	{ "open", "open, enable and close a task's group",
	  NULL, open_and_close, 20, .needs_meter = true },
	{ "open-cgroups", "the same for one of many cgroups, all open at once",
	  create_cgroups, open_and_close_cgroups, 1,
	  .size = 200, .per_item = true, .cgroups = true, .needs_meter = true },
	{ "fork", "fork, exit and wait, with inherited events",
	  measure_family, fork_and_wait, 50 },
	{ "threads", "create and join one of many threads, all alive at once",
	  setup_threads, start_and_join_threads, 1, .size = 1000, .per_item = true },
	{ "command", "the CPU time of the command given with -c",
	  setup_command, run_command, 1, time_of_children },
	{}
};
