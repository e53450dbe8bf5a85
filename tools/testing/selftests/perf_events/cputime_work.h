/* SPDX-License-Identifier: GPL-2.0 */
/* Workloads that stay in one mode, and a stopwatch with which they time themselves. */
#ifndef CPUTIME_WORK_H
#define CPUTIME_WORK_H

#include <netinet/in.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "cputime_event.h"

#define FOREVER		(3600 * SEC)

/* Long enough to dwarf the clock read and the mode changes around each step. */
#define STEP_NS		(40 * USEC)
#define MAX_STEP_SIZE	1024

struct work {
	void (*step)(unsigned int size);
	unsigned int size;
};

static inline void work_until(struct work *work, __u64 deadline)
{
	for (__u64 start = now_ns(), end; start < deadline; start = end) {
		work->step(work->size);
		end = now_ns();
		if (end - start < STEP_NS && work->size < MAX_STEP_SIZE)
			work->size *= 2;
	}
}

/* NOPs take time on a real or an instruction-counted CPU, and cost an emulator little. */
static inline void user_step(unsigned int size)
{
	for (unsigned int i = 0; i < 8 * size; i++)
		asm volatile(".rept 256\n\tnop\n\t.endr");
}

static inline void kernel_step(unsigned int size)
{
	static char buffer[256 * MAX_STEP_SIZE];

	/* The C library's getrandom() may never enter the kernel. */
	must(syscall(__NR_getrandom, buffer, 256 * size, GRND_INSECURE), "getrandom");
}

static inline void fault_step(unsigned int size)
{
	size_t page = getpagesize(), len = size * page;
	char *p = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (p == MAP_FAILED)
		err(KSFT_FAIL, "mmap");
	for (size_t offset = 0; offset < len; offset += page)
		p[offset] = 1;
	munmap(p, len);
}

static inline void user_until(__u64 deadline)
{
	static struct work work = { user_step, 1 };

	work_until(&work, deadline);
}

static inline void kernel_until(__u64 deadline)
{
	static struct work work = { kernel_step, 1 };

	work_until(&work, deadline);
}

static inline void fault_until(__u64 deadline)
{
	static struct work work = { fault_step, 1 };

	work_until(&work, deadline);
}

static inline void user_for(__u64 ns)
{
	user_until(now_ns() + ns);
}

static inline void kernel_for(__u64 ns)
{
	kernel_until(now_ns() + ns);
}

static inline void spin_forever(void)
{
	user_for(FOREVER);
}

/* Changes mode as often as it can. */
static inline void syscalls_for(__u64 ns)
{
	for (__u64 end = now_ns() + ns; now_ns() < end;)
		syscall(__NR_getppid);
}

/* User work, kernel work and sleep, each shorter than a tick. */
static inline void mixed_for(__u64 ns)
{
	for (__u64 end = now_ns() + ns; now_ns() < end;) {
		user_for(500 * USEC);
		kernel_for(200 * USEC);
		sleep_ns(200 * USEC);
	}
}

static inline void mixed_forever(void)
{
	mixed_for(FOREVER);
}

/* A UDP socket connected to itself, or -1 if there is no loopback device. */
static inline int loopback_socket(void)
{
	struct sockaddr_in in = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr *addr = (struct sockaddr *)&in;
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	socklen_t len = sizeof(in);

	if (fd < 0 || bind(fd, addr, len) || getsockname(fd, addr, &len) ||
	    connect(fd, addr, len)) {
		close(fd);
		return -1;
	}
	return fd;
}

static inline void loopback_for(__u64 ns)
{
	int fd = must(loopback_socket(), "loopback socket");
	char data[256] = {};

	for (__u64 end = now_ns() + ns; now_ns() < end;) {
		/* Varied, so that the tick does not hit the same spot each time. */
		must(send(fd, data, 1 + random() % sizeof(data), 0), "send");
		must(recv(fd, data, sizeof(data), 0), "recv");
	}
	close(fd);
}

/* Takes the first page faults and sizes the steps before anything is measured. */
static inline void warm_up(void)
{
	user_for(8 * STEP_NS);
	kernel_for(8 * STEP_NS);
}

/*
 * The yardstick. It reads the thread's CPU clock, which is exact, knows nothing
 * of modes, and stands still while another task has the CPU.
 */
struct stopwatch {
	struct times truth;
	enum mode user_mode;
	__u64 last;
	__u64 clock_cost;
};

static inline __u64 stopwatch_advance(struct stopwatch *watch)
{
	__u64 last = watch->last;

	watch->last = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	return watch->last - last;
}

static inline void stopwatch_reset(struct stopwatch *watch)
{
	watch->truth = (struct times){};
	stopwatch_advance(watch);
}

static inline struct stopwatch stopwatch_create(void)
{
	struct stopwatch watch = {
		.user_mode = getpriority(PRIO_PROCESS, 0) > 0 ? NICE : USER,
		.clock_cost = FOREVER,
	};

	for (int i = 0; i < 4; i++) {
		__u64 ns = stopwatch_advance(&watch);

		if (ns < watch.clock_cost)
			watch.clock_cost = ns;
	}
	return watch;
}

/* Books the time since the last lap to @mode, but the stopwatch's own system call to system. */
static inline void stopwatch_lap(struct stopwatch *watch, enum mode mode)
{
	__u64 ns = stopwatch_advance(watch);
	__u64 cost = ns < watch->clock_cost ? ns : watch->clock_cost;

	watch->truth.ns[mode] += ns - cost;
	watch->truth.ns[SYSTEM] += cost;
}

static inline void user_phase(struct stopwatch *watch, __u64 deadline)
{
	user_until(deadline);
	stopwatch_lap(watch, watch->user_mode);
}

static inline void kernel_phase(struct stopwatch *watch, __u64 deadline)
{
	kernel_until(deadline);
	stopwatch_lap(watch, SYSTEM);
}

/*
 * 70% user time, but in the kernel at every tick. Ticks fall on the multiples of
 * their length, unless the kernel was booted with skew_tick=1.
 */
static inline void dodge_ticks(struct stopwatch *watch, __u64 ns)
{
	__u64 tick = tick_ns(), start = now_ns();

	for (__u64 next = start - start % tick + tick; next <= start + ns; next += tick) {
		user_phase(watch, next - tick / 10);
		kernel_phase(watch, next + tick / 5);
	}
}

/* The calling thread's user and system time as the kernel's own accounting has it. */
static inline struct times rusage_times(void)
{
	struct times times = {};
	struct rusage usage;

	must(getrusage(RUSAGE_THREAD, &usage), "getrusage");
	times.ns[USER] = usage.ru_utime.tv_sec * SEC + usage.ru_utime.tv_usec * USEC;
	times.ns[SYSTEM] = usage.ru_stime.tv_sec * SEC + usage.ru_stime.tv_usec * USEC;
	return times;
}

#endif /* CPUTIME_WORK_H */
