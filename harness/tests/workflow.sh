#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The make targets that handle patches, on a toy Linux and a toy series.
unset BASE BUILD TREE LINUX PARTS
. "$(dirname "$0")/../tap.sh"
unset BASE BUILD TREE LINUX

export GIT_CONFIG_SYSTEM=/dev/null GIT_CONFIG_GLOBAL=$TMP/gitconfig
printf '[user]\nname = A User\nemail = user@example.org\n[diff]\nnoprefix = true\n' >"$GIT_CONFIG_GLOBAL"

# toy_linux FOLDER VERSION PATCHLEVEL
toy_linux() {
	mkdir -p "$1"/{kernel,tools}
	printf 'VERSION = %s\nPATCHLEVEL = %s\nSUBLEVEL = 1\n' "$2" "$3" >"$1/Makefile"
	echo '*.o' >"$1/.gitignore"
	touch "$1/Kbuild"
	seq 20 | tee "$1"/{kernel/core.c,kernel/other.c} >"$1/tools/tool.c"
	git init -q "$1"
	(cd "$1" && commit Upstream)
}

# commit SUBJECT [PART]
commit() { git add -A && git commit -qm "$1" ${2:+-m "Why." -m "Part: $2"}; }

mk() { make -s -C "$work/project" LINUX="$work/linux" "$@"; }
snapshot() { (cd "$1" && find . -path ./build -prune -o -type f -printf '%p %m ' -exec sha1sum {} \; | sort); }

# Each test gets a copy of a project with three patches, and starts in its editable tree.
toy() {
	work=$(mktemp -dp "$TMP")
	cp -a "$TMP"/template/{project,linux} "$work"
	cd "$(mk tree)"
	"$@"
}

make_template() {
	work=$TMP/template
	toy_linux "$work/linux" 7 3
	mkdir -p "$work/project/patches/7.3"
	cp -r "$ROOT/Makefile" "$ROOT/COPYING" "$HARNESS" "$work/project"
	touch "$work/project/patches/7.3/series"
	printf 'Toy subject\n\nToy body\n' >"$work/project/patches/7.3/cover-letter"
	cd "$(mk tree)"
	sed -i 's/^10$/ten/' kernel/core.c
	commit "Change the core" core
	echo new >kernel/new.c
	echo run >tools/run
	chmod +x tools/run
	commit "Add files" cputime
	sed -i 's/^10$/ten/' tools/tool.c
	commit "Fix the tool" tools
	mk export
	rm -r "$work/project/build"
}

stores_each_line_once() {
	same "$(cat "$work/project/kernel/new.c")" new
	test -x "$work/project/tools/run"
	test -x tools/run
	same "$(grep -rc '^+new' "$work/project/patches" | grep -vc ':0$')" 0
	same "$(git log --format=%s base..)" $'Fix the tool\nAdd files\nChange the core'
}

round_trip() {
	local before
	before=$(snapshot "$work/project")
	mk export
	same "$(snapshot "$work/project")" "$before"
}

dropping_a_patch_drops_its_files() {
	git rebase -q --onto HEAD~2 HEAD~1
	mk export
	test ! -e "$work/project/kernel"
	same "$(cat "$work/project/patches/7.3/series")" $'0001-Change-the-core.patch\n0002-Fix-the-tool.patch'
}

# export_refuses PATTERN
export_refuses() {
	local before
	before=$(snapshot "$work/project")
	refuses "$1" mk export
	same "$(snapshot "$work/project")" "$before"
}

export_refuses_unfit_trees() {
	echo more >>kernel/new.c
	export_refuses 'is dirty'
	commit "Edit it" cputime
	export_refuses "'Edit it' edits kernel/new.c"
	git reset -q --hard HEAD^
	echo more >>kernel/other.c
	commit "No part"
	export_refuses "needs a trailer"
}

export_keeps_edits_in_the_project() {
	echo edited >"$work/project/kernel/new.c"
	export_refuses 'has changed since'
	mk tree
	same "$(cat kernel/new.c)" edited
	mk export
}

tree_keeps_unexported_work() {
	local head
	echo more >>kernel/other.c
	mk tree
	commit "Unexported" core
	head=$(git rev-parse HEAD)
	mk tree
	echo edited >"$work/project/kernel/new.c"
	refuses 'unexported commits' mk tree
	same "$(git rev-parse HEAD)" "$head"
	git rebase -q --onto incoming stored
	mk export FORCE=1
	same "$(cat "$work/project/kernel/new.c")" edited
	grep -q Unexported "$work/project/patches/7.3/series"
}

names_the_patch_and_allows_no_fuzz() {
	sed -i 's/^7$/seven/' "$work/linux/tools/tool.c"
	refuses '0003-Fix-the-tool.patch does not apply' mk series
	git -C "$work/linux" checkout -q .
	mk series
}

rewrites_only_what_changed() {
	local source=$work/project/build/7.3/linux
	touch "$work/before"
	sleep 0.05
	echo edited >"$work/project/kernel/new.c"
	mk source
	same "$(find "$source"/{kernel,tools} -type f -newer "$work/before" -printf %f)" new.c
}

