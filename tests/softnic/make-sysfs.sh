#!/bin/sh
# Usage: make-sysfs.sh FOLDER infiniband|roce
# Writes what sysfs says of a ConnectX-5 with one port. nic/device.h has the same addresses.
set -eu

verbs=$1/class/infiniband_verbs
pci=$1/devices/pci0000:00/0000:00:1e.0
device=$pci/infiniband/mlx5_0
port=$device/ports/1
guid=0200:0000:00c0:de01

put() {
	mkdir -p "$(dirname "$1")"
	echo "$2" >"$1"
}

put "$verbs/uverbs0/ibdev" mlx5_0
put "$verbs/uverbs0/dev" 1:5 # /dev/zero: see nic/hooks.c.
put "$verbs/uverbs0/abi_version" 1
put "$pci/vendor" 0x15b3
put "$pci/device" 0x1017
put "$pci/numa_node" -1
put "$pci/modalias" pci:v000015B3d00001017sv000015B3sd00000001bc02sc07i00
put "$device/node_type" '1: CA'
put "$device/board_id" SOFTNIC
put "$device/node_guid" $guid
put "$port/pkeys/0" 0xffff
put "$port/gids/0" fe80:0000:0000:0000:$guid
if [ "$2" = roce ]; then
	put "$port/gids/1" fe80:0000:0000:0000:$guid
	put "$port/gid_attrs/types/0" 'IB/RoCE v1'
	put "$port/gid_attrs/types/1" 'RoCE v2'
	put "$port/gid_attrs/ndevs/0" lo
	put "$port/gid_attrs/ndevs/1" lo
fi
mkdir -p "$1/class/infiniband"
ln -sfnr "$device" "$1/class/infiniband/mlx5_0"
ln -sfnr "$pci" "$device/device"
# Last, as the build takes it for the whole tree.
put "$verbs/abi_version" 6
