#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# stock.sh kernel|perf...: build those from upstream's source, without the series, in $OBJ/stock.
. "$(dirname "$0")/lib.sh"

export TREE=$OBJ/stock/linux BUILD=$OBJ/stock KERNEL='' PERF=''
base=$(git -C "$SRC" rev-parse 'base^{commit}')

lock "$TREE"
if ! up_to_date "$TREE.stamp" "$base"; then
	rm -rf "$TREE"
	git clone -q --shared --branch base -c advice.detachedHead=false "$SRC" "$TREE"
	echo "$base" >"$TREE.stamp"
fi
for target; do
	"$HARNESS/$target.sh"
done
