// SPDX-License-Identifier: GPL-2.0
/* What perf stat prints in CSV and JSON for a metric of a known value. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "cpumap.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "metricgroup.h"
#include "parse-events.h"
#include "stat.h"
#include "target.h"
#include "tests.h"

static const struct metric_case {
	const char *expr;
	const char *name;
	bool json;
	bool metric_only;
	const char *expected;
} cases[] = {
	{ "0.4", "m", false, false, ",0.40,m\n" },
	{ "0 - 0.4", "m", false, false, ",-0.40,m\n" },
	{ "0 - 0.4", "m", false, true, "-0.40,\n" },
	{ "0 - 0.4", "m", true, true, "{\"m\" : \"-0.40\"}\n" },
	{ "0 - 0.4", "m", true, false, "\"metric-value\" : \"-0.400000\"" },
	{ "1 / 0", "m", false, false, ",,m\n" },
	{ "1 / 0", "m", true, true, "{\"m\" : \"none\"}\n" },
	{ "1", "a,\"b", false, false, ",1.00,\"a,\"\"b\"\n" },
	{ "1", "a,\"b", true, false, "\"metric-unit\" : \"a,\\\"b\"}\n" },
	{ "1", "a,\"b", true, true, "{\"a,\\\"b\" : \"1.00\"}\n" },
};

static int add_metric(struct evlist *evlist, const struct metric_case *c)
{
	struct metric_event *me = metricgroup__lookup(evlist__metric_events(evlist),
						      evlist__first(evlist), /*create=*/true);
	struct metric_expr *expr = me ? zalloc(sizeof(*expr)) : NULL;

	if (!expr)
		return -1;

	list_add(&expr->nd, &me->head);
	expr->metric_expr = c->expr;
	expr->metric_name = strdup(c->name);
	expr->metric_events = zalloc(sizeof(*expr->metric_events));
	return expr->metric_name && expr->metric_events ? 0 : -1;
}

static int check_case(const struct metric_case *c)
{
	struct perf_stat_config config = {
		.aggr_mode = AGGR_GLOBAL,
		.aggr_map = cpu_aggr_map__empty_new(1),
		.csv_output = !c->json,
		.csv_sep = ",",
		.json_output = c->json,
		.metric_only = c->metric_only,
		.run_count = 1,
	};
	struct evlist *evlist = evlist__new();
	struct stats walltime = {};
	struct target target = {};
	int ret = TEST_FAIL;
	char *text = NULL;
	size_t len;

	config.walltime_nsecs_stats = &walltime;
	if (!evlist || !config.aggr_map || parse_event(evlist, "page-faults") ||
	    add_metric(evlist, c) || evlist__alloc_stats(&config, evlist, /*alloc_raw=*/false))
		goto out;

	config.output = open_memstream(&text, &len);
	if (!config.output)
		goto out;

	evlist__print_counters(evlist, &config, &target, /*ts=*/NULL, /*argc=*/0, /*argv=*/NULL);
	fclose(config.output);

	if (strstr(text, c->expected))
		ret = TEST_OK;
	else
		pr_debug("FAILED '%s': expected %s in %s", c->expr, c->expected, text);
out:
	free(text);
	free(config.aggr_map);
	if (evlist)
		evlist__free_stats(evlist);
	evlist__put(evlist);
	return ret;
}

static int test__metric_format(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	int ret = TEST_OK;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		if (check_case(&cases[i]) != TEST_OK)
			ret = TEST_FAIL;
	}
	return ret;
}

static int test__metric_format_locale(struct test_suite *test, int subtest)
{
	int ret;

	if (!setlocale(LC_NUMERIC, "de_DE.UTF-8") && !setlocale(LC_NUMERIC, "de_DE"))
		return TEST_SKIP;

	ret = test__metric_format(test, subtest);
	setlocale(LC_NUMERIC, "C");
	return ret;
}

static struct test_case tests__stat_metric_format[] = {
	TEST_CASE("Sign and name of a metric", metric_format),
	TEST_CASE_REASON("Metric in a locale with a decimal comma", metric_format_locale,
			 "no de_DE locale"),
	{ .name = NULL, }
};

struct test_suite suite__stat_metric_format = {
	.desc = "Metrics in CSV and JSON",
	.test_cases = tests__stat_metric_format,
};
