# shellcheck shell=bash
# Set-up for scenarios, in the guest. Each helper does its work once a boot, however often it is
# called, so a scenario names all that it needs and can run alone.

ADDRESS=192.0.2.1 # Of rxe0, where it is GID 1.
NFS=/run/mnt      # Where nfs_up mounts the share,
EXPORT=/run/share # and the folder that it serves.

# wait_for COMMAND...: until it succeeds, for about $PATIENCE seconds (30).
wait_for() {
	local deadline=$((SECONDS + ${PATIENCE:-30}))
	until "$@"; do
		((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2 && return 1; }
		sleep 0.1
	done
}

as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups env HOME=/tmp "$@"
}

# status_to FILE COMMAND...: for a command that may fail, and is judged on the host.
status_to() {
	local status=0
	"${@:2}" || status=$?
	echo "$status" >"$1"
}

# both_ways NAME COMMAND...: runs it untraced, and then traced to NAME.dat. Run.same() compares them.
# Each gets $PATIENCE seconds (60), so that a hang fails its own test and no other.
both_ways() {
	local limit=(timeout -k 5 "${PATIENCE:-60}")
	status_to "$1.untraced.status" "${limit[@]}" "${@:2}" >"$1.untraced"
	status_to "$1.traced.status" "${limit[@]}" rdmatrace run --quiet -o "$1.dat" -- "${@:2}" \
		>"$1.traced"
}

tcp_listens() {
	grep -q ":$(printf %04X "$1") .* 0A " /proc/net/tcp /proc/net/tcp6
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

# Makes UCX use verbs on rxe0, and neither shared memory nor TCP.
ucx_up() {
	rxe_up
	ulimit -l unlimited
	# It connects its RC queue pairs through UD, and would drop Soft-RoCE's UD packets.
	export UCX_TLS=rc_verbs,ud_verbs,self UCX_UD_VERBS_ETH_DGID_CHECK=n
	export UCX_NET_DEVICES=rxe0:1 UCX_IB_GID_INDEX=1
	# Large messages go straight from the program's buffers, as on hardware.
	export UCX_RNDV_THRESH=16k UCX_RNDV_SCHEME=get_zcopy
	# Short queues start faster under emulation.
	export UCX_RC_VERBS_RX_QUEUE_LEN=256 UCX_UD_VERBS_RX_QUEUE_LEN=256
}

# stall_debug_file PROGRAM: copies it to ./PROGRAM, with a FIFO for its debug file. Whoever names its
# frames then waits, as on a busy file server, until release_debug_file PROGRAM.
stall_debug_file() {
	: >"$1.debug"
	objcopy --strip-debug --add-gnu-debuglink="$1.debug" "$(command -v "$1")" "$1"
	rm "$1.debug"
	mkfifo "$1.debug"
}

release_debug_file() {
	# shellcheck disable=SC2094 # Held open until its name is gone, so that no reader is left waiting.
	rm "$1.debug" 9<>"$1.debug"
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

nfs_serve() {
	rxe_up
	[[ ! -e $EXPORT ]] || return 0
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
}

# The guest serves $EXPORT to itself over NFS/RDMA, at $NFS.
nfs_up() {
	[[ ! -e $NFS/.mounted ]] || return 0
	nfs_serve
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
