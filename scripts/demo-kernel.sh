#!/usr/bin/env bash
# Usage: demo-kernel.sh
# Records real drivers in the lab's guest, and fails unless each report gives the right status.
set -euo pipefail
cd "$(dirname "$0")/.."

# show FILE STATUS CAPTION COMMAND...
show() {
	local file=/results/$1 expected=$2 status=0
	printf '\n=== %s\n$ rdmatrace record -o %s -- %s\n' "$3" "$1" "${*:4}"
	rdmatrace record -o "$file" -- "${@:4}" >log 2>&1 || { cat log >&2 && exit 1; }
	printf '$ rdmatrace report %s\n\n' "$1"
	(cd /results && rdmatrace report "$1") || status=$?
	if [[ $status != "$expected" ]]; then
		echo "The demo failed: $1 should give exit status $expected." >&2
		exit 1
	fi
}

if [[ ${1-} != --in-guest ]]; then
	echo "Booting Linux 6.12 in QEMU, with no network."
	tests/lab/guest --results build/lab/demo -- scripts/demo-kernel.sh --in-guest
	printf '\nThe recordings are in build/lab/demo.\n'
	exit
fi

# shellcheck source=tests/lab/helpers.sh
. tests/lab/helpers.sh
cd /run
nfs_up
show nfs.dat 0 "Healthy writes over NFS/RDMA, on Soft-RoCE" \
	dd if=/dev/zero of="$NFS/demo" bs=64k count=50 oflag=direct
nfs_down
rdmavt_up
show rnr.dat 1 "A send through rdmavt to a peer that never posts a receive" drive lab_rdmavt <<END
connect 0 3 18
send 0
await-completion 0
destroy 0
END
