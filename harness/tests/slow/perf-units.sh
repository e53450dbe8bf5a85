#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Recordings pass both ways between our perf and upstream's. STOCK_PERF=binary saves building that.
. "$(dirname "$0")/../../tap.sh"

build kernel perf
[[ ${STOCK_PERF:-} ]] || "$HARNESS/stock.sh" perf
cp "${STOCK_PERF:-$OBJ/stock/$ARCH/perf}" "$TMP/stock-perf"
exchange=${HARNESS@Q}/tests/perf-units/exchange.sh
ICOUNT=1 FILES=$TMP/stock-perf guest "$exchange perf stock-perf && $exchange stock-perf perf"
