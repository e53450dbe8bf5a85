#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# assemble.sh [--mailable] COMMIT: in the current repository, turn the stored
# series into commits on top of COMMIT and print the last. Touches no work tree.
# --mailable keeps only PARTS and drops the Part: trailers.
. "$(dirname "$0")/lib.sh"
. "$HARNESS/store.sh"

parts='' filter=''
if [[ $1 == --mailable ]]; then
	shift
	parts=${PARTS:-} filter='/^Part: /d'
	parts=${parts//,/ }
fi
for part in $parts; do
	case $part in
	cputime | aperfmperf) parts+=" core" ;;
	core | armv7 | tools) ;;
	*) die "PARTS=$part: choose from core, cputime, aperfmperf, armv7 and tools" ;;
	esac
done

add_file() {
	local mode=100644
	[[ -f $ROOT/$1 ]] || die "$name adds $1, which is missing"
	[[ -x $ROOT/$1 ]] && mode=100755
	git cat-file -e "$tip:$1" 2>/dev/null && die "$name does not apply: $1 exists already"
	echo "$mode $(git hash-object -w --no-filters "$ROOT/$1")	$1"
}

# The same two commands as in tools/perf/pmu-events/Build.
regenerate() {
	local folder=$TMP/${GENERATED%/*}
	git archive "$(git write-tree)" "${GENERATED%/*}" | tar -xC "$TMP"
	/usr/bin/python3 "$folder/make_legacy_cache.py" >"$folder/arch/common/common/legacy-cache.json"
	/usr/bin/python3 "$folder/jevents.py" none none "$folder/arch" "$TMP/$GENERATED"
	git update-index --cacheinfo "100644,$(git hash-object -w "$TMP/$GENERATED"),$GENERATED"
	rm -r "$folder"
}

export GIT_INDEX_FILE=$TMP/index
tip=$(git rev-parse "$1^{commit}")
git read-tree "$tip"
patch_files >"$TMP/patches"
while read -r patch; do
	[[ -z $parts || " $parts " == *" $(part_of "$patch") "* ]] || continue
	name=$(realpath --relative-to="$ROOT" "$patch")
	diff_of "$patch" >"$TMP/diff"
	new_files_of "$patch" | while read -r file; do add_file "$file"; done >"$TMP/added"

	if [[ -s $TMP/diff ]]; then
		git apply --cached --whitespace=nowarn "$TMP/diff" ||
			die "$name does not apply to Linux $(version_of "$1")"
	fi
	git update-index --index-info <"$TMP/added"
	if grep -qxF "Regenerates: $GENERATED" "$patch"; then regenerate; fi
	tip=$(message_of "$patch" | sed "$filter" | git stripspace | git commit-tree -p "$tip" "$(git write-tree)")
done <"$TMP/patches"
echo "$tip"
