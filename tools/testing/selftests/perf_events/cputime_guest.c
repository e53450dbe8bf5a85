// SPDX-License-Identifier: GPL-2.0
/* guest and guest_nice, as the host of a spinning vCPU counts them. */
#include <glob.h>

#include "../nested/nested.h"
#include "cputime_test.h"

#define PHASE_NS	(200 * MSEC)

/* One guest serves all the tests, since a boot takes longer than they do. */
static pid_t monitor, vcpu;

static pid_t find_vcpu(void)
{
	char pattern[32];
	glob_t threads;
	pid_t tid = 0;

	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*", monitor);
	glob(pattern, 0, NULL, &threads);
	for (int i = 0; i < threads.gl_pathc; i++) {
		if (!strcmp(read_line(threads.gl_pathv[i], "comm"), "vcpu0"))
			tid = atoi(strrchr(threads.gl_pathv[i], '/') + 1);
	}
	globfree(&threads);
	if (!tid)
		errx(KSFT_FAIL, "the monitor has no vCPU thread");
	return tid;
}

static void start_guest(char **argv)
{
	int out[2];
	char byte;

	must(pipe(out), "pipe");
	monitor = must(fork(), "fork");
	if (!monitor) {
		must(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
		must(dup2(out[1], STDOUT_FILENO), "dup2");
		pin(work_cpu);
		nested_exec("1", "none", 1, argv);
	}
	close(out[1]);
	if (read(out[0], &byte, 1) != 1)
		errx(KSFT_FAIL, "the guest did not start");
	vcpu = find_vcpu();
}

FIXTURE(guest)
{
};

FIXTURE_VARIANT(guest)
{
	enum source source;
};

FIXTURE_VARIANT_ADD(guest, microstate)
{
	.source = MICROSTATE,
};

FIXTURE_VARIANT_ADD(guest, procstat)
{
	.source = PROCSTAT,
};

FIXTURE_SETUP(guest)
{
	require_observer(_metadata, variant->source);
	require_two_cpus(_metadata);
	REQUIRE(vcpu, "%s", nested_obstacle());
	REQUIRE(!geteuid(), "only root can take the vCPU back to nice 0");
	pin(home_cpu);
}

FIXTURE_TEARDOWN(guest)
{
}

static void spin_at_nice_0_then_5(struct __test_metadata *_metadata, enum source source,
				  struct target target)
{
	struct group group = group_open(source, target);

	for (int nice = 0; nice <= 5; nice += 5) {
		enum mode whole = nice ? NICE : USER, part = nice ? GUEST_NICE : GUEST;
		struct times before, after, times;
		__u64 slack;

		must(setpriority(PRIO_PROCESS, vcpu, nice), "setpriority");
		sleep_ns(2 * tick_ns());
		before = group_read(&group);
		sleep_ns(PHASE_NS);
		after = group_read(&group);

		times = times_since(before, after);
		times_print(nice ? "nice 5" : "nice 0", times);
		slack = tolerance(source, times.running);

		EXPECT_TRUE(times_in_order(before, after));
		EXPECT_GE(times.ns[part], times.running * 9 / 10);
		EXPECT_LE(times.ns[part], times.ns[whole]);
		EXPECT_EQ(0, times.ns[nice ? GUEST : GUEST_NICE]);
		EXPECT_LE(times.ns[nice ? USER : NICE], slack);
		EXPECT_NEAR(exclusive_sum(times), times.running,
			    source == MICROSTATE ? times.running / 1000 : slack);
	}
}

TEST_F(guest, vcpu_thread)
{
	spin_at_nice_0_then_5(_metadata, variant->source, of_task(vcpu));
}

TEST_F(guest, host_cpu)
{
	spin_at_nice_0_then_5(_metadata, variant->source, of_cpu(work_cpu));
}

int main(int argc, char **argv)
{
	int status;

	if (nested_model()) {
		must(write(STDOUT_FILENO, "\n", 1), "write");
		spin_forever();
		return KSFT_FAIL;
	}

	if (!nested_obstacle())
		start_guest(argv);
	status = test_harness_run(argc, argv);
	if (monitor)
		child_kill(monitor);
	return status;
}
