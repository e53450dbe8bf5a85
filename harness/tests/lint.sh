#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# checkpatch and shellcheck.
. "$(dirname "$0")/../tap.sh"
. "$HARNESS/store.sh"

# The sign-off is for the person who mails the series to add. FILE_PATH_CHANGES
# asks about MAINTAINERS for every new file, whether or not an entry covers it.
# User-space code cannot avoid the C library's CamelCase, such as PRIu64.
checkpatch() {
	local ignore=FILE_PATH_CHANGES
	grep -qP '^\+\+\+ b/(?!tools/|samples/|MAINTAINERS)' "$1" || ignore+=,CAMELCASE
	# Upstream's help text for its fields is one string on ten lines.
	! grep -q '^+++ b/tools/perf/builtin-script.c' "$1" || ignore+=,SPLIT_STRING
	cd "$SRC"
	PATH=/usr/bin:$PATH scripts/checkpatch.pl --strict --quiet --show-types --no-signoff --ignore "$ignore" "$1"
}

# shell_scripts FILE...
shell_scripts() { awk 'FNR == 1 && (FILENAME ~ /\.sh$/ || /^#!.*sh$/) { print FILENAME } { nextfile }' "$@"; }

lint_harness() {
	local files
	cd "$ROOT"
	mapfile -t files < <(find .ci harness -type f)
	shell_scripts "${files[@]}" | xargs shellcheck
}

# In the Linux tree, where the files that they source are.
lint_series() {
	local files
	cd "$SRC"
	mapfile -t files < <(new_files "$PATCHES")
	shell_scripts "${files[@]}" | xargs -r shellcheck -x -P SCRIPTDIR
}

(lock "$BUILD/series"; PARTS='' build series; cp -r "$BUILD/series" "$TMP")
for patch in "$TMP"/series/*.patch; do
	# The output of upstream's generator is not ours to lint.
	perl -0pi -e "s{^diff --git a/$GENERATED .*?(?=^diff --git |\\z)}{}ms" "$patch"
	check "checkpatch: ${patch##*/}" checkpatch "$patch"
done
check "shellcheck: the harness" lint_harness
check "shellcheck: the scripts that the series adds" lint_series
