#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Upstream's own tests of the parts of perf that the series changes.
. "$(dirname "$0")/perf-test/lib.sh"

build kernel perf

# The parser's test expands syscalls:*, which the guest's kernel lacks. Any two tracepoints will do.
guest() {
	"$HARNESS/boot.sh" "export TRACEFS_PATH=/tmp/tracing && mkdir -p /tmp/tracing/events &&
		cp -r /sys/kernel/tracing/events/raw_syscalls /tmp/tracing/events/syscalls && $1"
}

TIMEOUT=1200 perf_test \
	'Parse event definition strings' \
	'Uncore event sorting' \
	'Roundtrip evsel->name' \
	'Sysfs PMU tests' \
	'Hwmon PMU' \
	'Tool PMU' \
	'Simple expression parser' \
	'Parse and process metrics' \
	'Event expansion for cgroups' \
	'Synthesize stat config' \
	'Synthesize stat' \
	'Synthesize attr update' \
	'perf stat CSV output linter' \
	'perf stat JSON output linter' \
	'perf stat STD output linter' \
	'perf stat csv summary test'
