// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests of what the ARMv7 PMUs say about themselves. Each core's init
 * function runs on a PMU that is never registered, so any ARMv7 CPU can test
 * all of them.
 *
 * arm_v7_pmu.c includes this file.
 */

#include <kunit/static_stub.h>
#include <kunit/test.h>

#define NR_EVENT_NUMBERS	256

struct fake_pmu {
	struct arm_pmu pmu;
	struct platform_device pdev;
	struct device_node node;
	struct pmu_hw_events hw_events;
	u32 pmceid0;
	char *page;
	/* The event numbers that sysfs would list */
	DECLARE_BITMAP(listed, NR_EVENT_NUMBERS);
};

static u32 fake_read_pmceid0(void)
{
	struct fake_pmu *fake = kunit_get_current_test()->priv;

	return fake->pmceid0;
}

static int fake_pmu_init(struct kunit *test)
{
	struct fake_pmu *fake = kunit_kzalloc(test, sizeof(*fake), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, fake);
	/* sysfs_emit() wants a whole, aligned page. */
	fake->page = kunit_kzalloc(test, PAGE_SIZE, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, fake->page);

	fake->pdev.dev.of_node = &fake->node;
	dev_set_drvdata(&fake->pdev.dev, &fake->pmu.pmu);
	fake->pmu.plat_device = &fake->pdev;
	fake->pmu.pmu.type = PERF_TYPE_MAX;
	/* Keeps the probe on this CPU and in this task, where the stub holds. */
	cpumask_copy(&fake->pmu.supported_cpus, cpu_possible_mask);

	test->priv = fake;
	kunit_activate_static_stub(test, armv7_read_pmceid0, fake_read_pmceid0);
	return 0;
}

static const char *read_attr(struct fake_pmu *fake, struct attribute *attr)
{
	struct device_attribute *dev_attr;

	dev_attr = container_of(attr, struct device_attribute, attr);
	dev_attr->show(&fake->pdev.dev, dev_attr, fake->page);
	return fake->page;
}

static void list_events(struct kunit *test, const struct attribute_group *group)
{
	struct fake_pmu *fake = test->priv;

	KUNIT_ASSERT_NOT_NULL(test, group);
	KUNIT_EXPECT_STREQ(test, group->name, "events");

	for (int i = 0; group->attrs[i]; i++) {
		struct attribute *attr = group->attrs[i];
		int fields;
		u8 number;

		if (group->is_visible &&
		    !group->is_visible(&fake->pdev.dev.kobj, attr, i))
			continue;

		fields = sscanf(read_attr(fake, attr), "event=0x%hhx", &number);
		KUNIT_ASSERT_EQ(test, fields, 1);
		KUNIT_EXPECT_FALSE_MSG(test, test_and_set_bit(number, fake->listed),
				       "%s repeats a number", attr->name);
	}
}

static void probe_core(struct kunit *test, armpmu_init_fn init)
{
	struct fake_pmu *fake = test->priv;

	KUNIT_ASSERT_EQ(test, init(&fake->pmu), 0);

	list_events(test, fake->pmu.attr_groups[ARMPMU_ATTR_GROUP_EVENTS]);
	for (int i = 0; fake->pmu.pmu.attr_update && fake->pmu.pmu.attr_update[i]; i++)
		list_events(test, fake->pmu.pmu.attr_update[i]);
}

static void expect_listed(struct kunit *test, const char *numbers)
{
	struct fake_pmu *fake = test->priv;

	snprintf(fake->page, PAGE_SIZE, "%*pbl", NR_EVENT_NUMBERS, fake->listed);
	KUNIT_EXPECT_STREQ(test, fake->page, numbers);
}

/* As the perf core would leave it after event_init. */
static struct perf_event *new_event(struct kunit *test, u32 type, u64 config)
{
	struct perf_event *event = kunit_kzalloc(test, sizeof(*event), GFP_KERNEL);
	struct fake_pmu *fake = test->priv;

	KUNIT_ASSERT_NOT_NULL(test, event);
	event->pmu = &fake->pmu.pmu;
	event->attr.type = type;
	event->attr.config = config;
	event->hw.config_base = fake->pmu.map_event(event);
	return event;
}

/* The bits that perf would set for the term @name=@value. */
static u64 encode_term(struct kunit *test, const char *name, u64 value)
{
	struct fake_pmu *fake = test->priv;
	const struct attribute_group *group;
	unsigned int low, high;
	int fields;

	group = fake->pmu.attr_groups[ARMPMU_ATTR_GROUP_FORMATS];
	KUNIT_ASSERT_NOT_NULL(test, group);

	for (struct attribute **attr = group->attrs; *attr; attr++) {
		if (strcmp((*attr)->name, name))
			continue;

		fields = sscanf(read_attr(fake, *attr), "config:%u-%u", &low, &high);
		KUNIT_ASSERT_EQ(test, fields, 2);
		return (value << low) & GENMASK_ULL(high, low);
	}

	KUNIT_FAIL(test, "no format/%s", name);
	return 0;
}

static struct perf_event *region_event(struct kunit *test, u64 prefix,
				       u64 region, u64 code, u64 group)
{
	return new_event(test, PERF_TYPE_RAW,
			 encode_term(test, "prefix", prefix) |
			 encode_term(test, "region", region) |
			 encode_term(test, "code", code) |
			 encode_term(test, "group", group));
}

struct test_core {
	const char *name;
	armpmu_init_fn init;
};

static const struct test_core qcom_cores[] = {
	{ "krait", krait_pmu_init },
	{ "scorpion", scorpion_pmu_init },
	{ "scorpion-mp", scorpion_mp_pmu_init },
};

