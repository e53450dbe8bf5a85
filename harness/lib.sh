# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the scripts that source this use its variables
# Settings, paths and the few functions that every script shares.

set -euo pipefail
shopt -s inherit_errexit

say() { printf '%s\n' "$*" >&2; }
die() { say "error: $*"; exit 1; }

# Our own make must not pass its variables and flags on to the kernel's.
unset MAKEFLAGS MAKELEVEL MFLAGS MAKEOVERRIDES

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
HARNESS=$ROOT/harness
BUILD=$(realpath -m "${BUILD:-$ROOT/build}")
TREE=${TREE:+$(realpath -m "$TREE")}
LINUX=${LINUX:+$(realpath -m "$LINUX")}
RELEASE=1.0
AUTHOR_NAME="Perfcputime maintainers"
AUTHOR_EMAIL=maintainers@users.noreply.perfcputime.example
MAINLINE=7.3
ARCH=${ARCH:-x86_64}
: "${BASE:=$MAINLINE}" "${FLAVOR:=}" "${JOBS:=$(nproc)}"
export BUILD TREE LINUX BASE ARCH FLAVOR JOBS

case $BASE in
7.3) PINNED=7.3.11 DEBIAN_SUITE=trixie-backports ;;
6.12) PINNED=6.12.117 DEBIAN_SUITE=trixie ;;
*) die "BASE=$BASE: choose 7.3 or 6.12" ;;
esac

PATCHES=$ROOT/patches/$BASE
SRC=${TREE:-$BUILD/$BASE/linux}
OBJ=$BUILD/$BASE/obj
[[ -z $TREE ]] || OBJ=$BUILD

# choose_arch ARCH: set all that depends on it.
choose_arch() {
	ARCH=$1
	case $ARCH in
	x86_64) CROSS='' DEBIAN_ARCH=amd64 IMAGE=arch/x86/boot/bzImage ;;
	arm64) CROSS=aarch64-linux-gnu- DEBIAN_ARCH=arm64 IMAGE=arch/arm64/boot/Image ;;
	arm) CROSS=arm-linux-gnueabihf- DEBIAN_ARCH=armhf IMAGE=arch/arm/boot/zImage ;;
	*) die "ARCH=$ARCH: choose x86_64, arm64 or arm" ;;
	esac
	[[ -z $FLAVOR || $ARCH/$FLAVOR =~ ^x86_64/(rt|debug)$ ]] || die "FLAVOR=$FLAVOR: choose rt or debug, on x86_64"
	KERNEL_OBJ=$OBJ/kernel-$ARCH${FLAVOR:+-$FLAVOR}
	SELFTESTS=$OBJ/selftests-$ARCH
	FRAGMENTS=("$HARNESS"/configs/{common,"$ARCH"}.config ${FLAVOR:+"$HARNESS/configs/rt.config"})
	[[ $FLAVOR != debug ]] || FRAGMENTS+=("$HARNESS/configs/debug.config")
}
choose_arch "$ARCH"

# Removed when the script ends.
TMP=$(mktemp -d)
trap 'rm -rf "$TMP"' EXIT

# step NAME COMMAND...: run a long command, keeping a log and showing progress.
step() {
	local log=$BUILD/logs/${1//[^[:alnum:]_.]/-}.log start=$SECONDS
	say "$1 (log: ${log#"$PWD"/})"
	mkdir -p "$BUILD/logs"
	# Not under "if" or "||", which would switch off "set -e" inside the command.
	set +e
	(set -e; "${@:2}") </dev/null 2>&1 | tee "$log" | progress
	local status=${PIPESTATUS[0]}
	set -e
	((status == 0)) || { tail -n 30 "$log" >&2; die "$1 failed; see $log"; }
}

progress() {
	local line next=$((SECONDS + 30))
	while read -r line; do
		((SECONDS >= next)) || continue
		say "  $((SECONDS - start)) s: ${line:0:70}"
		next=$((SECONDS + 30))
	done
}

# lock FILE: wait for other runs that write to the same place; held until exit.
lock() {
	local fd
	mkdir -p "$(dirname "$1")"
	exec {fd}>"$1.lock"
	flock "$fd"
}

# require_clean: the current git tree has no edits, and git is not in mid-operation.
require_clean() {
	local state
	for state in rebase-merge rebase-apply MERGE_HEAD CHERRY_PICK_HEAD; do
		[[ ! -e $(git rev-parse --git-path $state) ]] || die "$PWD is in the middle of a rebase, am or merge"
	done
	state=$(git --no-optional-locks status --porcelain --untracked-files=normal)
	[[ -z $state ]] || die "$PWD is dirty; commit or remove:"$'\n'"$(head <<<"$state")"
}

# kmake OBJECTS ARGS...: the kernel's make. Fixed names keep builds repeatable.
kmake() {
	make -C "$SRC" -j"$JOBS" O="$1" ARCH="${KERNEL_ARCH:-$ARCH}" CROSS_COMPILE="$CROSS" LOCALVERSION= \
		KBUILD_BUILD_USER=harness KBUILD_BUILD_HOST=harness "${@:2}"
}

# fingerprint PATHSPEC...: a hash of those sources as they stand, edits included.
fingerprint() {
	{
		git -C "$SRC" ls-files --stage -- "$@"
		git -C "$SRC" ls-files -z --modified --others --exclude-standard -- "$@" |
			(cd "$SRC" && xargs -0r sha1sum 2>&1) || true # a deleted file is an edit too
	} | sha1sum
}

# up_to_date STAMP KEY: whether the last finished build was made from KEY. If
# not, the stamp goes, so that an interrupted build never passes for finished.
up_to_date() {
	[[ -f $1 && $(<"$1") == "$2" ]] && return
	rm -f "$1"
	return 1
}
