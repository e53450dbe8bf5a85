// SPDX-License-Identifier: GPL-2.0
/*
 * The table of perf stat --top. Every figure is a json metric; this file
 * chooses the metrics, and arranges their values in rows and columns.
 */
#include "stat-top.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <linux/bitmap.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <perf/threadmap.h>

#include "cgroup.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "metricgroup.h"
#include "pmu.h"
#include "pmus.h"
#include "quote.h"
#include "stat.h"
#include "strbuf.h"
#include "target.h"
#include "thread_map.h"
#include "top.h"

#define MAX_WIDTH	100
#define TIME_WIDTH	8
#define MPSTAT_WIDTH	8
#define NAME_GAP	2

enum column_flags {
	FOR_CPUS	= 1 << 0,
	/* Tasks and cgroups, which are only counted while they run. */
	FOR_TASKS	= 1 << 1,
	FOR_ALL		= FOR_CPUS | FOR_TASKS,
	/* The table is still of use without this column. */
	OPTIONAL	= 1 << 2,
	/* Follows from other columns, so it can go when space is short. */
	REDUNDANT	= 1 << 3,
};

static const struct column {
	const char *heading;
	const char *metric;
	/* The metric ID of the event that the column can't do without. */
	const char *event;
	int min_width;
	enum column_flags flags;
} columns[] = {
	{ "%usr",    "cpu_usr",     "cputime@user@",       7, FOR_ALL },
	{ "%nice",   "cpu_nice",    "cputime@nice@",       7, FOR_ALL },
	{ "%sys",    "cpu_sys",     "cputime@system@",     7, FOR_ALL },
	{ "%iowait", "cpu_iowait",  "cputime@iowait@",     8, FOR_CPUS },
	{ "%irq",    "cpu_irq",     "cputime@irq@",        7, FOR_ALL | OPTIONAL },
	{ "%soft",   "cpu_soft",    "cputime@softirq@",    7, FOR_ALL | OPTIONAL },
	{ "%steal",  "cpu_steal",   "cputime@steal@",      7, FOR_ALL },
	{ "%guest",  "cpu_guest",   "cputime@guest@",      7, FOR_ALL },
	{ "%gnice",  "cpu_gnice",   "cputime@guest_nice@", 7, FOR_ALL },
	{ "%idle",   "cpu_idle",    "cputime@idle@",       7, FOR_CPUS },
	{ "%CPU",    "cpu_usage",   "cputime@user@",       9, FOR_TASKS },
	{ "Avg_MHz", "cpu_avg_mhz", "aperfmperf@aperf@",   8, FOR_CPUS | OPTIONAL | REDUNDANT },
	{ "Busy%",   "cpu_busy",    "aperfmperf@busy@",    7, FOR_CPUS | OPTIONAL },
	{ "Bzy_MHz", "cpu_bzy_mhz", "aperfmperf@busy@",    8, FOR_ALL | OPTIONAL },
};

#define NR_COLUMNS ARRAY_SIZE(columns)

struct row {
	struct metric_expr *metrics[NR_COLUMNS];
	int aggr_idx;
	/* The CPU, core and so on, in front of the values. */
	char *place;
	/* The task or cgroup. It follows the values, as it can be any length. */
	char *name;
};

struct stat_top {
	struct evlist *evlist;
	struct perf_stat_config *config;
	struct target *target;
	DECLARE_BITMAP(shown, NR_COLUMNS);
	int widths[NR_COLUMNS];
	struct row *rows;
	int nr_rows;
	/* NULL if the rows have no such label. */
	const char *place_heading, *name_heading;
	/* The PMU or event that a column was left out for, or empty. */
	char missing[MAX_WIDTH];
	int place_width, name_width;
	bool time_in_rows;
	bool heading_printed;
	/* The first reading of each event, CPU and thread, in that order; or NULL. */
	struct perf_counts_values *origin;
	/* A table is written at once, because stderr has no buffer. */
	FILE *fp;
	char *text;
	size_t text_len;
};

