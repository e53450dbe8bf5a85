// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <stdio.h>
#include <string.h>
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "evsel_config.h"
#include "parse-events.h"
#include "tests.h"

/* Each is followed by the terms and a slash. */
static const char *const event_kinds[] = {
	"page-faults/",
	"software/config=2,",
	"cycles/",
	"L1-dcache-loads/",
	"r1a/",
	"1:2/",
	"mem:0x1000:w/",
	"sched:sched_switch/",
};

static int parse(struct evlist *evlist, const char *str, struct parse_events_error *err)
{
	return __parse_events(evlist, str, /*pmu_filter=*/NULL, /*cputype_filter=*/false, err,
			      /*fake_pmu=*/false, /*warn_if_reordered=*/false, /*fake_tp=*/true);
}

/* Returns the events, or NULL having said why not. */
static struct evlist *parse_valid(const char *str)
{
	struct evlist *evlist = evlist__new();
	struct parse_events_error err;

	parse_events_error__init(&err);
	if (evlist && parse(evlist, str, &err)) {
		parse_events_error__print(&err, str);
		evlist__put(evlist);
		evlist = NULL;
	}
	parse_events_error__exit(&err);
	return evlist;
}

static bool parses_to_inherit(const char *str, bool inherit)
{
	struct evlist *evlist = parse_valid(str);
	struct evsel_config_term *term;
	bool ok;

	if (!evlist)
		return false;

	term = evsel__get_config_term(evlist__first(evlist), INHERIT);
	ok = term && term->val.inherit == inherit;
	evlist__put(evlist);
	return ok;
}

static bool parses_to_names(const char *str, const char *first, const char *last)
{
	struct evlist *evlist = parse_valid(str);
	bool ok;

	if (!evlist)
		return false;

	ok = evsel__name_is(evlist__first(evlist), first) &&
	     evsel__name_is(evlist__last(evlist), last);
	evlist__put(evlist);
	return ok;
}

/* The reason must be given, and a missing event or PMU must not be a second one. */
static bool is_refused(const char *str, const char *reason)
{
	struct evlist *evlist = evlist__new();
	struct parse_events_error err;
	bool ok;

	parse_events_error__init(&err);
	ok = evlist && parse(evlist, str, &err) && parse_events_error__contains(&err, reason) &&
	     parse_events_error__contains(&err, "Bad event") == !!strstr(reason, "Bad event");
	if (!ok)
		parse_events_error__print(&err, str);
	parse_events_error__exit(&err);
	evlist__put(evlist);
	return ok;
}

static int test__term_pairs(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *term;
		bool inherit;
	} spellings[] = {
		{ "inherit", true },
		{ "no-inherit=0", true },
		{ "no-inherit", false },
		{ "inherit=0", false },
	};
	const size_t nr = ARRAY_SIZE(spellings);
	char str[128], reason[64];

	for (size_t kind = 0; kind < ARRAY_SIZE(event_kinds); kind++) {
		for (size_t pair = 0; pair < nr * nr; pair++) {
			size_t a = pair / nr, b = pair % nr;

			snprintf(str, sizeof(str), "%s%s,%s/", event_kinds[kind],
				 spellings[a].term, spellings[b].term);
			snprintf(reason, sizeof(reason), "'%s' contradicts '%s'",
				 spellings[b].term, spellings[a].term);
			if (spellings[a].inherit == spellings[b].inherit)
				TEST_ASSERT_VAL(str, parses_to_inherit(str, spellings[a].inherit));
			else
				TEST_ASSERT_VAL(str, is_refused(str, reason));
		}
	}
	return TEST_OK;
}

static int test__bad_terms(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *str, *reason;
	} cases[] = {
		{ "page-faults/no-inherti/", "unknown term 'no-inherti'" },
		{ "software/no-inherti/", "unknown term 'no-inherti'" },
		{ "sched:sched_switch/no-inherti/", "unknown term 'no-inherti'" },
		{ "sched:sched_switch/freq=1/", "unknown term 'freq'" },
		{ "sched:*/name=all/", "can't be given a name" },
		{ "user_time/no-inherit/", "only applies to kernel events" },
		{ "no-such-event/inherit/", "Bad event or PMU" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		TEST_ASSERT_VAL(cases[i].str, is_refused(cases[i].str, cases[i].reason));
	return TEST_OK;
}

static int test__tracepoint_names(struct test_suite *test __maybe_unused,
				  int subtest __maybe_unused)
{
	static const struct {
		const char *str, *first, *last;
	} cases[] = {
		{ "sys:tp/no-inherit/,page-faults", "sys:tp", "page-faults" },
		{ "sys:tp/no-inherit/,sys:tp", "sys:tp/no-inherit/", "sys:tp" },
		{ "sys:tp/inherit=0/,sys:tp/inherit/", "sys:tp/no-inherit/", "sys:tp/inherit/" },
		{ "sys:tp/no-inherit,name=own/,sys:tp/inherit/", "own", "sys:tp" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		TEST_ASSERT_VAL(cases[i].str,
				parses_to_names(cases[i].str, cases[i].first, cases[i].last));
	}
	return TEST_OK;
}

static struct test_case tests__inherit_terms[] = {
	TEST_CASE("Each pair of spellings on each kind of event", term_pairs),
	TEST_CASE("Reasons for refusing a term", bad_terms),
	TEST_CASE("Names of copies of a tracepoint", tracepoint_names),
	{ .name = NULL, }
};

struct test_suite suite__inherit_terms = {
	.desc = "Parsing of inherit terms",
	.test_cases = tests__inherit_terms,
};
