#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The Sphinx pages that the series adds, and the man pages that it edits, build without warnings.
. "$(dirname "$0")/../../tap.sh"
. "$HARNESS/store.sh"

# Our pages alone, with the kernel's own settings and extensions. The pages of
# upstream that they refer to are present, but empty.
sphinx() {
	local pages
	mapfile -t pages < <(new_files "$PATCHES" | grep '^Documentation/.*\.rst$')
	cd "$SRC"
	cp --parents MAINTAINERS "${pages[@]:?}" "$TMP"
	printf 'Index\n=====\n\n.. toctree::\n   :glob:\n\n   */**\n' >"$TMP/Documentation/index.rst"
	srctree=$SRC PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3 -m sphinx -q -W --keep-going -b html \
		-c "$SRC/Documentation" "$TMP/Documentation" "$TMP/html"
}

abi_files() {
	mkdir -p "$TMP/abi/testing"
	cd "$SRC"
	new_files "$PATCHES" | grep ^Documentation/ABI/ | xargs cp -t "$TMP/abi/testing"
	same "$(PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3 tools/docs/get_abi.py --dir "$TMP/abi" validate 2>&1)" ""
}

# man_page NAME
man_page() {
	mkdir -p "$TMP/man"
	PATH=/usr/bin:$PATH make -s -C "$SRC/tools/perf/Documentation" OUTPUT="$TMP/man/" "$TMP/man/$1.1" 2>"$TMP/warnings" >/dev/null
	test -s "$TMP/man/$1.1"
	same "$(grep -v '^Note: Writing' "$TMP/warnings")" ""
}

if [[ $BASE != "$MAINLINE" ]]; then
	skip "documentation" "the pages are checked on Linux $MAINLINE"
	exit
fi
"$HARNESS/packages.sh" docs
build source
check "Sphinx pages" sphinx
check "ABI files" abi_files
for page in $(git -C "$SRC" diff --name-only base -- 'tools/perf/Documentation/perf-*.txt'); do
	check "man page ${page##*/}" man_page "$(basename "$page" .txt)"
done