static bool stat_top__is_text(const struct stat_top *top)
{
	return !top->config->csv_output && !top->config->json_output;
}

/* Notes must not get between the records of CSV or JSON. */
static bool stat_top__takes_notes(const struct stat_top *top)
{
	return stat_top__is_text(top) || top->config->output != stderr;
}

static int stat_top__add_metrics(struct stat_top *top, enum column_flags kind)
{
	struct perf_stat_config *config = top->config;
	struct strbuf names = STRBUF_INIT;
	int err = 0;

	for (size_t col = 0; col < NR_COLUMNS && !err; col++) {
		const struct column *column = &columns[col];

		if (!(column->flags & kind))
			continue;

		if (metricgroup__lacks_event(column->metric, top->missing, sizeof(top->missing))) {
			if (column->flags & OPTIONAL)
				continue;

			pr_err("Cannot show CPU time: %s\n", top->missing);
			err = -ENODEV;
			break;
		}
		__set_bit(col, top->shown);
		top->widths[col] = column->min_width;
		err = strbuf_addf(&names, "%s%s", names.len ? "," : "", column->metric);
	}

	if (!err) {
		err = metricgroup__parse_groups(top->evlist, "all", /*cputype_filter=*/false,
						names.buf, config->metric_no_group,
						/*metric_no_merge=*/false,
						/*metric_no_threshold=*/true,
						config->user_requested_cpu_list,
						config->system_wide,
						/*hardware_aware_grouping=*/false);
	}
	strbuf_release(&names);
	return err;
}

static int stat_top__set_source(struct stat_top *top, const char *source)
{
	struct perf_pmu *pmu = perf_pmus__find("cputime");
	struct evsel *evsel;
	int microstate = 0;

	if (!strcmp(source, "procstat")) {
		evlist__for_each_entry(top->evlist, evsel) {
			if (evsel->pmu == pmu)
				evsel__set_config_if_unset(evsel, "procstat", 1);
		}
		return 0;
	}

	if (*source) {
		pr_err("Unknown source '%s': use --top or --top=procstat\n", source);
		return -EINVAL;
	}

	perf_pmu__scan_file(pmu, "caps/microstate", "%d", &microstate);
	if (!microstate && stat_top__takes_notes(top))
		pr_warning("Using the procstat source: this kernel tracks no microstates\n");
	return 0;
}

/**
 * stat_top__new - Add the metrics that suit the target to an empty evlist.
 * @evlist: Not yet expanded for cgroups.
 * @config: Gets a row for each CPU unless it has another aggregation.
 * @target: What is counted.
 * @source: "procstat", or empty for the PMU's default.
 *
 * Return: NULL after printing an error.
 */
struct stat_top *stat_top__new(struct evlist *evlist, struct perf_stat_config *config,
			       struct target *target, const char *source)
{
	bool cpus = target__has_cpu(target) && !config->cgroup_list &&
		    config->aggr_mode != AGGR_THREAD;
	struct stat_top *top = zalloc(sizeof(*top));

	if (top)
		top->fp = open_memstream(&top->text, &top->text_len);
	if (!top || !top->fp) {
		pr_err("Cannot allocate the table: %m\n");
		free(top);
		return NULL;
	}

	top->evlist = evlist;
	top->config = config;
	top->target = target;
	if (cpus && config->aggr_mode == AGGR_GLOBAL)
		config->aggr_mode = AGGR_NONE;

	if (stat_top__add_metrics(top, cpus ? FOR_CPUS : FOR_TASKS) ||
	    stat_top__set_source(top, source)) {
		stat_top__delete(top);
		return NULL;
	}
	return top;
}

void stat_top__delete(struct stat_top *top)
{
	if (!top)
		return;

	for (int i = 0; i < top->nr_rows; i++) {
		free(top->rows[i].place);
		free(top->rows[i].name);
	}
	free(top->rows);
	free(top->origin);
	fclose(top->fp);
	free(top->text);
	free(top);
}

