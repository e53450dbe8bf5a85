// SPDX-License-Identifier: GPL-2.0
/*
 * Spends 70% of its time in user mode but is in the kernel at every tick, then
 * shows its own timing beside the cputime PMU's counts and getrusage().
 */
#include "cputime_work.h"

static void print_row(const char *label, struct times times, __u64 total)
{
	printf("%-10s %7.1f%% %7.1f%%\n", label,
	       100.0 * (times.ns[USER] + times.ns[NICE]) / total,
	       100.0 * times.ns[SYSTEM] / total);
}

int main(int argc, char **argv)
{
	struct times counted, usage;
	struct stopwatch watch;
	struct group group;
	char *rest = "";
	long ms = 200;
	__u64 total;

	if (argc > 1)
		ms = strtol(argv[1], &rest, 10);
	if (argc > 2 || *rest || ms < 20 || ms > FOREVER / MSEC)
		errx(KSFT_FAIL, "takes one optional argument: milliseconds to run, 20 to %llu",
		     FOREVER / MSEC);
	if (!have_pmu())
		errx(KSFT_SKIP, "this kernel has no cputime PMU");

	group = group_open_attr(cputime_attr(MICROSTATE, USER), of_task(0), SYSTEM + 1);
	warm_up();
	watch = stopwatch_create();
	usage = rusage_times();
	counted = group_read(&group);

	dodge_ticks(&watch, ms * MSEC);

	counted = times_since(counted, group_read(&group));
	usage = times_since(usage, rusage_times());
	total = exclusive_sum(watch.truth);

	printf("%-10s %8s %8s\n", "", "user", "system");
	print_row("truth", watch.truth, total);
	print_row("cputime", counted, total);
	print_row("getrusage", usage, total);
	return 0;
}
