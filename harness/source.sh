#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Make $SRC a git checkout of upstream Linux (tag "base") plus the series. Only
# files whose content changes are rewritten, so kbuild redoes no more than it must.
. "$(dirname "$0")/lib.sh"
. "$HARNESS/store.sh"

# Files go straight into one lightly compressed pack.
import=(git -c core.bigFileThreshold=1 -c pack.compression=1)

commit_base() {
	local commit
	commit=$(git commit-tree -m "Linux $(version_of "$1")" "$1")
	require_base "$commit" "$origin"
	git tag -f base "$commit" >/dev/null
}

import_tarball() {
	find . -mindepth 1 -maxdepth 1 ! -name .git -exec rm -rf {} +
	rm -f .git/index
	tar -xmf "$origin" --strip-components=1 --no-same-owner --exclude=.git
	"${import[@]}" add --all --force
	commit_base "$(git write-tree)"
}

# Its ignored files, such as objects, stay behind.
import_folder() {
	[[ -f $origin/Kbuild ]] || die "$origin is not a Linux source tree"
	local -x GIT_INDEX_FILE=$SRC/.git/folder-index
	"${import[@]}" --git-dir="$SRC/.git" --work-tree="$origin" -C "$origin" add --all
	commit_base "$(git write-tree)"
}

apply_series() {
	local tip
	tip=$("$HARNESS/assemble.sh" base)
	git update-ref refs/heads/series "$tip"
	git reset --hard
}

[[ $BUILD$SRC != *[[:space:]:]* ]] ||
	die "Linux cannot be built in a path with a space or a colon; pass BUILD=/some/other/folder"

if [[ $TREE ]]; then
	git -C "$TREE" rev-parse -q --verify base >/dev/null || die "TREE=$TREE is not a tree from 'make tree'"
	exit
fi

origin=${LINUX:-$BUILD/downloads/linux-$BASE.tar.xz}
[[ $LINUX ]] || "$HARNESS/download.sh" linux "$origin"
[[ -e $origin ]] || die "LINUX=$origin does not exist"

lock "$SRC"
git -c init.defaultBranch=series init -q "$SRC"
cd "$SRC"
git config gc.auto 0
rm -f .git/*.lock # left by an interrupted run

if [[ -d $origin ]]; then
	rm -f .git/tarball.stamp
	step "Reading Linux" import_folder
else
	key=$(stat -c '%n %s %Y' "$origin")
	if ! up_to_date .git/tarball.stamp "$key"; then
		rm -f .git/series.stamp
		step "Unpacking Linux" import_tarball
		echo "$key" >.git/tarball.stamp
	fi
fi

key=$(git rev-parse base; store_hash; cat "$HARNESS"/{assemble,store}.sh | sha1sum)
up_to_date .git/series.stamp "$key" && exit
step "Applying the series" apply_series
echo "$key" >.git/series.stamp