static size_t nr_values(const struct evsel *evsel)
{
	return evsel->counts->values->entries;
}

/*
 * Enabling thousands of events takes time, which would pass for time in which
 * the last of them counted nothing. So count from the reading just taken.
 */
int stat_top__set_origin(struct stat_top *top)
{
	struct evsel *evsel;
	size_t nr = 0;

	evlist__for_each_entry(top->evlist, evsel)
		nr += nr_values(evsel);

	top->origin = calloc(nr, sizeof(*top->origin));
	if (!top->origin)
		return -ENOMEM;

	nr = 0;
	evlist__for_each_entry(top->evlist, evsel) {
		memcpy(top->origin + nr, perf_counts(evsel->counts, 0, 0),
		       nr_values(evsel) * sizeof(*top->origin));
		nr += nr_values(evsel);
		evsel->err = 0;
	}

	stat_top__count_from_origin(top);
	return 0;
}

/* Make the next reading cover all the time since the origin. */
void stat_top__count_from_origin(struct stat_top *top)
{
	const struct perf_counts_values *origin = top->origin;
	struct evsel *evsel;

	if (!origin)
		return;

	evlist__for_each_entry(top->evlist, evsel) {
		memcpy(perf_counts(evsel->prev_raw_counts, 0, 0), origin,
		       nr_values(evsel) * sizeof(*origin));
		origin += nr_values(evsel);
	}
}

/* Hide the optional columns whose event did not open, and fail for any other. */
static int stat_top__check_events(struct stat_top *top, int open_err)
{
	struct evsel *evsel, *failed = NULL;
	char hidden[MAX_WIDTH], msg[BUFSIZ];
	int len = 0;
	size_t col;

	for_each_set_bit(col, top->shown, NR_COLUMNS) {
		evlist__for_each_entry(top->evlist, evsel) {
			if (evsel->supported || strcmp(evsel__metric_id(evsel), columns[col].event))
				continue;

			if (!(columns[col].flags & OPTIONAL)) {
				/* A leader that fails takes its members with it. */
				if (!evsel__leader(evsel)->supported)
					evsel = evsel__leader(evsel);
				evsel__open_strerror(evsel, top->target, open_err,
						     msg, sizeof(msg));
				ui__error("%s\n", msg);
				return -1;
			}
			len += scnprintf(hidden + len, sizeof(hidden) - len, "%s%s",
					 len ? ", " : "", columns[col].heading);
			__clear_bit(col, top->shown);
			failed = evsel;
			break;
		}
	}

	if (!stat_top__takes_notes(top))
		return 0;

	if (top->missing[0])
		pr_warning("Leaving out frequency columns: %s\n", top->missing);

	if (failed && failed->fallenback_eacces)
		pr_warning("Not showing %s: these need CAP_PERFMON or kernel.perf_event_paranoid <= 1\n",
			   hidden);
	else if (failed)
		pr_warning("Not showing %s: cannot open %s\n", hidden, evsel__name(failed));
	return 0;
}

/* Find the metrics of the cgroup that starts at @first. Returns the next cgroup's start. */
static struct evsel *stat_top__find_metrics(struct stat_top *top, struct evsel *first,
					    struct row *row)
{
	struct rblist *metric_events = evlist__metric_events(top->evlist);
	struct evsel *evsel = first;
	size_t col;

	evlist__for_each_entry_from(top->evlist, evsel) {
		struct metric_event *me;
		struct metric_expr *mexp;

		if (evsel->cgrp != first->cgrp)
			return evsel;

		me = metricgroup__lookup(metric_events, evsel, /*create=*/false);
		if (!me)
			continue;

		list_for_each_entry(mexp, &me->head, nd) {
			for_each_set_bit(col, top->shown, NR_COLUMNS) {
				if (!strcmp(mexp->metric_name, columns[col].metric))
					row->metrics[col] = mexp;
			}
		}
	}
	return NULL;
}

