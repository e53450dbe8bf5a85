#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# exchange.sh WRITER READER: in the guest, check that one perf reads what another records. Prints TAP.
writer=$1 reader=$2
cd "$(mktemp -d)" || exit

# A PMU whose alias counts page faults, at 4 KiB each.
pmu=sys/bus/event_source/devices/mock
mkdir -p $pmu/{format,events}
ln -s /sys/devices sys/devices
echo 1 >$pmu/type
echo config:0-63 >$pmu/format/event
echo event=2 | tee $pmu/events/{touched,plain} >/dev/null
echo 4 >$pmu/events/touched.scale
echo KiB >$pmu/events/touched.unit
export SYSFS_PATH=$PWD/sys
events=mock/touched/,mock/plain/

# counts FILE: the first event's value is four times the second's, in KiB.
counts() {
	"$writer" stat record -o "$1" -e $events true >pipe.data
	"$reader" stat -x, report -i "$1" <pipe.data 2>&1 | tee -a errors |
		awk -F, 'NR == 1 { kib = $1; unit = $2 } NR == 2 { ok = $1 > 0 && kib == 4 * $1 && unit == "KiB" } END { exit !ok }'
}

samples() {
	"$writer" record -q -B -N --no-bpf-event -c 3 -o samples.data -e $events true
	"$writer" script -i samples.data -F time,period,event >expected
	"$reader" script -i samples.data -F time,period,event >actual
	grep -q mock/touched/ actual && diff expected actual
}

try() {
	if "${@:2}" >>errors 2>&1; then
		echo "ok - $1"
	else
		echo "not ok - $1"
		sed 's/^/# /' errors
	fi
	rm errors
}

try "$reader reads the counts of $writer from a file" counts counts.data
try "$reader reads the counts of $writer from a pipe" counts -
try "$reader reads the samples of $writer" samples
