#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The real series: its stored form is canonical, and its mailable form applies.
. "$(dirname "$0")/../tap.sh"
. "$HARNESS/store.sh"

round_trip() {
	local copy=$TMP/copy ignore=()
	mkdir "$copy"
	cp -r "$HARNESS" "$copy"
	cd "$SRC"
	cp -r "$ROOT/patches" "$copy"
	rm "$copy/patches/$BASE/series"
	"$copy/harness/disassemble.sh" base HEAD
	# Another point release moves the hunks.
	[[ $(version_of base) == "$PINNED" ]] || ignore=(-I '^@@ ')
	diff -ru "${ignore[@]}" "$ROOT/patches" "$copy/patches"
	new_files "$PATCHES" | while read -r file; do git diff --no-index "$ROOT/$file" "$copy/$file"; done
}

no_stray_files() {
	local folder
	for folder in "$ROOT"/patches/*; do new_files "$folder"; done >"$TMP/added"
	cd "$ROOT"
	same "$(git ls-files '*/*' :!{.ci,docs,harness,patches} | grep -vxFf "$TMP/added")" ""
}

# am FOLDER: onto upstream, in a clone that checks out only what git am asks for.
am() {
	rm -rf "$TMP/linux"
	git clone -q --shared --no-checkout "$SRC" "$TMP/linux"
	cd "$TMP/linux"
	git update-ref --no-deref HEAD "base^{commit}"
	git read-tree HEAD
	git am -q "$1"/*.patch
}

archive_applies() {
	lock "$BUILD/series"
	PARTS='' build series
	tar -xf "$(PARTS='' "$HARNESS/dist.sh")" -C "$TMP"
	am "$TMP"/perf-cputime-*
	same "$(git rev-parse 'HEAD^{tree}')" "$(git -C "$SRC" rev-parse 'HEAD^{tree}')"
	same "$(git log --format=%B base.. | grep -c '^Part:')" 0
}

part_applies() {
	cd "$SRC"
	[[ $(PARTS=$1 "$HARNESS/assemble.sh" --mailable base) != $(git rev-parse base) ]]
}

build source
check "a round trip changes nothing" round_trip
check "every in-tree file here belongs to a patch" no_stray_files
check "git am applies the archive to upstream, and gives the tree that we test" archive_applies
for part in $(patch_files | while read -r patch; do part_of "$patch"; done | sort -u); do
	check "the part $part applies on its own" part_applies "$part"
done
