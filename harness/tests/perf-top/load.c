// SPDX-License-Identifier: GPL-2.0
/* Spends each second 40% in user mode, 20% in the kernel and 40% asleep. */
#include "cputime_work.h"

int main(void)
{
	warm_up();
	for (;;) {
		user_for(400 * MSEC);
		kernel_for(200 * MSEC);
		sleep_ns(400 * MSEC);
	}
}
