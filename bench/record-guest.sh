#!/usr/bin/env bash
# Usage, in the guest: record-guest.sh ROUNDS
# The measuring half of record.py. Leaves RECORDER-LOAD-ROUND.dat, .cpu and .load in /results.
set -euo pipefail
# shellcheck source=tests/lab/helpers.sh
. "$LAB/helpers.sh"
# shellcheck source=tests/lab/storage.sh
. "$LAB/storage.sh"

# The load is no child of the recorder, so that `time` counts the recorder alone.
measure() {
	local name=$1-$2-$3 TIMEFORMAT='%U %S'
	local await_load=(sh -c 'echo >started; read -r _ <ended')
	{
		read -r _ <started
		TIMEFORMAT=%R
		{ time "load_$2"; } 2>"/results/$name.load"
		echo >ended
	} &
	{ time ("with_$1" "${await_load[@]}" >log 2>&1); } 2>"/results/$name.cpu" ||
		{ cat log >&2 && exit 1; }
	wait
	[[ ! -e trace.dat ]] || mv trace.dat "/results/$name.dat"
}

load_idle() { :; }
load_nfs() { dd if="$NFS/data" of=/dev/null bs=16k count=4000 iflag=direct status=none; }
load_nvme() { dd if="$DISK" of=/dev/null bs=4k count=4000 iflag=direct status=none; }

with_nothing() { "$@"; }
with_rdmatrace() { rdmatrace record --only nfs,nvme -- "$@"; }
with_noio() { rdmatrace record --only nfs,nvme --no-io -- "$@"; }
with_tracecmd() { trace-cmd record -C mono "${events[@]/#/-e}" "$@"; }

# What tells of NFS's regions, without what pairs the calls.
with_regions() {
	# shellcheck disable=SC2016 # For the inner shell.
	with_rdmatrace sh -c 'for event in sunrpc/rpc_request sunrpc/rpc_stats_latency \
		rpcrdma/xprtrdma_post_send nvme; do
		echo 0 | tee /sys/kernel/tracing/instances/*/events/$event/enable
	done; exec "$@"' sh "$@"
}

# With two, the load's time depends threefold on how the emulator and the scheduler share them out.
echo 0 >/sys/devices/system/cpu/cpu1/online
echo 0 >/proc/sys/kernel/randomize_va_space
mkdir /run/bench && cd /run/bench
nvme_target_up
nvme_host_up keep_alive_tmo=60
nfs_up
truncate -s 1G "$EXPORT/data"
mkfifo started ended
with_rdmatrace sh -c 'cat /sys/kernel/tracing/instances/*/set_event >events' >log 2>&1
rm trace.dat
mapfile -t events <events
trace-cmd --version >log || true # Reading a program in is no part of its cost.
for round in $(seq "$1"); do
	for load in idle nfs nvme; do
		for recorder in nothing noio regions rdmatrace tracecmd; do
			measure "$recorder" "$load" "$round"
		done
	done
done
