#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# No "perf test" case that passes on upstream's kernel and perf fails on ours.
# STOCK_KERNEL=image and STOCK_PERF=binary save building those.
. "$(dirname "$0")/../perf-test/lib.sh"

export TIMEOUT=7200 MEMORY=2048

# Upstream runs only the suites in which ours did not pass.
run_stock() {
	local stock=$OBJ/stock targets=()
	[[ ${STOCK_KERNEL:-} ]] || targets+=(kernel)
	[[ ${STOCK_PERF:-} ]] || targets+=(perf)
	"$HARNESS/stock.sh" "${targets[@]}"
	KERNEL=${STOCK_KERNEL:-$stock/kernel-$ARCH/$IMAGE} PERF=${STOCK_PERF:-$stock/$ARCH/perf} \
		SRC=$stock/linux SHARE=$stock perf_report "$@"
}

build kernel perf
say "Running all of perf test (log: $BUILD/logs/perf-test.log)"
perf_report >"$BUILD/logs/perf-test.xml" 2>"$BUILD/logs/perf-test.log"
suites=$("$JUNIT" unpassed <"$BUILD/logs/perf-test.xml")
mapfile -t suites <<<"$suites"
run_stock "${suites[@]}" >"$BUILD/logs/perf-test-stock.xml" 2>"$BUILD/logs/perf-test-stock.log"
"$JUNIT" compare "$BUILD/logs/perf-test-stock.xml" <"$BUILD/logs/perf-test.xml"
