// SPDX-License-Identifier: GPL-2.0
/*
 * The events that each ARMv7 core counts, as sysfs lists them.
 *
 * A counter that is set to an event which the core lacks reads 0 and reports
 * no error, so this list is all that tells a user the difference.
 *
 * An architected event has the same number on every core that has it. The
 * numbers from 0x40 up are each core's own. A name means the same on all
 * cores, because perf finds its description by the name alone, in
 * tools/perf/pmu-events/arch/arm/.
 *
 * Beside each core are its sources. "Arm's data" is pmu/cortex-*.json in
 * https://github.com/ARM-software/data (6aeb4c89a62b), and "gator" is
 * daemon/events-*.xml in https://github.com/ARM-software/gator (9.7.2). Gator
 * never lists 0x11, for which it uses the cycle counter.
 */

#include <linux/bitmap.h>
#include <linux/bits.h>
#include <linux/device.h>
#include <linux/perf/arm_pmu.h>
#include <linux/sysfs.h>

#include "arm_v7_pmu_events.h"

static u64 event_number(struct attribute *attr)
{
	return container_of(attr, struct perf_pmu_events_attr, attr.attr)->id;
}

static ssize_t event_show(struct device *dev, struct device_attribute *attr,
			  char *page)
{
	return sysfs_emit(page, "event=0x%02llx\n", event_number(&attr->attr));
}

#define ARMV7_EVENT(name, number) PMU_EVENT_ATTR_ID(name, event_show, number)

#define OWN_EVENTS_GROUP(core)					\
	static const struct attribute_group core##_group = {	\
		.name = "events",				\
		.attrs = core##_attrs,				\
	}

static struct attribute *architected_attrs[] = {
	ARMV7_EVENT(sw_incr, 0x00),
	ARMV7_EVENT(l1i_cache_refill, 0x01),
	ARMV7_EVENT(l1i_tlb_refill, 0x02),
	ARMV7_EVENT(l1d_cache_refill, 0x03),
	ARMV7_EVENT(l1d_cache, 0x04),
	ARMV7_EVENT(l1d_tlb_refill, 0x05),
	ARMV7_EVENT(ld_retired, 0x06),
	ARMV7_EVENT(st_retired, 0x07),
	ARMV7_EVENT(inst_retired, 0x08),
	ARMV7_EVENT(exc_taken, 0x09),
	ARMV7_EVENT(exc_return, 0x0a),
	ARMV7_EVENT(cid_write_retired, 0x0b),
	ARMV7_EVENT(pc_write_retired, 0x0c),
	ARMV7_EVENT(br_immed_retired, 0x0d),
	ARMV7_EVENT(br_return_retired, 0x0e),
	ARMV7_EVENT(unaligned_ldst_retired, 0x0f),
	ARMV7_EVENT(br_mis_pred, 0x10),
	ARMV7_EVENT(cpu_cycles, 0x11),
	ARMV7_EVENT(br_pred, 0x12),
	ARMV7_EVENT(mem_access, 0x13),
	ARMV7_EVENT(l1i_cache, 0x14),
	ARMV7_EVENT(l1d_cache_wb, 0x15),
	ARMV7_EVENT(l2d_cache, 0x16),
	ARMV7_EVENT(l2d_cache_refill, 0x17),
	ARMV7_EVENT(l2d_cache_wb, 0x18),
	ARMV7_EVENT(bus_access, 0x19),
	ARMV7_EVENT(memory_error, 0x1a),
	ARMV7_EVENT(inst_spec, 0x1b),
	ARMV7_EVENT(ttbr_write_retired, 0x1c),
	ARMV7_EVENT(bus_cycles, 0x1d),
	NULL
};

static umode_t architected_is_visible(struct kobject *kobj,
				      struct attribute *attr, int unused)
{
	struct pmu *pmu = dev_get_drvdata(kobj_to_dev(kobj));

	if (test_bit(event_number(attr), to_arm_pmu(pmu)->pmceid_bitmap))
		return attr->mode;

	return 0;
}

static const struct attribute_group architected_group = {
	.name = "events",
	.attrs = architected_attrs,
	.is_visible = architected_is_visible,
};

void armv7_pmu_set_events(struct arm_pmu *cpu_pmu,
			  const struct armv7_core_events *events)
{
	bitmap_from_u64(cpu_pmu->pmceid_bitmap, events->architected);
	cpu_pmu->attr_groups[ARMPMU_ATTR_GROUP_EVENTS] = &architected_group;
	/* Unlike attr_groups, these may add to a directory that exists. */
	cpu_pmu->pmu.attr_update = events->own;
}

/*
 * Cortex-A5. Architected: its manual, DDI 0433A, table 10.8. Own: Arm's data
 * and gator; 0xc6 is reserved.
 */
