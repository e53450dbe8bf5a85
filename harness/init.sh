#!/guest/busybox/busybox sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The guest's init: mount, run /guest/command, report its status, power off.
set -e
export PATH=/guest/busybox
/guest/busybox/busybox --install -s /guest/busybox
# shellcheck source=/dev/null # written by boot.sh
. /guest/settings

mkdir -p /dev /proc /sys /tmp /run /host
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mkdir /dev/pts /dev/shm
mount -t devpts pts /dev/pts
mount -t cgroup2 cgroup /sys/fs/cgroup
# Children get the implicit perf_event controller only once some controller is enabled.
echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
mount -t debugfs debug /sys/kernel/debug
mount -t tracefs trace /sys/kernel/tracing
mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
chmod 1777 /tmp /dev/shm
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
ip link set lo up

share() { [ ! -d "/host$1" ] || { mkdir -p "$1" && mount -o bind "/host$1" "$1"; }; }

if [ "$ARCH" = x86_64 ]; then
	shell=/bin/bash
	for path in /host/*; do
		case ${path#/host} in
		/dev | /proc | /sys | /tmp | /run | /host | /guest | /init) ;;
		*) if [ -L "$path" ]; then cp -d "$path" /; else share "${path#/host}"; fi ;;
		esac
	done
else
	shell=/bin/sh
	ln -s /guest/busybox /bin
fi
while read -r path; do share "$path"; done </guest/shares
cd "$ROOT"

run() {
	HOME=/tmp PATH=/guest/bin:/usr/sbin:/usr/bin:/sbin:/bin:/guest/busybox \
		/guest/busybox/setsid "$@"
}

# The virtio ports appear some time after their device.
until [ -e "$(echo /dev/vport*p3)" ]; do sleep 0.01; done
set +e

# A port takes only one opener, so the command gets pipes instead.
mkfifo -m 666 /guest/stdout /guest/stderr /dev/host
cat /guest/stdout >"$(echo /dev/vport*p1)" &
relays=$!
cat /guest/stderr >"$(echo /dev/vport*p2)" &
relays="$relays $!"
exec 3>"$(echo /dev/vport*p3)"
cat <>/dev/host >&3 &

if [ -f /guest/command ]; then
	run "$shell" /guest/command </dev/null >/guest/stdout 2>/guest/stderr 3>&-
else
	run -c "$shell" <>"/dev/$CONSOLE" >&0 2>&0 3>&- 4>/guest/stdout 5>/guest/stderr
fi
status=$?

# Whatever the command left running may hold the pipes open.
for process in /proc/[0-9]*; do
	case " 1 $relays " in
	*" ${process#/proc/} "*) ;;
	*) kill -KILL "${process#/proc/}" 2>/dev/null ;;
	esac
done
wait
echo "status $status" >&3
poweroff -f