reads_linux_only() {
	local before
	touch "$work/linux/kernel/core.o"
	before=$(snapshot "$work/linux")
	mk series
	same "$(snapshot "$work/linux")" "$before"
	test ! -e "$work/project/build/7.3/linux/kernel/core.o"
}

recovers_from_a_cut_tarball() {
	git -C "$work/linux" archive --prefix=linux/ -o "$work/whole.tar" HEAD
	head -c 3000 "$work/whole.tar" >"$work/linux.tar"
	refuses 'Unpacking Linux failed' mk series LINUX="$work/linux.tar"
	touch "$work/project/build/7.3/linux/.git/index.lock"
	cp "$work/whole.tar" "$work/linux.tar"
	mk series LINUX="$work/linux.tar"
	grep -q ten "$work/project/build/7.3/linux/kernel/core.c"
}

archive_repeats() {
	local archive first
	archive=$(mk dist)
	first=$(sha1sum <"$archive")
	rm -rf "$work/project/build"
	sleep 1
	GIT_CONFIG_GLOBAL=/dev/null mk dist
	same "$(sha1sum <"$archive")" "$first"
	grep -q '^Subject: \[PATCH 0/3\] Toy subject' "$work"/project/build/series/0000-*
	grep -q '^Toy body' "$work"/project/build/series/0000-*
}

apply_makes_a_branch() {
	cd "$work/linux"
	local upstream
	upstream=$(git branch --show-current)
	mk apply
	same "$(git branch --show-current) $(git rev-list --count "$upstream..")" "perf-cputime 3"
	same "$(git status --porcelain)$(git log --format=%B | grep ^Part:)" ""
	same "$(git log -1 --format=%an)" "$AUTHOR_NAME"
	git switch -q "$upstream"
	refuses 'perf-cputime exists' mk apply
	mk apply PARTS=cputime
	same "$(git log --format=%s "$upstream..")" $'Add files\nChange the core'
}

# apply_refuses PATTERN [VARIABLE=VALUE]
apply_refuses() {
	local before
	before=$(snapshot "$work/linux")
	refuses "$1" mk apply "${@:2}"
	same "$(snapshot "$work/linux")" "$before"
}

apply_leaves_unfit_trees_alone() {
	cd "$work/linux"
	apply_refuses 'PARTS=nonsense' PARTS=nonsense
	sed -i 's/^10$/other/' tools/tool.c
	apply_refuses 'is dirty'
	commit Conflict
	apply_refuses '0003-Fix-the-tool.patch does not apply'
	sed -i 's/^PATCHLEVEL.*/PATCHLEVEL = 30/' Makefile
	commit Newer
	apply_refuses 'is Linux 7.30.1'
}

older_base_shares_patches() {
	local tree=$PWD patches=$work/project/patches
	toy_linux "$work/old" 6 12
	sed -i 1d "$work/old/kernel/core.c"
	mkdir "$patches/6.12"
	touch "$patches/6.12/series"
	git format-patch -q --src-prefix=a/ --dst-prefix=b/ -o "$work/mail" base..HEAD^
	cd "$(mk tree BASE=6.12 LINUX="$work/old")"
	git am -q "$work"/mail/*
	echo old >>kernel/other.c
	commit "Only here" core
	mk export BASE=6.12
	same "$(ls "$patches/6.12")" $'0003-Only-here.patch\nseries'

	cd "$tree"
	git reset -q --hard base
	git cherry-pick stored stored~2 stored~1
	mk export
	mk series BASE=6.12 LINUX="$work/old"
	test -f "$work"/project/build/series/0001-Change-the-core.patch
}

path_with_a_space() {
	mv "$work/project" "$work/a project"
	mv "$work/linux" "$work/my linux"
	cd "$work/a project"
	refuses 'with a space' make run
	make series BUILD="$work/build" LINUX="$work/my linux"
	make apply LINUX="$work/my linux"
}

refuses_bad_variables() {
	refuses 'ARCH=mips' mk run ARCH=mips
	refuses 'BASE=5.4' mk run BASE=5.4
	refuses 'does not exist' mk series LINUX="$work/none"
	refuses 'not a Linux source tree' mk series LINUX="$work/project/patches"
	refuses 'no suite' mk test SUITES=none
}

runner_counts_silence_and_death() {
	cd "$work/project/harness"
	rm -r tests/*
	printf 'echo "ok 1"; echo "# not ok"; echo "ok 2 # SKIP why"\n' >tests/good.sh
	same "$(./test.sh | tail -n 2)" $'1 skipped\n1 passed, 0 failed'
	echo 'echo "ok 1"; exit 3' >tests/dies.sh
	echo 'echo "not ok 1"' >tests/fails.sh
	touch tests/silent.sh
	refuses '^2 passed, 3 failed$' ./test.sh
}

check "a toy series is exported" make_template
for test in stores_each_line_once round_trip dropping_a_patch_drops_its_files export_refuses_unfit_trees \
	export_keeps_edits_in_the_project tree_keeps_unexported_work names_the_patch_and_allows_no_fuzz \
	rewrites_only_what_changed reads_linux_only recovers_from_a_cut_tarball archive_repeats \
	apply_makes_a_branch apply_leaves_unfit_trees_alone older_base_shares_patches path_with_a_space \
	refuses_bad_variables runner_counts_silence_and_death; do
	check "${test//_/ }" toy "$test"
done
