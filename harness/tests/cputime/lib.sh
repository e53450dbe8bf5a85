# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the cputime suites source.
. "$(dirname "${BASH_SOURCE[0]}")/../../tap.sh"

# selftests LABEL COMMAND...: run the commands one after another in one guest, in
# the selftests' folder, and pass their TAP on. The guest has all that the tests
# need, so a skip is a failure unless its reason matches MAY_SKIP.
selftests() {
	local label=$1 command script start=$SECONDS
	# From memory: under instruction counting, waiting for the host takes minutes of guest time.
	# shellcheck disable=SC2016 # for the guest
	script='mount -t configfs config /sys/kernel/config
		cp -r "$SELFTESTS/perf_events" "$SELFTESTS/kselftest" /tmp; cd /tmp/perf_events; PATH=$PWD:$PATH'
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

# all_selftests LABEL [COMMAND...]: tests with a tolerance run under instruction counting,
# and so do the further commands. Those that look for races run in real time.
all_selftests() {
	ICOUNT=1 selftests "$1, counted" cputime_abi cputime_counting cputime_modes cputime_accuracy \
		'cputime_contexts -T bpf_in_nmi' "${@:2}"
	# cputime_patching comes last, to catch a reference to the tracker that the others leaked.
	MAY_SKIP="no other CPU is nohz_full${MAY_SKIP:+|$MAY_SKIP}" \
		selftests "$1" cputime_remote cputime_hotplug 'cputime_torture 5 1' cputime_patching
}

# under_nmis LABEL
under_nmis() {
	APPEND="${APPEND:-} apic_extnmi=all" FILES=$HARNESS/tests/cputime/under-nmis.sh \
		selftests "$1" 'under-nmis.sh cputime_contexts -t bpf_in_nmi'
}

kunit_passes() {
	APPEND=kunit.enable=1 guest dmesg | grep -E 'ok |EXPECT|ASSERT' | tee "$TMP/kunit"
	same "$(grep -cE '\] ok [0-9]+ (microstate|perf_cputime)$' "$TMP/kunit")" 2
}