static int stat_top__add_row(struct stat_top *top, const struct row *template, int aggr_idx,
			     const char *place, const char *name)
{
	struct row *row = &top->rows[top->nr_rows++];

	*row = *template;
	row->aggr_idx = aggr_idx;
	row->place = strdup(place);
	row->name = strdup(name);
	if (!row->place || !row->name)
		return -ENOMEM;

	/* A task chooses its own name, which must not drive the terminal. */
	for (char *c = row->name; *c && stat_top__is_text(top); c++) {
		if (isascii(*c) && iscntrl(*c))
			*c = '?';
	}
	top->place_width = max_t(int, top->place_width, strlen(place));
	top->name_width = max_t(int, top->name_width, strlen(name));
	return 0;
}

static int stat_top__add_thread_rows(struct stat_top *top, const struct row *template)
{
	struct perf_thread_map *threads = evlist__core(top->evlist)->threads;
	int err = stat_top__add_row(top, template, AGGR_IDX_ALL, "", "all");

	for (int i = 0; i < perf_thread_map__nr(threads) && !err; i++) {
		char name[64];

		scnprintf(name, sizeof(name), "%s-%d", perf_thread_map__comm(threads, i),
			  perf_thread_map__pid(threads, i));
		err = stat_top__add_row(top, template, i, "", name);
	}
	return err;
}

static int stat_top__add_place_rows(struct stat_top *top, const struct row *template,
				    const char *name)
{
	const struct perf_stat_config *config = top->config;
	int err = stat_top__add_row(top, template, AGGR_IDX_ALL, "all", name);

	for (int i = 0; i < config->aggr_map->nr && !err; i++) {
		char place[64];

		perf_stat__aggr_name(config, config->aggr_map->map[i], place, sizeof(place));
		err = stat_top__add_row(top, template, i, place, name);
	}
	return err;
}

static int stat_top__add_rows(struct stat_top *top, const char *command)
{
	const struct target *target = top->target;
	enum aggr_mode mode = top->config->aggr_mode;
	struct evsel *evsel = evlist__first(top->evlist);
	const char *name = "";
	int err = 0;

	if (mode == AGGR_THREAD) {
		top->name_heading = "thread";
	} else if (evsel->cgrp) {
		top->name_heading = "cgroup";
	} else if (!target__has_cpu(target)) {
		top->name_heading = target->pid ? "pid" : target->tid ? "tid" : "command";
		name = target->pid ?: target->tid ?: command;
	}
	if (mode != AGGR_THREAD && mode != AGGR_GLOBAL) {
		top->place_heading = perf_stat__aggr_heading(top->config);
		top->place_width = strlen(top->place_heading);
	}

	top->rows = calloc((nr_cgroups ?: 1) * (top->config->aggr_map->nr + 1), sizeof(*top->rows));
	if (!top->rows)
		return -ENOMEM;

	while (evsel && !err) {
		struct row template = {};

		if (evsel->cgrp)
			name = evsel->cgrp->name;
		evsel = stat_top__find_metrics(top, evsel, &template);

		if (mode == AGGR_THREAD)
			err = stat_top__add_thread_rows(top, &template);
		else if (mode == AGGR_GLOBAL)
			err = stat_top__add_row(top, &template, /*aggr_idx=*/0, "", name);
		else
			err = stat_top__add_place_rows(top, &template, name);
	}
	return err;
}

/* The room that is left in the widest row. */
static int stat_top__slack(const struct stat_top *top)
{
	int width = top->time_in_rows ? TIME_WIDTH : 0;
	size_t col;

	if (top->place_heading)
		width += top->time_in_rows + top->place_width;
	if (top->name_heading)
		width += NAME_GAP + max_t(int, top->name_width, strlen(top->name_heading));
	for_each_set_bit(col, top->shown, NR_COLUMNS)
		width += top->widths[col];
	return MAX_WIDTH - width;
}

