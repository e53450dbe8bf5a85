/* SPDX-License-Identifier: GPL-2.0 */
/* How a test enters the guest of nested_vmm, and talks to the monitor by made-up MSRs. */
#ifndef SELFTESTS_NESTED_H
#define SELFTESTS_NESTED_H

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linux/types.h>

/* Modelled. A write sets the counter, which then counts on. */
#define MSR_MPERF	0xe7
#define MSR_APERF	0xe8
#define MSR_PPERF	0x64e

#define NESTED_START_RATIO	150
#define NESTED_PPERF_PERCENT	80

/* Each acts on the CPU that accesses it. */
enum nested_msr {
	/* Write: up to seven bytes of output, and their number in the eighth. */
	NESTED_MSR_STDOUT = 0x4e455300,
	NESTED_MSR_STDERR,
	/* Write: the status with which the monitor exits. */
	NESTED_MSR_EXIT,
	/* Write: the rate of APERF, as a percentage of MPERF's. */
	NESTED_MSR_RATIO,
	/*
	 * Read: the counters read since the last time, a hex digit each and the
	 * latest last. 1 is APERF, 2 is MPERF and 3 is PPERF.
	 */
	NESTED_MSR_READS,
	/* Read: for how many TSC cycles this vCPU has run. Nothing resets it. */
	NESTED_MSR_CYCLES,
	/* Write: whether a spinning thread shares this vCPU's host CPU. */
	NESTED_MSR_HOG,
	/* Write: signed nanoseconds to add to the steal clock. */
	NESTED_MSR_STEAL,
	NESTED_MSR_END
};

/* The name of the CPU model in the guest, and NULL anywhere else. */
static inline const char *nested_model(void)
{
	return getenv("NESTED_MODEL");
}

/* The monitor, for a test in a folder beside this one. */
static inline char *nested_vmm_path(void)
{
	static char path[PATH_MAX + 32];

	if (!realpath("/proc/self/exe", path))
		err(1, "/proc/self/exe");
	strcpy(strrchr(path, '/'), "/../nested/nested_vmm");
	return path;
}

/* Why nested_exec() cannot work here, or NULL. */
static inline const char *nested_obstacle(void)
{
	if (access(nested_vmm_path(), X_OK))
		return "needs selftests/nested, which is for x86-64";
	if (!getenv("NESTED_KERNEL"))
		return "NESTED_KERNEL does not name a bzImage to boot";
	if (access("/dev/kvm", R_OK | W_OK))
		return "no access to /dev/kvm";
	return NULL;
}

/*
 * Run this program, which must be static, in a guest of the kernel that
 * $NESTED_KERNEL names. $NESTED_APPEND has more arguments for that kernel.
 */
static inline void nested_exec(char *cpus, char *model, int argc, char **argv)
{
	char **args = calloc(argc + 9, sizeof(*args)), **arg = args;

	*arg++ = nested_vmm_path();
	*arg++ = "-c";
	*arg++ = cpus;
	*arg++ = "-m";
	*arg++ = model;
	*arg++ = "-a";
	*arg++ = getenv("NESTED_APPEND") ?: "";
	*arg++ = getenv("NESTED_KERNEL");
	*arg++ = realpath("/proc/self/exe", NULL);
	memcpy(arg, argv + 1, (argc - 1) * sizeof(*argv));

	execv(args[0], args);
	err(1, "%s", args[0]);
}

static inline int msr_open(int cpu)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static inline __u64 msr_read(int cpu, __u32 msr)
{
	int fd = msr_open(cpu);
	__u64 value;

	if (pread(fd, &value, sizeof(value), msr) != sizeof(value))
		err(1, "read of MSR %#x", msr);
	close(fd);
	return value;
}

static inline void msr_write(int cpu, __u32 msr, __u64 value)
{
	int fd = msr_open(cpu);

	if (pwrite(fd, &value, sizeof(value), msr) != sizeof(value))
		err(1, "write of MSR %#x", msr);
	close(fd);
}

#endif /* SELFTESTS_NESTED_H */
