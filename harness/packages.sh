#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# packages.sh GROUP...: install the Debian packages that are missing.
. "$(dirname "$0")/lib.sh"

declare -A groups=(
	[source]="git python3 xz-utils debian-archive-keyring"
	[build]="bc bison cpio flex gcc libc6-dev libelf-dev lz4 make perl pkg-config rsync"
	[x86_64]="busybox-static libtraceevent-dev qemu-system-x86 zlib1g-dev"
	[arm64]="gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-system-arm"
	[arm]="device-tree-compiler gcc-arm-linux-gnueabihf libc6-dev-armhf-cross qemu-system-arm"
	[test]="jq linux-perf locales python3-git python3-ply shellcheck sysstat"
	[docs]="asciidoc-base graphviz python3-sphinx python3-yaml xmlto"
	[deb]="build-essential debhelper dpkg-dev kmod libdw-dev libssl-dev pahole"
)

wanted=()
for group; do
	read -ra packages <<<"${groups[$group]}"
	wanted+=("${packages[@]}")
done

if ! command -v apt-get >/dev/null; then
	say "There is no apt here. Install your system's equivalents of: ${wanted[*]}"
	exit
fi

lock "$BUILD/packages"
# shellcheck disable=SC2016 # dpkg's own variables
dpkg-query -Wf '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' >"$TMP/installed"
mapfile -t missing < <(printf '%s\n' "${wanted[@]}" | sort -u | grep -vxFf "$TMP/installed")
((${#missing[@]})) || exit 0

say "Missing packages: ${missing[*]}"
apt=(env DEBIAN_FRONTEND=noninteractive apt-get)
((EUID == 0)) || apt=(sudo "${apt[@]}")
step "Updating package lists" "${apt[@]}" update
step "Installing packages" "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