static struct attribute *a5_a7_attrs[] = {
	ARMV7_EVENT(exc_irq, 0x86),
	ARMV7_EVENT(exc_fiq, 0x87),
	ARMV7_EVENT(ext_mem_req, 0xc0),
	ARMV7_EVENT(ext_mem_req_nc, 0xc1),
	ARMV7_EVENT(prefetch_linefill, 0xc2),
	ARMV7_EVENT(prefetch_linefill_drop, 0xc3),
	ARMV7_EVENT(read_alloc_enter, 0xc4),
	ARMV7_EVENT(read_alloc, 0xc5),
	ARMV7_EVENT(etm_extout0, 0xc7),
	ARMV7_EVENT(etm_extout1, 0xc8),
	ARMV7_EVENT(stall_sb_full, 0xc9),
	NULL
};

OWN_EVENTS_GROUP(a5_a7);

static const struct attribute_group *a5_groups[] = {
	&a5_a7_group, NULL
};

const struct armv7_core_events armv7_a5_events = {
	.architected = GENMASK(0x15, 0x00),
	.own = a5_groups,
};

/* Cortex-A7: Arm's data and gator. */
static struct attribute *a7_attrs[] = {
	ARMV7_EVENT(bus_access_rd, 0x60),
	ARMV7_EVENT(bus_access_wr, 0x61),
	ARMV7_EVENT(data_snoop, 0xca),
	NULL
};

OWN_EVENTS_GROUP(a7);

static const struct attribute_group *a7_groups[] = {
	&a5_a7_group, &a7_group, NULL
};

const struct armv7_core_events armv7_a7_events = {
	.architected = GENMASK(0x19, 0x00) | BIT(0x1d),
	.own = a7_groups,
};

/*
 * Cortex-A8: Arm's data and gator. The data gives some of these numbers the
 * names that they have on later cores, which contradict its own descriptions.
 */
static struct attribute *a8_attrs[] = {
	ARMV7_EVENT(write_buffer_full, 0x40),
	ARMV7_EVENT(l2_store_merged, 0x41),
	ARMV7_EVENT(l2_store_bufferable, 0x42),
	ARMV7_EVENT(l2_access, 0x43),
	ARMV7_EVENT(l2_miss, 0x44),
	ARMV7_EVENT(axi_read, 0x45),
	ARMV7_EVENT(axi_write, 0x46),
	ARMV7_EVENT(mem_replay, 0x47),
	ARMV7_EVENT(mem_replay_unaligned, 0x48),
	ARMV7_EVENT(l1d_hash_miss, 0x49),
	ARMV7_EVENT(l1i_hash_miss, 0x4a),
	ARMV7_EVENT(l1d_page_color_alias, 0x4b),
	ARMV7_EVENT(neon_l1d_hit, 0x4c),
	ARMV7_EVENT(neon_l1d_access, 0x4d),
	ARMV7_EVENT(neon_l2_access, 0x4e),
	ARMV7_EVENT(neon_l2_hit, 0x4f),
	ARMV7_EVENT(l1i_access, 0x50),
	ARMV7_EVENT(br_return_mis_pred, 0x51),
	ARMV7_EVENT(br_direction_mis_pred, 0x52),
	ARMV7_EVENT(br_pred_taken, 0x53),
	ARMV7_EVENT(br_predictable_taken, 0x54),
	ARMV7_EVENT(op_issued, 0x55),
	ARMV7_EVENT(stall_no_inst, 0x56),
	ARMV7_EVENT(inst_issued, 0x57),
	ARMV7_EVENT(stall_neon_mrc, 0x58),
	ARMV7_EVENT(stall_neon_queue, 0x59),
	ARMV7_EVENT(neon_and_int_busy, 0x5a),
	ARMV7_EVENT(pmuextin0, 0x70),
	ARMV7_EVENT(pmuextin1, 0x71),
	ARMV7_EVENT(pmuextin_both, 0x72),
	NULL
};

OWN_EVENTS_GROUP(a8);

static const struct attribute_group *a8_groups[] = {
	&a8_group, NULL
};

const struct armv7_core_events armv7_a8_events = {
	.architected = GENMASK(0x12, 0x00),
	.own = a8_groups,
};

/*
 * Cortex-A9. Architected: its manual, DDI 0388I, table 11-5, which offers 0x68
 * and 0x6e in place of 0x08 and 0x0e. Arm's data contradicts it on those two
 * and on 0x11. Own: table 11-6 up to 0x6e; Arm's data and gator for all.
 */
