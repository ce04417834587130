#!/usr/bin/env bash
# Usage: demo.sh BUILD_FOLDER
# Records an MPI job whose rank 2 is killed, on the software NIC, and reports on it and on a real
# recording. It fails unless both verdicts are right. What it makes stays in BUILD_FOLDER/demo.
set -euo pipefail

checkout=$(realpath "$(dirname "$0")/..")
build=$(realpath "$1")
folder=$1/demo
PATH=$build:$build/tests/softnic:$PATH

# Without this, ranks on one host would use shared memory and no NIC.
export UCX_TLS=rc_v,self
unset UCX_NET_DEVICES
export MPIEXEC_TIMEOUT=120

fail() {
	echo "The demo failed: $1" >&2
	exit 1
}

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

run_job() {
	cat <<-EOF

		=== An MPI job of four ranks, of which one is killed
		The job, Open MPI, UCX and libmlx5 are real. The NIC is not: with-softnic puts a software
		stand-in for a ConnectX under them, so this needs no RDMA hardware.
	EOF
	cp "$checkout/examples/ring.c" .
	show mpicc -g ring.c -o ring
	if show with-softnic mpirun -n 4 rdmatrace run -o traces/%r.dat -- ./ring kill </dev/null; then
		fail "the job should not have succeeded."
	fi
}

report_on_job() {
	local status=0 findings
	printf '\n=== Its verdict\n'
	show rdmatrace report traces --html report.html | tee report.txt || status=$?
	findings=$(sed -En 's/^((error|warning): .*) at .*/\1/p' report.txt)
	[[ $status == 1 && $findings == "error: process-died on rank 2" ]] ||
		fail "the only fault should be process-died on rank 2, with exit status 1."
	[[ -s report.html ]] || fail "there is no report.html."
}

report_on_nfs() {
	local recording=tests/fixtures/nfs-clean.dat report
	printf "\n=== It reads the kernel's traces too. This is a real one, of a healthy NFS/RDMA mount\n"
	printf '\n$ rdmatrace report %s | head -n 2\n' "$recording"
	report=$(cd "$checkout" && rdmatrace report --fail-on warning "$recording") ||
		fail "$recording should have no fault."
	head -n 2 <<<"$report"
}

rm -rf "$folder"
mkdir "$folder"
cd "$folder"
run_job
report_on_job
report_on_nfs
cat <<EOF

=== rdmatrace named rank 2, which is right
The recordings are in $folder/traces. Open $folder/report.html in a browser to see the job.
To go on, follow docs/guides/tutorial.md.
EOF
