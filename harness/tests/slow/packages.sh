#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel and perf unpacked from make deb's packages boot and count.
. "$(dirname "$0")/../../tap.sh"

unpack() {
	local package
	for package in "$BUILD"/deb/*.deb; do
		dpkg-deb -x "$package" "$TMP/root"
		dpkg --no-act -i "$package"
	done
}

# Every file has our name in its path, so none can be the distribution's.
installs_beside() { same "$(find "$TMP/root" ! -type d -printf '%P\n' | grep -v cputime)" ""; }

counts() {
	KERNEL=$(echo "$TMP"/root/boot/vmlinuz-*) PERF=$TMP/root/usr/bin/perf_cputime ICOUNT=1 guest \
		'perf stat -x, -e cputime/user/,cputime/system/ dd if=/dev/zero of=/dev/null bs=1M count=500 status=none 2>&1' |
		tee "$TMP/counts"
	awk -F, '$2 == "ns" { ns[$3] = $1 }
		END { exit !(ns["cputime/user/"] > 0 && ns["cputime/system/"] > 5 * ns["cputime/user/"]) }' "$TMP/counts"
}

# A config that knows nothing of the series gains it, and keeps its own choices.
extends_a_config() {
	{ grep -vE 'CPUTIME|MICROSTATE|APERFMPERF|CONFIG_HZ|CONFIG_LOCALVERSION' "$KERNEL_OBJ/.config"; echo CONFIG_HZ_1000=y; } >"$TMP/theirs"
	START_CONFIG=$TMP/theirs "$HARNESS/configure.sh" "$TMP/objects" "$HARNESS/configs/deb.config"
	same "$(grep -cxE 'CONFIG_(HZ_1000|PERF_CPUTIME|MICROSTATE_ACCOUNTING|PERF_EVENTS_APERFMPERF)=y' "$TMP/objects/.config")" 4
}

CONFIG='' build deb
check "dpkg accepts the packages" unpack
check "they install beside the distribution's" installs_beside
check "their kernel and perf boot, and count system time for dd" counts
check "CONFIG= gains our options" extends_a_config
check "CONFIG= must be a config" refuses 'not a kernel config' make -C "$ROOT" deb CONFIG=/dev/null
