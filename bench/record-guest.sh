#!/usr/bin/env bash
# Usage, in the guest: record-guest.sh ROUNDS
# The measuring half of record.py. Leaves TOOL-CALLS-ROUND.dat and .cpu in /results.
set -euo pipefail
# shellcheck source=tests/lab/helpers.sh
. "$LAB/helpers.sh"

# The load is no child of the recorder, so that `time` counts the recorder alone.
measure() {
	local name=$1-$2-$3 calls=$2 TIMEFORMAT='%U %S'
	local await_load=(sh -c 'echo >started; read -r _ <ended')
	{
		read -r _ <started
		dd if="$NFS/data" of=/dev/null bs=16k count="$calls" iflag=direct status=none
		echo >ended
	} &
	{ time ("record_with_$1" "${await_load[@]}" >log 2>&1); } 2>"/results/$name.cpu" ||
		{ cat log >&2 && exit 1; }
	wait
	mv trace.dat "/results/$name.dat"
}

record_with_rdmatrace() {
	rdmatrace record --only nfs -- "$@"
}

record_with_tracecmd() {
	trace-cmd record -C mono "${events[@]/#/-e}" "$@"
}

nfs_up
truncate -s 1G "$EXPORT/data"
mkdir /run/bench && cd /run/bench
mkfifo started ended
record_with_rdmatrace sh -c 'cat /sys/kernel/tracing/instances/*/set_event >events' >log 2>&1
mapfile -t events <events
trace-cmd --version >log || true # Reading a program in is no part of its cost.
for round in $(seq "$1"); do
	for calls in 0 8000; do
		measure rdmatrace "$calls" "$round"
		measure tracecmd "$calls" "$round"
	done
done
