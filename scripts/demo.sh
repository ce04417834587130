#!/usr/bin/env bash
# Usage: demo.sh PROGRAM
# Reports on the bundled recordings, and fails unless each gives the status that it should.
set -euo pipefail

program=$1

show() {
	local file=tests/fixtures/$1 expected=$2 caption=$3 status=0
	printf '\n=== %s\n$ %s report %s\n\n' "$caption" "$program" "$file"
	"$program" report "$file" || status=$?
	printf '\n(exit status %d)\n' "$status"
	if [[ $status != "$expected" ]]; then
		echo "The demo failed: $file should give exit status $expected." >&2
		exit 1
	fi
}

show nfs-clean.dat 0 "A real recording of a healthy NFS/RDMA mount"
show nfs-unmap-fault.edited.txt 1 "A real recording, edited: one line is removed to plant a fault"
printf '\nTry it on a trace of your own: %s report FILE\n' "$program"