static struct attribute *a9_attrs[] = {
	ARMV7_EVENT(java_bytecode, 0x40),
	ARMV7_EVENT(java_sw_bytecode, 0x41),
	ARMV7_EVENT(jazelle_back_branch, 0x42),
	ARMV7_EVENT(coherent_linefill_miss, 0x50),
	ARMV7_EVENT(coherent_linefill_hit, 0x51),
	ARMV7_EVENT(stall_icache, 0x60),
	ARMV7_EVENT(stall_dcache, 0x61),
	ARMV7_EVENT(stall_main_tlb, 0x62),
	ARMV7_EVENT(strex_pass, 0x63),
	ARMV7_EVENT(strex_fail, 0x64),
	ARMV7_EVENT(data_eviction, 0x65),
	ARMV7_EVENT(stall_dispatch, 0x66),
	ARMV7_EVENT(issue_empty, 0x67),
	ARMV7_EVENT(inst_renamed, 0x68),
	ARMV7_EVENT(data_linefill, 0x69),
	ARMV7_EVENT(prefetcher_linefill, 0x6a),
	ARMV7_EVENT(prefetcher_hit, 0x6b),
	ARMV7_EVENT(br_return_predictable, 0x6e),
	ARMV7_EVENT(main_unit_spec, 0x70),
	ARMV7_EVENT(second_unit_spec, 0x71),
	ARMV7_EVENT(ldst_unit_spec, 0x72),
	ARMV7_EVENT(fp_renamed, 0x73),
	ARMV7_EVENT(neon_renamed, 0x74),
	ARMV7_EVENT(stall_pld, 0x80),
	ARMV7_EVENT(stall_write, 0x81),
	ARMV7_EVENT(stall_main_tlb_inst, 0x82),
	ARMV7_EVENT(stall_main_tlb_data, 0x83),
	ARMV7_EVENT(stall_micro_tlb_inst, 0x84),
	ARMV7_EVENT(stall_micro_tlb_data, 0x85),
	ARMV7_EVENT(stall_dmb, 0x86),
	ARMV7_EVENT(int_clock_enabled, 0x8a),
	ARMV7_EVENT(de_clock_enabled, 0x8b),
	ARMV7_EVENT(neon_clock_enabled, 0x8c),
	ARMV7_EVENT(tlb_alloc_inst, 0x8d),
	ARMV7_EVENT(tlb_alloc_data, 0x8e),
	ARMV7_EVENT(isb_retired, 0x90),
	ARMV7_EVENT(dsb_retired, 0x91),
	ARMV7_EVENT(dmb_spec, 0x92),
	ARMV7_EVENT(ext_interrupt, 0x93),
	ARMV7_EVENT(ple_line_done, 0xa0),
	ARMV7_EVENT(ple_line_skipped, 0xa1),
	ARMV7_EVENT(ple_fifo_flush, 0xa2),
	ARMV7_EVENT(ple_req_done, 0xa3),
	ARMV7_EVENT(ple_fifo_overflow, 0xa4),
	ARMV7_EVENT(ple_req_programmed, 0xa5),
	NULL
};

OWN_EVENTS_GROUP(a9);

static const struct attribute_group *a9_groups[] = {
	&a9_group, NULL
};

const struct armv7_core_events armv7_a9_events = {
	.architected = GENMASK(0x12, 0x00) & ~(BIT(0x08) | BIT(0x0e)),
	.own = a9_groups,
};

/*
 * Cortex-A15. Architected: its manual, DDI 0438D, table 11.7, plus 0x11, which
 * that table skips but Arm's data has. Own: Arm's data and gator.
 */
static struct attribute *a15_a17_attrs[] = {
	ARMV7_EVENT(l1d_cache_rd, 0x40),
	ARMV7_EVENT(l1d_cache_wr, 0x41),
	ARMV7_EVENT(l2d_cache_rd, 0x50),
	ARMV7_EVENT(l2d_cache_wr, 0x51),
	ARMV7_EVENT(l2d_cache_wb_victim, 0x56),
	ARMV7_EVENT(l2d_cache_wb_clean, 0x57),
	ARMV7_EVENT(l2d_cache_inval, 0x58),
	ARMV7_EVENT(bus_access_shared, 0x62),
	ARMV7_EVENT(bus_access_not_shared, 0x63),
	ARMV7_EVENT(bus_access_normal, 0x64),
	ARMV7_EVENT(bus_access_periph, 0x65),
	ARMV7_EVENT(mem_access_rd, 0x66),
	ARMV7_EVENT(mem_access_wr, 0x67),
	ARMV7_EVENT(unaligned_ld_spec, 0x68),
	ARMV7_EVENT(unaligned_st_spec, 0x69),
	ARMV7_EVENT(unaligned_ldst_spec, 0x6a),
	ARMV7_EVENT(ldrex_spec, 0x6c),
	ARMV7_EVENT(strex_fail_spec, 0x6e),
	ARMV7_EVENT(ld_spec, 0x70),
	ARMV7_EVENT(st_spec, 0x71),
	ARMV7_EVENT(ldst_spec, 0x72),
	ARMV7_EVENT(dp_spec, 0x73),
	ARMV7_EVENT(ase_spec, 0x74),
	ARMV7_EVENT(vfp_spec, 0x75),
	ARMV7_EVENT(pc_write_spec, 0x76),
	ARMV7_EVENT(br_immed_spec, 0x78),
	ARMV7_EVENT(br_return_spec, 0x79),
	ARMV7_EVENT(br_indirect_spec, 0x7a),
	ARMV7_EVENT(isb_spec, 0x7c),
	ARMV7_EVENT(dsb_spec, 0x7d),
	ARMV7_EVENT(dmb_spec, 0x7e),
	NULL
};

