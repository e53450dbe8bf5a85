// SPDX-License-Identifier: GPL-2.0
/* The groups of events whose cost is compared. */
#include "bench.h"

static bool parse_pmu(struct meter *meter, const char *name)
{
	const char *p = strchr(name, '/'), *type;
	char dir[PATH_MAX], *end;

	if (!p)
		return false;

	snprintf(dir, sizeof(dir), "/sys/bus/event_source/devices/%.*s", (int)(p - name), name);
	type = read_line(dir, "type");
	if (!*type)
		return false;

	meter->attr = event_attr(atoi(type), 0);
	meter->attr.exclude_kernel = 0;
	do {
		meter->configs[meter->nr++] = strtoull(p + 1, &end, 0);
		if (end == p + 1)
			return false;
		p = end;
	} while (*p == ',' && meter->nr < NR_MODES);

	return !*p;
}

bool meter_parse(struct meter *meter, const char *name)
{
	enum source source = strcmp(name, "procstat") ? MICROSTATE : PROCSTAT;
	bool dummy = !strcmp(name, "dummy");

	*meter = (struct meter){ name };

	if (!strcmp(name, "none"))
		return true;

	if (source == PROCSTAT || !strcmp(name, "microstate")) {
		meter->attr = cputime_attr(source, USER);
		for (; meter->nr < NR_MODES; meter->nr++)
			meter->configs[meter->nr] = meter->nr;
		return have_source(source);
	}

	if (dummy || !strcmp(name, "task-clock")) {
		meter->attr = event_attr(PERF_TYPE_SOFTWARE,
					 dummy ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_TASK_CLOCK);
		while (meter->nr < NR_MODES)
			meter->configs[meter->nr++] = meter->attr.config;
		return true;
	}

	return parse_pmu(meter, name);
}

struct group meter_open(struct meter meter, struct target target)
{
	struct group group = {};

	for (; group.nr < meter.nr; group.nr++) {
		int fd;

		meter.attr.config = meter.configs[group.nr];
		meter.attr.disabled = !group.nr;
		fd = event_try_open(meter.attr, target, group.nr ? group.fd[0] : -1);
		if (fd < 0 && (errno == EACCES || errno == EPERM))
			skip_row("the events need more privilege");
		group.fd[group.nr] = must(fd, "perf_event_open");
	}
	if (group.nr)
		group_ioctl(&group, PERF_EVENT_IOC_ENABLE);
	return group;
}