KUNIT_ARRAY_PARAM_DESC(qcom, qcom_cores, name);

static void probe_param(struct kunit *test)
{
	const struct test_core *core = test->param_value;

	probe_core(test, core->init);
}

static void qcom_lists_pmuv1_events(struct kunit *test)
{
	probe_param(test);
	expect_listed(test, "0-18");
	KUNIT_EXPECT_EQ(test, encode_term(test, "event", 0xff), 0xff);
}

static void qcom_formats_match_the_decoder(struct kunit *test)
{
	unsigned long config;

	probe_param(test);

	/* The example in the driver's description of the encoding */
	KUNIT_EXPECT_EQ(test, region_event(test, 1, 2, 2, 1)->hw.config_base, 0x12021);

	config = region_event(test, 1, 2, 0xa5, 3)->hw.config_base;
	KUNIT_EXPECT_TRUE(test, EVENT_CPU(config) && !EVENT_VENUM(config));
	KUNIT_EXPECT_EQ(test, EVENT_REGION(config), 2);
	KUNIT_EXPECT_EQ(test, EVENT_CODE(config), 0xa5);
	KUNIT_EXPECT_EQ(test, EVENT_GROUP(config), 3);

	config = region_event(test, 2, 0, 0x1f, 0)->hw.config_base;
	KUNIT_EXPECT_TRUE(test, EVENT_VENUM(config) && !EVENT_CPU(config));
	KUNIT_EXPECT_EQ(test, EVENT_CODE(config), 0x1f);
}

static int take_counter(struct kunit *test, u64 region, u64 code, u64 group)
{
	struct fake_pmu *fake = test->priv;

	return fake->pmu.get_event_idx(&fake->hw_events,
				       region_event(test, 1, region, code, group));
}

static void qcom_group_counts_one_code(struct kunit *test)
{
	struct fake_pmu *fake = test->priv;

	probe_param(test);
	/* Four counters, as on these cores, whatever this CPU has. */
	bitmap_zero(fake->pmu.cntr_mask, ARMPMU_MAX_HWEVENTS);
	bitmap_set(fake->pmu.cntr_mask, 0, 4);

	KUNIT_EXPECT_EQ(test, take_counter(test, 2, 0x21, 1), 0);
	KUNIT_EXPECT_EQ(test, take_counter(test, 2, 0x22, 1), -EAGAIN);
	KUNIT_EXPECT_EQ(test, take_counter(test, 2, 0x22, 2), 1);
	KUNIT_EXPECT_EQ(test, take_counter(test, 1, 0x22, 1), 2);
	KUNIT_EXPECT_EQ(test, take_counter(test, 4, 0x22, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, take_counter(test, 0, 0x22, 4), -EINVAL);
}

static void krait_without_pc_write(struct kunit *test)
{
	struct property *quirk = kunit_kzalloc(test, sizeof(*quirk), GFP_KERNEL);
	struct fake_pmu *fake = test->priv;

	KUNIT_ASSERT_NOT_NULL(test, quirk);
	quirk->name = "qcom,no-pc-write";
	fake->node.properties = quirk;
	fake->pmceid0 = GENMASK(18, 0);

	probe_core(test, krait_pmu_init);
	expect_listed(test, "0-11,13-18");
}

static void pmceid_adds_and_removes(struct kunit *test)
{
	struct fake_pmu *fake = test->priv;

	/* Bit 30 has no event in ARMv7. */
	fake->pmceid0 = BIT(0) | BIT(8) | BIT(22) | BIT(30);
	probe_core(test, krait_pmu_init);
	expect_listed(test, "0,8,22");
}

static void expect_mapping_listed(struct kunit *test, u32 type, u64 config)
{
	int number = new_event(test, type, config)->hw.config_base;
	struct fake_pmu *fake = test->priv;

	/* Unsupported, the cycle counter or a region event */
	if (number < 0 || number >= ARMV7_PERFCTR_CPU_CYCLES)
		return;

	KUNIT_EXPECT_TRUE_MSG(test, test_bit(number, fake->listed),
			      "type %u, config %#llx maps to %#x", type, config, number);
}

/* The generic maps come from other people's reading of the manuals. */
static void generic_events_are_listed(struct kunit *test)
{
	struct fake_pmu *fake = test->priv;

	for (const struct of_device_id *id = armv7_pmu_of_device_ids; id->data; id++) {
		bitmap_zero(fake->listed, NR_EVENT_NUMBERS);
		probe_core(test, id->data);

		for (int config = 0; config < PERF_COUNT_HW_MAX; config++)
			expect_mapping_listed(test, PERF_TYPE_HARDWARE, config);

		for (int cache = 0; cache < C(MAX); cache++)
			for (int op = 0; op < C(OP_MAX); op++)
				for (int result = 0; result < C(RESULT_MAX); result++)
					expect_mapping_listed(test, PERF_TYPE_HW_CACHE,
							      cache | op << 8 | result << 16);
	}
}

static struct kunit_case armv7_pmu_cases[] = {
	KUNIT_CASE_PARAM(qcom_lists_pmuv1_events, qcom_gen_params),
	KUNIT_CASE_PARAM(qcom_formats_match_the_decoder, qcom_gen_params),
	KUNIT_CASE_PARAM(qcom_group_counts_one_code, qcom_gen_params),
	KUNIT_CASE(krait_without_pc_write),
	KUNIT_CASE(pmceid_adds_and_removes),
	KUNIT_CASE(generic_events_are_listed),
	{}
};

static struct kunit_suite armv7_pmu_suite = {
	.name = "armv7_pmu",
	.init = fake_pmu_init,
	.test_cases = armv7_pmu_cases,
};

kunit_test_suite(armv7_pmu_suite);
