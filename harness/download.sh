#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# download.sh linux|busybox FILE: fetch from Debian, signature-checked, with an
# apt state of our own that leaves the machine's untouched.
. "$(dirname "$0")/lib.sh"

apt=(-o Dir::Etc::SourceList="$TMP/sources.list" -o Dir::Etc::SourceParts=-
	-o Dir::State::Lists="$TMP/lists" -o Dir::Cache="$TMP/cache" -o Dir::State::Status=/dev/null
	-o APT::Architecture="$DEBIAN_ARCH" -o APT::Architectures="$DEBIAN_ARCH"
	-o APT::Sandbox::User="$(id -un)" -o APT::Default-Release= -o Acquire::Languages=none
	-o Acquire::Retries=3)

# shellcheck disable=SC2016 # apt's own variable
mirror() { apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p; }

# use_suite deb|deb-src SUITE
use_suite() {
	local uri
	uri=$(mirror) || true
	[[ $uri ]] || die "apt knows no Debian mirror: run 'apt-get update', or name a Linux tarball with LINUX="
	mkdir "$TMP/lists" "$TMP/cache"
	echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $uri $2 main" >"$TMP/sources.list"
	apt-get "${apt[@]}" update --error-on=any
}

linux() {
	local versions version
	use_suite deb-src "$DEBIAN_SUITE"
	versions=$(apt-cache "${apt[@]}" showsrc --only-source linux | sed -n 's/^Version: //p' | sort -rV)
	version=$(grep -m1 "^$PINNED-" <<<"$versions" || grep -m1 "^${BASE}[.-]" <<<"$versions") ||
		die "$DEBIAN_SUITE no longer has Linux $BASE; name a tarball with LINUX="
	apt-get "${apt[@]}" source --download-only --only-source "linux=$version"
	mv linux_*.orig.tar.xz result
}

busybox() {
	use_suite deb trixie
	apt-get "${apt[@]}" download busybox-static
	dpkg-deb -x busybox-static_*.deb .
	mv usr/bin/busybox result
}

lock "$2"
[[ -f $2 ]] && exit
cd "$TMP"
step "Downloading ${2##*/}" "$1"
mv result "$2.part"
mv "$2.part" "$2"