/* Space the columns as mpstat does, or give up as little as will fit them in. */
static void stat_top__fit(struct stat_top *top)
{
	int padding = 0;
	size_t col;

	top->time_in_rows = true;
	for_each_set_bit(col, top->shown, NR_COLUMNS)
		padding += max(MPSTAT_WIDTH - top->widths[col], 0);

	if (stat_top__slack(top) >= padding) {
		for_each_set_bit(col, top->shown, NR_COLUMNS)
			top->widths[col] = max(top->widths[col], MPSTAT_WIDTH);
	}
	if (stat_top__slack(top) < 0)
		top->time_in_rows = false;

	for_each_set_bit(col, top->shown, NR_COLUMNS) {
		if ((columns[col].flags & REDUNDANT) && stat_top__slack(top) < 0)
			__clear_bit(col, top->shown);
	}
}

/**
 * stat_top__lay_out - Settle the rows and columns, once the events are open.
 * @top: The table.
 * @command: The workload, if there is one.
 * @open_err: The errno of the last event that failed to open.
 *
 * Return: Non-zero after printing an error.
 */
int stat_top__lay_out(struct stat_top *top, const char *command, int open_err)
{
	if (stat_top__check_events(top, open_err))
		return -1;

	if (stat_top__add_rows(top, command)) {
		pr_err("Cannot allocate the table: %m\n");
		return -1;
	}
	if (stat_top__is_text(top))
		stat_top__fit(top);
	return 0;
}

/*
 * Write a value with two decimals, right-aligned. printf() would take more
 * time for this than all else that an interval does, and heed the locale.
 */
static void print_value(FILE *fp, int width, double value)
{
	u64 hundredths = value * 100 + 0.5;
	char buf[32], *end = buf + sizeof(buf), *p = end;

	do {
		if (end - p == 2)
			*--p = '.';
		*--p = '0' + hundredths % 10;
		hundredths /= 10;
	} while (hundredths || end - p < 4);

	/* A value that outgrows its column is still set off from the last. */
	while (width && (*p != ' ' || end - p < width))
		*--p = ' ';
	fwrite(p, 1, end - p, fp);
}

static void print_text_labels(struct stat_top *top, const char *stamp, const char *place)
{
	if (top->time_in_rows)
		fputs(stamp, top->fp);
	if (top->place_heading)
		fprintf(top->fp, "%*s", top->time_in_rows + top->place_width, place);
}

static void print_text_heading(struct stat_top *top, const char *stamp)
{
	bool is_cpu = top->config->aggr_mode == AGGR_NONE;
	size_t col;

	/* Like mpstat, make one table of intervals that have a single row. */
	if (top->heading_printed && top->nr_rows == 1 && top->time_in_rows &&
	    !top->config->interval_clear)
		return;

	fputs(top->config->interval_clear ? CONSOLE_CLEAR : "\n", top->fp);
	if (!top->time_in_rows)
		fprintf(top->fp, "%s\n", stamp);

	print_text_labels(top, stamp, is_cpu ? "CPU" : top->place_heading);
	for_each_set_bit(col, top->shown, NR_COLUMNS)
		fprintf(top->fp, "%*s", top->widths[col], columns[col].heading);
	if (top->name_heading)
		fprintf(top->fp, "%*s%s", NAME_GAP, "", top->name_heading);
	fputc('\n', top->fp);
}

static void print_text_row(struct stat_top *top, const char *stamp, const struct row *row,
			   const double *values)
{
	size_t col;

	print_text_labels(top, stamp, row->place);
	for_each_set_bit(col, top->shown, NR_COLUMNS) {
		if (isfinite(values[col]))
			print_value(top->fp, top->widths[col], values[col]);
		else
			fprintf(top->fp, "%*s", top->widths[col], "-");
	}
	if (top->name_heading)
		fprintf(top->fp, "%*s%s", NAME_GAP, "", row->name);
	fputc('\n', top->fp);
}

static void print_csv_field(struct stat_top *top, const char *field)
{
	fputs(top->config->csv_sep, top->fp);
	fputs_csv_field(field, top->config->csv_sep, top->fp);
}

