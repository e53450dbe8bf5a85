#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build perf, unless nothing changed. Every base uses mainline's.
. "$(dirname "$0")/lib.sh"

[[ -z ${PERF:-} ]] || exit 0

if [[ $BASE != "$MAINLINE" ]]; then
	export BASE=$MAINLINE LINUX='' TREE=''
	"$HARNESS/source.sh"
	"$0"
	exit
fi

objects=$OBJ/perf-$ARCH
# Few libraries: the build is quick, and the same whatever else is installed.
options=(NO_{LIBPYTHON,SLANG,LIBLLVM,JVMTI,LIBBPF,LIBDW,LIBNUMA,LIBZSTD,LZMA,CAPSTONE}"=1"
	NO_{LIBPFM4,LIBDEBUGINFOD,BABELTRACE2,DEMANGLE,SDT,RUST,SHELLCHECK}"=1"
	BUILD_BPF_SKEL=0 PYTHON=/usr/bin/python3 EXTRA_CFLAGS="-O2 -g0")
# The other architectures' guests have no libraries.
[[ -z $CROSS ]] || options+=(LDFLAGS=-static NO_{LIBELF,LIBTRACEEVENT,ZLIB}"=1")
[[ $ARCH != arm64 ]] || options+=(JEVENTS_MODEL=arm/cortex-a57-a72)
read -ra extra <<<"${PERF_OPTIONS:-}"
options+=("${extra[@]}")

lock "$objects"
key=$(fingerprint tools/{arch,build,include,lib,perf,scripts} :!tools/perf/Documentation; echo "${options[*]}")
if ! up_to_date "$objects/stamp" "$key"; then
	mkdir -p "$objects"
	step "Building perf-$ARCH" make -C "$SRC/tools/perf" -f Makefile.perf -j"$JOBS" O="$objects" \
		ARCH="$ARCH" CROSS_COMPILE="$CROSS" "${options[@]}" "$objects/perf"
	echo "$key" >"$objects/stamp"
fi
install -CD "$objects/perf" "$BUILD/$ARCH/perf"
