# shellcheck shell=bash
# Set-up for the storage scenarios, after helpers.sh. One kernel is both ends, but each end has its
# own device and address, so that packets really cross a veth pair and can be lost there.

CLIENT=198.51.100.1 # On rxe_c, over wire_c.
SERVER=198.51.100.2 # On rxe_s, over wire_s.
NQN=nqn.2014-08.org.example:disk
NVMET=/sys/kernel/config/nvmet
FAR_NFS=/run/far # Where far_nfs_up mounts the share.

# mark NAME: notes the time for Run.marks(). It is the trace's clock, to within 10 ms.
mark() {
	local now
	read -r now _ </proc/uptime
	echo "$1 $now" >>marks
}

# The wire

wire_up() {
	trap storage_down EXIT
	rxe_up
	# NFS would find the far server to be this one, and go on using the connection that it has.
	nfs_down
	wait_for has_no_connection rxe0
	if [[ ! -e /sys/class/net/wire_c ]]; then
		# The rules make each address local only to what has come over the wire.
		ip -batch - <<-END
			link add wire_c type veth peer name wire_s
			address add $CLIENT/24 dev wire_c
			address add $SERVER/24 dev wire_s
			link set wire_s up
			rule add pref 100 lookup local
			rule del pref 0
			rule add pref 10 iif wire_c lookup local
			rule add pref 10 iif wire_s lookup local
			rule add pref 20 to $SERVER lookup 20
			rule add pref 20 to $CLIENT lookup 20
		END
		tee /proc/sys/net/ipv4/conf/wire_[cs]/accept_local <<<1 >/dev/null
		tee /proc/sys/net/ipv4/conf/{all,wire_c,wire_s}/rp_filter <<<0 >/dev/null
	fi
	port_up
	[[ -e /sys/class/infiniband/rxe_c ]] || rdma link add rxe_c type rxe netdev wire_c
	[[ -e /sys/class/infiniband/rxe_s ]] || rdma link add rxe_s type rxe netdev wire_s
}

port_up() {
	ip -batch - <<-END
		link set wire_c up
		route replace $SERVER dev wire_c src $CLIENT table 20
		route replace $CLIENT dev wire_s src $SERVER table 20
	END
}

# Every RoCE packet vanishes on arrival, as behind a dead switch. Both ports stay up.
wire_cut() {
	printf 'rule add pref 5 iif %s ipproto udp dport 4791 blackhole\n' wire_c wire_s | ip -batch -
	mark cut
}

wire_mend() {
	mark mended
	printf 'rule del pref %s\n' 5 5 | ip -batch -
}

# By its QPs, because an id is in the state CONNECT from the moment that it tries.
has_no_connection() {
	[[ $(rdma resource show qp link "$1/1" type RC) != *"state RTS"* ]]
}

client_is_unconnected() {
	has_no_connection rxe_c
}

# Load

# load_start DD-OPERAND...: one small dd after another, until load_stop.
load_start() {
	rm -f stop loaded
	until [[ -e stop ]]; do
		dd "$@" bs=64k count=2 status=none 2>/dev/null || true
		: >loaded
		sleep 0.2
	done &
	load=$!
	wait_for test -e loaded
}

load_stop() {
	: >stop
	wait "$load"
}

# Recording

# record_start FILE [OPTION...]: returns once it traces. Several may run, each until record_stop FILE.
record_start() {
	mkfifo "$1.end"
	# shellcheck disable=SC2016 # For the inner shell.
	rdmatrace record -o "$@" -- sh -c ': >"$0.began"; read -r _ <"$0.end"' "$1" >"$1.verdict" &
	echo $! >"$1.pid"
	wait_for test -e "$1.began"
}

record_stop() {
	echo >"$1.end"
	wait "$(<"$1.pid")"
	rm "$1".{began,end,pid}
}

# NVMe over Fabrics

disks_up() {
	[[ -e /dev/ram1 ]] || modprobe brd rd_nr=3 rd_size=16384
	modprobe configfs
	mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
}

