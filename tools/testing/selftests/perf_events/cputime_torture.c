// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: cputime_torture [SECONDS [SEED]]
 *
 * Does everything to cputime events at once, and fails if a count decreases or
 * jumps. Warnings, hangs and leaks are for the kernel's debug options to find.
 *
 *  - Victims work, sleep, fork and exec.
 *  - Operators open, close, enable, disable, reset and read a common pool of
 *    groups, and migrate, renice and move the victims.
 *  - Watchers read a CPU's group from afar while BPF reads it on that CPU.
 *  - One thread takes CPUs offline.
 *
 * The seed fixes each actor's choices, though not how they interleave.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "cputime_bpf.h"
#include "cputime_work.h"

#define NR_VICTIMS	4
#define NR_OPERATORS	3
#define NR_SLOTS	12
#define NR_CGROUPS	2
/* More than any lag of the kernel's accounting, less than a torn 64-bit read. */
#define JUMP_NS		(2 * SEC)

enum action {
	OPEN, CLOSE, ENABLE, DISABLE, RESET, READ, MIGRATE, RENICE, MOVE,
	FORK, EXEC, REMOTE_READ, BPF_READ, HOTPLUG, NR_ACTIONS
};

static const char * const action_names[NR_ACTIONS] = {
	"open", "close", "enable", "disable", "reset", "read", "migrate", "renice", "move",
	"fork", "exec", "remote_read", "bpf_read", "hotplug",
};

/* Shared with the victims. */
static atomic_ulong *done;

static atomic_bool stopping, failed;
static unsigned int seed;
static pid_t victims[NR_VICTIMS];
static struct cgroup cgroups[NR_CGROUPS];
static bool use_cgroups, use_bpf, use_microstates;
static int cpus[CPU_SETSIZE], nr_cpus;
/* Odd while that CPU is being taken offline or brought back. */
static atomic_uint hotplug_sequence[CPU_SETSIZE];

static __thread unsigned int random_state;

static unsigned int pick(unsigned int choices)
{
	return rand_r(&random_state) % choices;
}

static void seed_actor(unsigned long actor)
{
	random_state = seed + actor * 0x9e3779b9;
}

static int pick_cpu(void)
{
	return cpus[pick(nr_cpus)];
}

static enum source pick_source(void)
{
	return use_microstates && pick(2) ? MICROSTATE : PROCSTAT;
}

static void fail(const char *what, struct perf_event_attr attr, struct target target)
{
	ksft_print_msg("%s: %s events, pid %d, cpu %d%s%s\n", what,
		       attr.config1 ? "procstat" : "microstate", target.pid, target.cpu,
		       target.flags ? ", cgroup" : "", attr.inherit ? ", inherited" : "");
	failed = true;
	stopping = true;
}

static bool within_bounds(struct times times, __u64 opened)
{
	__u64 most = (now_ns() - opened + JUMP_NS) * nr_cpus;

	for (int mode = 0; mode < times.nr; mode++) {
		if (times.ns[mode] > most) {
			times_print("out of bounds", times);
			return false;
		}
	}
	return true;
}

static void victim_forks(bool exec)
{
	pid_t pid = must(fork(), "fork");

	if (!pid) {
		if (exec)
			must(execl("/proc/self/exe", "cputime_torture", "--exit", NULL), "exec");
		user_for(pick(MSEC));
		_exit(0);
	}
	child_wait(pid);
	done[exec ? EXEC : FORK]++;
}

static void victim(void)
{
	for (;;) {
		__u64 ns = pick(2 * MSEC);

		switch (pick(10)) {
		case 0:
			user_for(ns);
			break;
		case 1:
			kernel_for(ns);
			break;
		case 2:
			syscalls_for(ns);
			break;
		case 3:
			fault_until(now_ns() + ns);
			break;
		case 4:
			victim_forks(pick(2));
			break;
		default:
			sleep_ns(4 * ns);
		}
	}
}

