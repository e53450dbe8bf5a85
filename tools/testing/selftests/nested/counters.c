// SPDX-License-Identifier: GPL-2.0
/*
 * A model of APERF, MPERF and PPERF. MPERF is the CPU time of the vCPU's
 * thread, at the rate of the TSC, so it stands still while the vCPU is halted.
 * This is enough to test a driver's logic, and says nothing about silicon.
 */
#include <time.h>

#include "vmm.h"

__u64 thread_cycles(void)
{
	struct timespec ts;

	must(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &ts), "clock_gettime");
	return ts.tv_sec * 1000ULL * tsc_khz + ts.tv_nsec * tsc_khz / 1000000;
}

static void advance(struct counters *counters)
{
	__u64 reference = thread_cycles() - counters->cycles;
	__u64 actual = reference * counters->ratio / 100;

	counters->cycles += reference;
	counters->value[APERF] += actual;
	counters->value[MPERF] += reference;
	counters->value[PPERF] += actual * NESTED_PPERF_PERCENT / 100;
}

void counters_power_on(struct counters *counters)
{
	*counters = (struct counters){ .cycles = thread_cycles(), .ratio = NESTED_START_RATIO };
}

void counters_set_ratio(struct counters *counters, __u64 ratio)
{
	advance(counters);
	counters->ratio = ratio;
}

bool counters_access(struct counters *counters, enum counter which, bool write, __u64 *data)
{
	if (which >= model->nr_counters)
		return false;

	if (write) {
		advance(counters);
		counters->value[which] = *data;
		return true;
	}

	/*
	 * An exit takes thousands of times as long as a real RDMSR. So that it
	 * does not skew the ratio, reads in ascending order see one instant.
	 * The guest's tick reads APERF, so that instant is never long ago.
	 */
	if (which <= counters->last_read)
		advance(counters);
	counters->last_read = which;
	counters->reads = counters->reads << 4 | (which + 1);
	*data = model->stay_zero ? 0 : counters->value[which];
	return true;
}
