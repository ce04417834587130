#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process: lays a throwaway layer over the host's files, and runs the command.
set -e
/bin/busybox mkdir -p /proc /host /layer /new
/bin/busybox mount -t proc proc /proc
/bin/busybox --install -s /bin

# share TAG FOLDER OPTIONS
share() {
	mkdir -p "$2"
	mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"
}

while read -r module; do
	insmod "/modules/$module"
done </modules/order
share host /host ro,cache=loose
mount -t tmpfs -o mode=755 layer /layer
mkdir /layer/upper /layer/work
mount -t overlay -o lowerdir=/host,upperdir=/layer/upper,workdir=/layer/work root /new

mount -t proc proc /new/proc
mount -t sysfs sysfs /new/sys
mount -t tracefs tracefs /new/sys/kernel/tracing
mount -t cgroup2 cgroup2 /new/sys/fs/cgroup
mount -t devtmpfs devtmpfs /new/dev
mkdir /new/dev/pts /new/dev/shm
mount -t devpts devpts /new/dev/pts
mount -t tmpfs shm /new/dev/shm
ln -s /proc/self/fd /new/dev/fd
ln -s fd/0 /new/dev/stdin
ln -s fd/1 /new/dev/stdout
ln -s fd/2 /new/dev/stderr
mount -t tmpfs -o mode=755 run /new/run
share control /new/run/control cache=none
share results /new/results cache=none
while read -r target && read -r source; do
	mkdir -p "/new$target"
	mount -o bind "/host$source" "/new$target"
done </binds
hostname lab
ip link set lo up

# The kernel looks for modprobe under this process's root.
# Powering off must be one call that never returns: it stops the 9p devices first, and a process 1
# that then needs a file dies, which panics the kernel.
# shellcheck disable=SC2016
exec switch_root /new /bin/busybox sh -c '
	cd /run/control
	/bin/bash ./command </dev/null >>stdout 2>>stderr
	echo $? >status
	exec /bin/busybox poweroff -n -f'
