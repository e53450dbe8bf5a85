#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Configure and build the kernel, unless nothing changed.
. "$(dirname "$0")/lib.sh"

[[ -z ${KERNEL:-} ]] || exit 0

build() {
	"$HARNESS/configure.sh" "$KERNEL_OBJ" "${FRAGMENTS[@]}"
	kmake "$KERNEL_OBJ" "${IMAGE##*/}"
}

lock "$KERNEL_OBJ"
key=$(fingerprint :!Documentation :!tools/perf :!tools/testing; cat "${FRAGMENTS[@]}")
up_to_date "$KERNEL_OBJ/stamp" "$key" && exit
step "Building ${KERNEL_OBJ##*/}" build
echo "$key" >"$KERNEL_OBJ/stamp"
