/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CPUTIME_BENCH_H
#define CPUTIME_BENCH_H

#include "../cputime_event.h"

/* The group of events that is open during a benchmark. "none" has no members. */
struct meter {
	const char *name;
	int nr;
	__u64 configs[NR_MODES];
	struct perf_event_attr attr;
};

bool meter_parse(struct meter *meter, const char *name);
struct group meter_open(struct meter meter, struct target target);

/* One benchmark with one meter. Each has a process of its own. */
struct row {
	struct meter meter;
	int size;
	const char *command;
	/* An empty cgroup, removed with all its descendants afterwards. */
	struct cgroup cgroup;
	/* Where to count IPIs. */
	int watched_cpu;
};

extern struct row row;

void __noreturn skip_row(const char *reason);

/**
 * struct benchmark - an operation to be timed
 * @name:	its name on the command line
 * @about:	what one operation is
 * @setup:	opens the meter; the end of the process undoes it
 * @run:	does the operation
 * @batch:	how many times in a run
 * @clock:	what to time it with, if not CLOCK_MONOTONIC
 * @size:	the usual number of threads or cgroups
 * @per_item:	whether @run visits all of those, and its time is divided by them
 * @cgroups:	whether it needs row.cgroup
 * @needs_meter: whether there is nothing to do without events
 * @peer:	what is used instead of events, for the meter "none"
 * @run_peer:	does the operation that way
 */
struct benchmark {
	const char *name;
	const char *about;
	void (*setup)(void);
	void (*run)(void);
	int batch;
	__u64 (*clock)(void);
	int size;
	bool per_item;
	bool cgroups;
	bool needs_meter;
	const char *peer;
	void (*run_peer)(void);
};

/* Ends with an entry that has no name. */
extern const struct benchmark benchmarks[];

#define TRACE_LABEL_SIZE	128

extern char trace_label[TRACE_LABEL_SIZE];

void trace_begin(void);
void trace_mark(void);
void trace_end(void);

#endif /* CPUTIME_BENCH_H */
