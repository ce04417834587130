# shellcheck shell=bash
# Set-up for scenarios, in the guest. Each helper does its work once a boot, however often it is
# called, so a scenario names all that it needs and can run alone.

ADDRESS=192.0.2.1 # Of rxe0, where it is GID 1.
NFS=/run/mnt      # Where nfs_up mounts the share,
EXPORT=/run/share # and the folder that it serves.

# wait_for COMMAND...: until it succeeds, for about 30 s.
wait_for() {
	local deadline=$((SECONDS + 30))
	until "$@"; do
		((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2 && return 1; }
		sleep 0.1
	done
}

as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups env HOME=/tmp "$@"
}

# Soft-RoCE, as rxe0, open to every user.
rxe_up() {
	[[ ! -e /sys/class/infiniband/rxe0 ]] || return 0
	modprobe -a crc32_generic veth ib_uverbs rdma_ucm rdma_rxe
	ip -batch - <<-END
		link add lab0 type veth peer name lab1
		address add $ADDRESS/24 dev lab0
		link set lab0 up
		link set lab1 up
	END
	rdma link add rxe0 type rxe netdev lab0
	chmod 666 /dev/infiniband/*
}

nfs_tool() {
	LD_LIBRARY_PATH=/run/nfs/usr/lib/x86_64-linux-gnu:/run/nfs/lib/x86_64-linux-gnu \
		"/run/nfs/usr/sbin/$1" "${@:2}"
}

nfs_server_start() {
	echo 10 >/proc/fs/nfsd/nfsv4leasetime
	echo 10 >/proc/fs/nfsd/nfsv4gracetime
	echo "rdma 20049" >/proc/fs/nfsd/portlist
	echo 4 >/proc/fs/nfsd/threads
}

nfs_server_stop() {
	echo 0 >/proc/fs/nfsd/threads
}

# The guest serves $EXPORT to itself over NFS/RDMA, at $NFS.
nfs_up() {
	[[ ! -e $NFS/.mounted ]] || return 0
	rxe_up
	if [[ ! -e $EXPORT ]]; then
		modprobe -a rpcrdma nfsd nfsv4
		mkdir -p "$EXPORT" "$NFS" /var/lib/nfs/v4recovery
		mount -t tmpfs share "$EXPORT"
		mount -t nfsd nfsd /proc/fs/nfsd
		touch /var/lib/nfs/{etab,rmtab} "$EXPORT/.mounted"
		nfs_tool exportfs -i -o rw,fsid=0,insecure,no_root_squash,no_subtree_check "*:$EXPORT"
		nfs_tool rpc.mountd --no-nfs-version 3 --no-udp --no-tcp
		echo "-3" >/proc/fs/nfsd/versions
		nfs_server_start
		echo Y >/proc/fs/nfsd/v4_end_grace
	fi
	mount -i -t nfs4 -o "vers=4.2,proto=rdma,port=20049,addr=$ADDRESS,clientaddr=$ADDRESS" \
		"$ADDRESS:/" "$NFS"
}

# Ends the mount's background traffic, for a scenario that wants silence.
nfs_down() {
	[[ ! -e $NFS/.mounted ]] || umount -i "$NFS"
}

# lab_module NAME NEEDED...: loads one of tests/lab/modules, after the modules that it needs.
lab_module() {
	[[ ! -e /sys/module/$1 ]] || return 0
	[[ $# == 1 ]] || modprobe -a "${@:2}"
	insmod "/run/lab/modules/$1.ko"
}

rdmavt_up() {
	lab_module lab_rdmavt ib_uverbs rdmavt
}

hfi1_up() {
	lab_module lab_hfi1 hfi1
}

hns_standin_up() {
	lab_module lab_hns_standin
}

# The client's own counters. Run.transport() reads them.
nfs_counters() {
	grep -m 1 'xprt:.rdma' /proc/self/mountstats
}

# record_nfs [OPTION...] -- FUNCTION: records a function of the scenario, with the counters around.
record_nfs() {
	export NFS EXPORT
	# shellcheck disable=SC2163 # The function that it names.
	export -f "${!#}" nfs_counters nfs_server_start nfs_server_stop wait_for
	rdmatrace record "${@:1:$#-1}" bash -euc "nfs_counters >before; ${!#}; nfs_counters >after"
}