static void print_csv_heading(struct stat_top *top)
{
	size_t col;

	if (top->heading_printed)
		return;

	fputs("time", top->fp);
	if (top->place_heading)
		print_csv_field(top, top->place_heading);
	if (top->name_heading)
		print_csv_field(top, top->name_heading);
	for_each_set_bit(col, top->shown, NR_COLUMNS)
		print_csv_field(top, columns[col].heading);
	fputc('\n', top->fp);
}

static void print_csv_row(struct stat_top *top, const char *stamp, const struct row *row,
			  const double *values)
{
	size_t col;

	fputs(stamp, top->fp);
	if (top->place_heading)
		print_csv_field(top, row->place);
	if (top->name_heading)
		print_csv_field(top, row->name);
	for_each_set_bit(col, top->shown, NR_COLUMNS) {
		fputs(top->config->csv_sep, top->fp);
		if (isfinite(values[col]))
			print_value(top->fp, /*width=*/0, values[col]);
	}
	fputc('\n', top->fp);
}

static void print_json_label(FILE *fp, const char *key, const char *label)
{
	if (!key)
		return;

	fprintf(fp, ", \"%s\" : \"", key);
	fputs_json_escaped(label, fp);
	fputc('"', fp);
}

static void print_json_row(struct stat_top *top, const char *stamp, const struct row *row,
			   const double *values)
{
	size_t col;

	fprintf(top->fp, "{\"interval\" : %s", stamp);
	print_json_label(top->fp, top->place_heading, row->place);
	print_json_label(top->fp, top->name_heading, row->name);
	for_each_set_bit(col, top->shown, NR_COLUMNS) {
		fprintf(top->fp, ", \"%s\" : ", columns[col].heading);
		if (isfinite(values[col]))
			print_value(top->fp, /*width=*/0, values[col]);
		else
			fputs("null", top->fp);
	}
	fputs("}\n", top->fp);
}

/* People get the time of day, and programs the time since the start as with -I. */
static void format_stamp(const struct stat_top *top, const struct timespec *ts,
			 char *buf, size_t size)
{
	time_t now = time(NULL);
	struct tm tm;

	if (!ts)
		scnprintf(buf, size, "%s", top->config->json_output ? "null" :
					   top->config->csv_output ? "summary" : "Average:");
	else if (stat_top__is_text(top))
		strftime(buf, size, "%T", localtime_r(&now, &tm));
	else
		scnprintf(buf, size, "%lu.%09ld", (unsigned long)ts->tv_sec, (long)ts->tv_nsec);
}

/**
 * stat_top__print - Print the table for the counts that were last processed.
 * @top: The table.
 * @ts: The end of the interval, or NULL for the averages of the whole run.
 */
void stat_top__print(struct stat_top *top, const struct timespec *ts)
{
	struct perf_stat_config *config = top->config;
	bool all_threads = target__has_per_thread(top->target);
	char stamp[32];
	size_t col;

	format_stamp(top, ts, stamp, sizeof(stamp));
	rewind(top->fp);
	if (config->csv_output)
		print_csv_heading(top);
	else if (!config->json_output)
		print_text_heading(top, stamp);
	top->heading_printed = true;

	for (const struct row *row = top->rows; row < top->rows + top->nr_rows; row++) {
		double values[NR_COLUMNS];

		for_each_set_bit(col, top->shown, NR_COLUMNS)
			values[col] = perf_stat__metric_value(config, row->metrics[col],
							      row->aggr_idx);

		/* Most of a system's threads have not run, and so have no %usr. */
		if (all_threads && row->aggr_idx != AGGR_IDX_ALL && isnan(values[0]))
			continue;

		if (config->json_output)
			print_json_row(top, stamp, row, values);
		else if (config->csv_output)
			print_csv_row(top, stamp, row, values);
		else
			print_text_row(top, stamp, row, values);
	}

	fflush(top->fp);
	fwrite(top->text, 1, top->text_len, config->output);
	fflush(config->output);
}
