#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# configure.sh OBJECTS FRAGMENT...: allnoconfig, or the whole config that
# START_CONFIG names, plus the fragments. Later ones win, and all must stick.
. "$(dirname "$0")/lib.sh"

objects=$1
mkdir -p "$objects"

merge() {
	awk '/^(# )?CONFIG_/ && match($0, /CONFIG_[A-Za-z0-9_]+/) { last[substr($0, RSTART, RLENGTH)] = $0 }
		END { for (option in last) print last[option] }' "$@"
}
merge ${START_CONFIG:+"$START_CONFIG"} "${@:2}" >"$TMP/merged"
rest=allnoconfig
[[ -z ${START_CONFIG:-} ]] || rest=alldefconfig

# Kbuild reruns syncconfig whenever .config is touched, so replace it only if it differs.
kmake "$objects" -s KCONFIG_ALLCONFIG="$TMP/merged" KCONFIG_CONFIG=.config.new "$rest"

while read -r line; do
	option=${line%%=*}
	# Each base, and each part of the series, has only some of the options.
	if grep -rqsE --include='Kconfig*' "^(menu)?config ${option#CONFIG_}\$" "$SRC"/{arch,drivers,fs,init,kernel,lib,mm,net,block}; then
		die "$line did not stick: its dependencies are not met"
	fi
	say "This tree has no $option"
done < <(merge "${@:2}" | grep ^CONFIG_ | grep -vxFf "$objects/.config.new")

cmp -s "$objects"/.config{.new,} || cp "$objects"/.config{.new,}
