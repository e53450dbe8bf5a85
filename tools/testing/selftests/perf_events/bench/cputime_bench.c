// SPDX-License-Identifier: GPL-2.0
/*
 * What cputime events cost, beside the other ways to learn the same times.
 *
 * Prints a row for each benchmark and meter: the nanoseconds that an operation
 * took in the fastest run, and the function call IPIs that it caused. Under an
 * emulator that counts instructions, those nanoseconds are instructions.
 */
#include <ftw.h>
#include <sys/resource.h>

#include "bench.h"

#define MAX_METERS	16
#define TRACED_CALLS	5

/* The kernel turns its static keys off a second after the last event closes. */
#define SETTLE_NS	(1200 * MSEC)

struct row row;

static const struct benchmark *current;
static struct meter meters[MAX_METERS];
static int nr_meters, runs = 5, factor = 1;
static bool trace;

static void mark_for_tracing(void (*run)(void))
{
	snprintf(trace_label, sizeof(trace_label), "trace %s %d %s",
		 current->name, row.size, row.meter.name);
	trace_begin();
	for (int i = 0; i < TRACED_CALLS; i++) {
		trace_mark();
		run();
	}
	trace_mark();
	trace_end();
}

void skip_row(const char *reason)
{
	printf("# %s with %s was skipped: %s\n", current->name, row.meter.name, reason);
	exit(0);
}

static __u64 count_ipis(void)
{
	return count_irqs(row.watched_cpu, "Function call interrupts");
}

static void measure_row(void)
{
	__u64 (*clock)(void) = current->clock ?: now_ns;
	__u64 least_ns = -1, least_ipis = -1;
	void (*run)(void) = current->run;
	double operations;

	if (!row.meter.nr && current->peer) {
		row.meter.name = current->peer;
		run = current->run_peer;
	}
	if (current->cgroups && !row.cgroup.path[0])
		skip_row("it needs to create cgroups");

	pin(home_cpu);
	row.watched_cpu = home_cpu;
	sleep_ns(SETTLE_NS);
	if (current->setup)
		current->setup();
	/* The first call pays for page faults and cold caches. */
	run();

	for (int i = 0; i < runs; i++) {
		__u64 ipis = count_ipis(), ns = clock();

		for (int call = 0; call < current->batch; call++)
			run();
		ns = clock() - ns;
		ipis = count_ipis() - ipis;

		least_ns = ns < least_ns ? ns : least_ns;
		least_ipis = ipis < least_ipis ? ipis : least_ipis;
	}
	if (trace)
		mark_for_tracing(run);

	operations = current->batch * (current->per_item ? row.size : 1);
	printf("%-18s %6d %-15s %11.0f %6.2f\n", current->name, row.size, row.meter.name,
	       least_ns / operations, least_ipis / operations);
}

static int remove_cgroup(const char *path, const struct stat *stat, int type, struct FTW *ftw)
{
	struct cgroup cgroup;

	if (type == FTW_DP) {
		snprintf(cgroup.path, sizeof(cgroup.path), "%s", path);
		cgroup_destroy(&cgroup);
	}
	return 0;
}

static void run_row(const struct meter *meter)
{
	const char *cgroups = current->cgroups ? mount_point("cgroup2") : NULL;
	int status;
	pid_t pid;

	row.meter = *meter;
	row.size = current->size ? current->size * factor : 1;
	row.cgroup = (struct cgroup){};
	if (cgroups && !access(cgroups, W_OK))
		cgroup_create(&row.cgroup, cgroups);

	pid = must(fork(), "fork");
	if (!pid) {
		measure_row();
		exit(0);
	}

	/* Ctrl-C ends the child, and leaves us to clean up. */
	signal(SIGINT, SIG_IGN);
	must(waitpid(pid, &status, 0), "waitpid");
	if (row.cgroup.path[0]) {
		close(row.cgroup.fd);
		nftw(row.cgroup.path, remove_cgroup, 4, FTW_DEPTH);
	}
	signal(SIGINT, SIG_DFL);

	if (status)
		errx(KSFT_FAIL, "%s with %s did not finish", current->name, meter->name);
}

static void run_benchmark(const struct benchmark *benchmark)
{
	current = benchmark;
	for (int i = 0; i < nr_meters; i++) {
		if (meters[i].nr || !benchmark->needs_meter)
			run_row(&meters[i]);
	}
}

static void __noreturn show_help(FILE *out, int status)
{
	fputs("usage: cputime_bench [-m METER]... [-r RUNS] [-x FACTOR] [-c COMMAND] [-t]\n"
	      "                     [BENCHMARK]...\n\n"
	      "  -m  none, microstate, procstat, task-clock or dummy, the last four being groups\n"
	      "      of ten; or PMU/CONFIG,... The default is the first four.\n"
	      "  -r  report the best of this many runs (5)\n"
	      "  -x  multiply the numbers of threads and cgroups\n"
	      "  -c  a shell command, for the benchmark \"command\"\n"
	      "  -t  mark some operations for a debugger to trace\n\n"
	      "The benchmarks, of which the default is all:\n", out);
	for (const struct benchmark *b = benchmarks; b->name; b++)
		fprintf(out, "  %-18s %s\n", b->name, b->about);
	exit(status);
}

static const struct benchmark *find_benchmark(const char *name)
{
	for (const struct benchmark *b = benchmarks; b->name; b++) {
		if (!strcmp(b->name, name))
			return b;
	}
	errx(KSFT_FAIL, "there is no benchmark '%s'; see -h", name);
}

static void add_meter(const char *name)
{
	if (nr_meters == MAX_METERS)
		errx(KSFT_FAIL, "too many meters");
	if (!meter_parse(&meters[nr_meters++], name))
		errx(KSFT_FAIL, "this kernel has no meter '%s'; see -h", name);
}

static void add_default_meters(void)
{
	add_meter("none");
	add_meter("task-clock");
	if (have_source(MICROSTATE))
		add_meter("microstate");
	if (have_source(PROCSTAT))
		add_meter("procstat");
}

static int parse_count(int option)
{
	char *end;
	long count = strtol(optarg, &end, 10);

	if (*end || count < 1 || count > 1000)
		errx(KSFT_FAIL, "-%c takes a number from 1 to 1000", option);
	return count;
}

static void allow_many_files(void)
{
	struct rlimit limit = { 1 << 20, 1 << 20 };

	if (!setrlimit(RLIMIT_NOFILE, &limit) || getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

int main(int argc, char **argv)
{
	int option;

	while ((option = getopt(argc, argv, "c:hm:r:tx:")) != -1) {
		switch (option) {
		case 'c':
			row.command = optarg;
			break;
		case 'm':
			add_meter(optarg);
			break;
		case 'r':
			runs = parse_count(option);
			break;
		case 't':
			trace = true;
			break;
		case 'x':
			factor = parse_count(option);
			break;
		case 'h':
			show_help(stdout, 0);
		default:
			show_help(stderr, KSFT_FAIL);
		}
	}
	for (int i = optind; i < argc; i++)
		find_benchmark(argv[i]);
	if (!nr_meters)
		add_default_meters();

	allow_many_files();
	setlinebuf(stdout);
	printf("%-18s %6s %-15s %11s %6s\n", "# benchmark", "size", "meter", "ns", "IPIs");

	for (int i = optind; i < argc; i++)
		run_benchmark(find_benchmark(argv[i]));
	for (const struct benchmark *b = benchmarks; optind == argc && b->name; b++)
		run_benchmark(b);
	return 0;
}
