#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# boot.sh [COMMAND]: boot what is already built and run COMMAND, or a shell.
# docs/harness.md lists the variables.
. "$(dirname "$0")/lib.sh"

if [[ ${NESTED:-} == 1 ]]; then
	NESTED='' "$HARNESS/nested.sh" "$@"
	exit
fi

: "${KERNEL:=$KERNEL_OBJ/$IMAGE}" "${PERF:=$BUILD/$ARCH/perf}" "${TIMEOUT:=300}" "${MEMORY:=1024}"
[[ ${ICOUNT:-} == 1 && $ARCH != x86_64 ]] && : "${SMP:=1}"
: "${SMP:=2}"
for name in SMP TIMEOUT MEMORY; do
	[[ ${!name} =~ ^[1-9][0-9]*$ ]] || die "$name=${!name}: must be a positive number"
done
for name in ICOUNT KVM NESTED SVM; do
	[[ ${!name:-} =~ ^[01]?$ ]] || die "$name=${!name}: must be 0 or 1"
done
[[ -f $KERNEL ]] || die "there is no kernel at $KERNEL"
[[ -f $PERF ]] || die "there is no perf at $PERF"

append=(loglevel=5 panic=-1 oops=panic rcupdate.rcu_cpu_stall_timeout=120
	null_blk.gb=1 null_blk.irqmode=2 null_blk.completion_nsec=1000000)
qemu=(-nodefaults -no-user-config -display none -nic none -no-reboot -m "$MEMORY" -smp "$SMP")
threads=multi
case $ARCH in
x86_64)
	emulator=qemu-system-x86_64 machine=pc cpu=qemu64 bus=pci CONSOLE=ttyS0 max_cpus=64
	# With a thread per CPU, QEMU can run a stale breakpoint while the kernel patches a static key.
	threads=single
	# A busy host must not make the kernel distrust its clock or its timer.
	append+=(tsc=reliable no_timer_check)
	# Under KASAN and kmemleak, ACPI's routing of PCI interrupts times out.
	[[ $FLAVOR == debug ]] && append+=(pci=noacpi)
	[[ ${ICOUNT:-} == 1 ]] && append+=(tsc_early_khz=1000000)
	if [[ ${SVM:-} == 1 ]]; then
		cpu+=,+svm,+npt
		# KVM needs the rate of the TSC, and calibration can fail on a busy host. A BogoMIPS is 500 kHz.
		[[ ${ICOUNT:-} == 1 ]] ||
			append+=("tsc_early_khz=$(awk '/^bogomips/ { printf "%d", $3 * 500; exit }' /proc/cpuinfo)")
	fi
	;;
arm64) emulator=qemu-system-aarch64 machine=virt cpu=cortex-a57 bus=device CONSOLE=ttyAMA0 max_cpus=8 ;;
arm) emulator=qemu-system-arm machine=virt,highmem=off cpu=cortex-a15 bus=device CONSOLE=ttyAMA0 max_cpus=8 ;;
esac
((SMP <= max_cpus)) || die "SMP=$SMP: the $ARCH guest takes at most $max_cpus CPUs"

case ${KVM:-0}${ICOUNT:-0} in
11) die "KVM=1 and ICOUNT=1 exclude each other" ;;
10) qemu+=(-accel kvm) cpu=host ;;
01) qemu+=(-accel tcg -icount "shift=0,sleep=off" -rtc clock=vm) ;;
00) qemu+=(-accel "tcg,thread=$threads") ;;
esac
qemu+=(-machine "$machine")
[[ $ARCH == arm || -z ${PMU:-} ]] || die "PMU=$PMU needs ARCH=arm"
if [[ $ARCH == arm ]]; then
	words=$("$HARNESS/arm-pmu.sh" "${PMU:-$cpu}" "$TMP/dtb" "$emulator" "${qemu[@]}")
else
	words="-cpu ${CPU:-$cpu}"
fi
read -ra extra <<<"$words ${QEMU_ARGS:-}"
qemu+=("${extra[@]}")

