/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The machine, as the cputime tests use it: clocks, files, CPUs, children and
 * cgroups. A helper that returns no error ends the process when it fails.
 */
#ifndef CPUTIME_SYSTEM_H
#define CPUTIME_SYSTEM_H

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <linux/types.h>

#include "../kselftest.h"

#define USEC	1000ULL
#define MSEC	(1000 * USEC)
#define SEC	(1000 * MSEC)

#define CPU_DIR	"/sys/devices/system/cpu"
#define NOBODY	65534

static inline long must(long ret, const char *what)
{
	if (ret < 0)
		err(KSFT_FAIL, "%s", what);
	return ret;
}

static inline void *shared_memory(size_t size)
{
	void *p = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (p == MAP_FAILED)
		err(KSFT_FAIL, "mmap");
	return p;
}

static inline __u64 clock_ns(clockid_t clock)
{
	struct timespec ts;

	must(clock_gettime(clock, &ts), "clock_gettime");
	return ts.tv_sec * SEC + ts.tv_nsec;
}

static inline __u64 now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline __u64 tick_ns(void)
{
	struct timespec ts;

	must(clock_getres(CLOCK_MONOTONIC_COARSE, &ts), "clock_getres");
	return ts.tv_nsec;
}

static inline void sleep_ns(__u64 ns)
{
	struct timespec ts = { .tv_sec = ns / SEC, .tv_nsec = ns % SEC };

	while (nanosleep(&ts, &ts) && errno == EINTR)
		;
}

static inline FILE *must_fopen(const char *path)
{
	FILE *file = fopen(path, "re");

	if (!file)
		err(KSFT_FAIL, "%s", path);
	return file;
}

static inline int open_in(const char *dir, const char *name, int flags)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", dir, name);
	return open(path, flags | O_CLOEXEC);
}

/* The first line of a file, valid until the next call; empty if there is none. */
static inline const char *read_line(const char *dir, const char *name)
{
	static __thread char line[256];
	int fd = open_in(dir, name, O_RDONLY);
	ssize_t len = read(fd, line, sizeof(line) - 1);

	close(fd);
	line[len > 0 ? len : 0] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return line;
}

static inline int write_line(const char *dir, const char *name, const char *line)
{
	int ret, fd = open_in(dir, name, O_WRONLY);

	if (fd < 0)
		return -1;
	ret = write(fd, line, strlen(line));
	close(fd);
	return ret < 0 ? -1 : 0;
}

static inline int write_number(const char *dir, const char *name, long number)
{
	char line[24];

	snprintf(line, sizeof(line), "%ld", number);
	return write_line(dir, name, line);
}

/* Valid until the next call; NULL if no such file system is mounted. */
static inline const char *mount_point(const char *type)
{
	FILE *mounts = must_fopen("/proc/mounts");
	struct mntent *entry;

	do {
		entry = getmntent(mounts);
	} while (entry && strcmp(entry->mnt_type, type));
	fclose(mounts);
	return entry ? entry->mnt_dir : NULL;
}

/* Work runs on work_cpu and is watched from home_cpu. With one CPU they are equal. */
static int home_cpu = -1, work_cpu;
static cpu_set_t allowed_cpus;

static void __attribute__((constructor)) choose_cpus(void)
{
	must(sched_getaffinity(0, sizeof(allowed_cpus), &allowed_cpus), "sched_getaffinity");
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed_cpus))
			continue;
		if (home_cpu < 0)
			home_cpu = cpu;
		work_cpu = cpu;
	}
}

static inline int try_pin(pid_t pid, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(pid, sizeof(set), &set);
}

static inline void pin(int cpu)
{
	must(try_pin(0, cpu), "sched_setaffinity");
}

/* The lowest nohz_full CPU, or -1. */
static inline int nohz_full_cpu(void)
{
	const char *list = read_line(CPU_DIR, "nohz_full");

	return isdigit(*list) ? atoi(list) : -1;
}

static inline int set_cpu_online(int cpu, bool online)
{
	char name[32];

	snprintf(name, sizeof(name), "cpu%d/online", cpu);
	return write_number(CPU_DIR, name, online);
}

/* The interrupts that @cpu has taken, in the rows of /proc/interrupts that hold @text. */
static inline __u64 count_irqs(int cpu, const char *text)
{
	FILE *file = must_fopen("/proc/interrupts");
	char *line = NULL, *p, heading[16];
	int columns = 1;
	size_t size = 0;
	__u64 sum = 0;

	snprintf(heading, sizeof(heading), "CPU%d", cpu);
	must(getline(&line, &size, file), "/proc/interrupts");
	for (p = strtok(line, "\n "); p && strcmp(p, heading); p = strtok(NULL, "\n "))
		columns++;

	while (getline(&line, &size, file) > 0) {
		__u64 count = 0;

		p = strchr(line, ':');
		if (!p || !strstr(line, text))
			continue;
		p++;
		for (int i = 0; i < columns; i++)
			count = strtoull(p, &p, 10);
		sum += count;
	}
	free(line);
	fclose(file);
	return sum;
}

static inline void become_nobody(void)
{
	if (geteuid())
		return;
	must(setresgid(NOBODY, NOBODY, NOBODY), "setresgid");
	must(setresuid(NOBODY, NOBODY, NOBODY), "setresuid");
	/* Or the children would not be ours to measure. */
	must(prctl(PR_SET_DUMPABLE, 1), "prctl");
}

/* A child that will call @fn on @cpu, stopped so that events can be opened on it. */
static inline pid_t child_create(int cpu, void (*fn)(void))
{
	pid_t pid = must(fork(), "fork");

	if (!pid) {
		must(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
		pin(cpu);
		raise(SIGSTOP);
		fn();
		_exit(0);
	}
	must(waitpid(pid, NULL, WUNTRACED), "waitpid");
	return pid;
}

static inline pid_t child_start(pid_t pid)
{
	must(kill(pid, SIGCONT), "kill");
	return pid;
}

static inline void child_wait(pid_t pid)
{
	int status;

	must(waitpid(pid, &status, 0), "waitpid");
	if (status)
		errx(KSFT_FAIL, "a child ended with status %#x", status);
}

static inline void child_kill(pid_t pid)
{
	int status;

	must(kill(pid, SIGKILL), "kill");
	must(waitpid(pid, &status, 0), "waitpid");
	if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
		errx(KSFT_FAIL, "a child ended early, with status %#x", status);
}

struct cgroup {
	char path[PATH_MAX];
	int fd;
};

static inline void cgroup_create(struct cgroup *cgroup, const char *parent)
{
	if (snprintf(cgroup->path, PATH_MAX, "%s/cputime-XXXXXX", parent) >= PATH_MAX ||
	    !mkdtemp(cgroup->path))
		err(KSFT_FAIL, "cannot make a cgroup in %s", parent);
	cgroup->fd = must(open(cgroup->path, O_RDONLY | O_CLOEXEC), cgroup->path);
}

static inline pid_t cgroup_add(const struct cgroup *cgroup, pid_t pid)
{
	must(write_number(cgroup->path, "cgroup.procs", pid), "cgroup.procs");
	return pid;
}

/* Kills the members. Does nothing to a zeroed struct, so a teardown can always call it. */
static inline void cgroup_destroy(const struct cgroup *cgroup)
{
	if (!cgroup->path[0])
		return;
	write_line(cgroup->path, "cgroup.kill", "1");
	for (int tries = 0; rmdir(cgroup->path) && errno == EBUSY && tries < 1000; tries++)
		sleep_ns(10 * MSEC);
}

#endif /* CPUTIME_SYSTEM_H */
