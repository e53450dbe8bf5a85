#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every patch builds: walk the series, and at each commit compile what it touches.
. "$(dirname "$0")/../../tap.sh"

walk=$OBJ/each-patch
touched() { git -C "$SRC" diff-tree -r --name-only "$commit^" "$commit" -- "$@"; }
in_walk() { TREE=$walk/linux BUILD=$walk/build "$@"; }

# The touched sources, and two users of each touched header.
kernel_objects() {
	local file object
	touched '*.[chS]' :!tools :!samples | while read -r file; do
		objects_using "$file" | while read -r object; do
			if compgen -G "$walk/linux/${object%.o}.[cS]" >/dev/null; then echo "$object"; fi
		done | sed -n 1,2p
	done | sort -u
}

compile_kernel() {
	local objects
	mapfile -t objects < <(kernel_objects)
	cat "${FRAGMENTS[@]}" >"$TMP/fragment"
	# The tracker comes before the patches that let an architecture enable it.
	grep -q HAVE_MICROSTATE "$walk/linux/arch/${ARCH%_64}/Kconfig" || sed -i /MICROSTATE/d "$TMP/fragment"
	in_walk "$HARNESS/configure.sh" "$walk/build/kernel-$ARCH" "$TMP/fragment"
	SRC=$walk/linux kmake "$walk/build/kernel-$ARCH" -s KCFLAGS=-Werror prepare "${objects[@]}"
}

compile() {
	local arch arches=(x86_64)
	git -C "$walk/linux" checkout -qf "$commit"
	[[ -z $(touched '*/arm/*' '*/arm_*') ]] || arches+=(arm)
	[[ -z $(touched '*/arm64/*' '*/arm_pmu*') ]] || arches+=(arm64)
	for arch in "${arches[@]}"; do
		choose_arch "$arch"
		[[ -z $(touched :!tools :!samples :!Documentation :!MAINTAINERS) ]] || compile_kernel
		[[ -z $(touched tools/testing/selftests samples) ]] || in_walk "$HARNESS/selftests.sh"
		[[ -z $(touched tools/perf tools/lib) ]] || PERF='' PERF_OPTIONS=EXTRA_CFLAGS=-O0 in_walk "$HARNESS/perf.sh"
	done
}

for arch in x86_64 arm arm64; do ARCH=$arch build kernel; done
rm -rf "$walk/linux"
git clone -q --shared --no-checkout "$SRC" "$walk/linux"
for commit in $(git -C "$SRC" rev-list --reverse base..HEAD); do
	check "builds: $(git -C "$SRC" log -1 --format=%s "$commit")" compile
done