make_initramfs() {
	local guest=$TMP/root/guest busybox=/bin/busybox name
	if [[ $CROSS ]]; then
		busybox=$BUILD/downloads/busybox-$ARCH
		"$HARNESS/download.sh" busybox "$busybox"
	fi
	umask 022
	install -D "$HARNESS/init.sh" "$TMP/root/init"
	install -D "$busybox" "$guest/busybox/busybox"
	install -D "$PERF" "$guest/bin/perf"
	# shellcheck disable=SC2086 # a list
	[[ -z ${FILES:-} ]] || install $FILES "$guest/bin"
	# shellcheck disable=SC2086 # a list
	realpath -m "$ROOT" "$BUILD" "$SRC" ${SHARE:-} >"$guest/shares"
	for name in ARCH BASE BUILD CONSOLE ROOT SELFTESTS SRC TERM; do
		echo "export $name=${!name@Q}"
	done >"$guest/settings"
	(($# == 0)) || printf '%s\n' "$1" >"$guest/command"
	(cd "$TMP/root" && find . | cpio --quiet -o -H newc -R 0:0) >"$TMP/initramfs"
}

# All that the guest can ask of the host.
serve_guest() {
	local request value
	while read -r request value; do
		case $request in
		nmi) echo nmi 1<>"$TMP/monitor.in" ;;
		status) echo "$value" >"$TMP/status" ;;
		esac
	done
}

make_initramfs "$@"
mkfifo "$TMP/monitor.in"
ln -s /dev/null "$TMP/monitor.out"
exec 3> >(serve_guest)
server=$! relays=($!)

# Through files, since QEMU drops what a full pipe has not taken when the guest powers off.
relay=(tail -c +1 -f -s 0.05 --pid="$server")
touch "$TMP"/port{1,2}
ln -s /dev/fd/3 "$TMP/port3"
"${relay[@]}" "$TMP/port1" 3>&- & relays+=($!)
"${relay[@]}" "$TMP/port2" 3>&- >&2 & relays+=($!)

qemu+=(-kernel "$KERNEL" -initrd "$TMP/initramfs"
	-append "console=$CONSOLE ${append[*]} ${APPEND:-}" -monitor "pipe:$TMP/monitor"
	-fsdev "local,id=host,path=/,security_model=none,readonly=on,multidevs=remap"
	-device "virtio-9p-$bus,fsdev=host,mount_tag=host"
	# Without ioeventfd, output has reached the host by the time the guest powers off.
	-global virtio-mmio.ioeventfd=off -global virtio-serial-pci.ioeventfd=off -device "virtio-serial-$bus")
for port in 1 2 3; do
	qemu+=(-chardev "file,id=port$port,path=$TMP/port$port" -device "virtserialport,chardev=port$port,nr=$port")
done

ended=0
if (($#)); then
	timeout --foreground -k 5 "$TIMEOUT" "$emulator" "${qemu[@]}" -serial "file:$TMP/console" </dev/null >&2 || ended=$?
else
	say "Leave the guest with 'exit', or with Ctrl-A x."
	"$emulator" "${qemu[@]}" -serial mon:stdio
	exit
fi
exec 3>&-
wait "${relays[@]}" || true
[[ -f $TMP/console ]] || die "QEMU did not start"

warning='WARNING:|BUG[: ]|Oops|Kernel panic|UBSAN:|detected (expedited )?stall|blocked for more than'
if grep -qaE "$warning" "$TMP/console"; then
	grep -aE -m1 -B5 -A150 "$warning" "$TMP/console" >&2
	die "the kernel warned"
elif ((ended)) || [[ ! -s $TMP/status ]]; then
	tail -n 30 "$TMP/console" >&2
	((ended == 124 || ended == 137)) && die "the guest hung, or needs more than TIMEOUT=$TIMEOUT seconds"
	die "the guest stopped before the command ended"
fi
exit "$(<"$TMP/status")"
