#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build perf_events and the selftest folders that the series adds, and install
# them in $SELFTESTS. They are static, so that they run in any guest.
. "$(dirname "$0")/lib.sh"

folder=tools/testing/selftests
objects=$SELFTESTS.obj

build() {
	local added
	added=$(git -C "$SRC" diff --name-only --diff-filter=A --relative="$folder" base -- "$folder/*/Makefile" |
		sed 's,/Makefile$,,' | xargs)
	kmake "$objects" headers
	make -C "$SRC/$folder" -j"$JOBS" O="$objects" ARCH="$ARCH" CROSS_COMPILE="$CROSS" \
		TARGETS="perf_events $added" FORCE_TARGETS=1 USERLDFLAGS=-static INSTALL_PATH="$SELFTESTS" install
}

lock "$SELFTESTS"
key=$(fingerprint "$folder" include/uapi samples tools/include)
up_to_date "$objects/stamp" "$key" && exit
rm -rf "$SELFTESTS"
step "Building selftests-$ARCH" build
echo "$key" >"$objects/stamp"
