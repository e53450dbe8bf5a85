#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# In an Arm guest: print what the CPU's PMU says of itself. The first word of a
# line names its section.
set -eu
section() { sed "s/^/$1 /"; }

cd /sys/bus/event_source/devices/armv*
pmu=${PWD##*/}
echo "name $pmu"
(cd events && grep -H . -- *) | section sysfs

# One line for each event with a number: name, number, description
COLUMNS=500 LINES=50 perf list -v --details --unit "$pmu" | awk -v pmu="$pmu" '
	/^  [^ ]/ { name = $1; description = "" }
	/^ +\[/ { description = $0; sub(/^ +/, "", description) }
	index($1, pmu "/event=") == 1 { gsub(/.*=|\//, "", $1); print name, $1, description }
' >/tmp/list
section list </tmp/list

perf stat -x, -e "$(awk -v pmu="$pmu" '{ printf "%s%s/%s/", sep, pmu, $1; sep = "," }' /tmp/list)" true 2>&1 |
	section stat
