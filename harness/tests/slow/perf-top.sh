#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --top on 64 CPUs and with 200 cgroups.
. "$(dirname "$0")/../perf-top/lib.sh"

build kernel perf

cpus() {
	same "$(rows cpus-64)" "all $(seq -s' ' 0 63)"
	between "$(cell cpus-64 63 %usr)" 50 100
	between "$(cell cpus-64 62 %idle)" 50 100
	adds_up cpus-64
	fits cpus-64
}

cgroups() {
	same "$(rows cgroups-64 | xargs -n1 | sort | xargs)" "$(echo c{001..200})"
	between "$(cell cgroups-64 c200 %usr)" 50 100
	between "$(cell cgroups-64 c200 %CPU)" 90 110
	same "$(cells cgroups-64 | grep -c '%CPU 0.00$')" 199
	adds_up cgroups-64
	fits cgroups-64
}

SMP=64 MEMORY=2048 TIMEOUT=1800 check "a guest with 64 CPUs and 200 cgroups" measure scale.sh
check "a row for each of 64 CPUs" cpus
check "a row for each of 200 cgroups" cgroups
check "the time to enable them does not dilute the first table" \
	between "$(section cgroups-64 | awk '$NF == "c200" && !seen++ { print $(NF - 1) }')" 70 130
