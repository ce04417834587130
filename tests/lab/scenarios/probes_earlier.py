"""Regions from before the start, their owner's cgroup, and two recorders with probes at once."""

import json

import tool
from record_helpers import HELPERS

SCRIPT = (
    HELPERS
    + r"""
rxe_up
mkdir cgroups && mount -t cgroup2 none cgroups && mkdir cgroups/job42
mkfifo input
hold() {
    echo $BASHPID >cgroups/job42/cgroup.procs
    exec hold_regions hold 3 <input >"$1"
}
hold early &
exec 3>input
wait_for test -s early

start killed --only probes 3>&-
killed=$recorder
exits 2 rdmatrace record --only core -e 'probe_*' -- true # They are not its to use.
start trace --only probes --ring 1M 3>&-
kill -KILL $killed
exits 137 wait $killed
hold late 3>&- &
wait_for test -s late
rdma -j res show mr >kernel.json
kill -USR1 $recorder
wait_for grep -q wrote trace.log
mv trace.dat live.dat
exec 3>&-
wait_for rmdir cgroups/job42
kill -INT $recorder
wait $recorder
umount cgroups && rm input

grep -q "rdmatrace_${killed}_0/" $TRACING/kprobe_events
rdmatrace record --only core -o /dev/null -- true
[[ -z $(<$TRACING/kprobe_events) ]]
"""
)


def live(run):
    return tool.json_lines("list", "regions", "--live", run / "live.dat")


def test_the_live_regions_are_those_that_the_kernel_lists(run):
    listed = [mr for mr in json.loads(run.text("kernel.json")) if "pid" in mr]
    assert len(listed) == 6
    assert sorted((row["device"], row["mr"], row["len"]) for row in live(run)) == sorted(
        (mr["ifname"], mr["mrn"], mr["mrlen"]) for mr in listed
    )


def test_each_has_its_keys_its_process_and_its_cgroup(run):
    rows = {int(row["key"], 16): row for row in live(run)}
    for name in "early", "late":
        for fact in run.truth("region", name):
            row = rows[int(fact["key"], 16)]
            assert int(row["lkey"], 16) == int(fact["lkey"], 16)
            assert (row["pid"], row["len"]) == (fact["pid"], fact["len"])
            assert (row["task"], row["cgroup"]) == ("hold_regions", "/job42")
            assert row["start_seen"] == (name == "late")
            assert name == "early" or (row["addr"], row["pinned"]) == (fact["addr"], 8192)


def test_both_processes_leak_two(run):
    leaks = [f for f in run.report()["findings"] if f["rule"] == "region-leak"]
    assert [(f["count"], f["object"]["cgroup"]) for f in leaks] == [(2, "/job42")] * 2
    assert not tool.json_lines("list", "regions", "--live", run / "trace.dat")