struct slot {
	/* Held for writing to open, close or reset the group. */
	pthread_rwlock_t lock;
	struct group group;
	struct perf_event_attr attr;
	struct target target;
	__u64 opened;
	/* The counts of a read that has returned. */
	pthread_mutex_t floor_lock;
	struct times floor;
};

static struct slot slots[NR_SLOTS];

static bool slot_open(struct slot *slot)
{
	slot->attr = cputime_attr(pick_source(), USER);
	slot->attr.disabled = !pick(4);

	switch (pick(use_cgroups ? 4 : 3)) {
	case 0:
		slot->target = of_cpu(pick_cpu());
		break;
	case 1:
		slot->attr.inherit = 1;
		slot->attr.enable_on_exec = pick(2);
		slot->target = of_task(victims[pick(NR_VICTIMS)]);
		break;
	case 2:
		slot->target = of_task(victims[pick(NR_VICTIMS)]);
		slot->target.cpu = pick(4) ? -1 : pick_cpu();
		break;
	default:
		slot->target = of_cgroup(&cgroups[pick(NR_CGROUPS)], pick_cpu());
	}

	slot->floor = (struct times){};
	slot->opened = now_ns();
	if (!group_try_open(&slot->group, slot->attr, slot->target, 1 + pick(NR_MODES)))
		return true;

	/* The CPU is offline, or the victim swapped contexts with a child in mid-group. */
	if (errno != ENODEV && !(errno == EINVAL && slot->attr.inherit))
		fail(strerror(errno), slot->attr, slot->target);
	return false;
}

static bool slot_read(struct slot *slot)
{
	struct times floor, times = {};

	pthread_mutex_lock(&slot->floor_lock);
	floor = slot->floor;
	pthread_mutex_unlock(&slot->floor_lock);

	if (read(slot->group.fd[0], &times, sizeof(times)) < 0) {
		/* A child was born when the group was only half open. */
		if (errno != ECHILD)
			fail(strerror(errno), slot->attr, slot->target);
		return false;
	}
	if (!times_in_order(floor, times))
		fail("a count decreased", slot->attr, slot->target);
	if (!within_bounds(times, slot->opened))
		fail("a count jumped", slot->attr, slot->target);

	pthread_mutex_lock(&slot->floor_lock);
	slot->floor = times;
	pthread_mutex_unlock(&slot->floor_lock);
	return true;
}

static bool slot_act(struct slot *slot, enum action action)
{
	if (!slot->group.nr)
		return action == OPEN && slot_open(slot);

	switch (action) {
	case CLOSE:
		group_close(&slot->group);
		return true;
	case RESET:
		group_ioctl(&slot->group, PERF_EVENT_IOC_RESET);
		slot->floor = (struct times){};
		return true;
	case ENABLE:
	case DISABLE:
		must(ioctl(slot->group.fd[pick(2) ? 0 : pick(slot->group.nr)],
			   action == ENABLE ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			   pick(2) ? PERF_IOC_FLAG_GROUP : 0), "ioctl of an event");
		return true;
	case READ:
		return slot_read(slot);
	default:
		return false;
	}
}

static bool operate(enum action action)
{
	pid_t pid = victims[pick(NR_VICTIMS)];
	struct slot *slot = &slots[pick(NR_SLOTS)];
	bool acted;

	switch (action) {
	case MIGRATE:
		return !try_pin(pid, pick_cpu());
	case RENICE:
		return !setpriority(PRIO_PROCESS, pid, pick(2) * 5);
	case MOVE:
		return use_cgroups && cgroup_add(&cgroups[pick(NR_CGROUPS)], pid);
	case OPEN:
	case CLOSE:
	case RESET:
		pthread_rwlock_wrlock(&slot->lock);
		break;
	default:
		pthread_rwlock_rdlock(&slot->lock);
	}
	acted = slot_act(slot, action);
	pthread_rwlock_unlock(&slot->lock);
	return acted;
}

