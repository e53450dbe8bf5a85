#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# mock.sh COMMAND...: run it on a sysfs with PMUs that QEMU cannot have: a
# Cortex-A15 beside a Cortex-A7, and a Krait.
set -eu
export SYSFS_PATH=/tmp/sys

# pmu NAME TYPE FILE=CONTENT...
pmu() {
	dir=$SYSFS_PATH/bus/event_source/devices/$1
	mkdir -p "$dir/events" "$dir/format"
	echo "$2" >"$dir/type"
	shift 2
	for file in cpus=0 format/event=config:0-7 "$@"; do
		echo "${file#*=}" >"$dir/${file%%=*}"
	done
}

pmu armv7_cortex_a15 101
pmu armv7_cortex_a7 102 events/ld_retired=event=0x06
pmu armv7_krait 103 events/st_retired=event=0x07 format/group=config:0-3 \
	format/code=config:4-11 format/region=config:12-15 format/prefix=config:16-17
mkdir -p $SYSFS_PATH/devices/system/cpu
echo 0 >$SYSFS_PATH/devices/system/cpu/online
exec "$@"
