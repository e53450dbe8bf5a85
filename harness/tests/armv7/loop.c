// SPDX-License-Identifier: GPL-2.0
/*
 * loop PARENT [CHILD]: run that many million instructions. With CHILD, fork a
 * process named "child" first, and wait while it runs its own.
 */
#include <err.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void run_millions(const char *millions)
{
	unsigned long rounds = atol(millions) * 500000;

	asm volatile("1: subs %0, %0, #1; bne 1b" : "+r" (rounds) : : "cc");
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: loop PARENT [CHILD]");

	if (argc > 2) {
		pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (!child) {
			prctl(PR_SET_NAME, "child");
			run_millions(argv[2]);
			return 0;
		}
		wait(NULL);
	}
	run_millions(argv[1]);
	return 0;
}