static void *operator(void *actor)
{
	static const enum action mix[] = {
		OPEN, OPEN, CLOSE, ENABLE, ENABLE, ENABLE, DISABLE, RESET, MIGRATE, RENICE, MOVE,
	};

	seed_actor((unsigned long)actor);
	while (!stopping) {
		enum action action = pick(4) ? READ : mix[pick(ARRAY_SIZE(mix))];

		done[action] += operate(action);
		if (!pick(8))
			sleep_ns(pick(MSEC));
	}
	return NULL;
}

struct local_reader {
	struct bpf_reader bpf;
	int cpu;
	atomic_bool stop;
};

static void *read_locally(void *arg)
{
	struct local_reader *reader = arg;

	try_pin(0, reader->cpu);
	while (!reader->stop) {
		for (int i = 0; i < 20; i++)
			program_run(reader->bpf.prog, 0);
		sleep_ns(100 * USEC);
	}
	return NULL;
}

static pthread_t start_thread(void *(*fn)(void *), void *arg)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, fn, arg);
	if (errno)
		err(KSFT_FAIL, "pthread_create");
	return thread;
}

/*
 * Against the time running, since perf's core stops a CPU's events for a moment at
 * each cgroup switch. Either read may have taken its time after its counts.
 */
static bool coherent(struct reading before, struct reading after)
{
	struct times grown = times_since(before.times, after.times);
	__u64 slack = before.latest - before.earliest + after.latest - after.earliest;
	__u64 sum = exclusive_sum(grown);

	slack += grown.running / 1000;
	if (sum + slack >= grown.running && sum <= grown.running + slack)
		return true;
	times_print("grown", grown);
	ksft_print_msg("the modes add up to %llu ns, not %llu +- %llu\n",
		       sum, grown.running, slack);
	return false;
}

static void watch_cpu(struct perf_event_attr attr, int cpu)
{
	unsigned int sequence = hotplug_sequence[cpu];
	struct local_reader local = { .cpu = cpu };
	struct reading first, last, reading;
	__u64 opened = now_ns();
	struct bpf_findings findings;
	struct group group;
	pthread_t thread;
	int link;

	if (group_try_open(&group, attr, of_cpu(cpu), NR_MODES)) {
		if (errno != ENODEV)
			fail(strerror(errno), attr, of_cpu(cpu));
		sleep_ns(10 * MSEC);
		return;
	}
	if (use_bpf) {
		local.bpf = bpf_reader_create(&group, cpu);
		link = must(program_try_attach(local.bpf.prog, "sched_switch"), "sched_switch");
		thread = start_thread(read_locally, &local);
	}

	first = group_read_timed(&group);
	last = first;
	for (int i = 0; i < 1000 && !stopping; i++) {
		if (i % 50 == 0) {
			try_pin(0, pick_cpu());
			sleep_ns(pick(MSEC));
		}
		reading = group_read_timed(&group);
		if (!times_in_order(last.times, reading.times))
			fail("a watched count decreased", attr, of_cpu(cpu));
		if (!within_bounds(reading.times, opened))
			fail("a watched count jumped", attr, of_cpu(cpu));

		/* A CPU that went offline has ended its events. */
		if (sequence % 2 || sequence != hotplug_sequence[cpu])
			break;
		if (attr.config1 == MICROSTATE &&
		    !(coherent(last, reading) && coherent(first, reading)))
			fail("a watched group is not coherent", attr, of_cpu(cpu));
		last = reading;
		done[REMOTE_READ] += sched_getcpu() != cpu;
	}

	if (use_bpf) {
		local.stop = true;
		pthread_join(thread, NULL);
		close(link);
		findings = bpf_reader_findings(&local.bpf);
		if (findings.decreases || !times_in_order(findings.last, group_read(&group)))
			fail("a count that BPF read decreased", attr, of_cpu(cpu));
		done[BPF_READ] += findings.reads;
		bpf_reader_destroy(&local.bpf);
	}
	group_close(&group);
}

static void *watcher(void *actor)
{
	seed_actor((unsigned long)actor);
	while (!stopping) {
		enum source source = pick_source();

		watch_cpu(cputime_attr(source, USER), pick_cpu());
	}
	return NULL;
}

