#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# nested.sh COMMAND: run COMMAND in a guest within the guest, on CPUs whose APERF,
# MPERF and PPERF are modelled. It has busybox, perf and FILES, and no host files.
. "$(dirname "$0")/lib.sh"

(($# == 1)) || die "NESTED=1 needs a CMD: the nested guest has no terminal"
[[ $ARCH == x86_64 ]] || die "NESTED=1 needs ARCH=x86_64"
[[ ${KVM:-0} == 0 ]] || die "NESTED=1 and KVM=1 exclude each other"
: "${KERNEL:=$KERNEL_OBJ/$IMAGE}" "${PERF:=$BUILD/$ARCH/perf}" "${SMP:=2}" "${MODEL:=full}"
[[ -f $PERF ]] || die "there is no perf at $PERF"

# The monitor alone builds in seconds; all the selftests take much longer.
monitor=$OBJ/nested/nested_vmm
mkdir -p "${monitor%/*}"
flock "${monitor%/*}" make -s -C "$SRC/tools/testing/selftests/nested" OUTPUT="${monitor%/*}" >/dev/null

# add_program FILE NAME: with the libraries that it needs.
add_program() {
	local library
	install -D "$1" "$TMP/root/bin/$2"
	for library in $(ldd "$1" 2>/dev/null | grep -oE '(=> |^\s)/\S+' | grep -o '/.*'); do
		install -CD "$library" "$TMP/root$library"
	done
}

install -D /etc/ld.so.cache "$TMP/root/etc/ld.so.cache"
add_program "$PERF" perf
for file in ${FILES:-}; do
	add_program "$file" "${file##*/}"
done
printf '%s\n' "$1" >"$TMP/root/command"
(cd "$TMP/root" && find . | cpio --quiet -o -H newc -R 0:0) >"$TMP/nested.cpio"

start='/busybox --install -s /bin && PATH=/bin HOME=/tmp exec sh /command'
inner=(nested_vmm -c "$SMP" -m "$MODEL" -a "${APPEND:-}" -i /guest/bin/nested.cpio
	"/host$(realpath "$KERNEL")" /guest/busybox/busybox sh -c "$start")

APPEND='' FILES="$TMP/nested.cpio $monitor" SVM=1 "$HARNESS/boot.sh" "${inner[*]@Q}"
