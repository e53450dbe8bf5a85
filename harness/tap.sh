# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What a suite in tests/ sources.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# check NAME COMMAND...: one test. The command runs in a subshell under
# "set -e", and its output is shown only if it fails.
check() {
	local status
	set +e
	(set -e; "${@:2}") >"$TMP/check.log" 2>&1
	status=$?
	set -e
	if ((status == 0)); then
		echo "ok - $1"
	else
		echo "not ok - $1"
		tail -n 60 "$TMP/check.log" | sed 's/^/# /'
	fi
}

# skip NAME REASON
skip() { echo "ok - $1 # SKIP $2"; }

# same ACTUAL EXPECTED
same() { [[ $1 == "$2" ]] || die "got '$1', expected '$2'"; }

# refuses PATTERN COMMAND...: the command fails, with a message that matches.
refuses() {
	local output
	output=$("${@:2}" 2>&1) && die "succeeded: ${*:2}"
	grep -qE -- "$1" <<<"$output" || die "no '$1' in: $output"
}

# build TARGET...: bring source, kernel, perf or selftests up to date.
build() { make -C "$ROOT" --no-print-directory "$@" >&2; }

# objects_using FILE...: the objects of the built kernel that those sources went into.
objects_using() {
	(($#)) || return 0
	printf '/%s\n' "$@" >"$TMP/sources"
	{ grep -rlFf "$TMP/sources" --include='.*.o.cmd' --exclude-dir={scripts,tools} "$KERNEL_OBJ" || true; } |
		sed -E "s:^$KERNEL_OBJ/::; s:(^|/)\\.([^/]*)\\.cmd\$:\\1\\2:" | sort
}

# guest COMMAND: run it in the guest. ARCH=arm guest ..., and so on, choose which.
guest() { "$HARNESS/boot.sh" "$1"; }
