/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ARM_V7_PMU_EVENTS_H
#define _ARM_V7_PMU_EVENTS_H

#include <linux/types.h>

struct arm_pmu;
struct attribute_group;

/**
 * struct armv7_core_events - the events that a core counts
 * @architected: bit N is set if it has event N, as in PMCEID0
 * @own: its implementation defined events; may be NULL
 */
struct armv7_core_events {
	u32 architected;
	const struct attribute_group **own;
};

extern const struct armv7_core_events armv7_a5_events;
extern const struct armv7_core_events armv7_a7_events;
extern const struct armv7_core_events armv7_a8_events;
extern const struct armv7_core_events armv7_a9_events;
extern const struct armv7_core_events armv7_a15_events;
extern const struct armv7_core_events armv7_a17_events;

/*
 * Have sysfs list @events. The architected ones are left in pmceid_bitmap,
 * which the caller may change until the PMU is registered.
 */
void armv7_pmu_set_events(struct arm_pmu *cpu_pmu,
			  const struct armv7_core_events *events);

#endif /* _ARM_V7_PMU_EVENTS_H */
