#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# tree.sh make|export: the editable git tree, and the way back. The tree records
# its last commit that matched this repository (refs/stored), and what the
# repository then held (series.hash), to tell which side has changed since.
. "$(dirname "$0")/lib.sh"

tree=${TREE:-$BUILD/$BASE/tree}

# The user's own git settings apply in the tree, so store.sh stays in a subshell.
hash=$(. "$HARNESS/store.sh"; store_hash)

mark_in_step() {
	git update-ref refs/stored HEAD
	git config series.hash "$(. "$HARNESS/store.sh"; store_hash)"
}

make_tree() {
	[[ -z $TREE ]] || die "make tree takes no TREE=; the tree goes under BUILD="
	if [[ ! -e $tree ]]; then
		rm -rf "$tree.part"
		step "Checking out the tree" git clone "$SRC" "$tree.part"
		(cd "$tree.part" && git remote remove origin && mark_in_step)
		mv "$tree.part" "$tree"
	fi
	cd "$tree"
	if [[ $(git config series.hash) != "$hash" || $(git rev-parse base) != $(git -C "$SRC" rev-parse base) ]]; then
		require_clean
		git fetch -q --no-tags "$SRC" +series:refs/incoming +base:refs/incoming-base
		[[ $(git rev-parse HEAD) == $(git rev-parse refs/stored) ]] ||
			die "$tree has unexported commits, and this repository has changed too." \
				"The repository's series is now 'incoming' there; see docs/contributing.md"
		git reset -q --keep refs/incoming
		git tag -f base refs/incoming-base >/dev/null
		mark_in_step
	fi
	echo "$tree"
}

export_tree() {
	[[ -e $tree/.git ]] || die "there is no tree at $tree; run 'make tree' first"
	cd "$tree"
	require_clean
	[[ $(git config series.hash) == "$hash" || ${FORCE:-} == 1 ]] ||
		die "this repository's series has changed since 'make tree', and an export would undo that." \
			"Run 'make tree', or overwrite it with FORCE=1"
	"$HARNESS/disassemble.sh" base HEAD
	mark_in_step
	say "Exported $(git rev-list --count base..) patches"
}

"$1_tree"
