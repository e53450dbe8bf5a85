# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the scripts that source this use its variables
# The stored form of the series. A patch is its message, a "---" line, an
# "Adds: PATH" line for each new file, and its diff of the files that Linux has.
# A "Regenerates:" line stands for the diff of this one:
GENERATED=tools/perf/pmu-events/empty-pmu-events.c

# Neither the user's git settings nor the clock may show in what we generate.
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
export GIT_{AUTHOR,COMMITTER}_NAME="$AUTHOR_NAME"
export GIT_{AUTHOR,COMMITTER}_EMAIL="$AUTHOR_EMAIL"
export GIT_{AUTHOR,COMMITTER}_DATE="2027-01-05T12:00:00Z"

# patch_files [FOLDER]: the patches in order. Those that an older base shares
# with mainline are listed with a wildcard for the number, as ../7.3/????-name.patch.
patch_files() {
	local folder=${1:-$PATCHES} entry matches
	[[ -f $folder/series ]] || die "$folder/series is missing"
	while read -r entry; do
		# shellcheck disable=SC2206 # the entry may be a pattern
		matches=("$folder"/$entry)
		[[ ${#matches[@]} == 1 && -f ${matches[0]} ]] || die "$folder/series names $entry, which is missing"
		echo "${matches[0]}"
	done <"$folder/series"
}

message_of() { sed '/^---$/,$d' "$1"; }
part_of() { message_of "$1" | sed -n 's/^Part: //p'; }
diff_of() { sed -n '/^diff --git /,$p' "$1"; }
new_files_of() { sed -n '/^diff --git /q; /^---$/,$s/^Adds: //p' "$1"; }

# new_files [FOLDER]: every file that the series adds.
new_files() {
	local patch
	patch_files "$@" | while read -r patch; do new_files_of "$patch"; done
}

# store_hash: changes whenever the stored series does.
store_hash() {
	{
		patch_files | xargs -rd '\n' cat
		new_files "$PATCHES" | (cd "$ROOT" && xargs -rd '\n' sh -c 'cat "$@"; find "$@" -perm -u+x' sh) 2>&1 || true
	} | sha1sum
}

# version_of COMMIT: the Linux version in the current repository, such as 7.3.11.
version_of() {
	git show "$1:Makefile" 2>/dev/null |
		awk '/^(VERSION|PATCHLEVEL|SUBLEVEL) =/ { printf "%s%s", dot, $3; dot = "." }' || true
}

# require_base COMMIT NAME
require_base() {
	local version
	version=$(version_of "$1")
	[[ $version ]] || die "$2 is not a Linux source tree"
	[[ $version == "$BASE".* ]] ||
		die "$2 is Linux $version, but BASE=$BASE; the series supports BASE=7.3 and BASE=6.12"
}