static void *hotplugger(void *actor)
{
	seed_actor((unsigned long)actor);
	while (!stopping) {
		int cpu = cpus[1 + pick(nr_cpus - 1)];

		sleep_ns(pick(1000) * MSEC);
		hotplug_sequence[cpu]++;
		if (!set_cpu_online(cpu, false)) {
			sleep_ns(pick(100) * MSEC);
			must(set_cpu_online(cpu, true), "bringing a CPU back");
			done[HOTPLUG]++;
		}
		hotplug_sequence[cpu]++;
	}
	return NULL;
}

static pid_t main_pid;

static void clean_up(void)
{
	if (getpid() != main_pid)
		return;
	for (int i = 1; i < nr_cpus; i++)
		set_cpu_online(cpus[i], true);
	for (int i = 0; i < NR_CGROUPS; i++)
		cgroup_destroy(&cgroups[i]);
}

static void stop(int signal)
{
	stopping = true;
}

static void set_up(void)
{
	const char *cgroup_root = mount_point("cgroup2");

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed_cpus))
			cpus[nr_cpus++] = cpu;
	}
	for (int i = 0; i < NR_SLOTS; i++) {
		pthread_rwlock_init(&slots[i].lock, NULL);
		pthread_mutex_init(&slots[i].floor_lock, NULL);
	}
	done = shared_memory(NR_ACTIONS * sizeof(*done));
	main_pid = getpid();
	atexit(clean_up);

	use_microstates = have_source(MICROSTATE);
	use_bpf = have_bpf();
	if (cgroup_root) {
		for (int i = 0; i < NR_CGROUPS; i++)
			cgroup_create(&cgroups[i], cgroup_root);
		use_cgroups = !event_error(cpu_clock_attr(0), of_cgroup(cgroups, home_cpu));
	}

	for (int i = 0; i < NR_VICTIMS; i++) {
		seed_actor(100 + i);
		victims[i] = child_start(child_create(pick_cpu(), victim));
	}
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
}

static unsigned int parse_number(const char *text)
{
	char *rest;
	long long number = strtoll(text, &rest, 0);

	if (*rest || rest == text || number < 0 || number > UINT_MAX)
		errx(KSFT_FAIL, "'%s' is no number of seconds and no seed", text);
	return number;
}

int main(int argc, char **argv)
{
	pthread_t threads[NR_OPERATORS + 3];
	unsigned long nr_threads = 0;
	unsigned int seconds;
	__u64 end;

	if (argc == 2 && !strcmp(argv[1], "--exit"))
		return 0;
	if (argc > 3)
		errx(KSFT_FAIL, "takes two optional arguments: SECONDS and SEED");
	seconds = argc > 1 ? parse_number(argv[1]) : 10;
	seed = argc > 2 ? parse_number(argv[2]) : now_ns();

	ksft_print_header();
	if (!have_pmu())
		ksft_exit_skip("no cputime PMU\n");
	if (geteuid())
		ksft_exit_skip("needs root\n");
	ksft_set_plan(1);
	ksft_print_msg("%u seconds, seed %u\n", seconds, seed);

	set_up();
	for (; nr_threads < NR_OPERATORS + 2; nr_threads++)
		threads[nr_threads] = start_thread(nr_threads < NR_OPERATORS ? operator : watcher,
						   (void *)nr_threads);
	if (nr_cpus > 1) {
		threads[nr_threads] = start_thread(hotplugger, (void *)nr_threads);
		nr_threads++;
	}

	/* On a slow machine, go on until there is something to report. */
	for (end = now_ns() + seconds * SEC; !stopping && (now_ns() < end || !done[READ]);)
		sleep_ns(100 * MSEC);
	stopping = true;
	while (nr_threads)
		pthread_join(threads[--nr_threads], NULL);
	for (int i = 0; i < NR_VICTIMS; i++)
		child_kill(victims[i]);

	for (int action = 0; action < NR_ACTIONS; action++)
		ksft_print_msg("%-12s %lu\n", action_names[action], (unsigned long)done[action]);
	ksft_test_result(!failed, "no count decreased or jumped\n");
	ksft_finished();
}
