// SPDX-License-Identifier: GPL-2.0
/*
 * A thread reads its own user and system time around each request. It needs no
 * privilege. See Documentation/admin-guide/perf/cputime.rst.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include <sys/syscall.h>

#include <linux/perf_event.h>

enum { CPUTIME_USER, CPUTIME_NICE, CPUTIME_SYSTEM };

/* What one read() of the group returns, in nanoseconds. */
struct times {
	__u64 nr_events;
	__u64 user, nice, system;
};

static int open_event(int type, int config, int leader)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = type,
		.config = config,
		.read_format = PERF_FORMAT_GROUP,
		/* The PMU ignores this, but unprivileged users have to set it. */
		.exclude_kernel = 1,
	};
	/* This thread, on any CPU. */
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

static int open_times(void)
{
	FILE *file = fopen("/sys/bus/event_source/devices/cputime/type", "r");
	int type, leader;

	if (!file || fscanf(file, "%d", &type) != 1)
		errx(1, "this kernel has no cputime PMU");
	fclose(file);

	leader = open_event(type, CPUTIME_USER, -1);
	open_event(type, CPUTIME_NICE, leader);
	open_event(type, CPUTIME_SYSTEM, leader);
	return leader;
}

static struct times read_times(int leader)
{
	struct times times;

	if (read(leader, &times, sizeof(times)) != sizeof(times))
		err(1, "read");
	return times;
}

static void compute(void)
{
	for (int i = 0; i < 200000; i++)
		asm volatile("nop");
}

static void fetch(void)
{
	static char buffer[65536];
	int fd = open("/dev/zero", O_RDONLY);

	if (read(fd, buffer, sizeof(buffer)) < 0)
		err(1, "/dev/zero");
	close(fd);
}

static void serve(int leader, const char *name, void (*request)(void))
{
	struct times before, after;

	before = read_times(leader);
	request();
	after = read_times(leader);

	printf("%-8s user %9llu ns  system %9llu ns\n", name,
	       after.user + after.nice - before.user - before.nice, after.system - before.system);
}

int main(void)
{
	int leader = open_times();

	serve(leader, "compute", compute);
	serve(leader, "fetch", fetch);
	return 0;
}