nvme_target_up() {
	local subsystem=$NVMET/subsystems/$NQN port=$NVMET/ports/1
	wire_up
	disks_up
	modprobe -a nvmet_rdma nvme_rdma
	if [[ ! -e $subsystem ]]; then
		mkdir "$subsystem" "$subsystem/namespaces/1" "$port"
		echo 1 >"$subsystem/attr_allow_any_host"
		echo -n /dev/ram0 >"$subsystem/namespaces/1/device_path"
		echo 1 >"$subsystem/namespaces/1/enable"
		echo rdma >"$port/addr_trtype"
		echo ipv4 >"$port/addr_adrfam"
		echo "$SERVER" >"$port/addr_traddr"
		echo 4420 >"$port/addr_trsvcid"
	fi
	[[ -e $port/subsystems/$NQN ]] || ln -s "$subsystem" "$port/subsystems/"
}

# The target drops its connections, and stops listening.
nvme_target_down() {
	rm -f "$NVMET/ports/1/subsystems/$NQN"
}

# nvme_connect [OPTION=VALUE,...]: what `nvme connect` does; later options win. Sets CONTROLLER.
nvme_connect() {
	local answer options=transport=rdma,traddr=$SERVER,trsvcid=4420,nqn=$NQN
	options+=,nr_io_queues=1,queue_size=16,keep_alive_tmo=10,reconnect_delay=1${1:+,$1}
	{ echo -n "$options" >&3 && read -r answer <&3; } 3<>/dev/nvme-fabrics || return
	answer=${answer%%,*}
	CONTROLLER=/sys/class/nvme/nvme${answer#instance=}
}

# Connects, and sets DISK too.
nvme_host_up() {
	nvme_connect "$@"
	wait_for nvme_find_disk
}

nvme_find_disk() {
	local disks=(/dev/nvme*n1)
	DISK=${disks[0]}
	[[ -b $DISK ]]
}

nvme_disconnect() {
	echo 1 >"$CONTROLLER/delete_controller"
}

nvme_is() {
	[[ $(<"$CONTROLLER/state") == "$1" ]]
}

# NFS

# Mounts $EXPORT over the wire. Its folder `disk` is on a file system that can be frozen.
far_nfs_up() {
	wire_up
	nfs_serve
	if ! mountpoint -q "$EXPORT/disk"; then
		disks_up
		modprobe -a crc32c_generic ext4
		mkdir -p "$EXPORT/disk" "$FAR_NFS"
		mkfs.ext4 -qF -O ^has_journal /dev/ram1
		mount /dev/ram1 "$EXPORT/disk"
		nfs_tool exportfs -i -o rw,fsid=1,insecure,no_root_squash,no_subtree_check "*:$EXPORT/disk"
	fi
	far_nfs_mount
}

far_nfs_mount() {
	mount -i -t nfs4 -o "vers=4.2,proto=rdma,port=20049,addr=$SERVER,clientaddr=$CLIENT" \
		"$SERVER:/disk" "$FAR_NFS"
}

# Undoes what a scenario left, however it ended. Later ones expect rxe0 to be the only device.
storage_down() {
	local end
	: >stop
	for end in *.end; do
		[[ ! -p $end ]] || record_stop "${end%.end}" || true
	done
	{
		printf 'rule del pref %s\n' 5 5 | ip -batch - || true
		tc qdisc del dev wire_c root || true
		fsfreeze -u "$EXPORT/disk" || true
	} 2>/dev/null
	port_up
	for CONTROLLER in /sys/class/nvme/nvme*; do
		[[ ! -e $CONTROLLER ]] || nvme_disconnect
	done
	wait
	! mountpoint -q "$FAR_NFS" || umount -i "$FAR_NFS"
	nvme_target_down
	for end in rxe_c rxe_s; do
		[[ ! -e /sys/class/infiniband/$end ]] || rdma link delete "$end"
	done
}
