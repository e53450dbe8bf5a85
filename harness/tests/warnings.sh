#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel sources that the series adds build with W=1 and -Werror.
. "$(dirname "$0")/../tap.sh"
. "$HARNESS/store.sh"

# Headers under include/ go into most of the kernel; ours get checked through our sources.
mapfile -t sources < <(new_files "$PATCHES" | grep '\.[ch]$' | grep -vE '(^|/)include/|^(tools|samples)/')

compile() {
	"$HARNESS/configure.sh" "$OBJ/warnings-$ARCH" "${FRAGMENTS[@]}"
	# Upstream's event maps in that driver override their defaults on purpose.
	kmake "$OBJ/warnings-$ARCH" -s W=1e CFLAGS_arm_v7_pmu.o=-Wno-override-init "$@"
}

for arch in x86_64 arm arm64; do
	choose_arch "$arch"
	build kernel
	mapfile -t objects < <(objects_using "${sources[@]}")
	check "$ARCH: W=1 -Werror: ${objects[*]}" compile "${objects[@]:?}"
	for source in "${sources[@]}"; do
		[[ -z $(objects_using "$source") ]] || echo "$source"
	done >>"$TMP/built"
done
check "every new kernel source is in one of those builds" \
	same "$(printf '%s\n' "${sources[@]}" | grep -vxFf "$TMP/built")" ""
