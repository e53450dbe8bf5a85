#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Write the mailable series, or its PARTS, to $BUILD/series.
. "$(dirname "$0")/lib.sh"
. "$HARNESS/store.sh"

cd "$SRC"
tip=$("$HARNESS/assemble.sh" --mailable base)
git format-patch -q --cover-letter --zero-commit --no-signature --no-renames -o "$TMP/series" "base..$tip"

# The letter's first line is its subject; the rest, after a blank line, its body.
letter=$ROOT/patches/$MAINLINE/cover-letter
subject=$(head -n 1 "$letter") body=$(tail -n +3 "$letter"; printf '\nGenerated against Linux %s.' "$(version_of base)") \
	perl -0pi -e 's/\*\*\* SUBJECT HERE \*\*\*/$ENV{subject}/; s/\*\*\* BLURB HERE \*\*\*/$ENV{body}/' \
	"$TMP/series/0000-cover-letter.patch"
# An empty patch would stop "git am *.patch".
mv "$TMP"/series/0000-cover-letter.{patch,eml}

rm -rf "$BUILD/series"
mv "$TMP/series" "$BUILD/series"
say "Wrote $(git rev-list --count "base..$tip") patches and a cover letter to $BUILD/series"
