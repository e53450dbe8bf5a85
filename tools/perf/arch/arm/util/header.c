// SPDX-License-Identifier: GPL-2.0
#include <linux/compiler.h>
#include <perf/cpumap.h>
#include <string.h>
#include <sys/utsname.h>

#include "../../../util/header.h"

/* The json tables are the same for every core, so the architecture will do. */
char *get_cpuid_str(struct perf_cpu cpu __maybe_unused)
{
	struct utsname uts;

	return uname(&uts) ? NULL : strdup(uts.machine);
}