OWN_EVENTS_GROUP(a15_a17);

static struct attribute *a15_attrs[] = {
	ARMV7_EVENT(l1d_cache_refill_rd, 0x42),
	ARMV7_EVENT(l1d_cache_refill_wr, 0x43),
	ARMV7_EVENT(l1d_cache_wb_victim, 0x46),
	ARMV7_EVENT(l1d_cache_wb_clean, 0x47),
	ARMV7_EVENT(l1d_cache_inval, 0x48),
	ARMV7_EVENT(l1d_tlb_refill_rd, 0x4c),
	ARMV7_EVENT(l1d_tlb_refill_wr, 0x4d),
	ARMV7_EVENT(l2d_cache_refill_rd, 0x52),
	ARMV7_EVENT(l2d_cache_refill_wr, 0x53),
	ARMV7_EVENT(bus_access_rd, 0x60),
	ARMV7_EVENT(bus_access_wr, 0x61),
	ARMV7_EVENT(strex_pass_spec, 0x6d),
	NULL
};

OWN_EVENTS_GROUP(a15);

static const struct attribute_group *a15_groups[] = {
	&a15_a17_group, &a15_group, NULL
};

const struct armv7_core_events armv7_a15_events = {
	.architected = GENMASK(0x05, 0x00) | GENMASK(0x0b, 0x08) |
		       GENMASK(0x1d, 0x10),
	.own = a15_groups,
};

/*
 * Cortex-A17: Arm's data and gator; 0x60 is reserved. Neither mentions 0x00,
 * which stays as the driver has always listed it.
 *
 * The Cortex-A12 has no source of its own. Gator gives it these events.
 */
static struct attribute *a17_attrs[] = {
	ARMV7_EVENT(strex_spec, 0x6f),
	ARMV7_EVENT(exc_undef, 0x81),
	ARMV7_EVENT(exc_hvc, 0x8a),
	ARMV7_EVENT(stall_inst_linefill, 0xc0),
	ARMV7_EVENT(stall_inst_walk, 0xc1),
	ARMV7_EVENT(l1i_tag_ram_read, 0xc2),
	ARMV7_EVENT(l1i_data_ram_read, 0xc3),
	ARMV7_EVENT(btac_ram_read, 0xc4),
	ARMV7_EVENT(data_snoop, 0xca),
	ARMV7_EVENT(ldst_unit_full, 0xd3),
	ARMV7_EVENT(ldst_queue_full, 0xd8),
	ARMV7_EVENT(dp_queue_full, 0xd9),
	ARMV7_EVENT(de_queue_full, 0xda),
	ARMV7_EVENT(neon_cond_flush, 0xdb),
	ARMV7_EVENT(hyp_trap, 0xdc),
	ARMV7_EVENT(ptm_extout0, 0xde),
	ARMV7_EVENT(ptm_extout1, 0xdf),
	ARMV7_EVENT(walk_cycles, 0xe0),
	ARMV7_EVENT(walk_cycles_stage1, 0xe1),
	ARMV7_EVENT(walk_cycles_stage2, 0xe2),
	ARMV7_EVENT(walk_cycles_ldst, 0xe3),
	ARMV7_EVENT(walk_cycles_inst, 0xe4),
	ARMV7_EVENT(walk_cycles_prefetch, 0xe5),
	ARMV7_EVENT(walk_cycles_cp15, 0xe6),
	ARMV7_EVENT(l1_tlb_refill_pld, 0xe7),
	ARMV7_EVENT(l1_tlb_refill_cp15, 0xe8),
	ARMV7_EVENT(l1_tlb_flush, 0xe9),
	ARMV7_EVENT(l2_tlb_access, 0xea),
	ARMV7_EVENT(l2_tlb_miss, 0xeb),
	NULL
};

OWN_EVENTS_GROUP(a17);

static const struct attribute_group *a17_groups[] = {
	&a15_a17_group, &a17_group, NULL
};

const struct armv7_core_events armv7_a17_events = {
	.architected = GENMASK(0x05, 0x00) | GENMASK(0x0b, 0x08) |
		       GENMASK(0x19, 0x10) | GENMASK(0x1d, 0x1b),
	.own = a17_groups,
};
