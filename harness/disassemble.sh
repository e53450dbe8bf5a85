#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# disassemble.sh FROM TO: store the current repository's commits FROM..TO as the
# series. Reads only git objects, and writes nothing unless every commit is fit.
. "$(dirname "$0")/lib.sh"
. "$HARNESS/store.sh"

from=$1 to=$2
changes() { git -c core.quotePath=false diff-tree -r --no-renames "$commit^" "$commit" "$@"; }
without_line_numbers() { sed 's/^@@ .*/@@/' "$1"; }

store_commit() {
	local subject file
	subject=$(git log -1 --format=%s "$commit")
	git log -1 --format=%B "$commit" | git stripspace >"$TMP/message"
	grep -qE '^(---([[:space:]]|$)|diff -|Index: )' "$TMP/message" &&
		die "'$subject': git am would cut its message at a line that starts with ---, diff or Index:"
	grep -qxE 'Part: (core|cputime|aperfmperf|armv7|tools)' "$TMP/message" ||
		die "'$subject' needs a trailer 'Part: core', cputime, aperfmperf, armv7 or tools"

	changes --name-only --diff-filter=a >"$TMP/edited"
	changes --name-only --diff-filter=A >"$TMP/added"
	[[ -s $TMP/edited || -s $TMP/added ]] || die "'$subject' is empty"
	file=$(grep -m1 -xFf "$TMP/new-files" "$TMP/edited") &&
		die "'$subject' edits $file, which an earlier patch adds; fold the edit into that patch"
	file=$(grep -m1 -E '^([^/]*$|(harness|patches|docs|build|\.ci)/)' "$TMP/added") &&
		die "'$subject' adds $file, which has no place in this repository"
	cat "$TMP/added" >>"$TMP/new-files"

	cat "$TMP/message"
	echo ---
	sed 's/^/Adds: /' "$TMP/added"
	if grep -qxF "$GENERATED" "$TMP/edited"; then echo "Regenerates: $GENERATED"; fi
	changes --patch --diff-filter=a -- . ":!$GENERATED" | sed '/^index /d'
}

require_base "$from" "the tree"
git merge-base --is-ancestor "$from" "$to" || die "$to is not on top of $from"
[[ -z $(git rev-list --merges "$from..$to") ]] || die "the series cannot hold a merge; rebase instead"

mkdir "$TMP/patches"
touch "$TMP/new-files" "$TMP/patches/series"
number=0
for commit in $(git rev-list --reverse "$from..$to"); do
	slug=$(git log -1 --format=%f "$commit" | cut -c-60)
	printf -v entry %04d-%s.patch $((++number)) "$slug"
	store_commit >"$TMP/patches/$entry"
	shared=("$ROOT/patches/$MAINLINE"/????-"$slug.patch")
	if [[ $BASE != "$MAINLINE" && ${#shared[@]} == 1 && -f ${shared[0]} ]] &&
		cmp -s <(without_line_numbers "${shared[0]}") <(without_line_numbers "$TMP/patches/$entry"); then
		rm "$TMP/patches/$entry"
		entry="../$MAINLINE/????-$slug.patch"
	fi
	echo "$entry" >>"$TMP/patches/series"
done

# Read before writing: another base may share patches that are about to go.
mkdir -p "$PATCHES"
touch "$TMP/used-elsewhere"
for folder in "$ROOT"/patches/*; do
	[[ $folder == "$PATCHES" ]] || new_files "$folder" >>"$TMP/used-elsewhere" || true
done
if [[ -f $PATCHES/series ]]; then
	{ new_files || true; } | { grep -vxFf "$TMP/used-elsewhere" -f "$TMP/new-files" || true; } |
		while read -r file; do
			rm -f "$ROOT/$file"
			(cd "$ROOT" && rmdir -p --ignore-fail-on-non-empty "${file%/*}")
		done
fi

rm -f "$PATCHES"/*.patch
cp "$TMP"/patches/* "$PATCHES"
while read -r file; do
	read -r mode _ blob _ < <(git ls-tree "$to" -- "$file")
	git cat-file blob "$blob" | install -D -m "${mode: -3}" /dev/stdin "$ROOT/$file"
done <"$TMP/new-files"
