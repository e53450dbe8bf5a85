/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of nested_vmm share. */
#ifndef SELFTESTS_NESTED_VMM_H
#define SELFTESTS_NESTED_VMM_H

#include <pthread.h>
#include <string.h>

#include <sys/ioctl.h>

#include <linux/kvm.h>

#include "../kselftest.h"
#include "nested.h"

#define MAX_CPUS	16

/* The guest's physical memory. */
#define ZERO_PAGE_ADDR	0x7000
#define CMDLINE_ADDR	0x20000
#define LOW_RAM_END	0x9f000
#define ACPI_ADDR	0xe0000
#define KERNEL_ADDR	0x100000
#define RAM_SIZE	(384 << 20)

/* In the initramfs: the model, then the program's arguments, each ended by a NUL. */
#define ARGS_FILE	"/args"

enum counter { APERF, MPERF, PPERF, NR_COUNTERS };

struct model {
	const char *name;
	/* How many of the counters exist. */
	int nr_counters;
	bool stay_zero;
	bool invariant_tsc;
	/* Family, model and stepping, as in CPUID leaf 1. */
	__u32 signature;
};

struct counters {
	__u64 value[NR_COUNTERS];
	/* The thread's CPU time, in TSC cycles, up to which @value is complete. */
	__u64 cycles;
	__u64 ratio;
	__u64 reads;
	enum counter last_read;
};

struct vcpu {
	int id;
	int fd;
	struct kvm_run *run;
	struct counters counters;
	bool hogged;
	pthread_t hog;
};

extern const struct model *model;
extern unsigned char *ram;
extern int tsc_khz;

static inline long must(long ret, const char *what)
{
	if (ret < 0)
		err(KSFT_FAIL, "%s", what);
	return ret;
}

#define must_ioctl(fd, request, arg)	must(ioctl(fd, request, arg), #request)

static inline void start_thread(pthread_t *thread, void *(*fn)(void *), void *arg)
{
	errno = pthread_create(thread, NULL, fn, arg);
	if (errno)
		err(KSFT_FAIL, "pthread_create");
}

void acpi_write_tables(int nr_cpus);
bool acpi_port(struct vcpu *vcpu, __u16 port, bool write, __u16 *data);

void boot_load(const char *kernel, const char *cmdline, const char *cpio, char **argv);
void boot_enter(struct vcpu *vcpu);

__u64 thread_cycles(void);
void counters_power_on(struct counters *counters);
void counters_set_ratio(struct counters *counters, __u64 ratio);
bool counters_access(struct counters *counters, enum counter which, bool write, __u64 *data);

void steal_set_hog(struct vcpu *vcpu, bool on);
bool steal_add(struct vcpu *vcpu, __s64 ns);

void tcg_exit_after_injection(struct vcpu *vcpu);

int guest_init(void);

#endif /* SELFTESTS_NESTED_VMM_H */
