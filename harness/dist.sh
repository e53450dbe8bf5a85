#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Pack $BUILD/series. The same series always gives the same archive.
. "$(dirname "$0")/lib.sh"
. "$HARNESS/store.sh"

linux=$(cd "$SRC" && version_of base)
name=perf-cputime-$RELEASE${PARTS:+-${PARTS//[ ,]/+}}-linux-$linux
cp -r "$BUILD/series" "$TMP/$name"
cp "$ROOT/COPYING" "$TMP/$name"
cat >"$TMP/$name/README" <<END
In a git tree of Linux $linux, or of another $BASE.y:

	git am /path/to/$name/*.patch

0000-cover-letter.eml describes the series.
END

mkdir -p "$BUILD/dist"
tar -C "$TMP" --sort=name --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX \
	--mtime="$GIT_AUTHOR_DATE" -czf "$BUILD/dist/$name.tar.gz" "$name"
echo "$BUILD/dist/$name.tar.gz"
