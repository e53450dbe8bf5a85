#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Commit the series, or its PARTS, to a new branch of the git tree LINUX.
. "$(dirname "$0")/lib.sh"

: "${BRANCH:=perf-cputime${PARTS:+-${PARTS//[ ,]/+}}}"
[[ $LINUX ]] || die "name your git tree: make apply LINUX=path"
[[ -e $LINUX/.git ]] || die "$LINUX is not the top of a git tree"
cd "$LINUX"
require_clean
git check-ref-format --branch "$BRANCH" >/dev/null
git show-ref -q --verify "refs/heads/$BRANCH" && die "the branch $BRANCH exists; choose another with BRANCH="
head=$(git rev-parse HEAD)

# In a scratch repository, so that a conflict leaves nothing behind in the user's.
git clone -q --shared --bare . "$TMP/git"
(
	. "$HARNESS/store.sh"
	cd "$TMP/git"
	require_base "$head" "$LINUX"
	"$HARNESS/assemble.sh" --mailable "$head" >"$TMP/tip"
	git update-ref refs/series "$(<"$TMP/tip")"
)
tip=$(<"$TMP/tip")
git fetch -q --no-tags --no-write-fetch-head --no-auto-gc "$TMP/git" refs/series
git switch -q --no-overwrite-ignore -c "$BRANCH" "$tip"
say "Committed $(git rev-list --count "$head..") patches to the new branch $BRANCH of $LINUX"
