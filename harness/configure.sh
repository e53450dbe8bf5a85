#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# configure.sh OBJECTS FRAGMENT...: allnoconfig plus the fragments; later ones win.
. "$(dirname "$0")/lib.sh"

objects=$1
mkdir -p "$objects"
wanted=$objects/wanted.config
cat "${@:2}" | tac |
	awk '/^(# )?CONFIG_/ && match($0, /CONFIG_[A-Za-z0-9_]+/) && !seen[substr($0, RSTART, RLENGTH)]++' >"$wanted"

# Kbuild reruns syncconfig whenever .config is touched, so replace it only if it differs.
kmake "$objects" -s KCONFIG_ALLCONFIG="$wanted" KCONFIG_CONFIG=.config.new allnoconfig

while read -r line; do
	option=${line%%=*}
	# Each base, and each part of the series, has only some of the options.
	if grep -rqsE --include='Kconfig*' "^(menu)?config ${option#CONFIG_}\$" "$SRC"/{arch,drivers,fs,init,kernel,lib,mm,net,block}; then
		die "$line did not stick: its dependencies are not met"
	fi
	say "This tree has no $option"
done < <(grep ^CONFIG_ "$wanted" | grep -vxFf "$objects/.config.new")

cmp -s "$objects"/.config{.new,} || cp "$objects"/.config{.new,}
