#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Kernel and perf packages that install beside the distribution's, in $BUILD/deb.
. "$(dirname "$0")/lib.sh"

kernel_packages() {
	if [[ $CONFIG ]]; then
		# Distributions' configs name key files that only their own source has.
		sed -E '/^CONFIG_(SYSTEM_[A-Z]+_KEYS|MODULE_SIG_KEY)="debian\//d' "$CONFIG" >"$TMP/config"
		START_CONFIG=$TMP/config "$HARNESS/configure.sh" "$objects" "$HARNESS/configs/deb.config"
	fi
	rm -f "$OBJ"/linux-*.deb
	kmake "$objects" KDEB_CHANGELOG_DIST=unstable DEBFULLNAME="$AUTHOR_NAME" DEBEMAIL="$AUTHOR_EMAIL" bindeb-pkg
	# That one would replace the distribution's, and the series changes no user header.
	rm "$OBJ"/linux-libc-dev_*.deb "$OBJ"/linux-upstream_*
	mv "$OBJ"/linux-*.deb "$TMP/deb"
}

# The kernel's packaging has no perf package. The name has an underscore because
# perf takes a program name of perf-NAME for "perf NAME".
perf_package() {
	local root=$TMP/perf depends=
	install -D "$BUILD/$ARCH/perf" "$root/usr/bin/perf_cputime"
	"${CROSS}strip" "$root/usr/bin/perf_cputime"
	mkdir "$root/DEBIAN" "$TMP/debian"
	touch "$TMP/debian/control"
	[[ $CROSS ]] || depends=$(cd "$TMP" && dpkg-shlibdeps -O "$root/usr/bin/perf_cputime")
	install -Dm644 "$SRC/scripts/package/debian/copyright" "$root/usr/share/doc/linux-perf-cputime/copyright"
	cat >"$root/DEBIAN/control" <<-END
		Package: linux-perf-cputime
		Version: $MAINLINE+$RELEASE
		Architecture: $DEBIAN_ARCH
		Maintainer: $AUTHOR_NAME <$AUTHOR_EMAIL>
		Section: devel
		Priority: optional
		Depends: ${depends#*=}
		Description: perf from Linux $MAINLINE with the perf-cputime series
		 Installed as perf_cputime, beside the distribution's perf.
	END
	dpkg-deb --root-owner-group --build "$root" "$TMP/deb"
}

umask 022
: "${CONFIG:=}"
[[ -z $CONFIG ]] || grep -qs ^CONFIG_ "$CONFIG" || die "CONFIG=$CONFIG is not a kernel config"
objects=$KERNEL_OBJ
if [[ $CONFIG ]]; then objects=$OBJ/deb-$ARCH; else KERNEL='' "$HARNESS/kernel.sh"; fi
PERF='' "$HARNESS/perf.sh"

lock "$objects"
mkdir "$TMP/deb"
step "Packaging the kernel" kernel_packages
step "Packaging perf" perf_package
rm -rf "$BUILD/deb"
mv "$TMP/deb" "$BUILD/deb"
ls "$BUILD"/deb/*
[[ $CONFIG ]] || say "This kernel has drivers for QEMU only, and cannot boot from a disk." \
	"For a real machine: make deb CONFIG=/boot/config-\$(uname -r)"
