# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the quick and the slow cputime suites share.

# selftests LABEL COMMAND...: run the commands one after another in one guest, in
# the selftests' folder, and pass their TAP on. The guest has all that the tests
# need, so a skip is a failure unless its reason matches MAY_SKIP.
selftests() {
	local label=$1 command script start=$SECONDS
	# shellcheck disable=SC2016 # for the guest
	script='mount -t configfs config /sys/kernel/config; cd "$SELFTESTS/perf_events"; PATH=$PWD:$PATH'
	for command in "${@:2}"; do
		script+=$'\n'"$command 2>&1 || echo 'not ok -' ${command@Q} failed"
	done
	{ TIMEOUT=${TIMEOUT:-1200} guest "$script" || echo "not ok - the guest failed"; } | label_results "$label"
	echo "# $label took $((SECONDS - start)) s"
}

label_results() {
	awk -v label="$1" -v may_skip="${MAY_SKIP:-^$}" '
		/^(TAP version|1\.\.[0-9]+$|# +(RUN|OK|FAIL|SKIP) |# (Starting|PASSED|Totals))/ { next }
		sub(/^(not )?ok [-0-9]+/, "& " label ":") && /# SKIP/ && $0 !~ may_skip {
			sub(/# SKIP/, "was skipped:")
			$0 = "not " $0
		}
		{ print; fflush() }'
}

# For a guest booted with apic_extnmi=all. The kernel complains of each unknown NMI.
# shellcheck disable=SC2016,SC2034 # for the guest
UNDER_NMIS='(echo 0 >/proc/sys/kernel/printk
	while echo nmi >/dev/host; do read -rt 0.002 <> <(:); done & cputime_contexts -t bpf_in_nmi
	status=$?; kill $!; echo 5 >/proc/sys/kernel/printk; exit $status)'

# shellcheck disable=SC2034 # for the suites
COUNTED=(cputime_abi cputime_counting cputime_modes 'cputime_contexts -T bpf_in_nmi')
# cputime_patching comes last, to catch a reference to the tracker that the others leaked.
# shellcheck disable=SC2034
RACING=(cputime_hotplug 'cputime_torture 5 1' cputime_patching)
