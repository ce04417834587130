"""Modules come, go and return under the exporter, a file and a ring. It needs a fresh guest."""

import re
import subprocess

import pytest
import tool
from record_helpers import HELPERS

WRITES, SIZE = 40, 65536

SCRIPT = (
    r"""
rdmatrace metrics --only nfs,probes --textfile live.prom 2>metrics.log &
exporter=$!
wait_for test -s live.prom
test ! -e /sys/module/ib_core
"""
    + HELPERS
    + r"""
start ring --only core -e '*mr_*' --ring 8M
ring=$recorder
start trace

# is_on EVENT PID...
is_on() {
    local pid
    for pid in "${@:2}"; do
        grep -q ":$1$" $TRACING/instances/rdmatrace-$pid-0/set_event || return
    done
}

write_and_unload() {
    modprobe rpcrdma
    wait_for is_on xprtrdma_mr_unmap $exporter $ring $recorder
    $1
    nfs_up
    dd if=/dev/zero of="$NFS/late" bs=64k count=20 oflag=direct status=none
    cat $TRACING/events/rpcrdma/xprtrdma_mr_map/id >>ids
    nfs_down
    nfs_server_stop
    sleep 1 # Unloading empties the kernel's buffers.
    wait_for modprobe -qr rpcrdma
}

serve() {
    nfs_server_start
    echo Y >/proc/fs/nfsd/v4_end_grace
}

modprobe rdma_rxe
wait_for is_on probe_rxe_completion $exporter $recorder
grep -q ib_uverbs: $TRACING/kprobe_events
rmmod rdma_rxe ib_uverbs
rxe_up
write_and_unload true
modprobe rdmavt # On 6.12 it gets the ids that rpcrdma had.
wait_for is_on hrtimer_cancel $recorder
write_and_unload serve
rmmod rdmavt
hold_regions hold 3 </dev/null >truth

timers_off() { ! is_on 'hrtimer_.*' $recorder; }
wait_for timers_off
kill -USR1 $recorder
wait_for grep -q 'region-leak.* 2$' live.prom
cp trace.dat unfinished.dat
kill $exporter $ring $recorder
wait $exporter && wait $ring && wait $recorder
[[ -z $(<$TRACING/kprobe_events) ]]
modprobe rpcrdma
serve
"""
)


def writes(run, trace):
    rows = run.rows("regions", trace)
    return [row for row in rows if row["family"] == "nfs" and row["len"] == SIZE]


@pytest.mark.parametrize("trace", ["trace.dat", "unfinished.dat", "ring.dat"])
def test_every_write_is_traced_though_the_ids_changed(run, trace):
    assert len(set(run.text("ids").split())) == 2
    assert len(writes(run, trace)) == WRITES
    result = run.report(trace=trace)
    assert set(tool.rules(result, "error", "warning")) <= {"region-leak"}
    assert "events-lost" not in tool.rules(result)


def test_only_the_unloading_is_noted(run):
    notes = [f["message"] for f in run.report()["findings"] if f["level"] == "note"]
    assert any("emptied its trace buffers" in note and "rpcrdma" in note for note in notes)
    assert not any("could not trace" in note for note in notes)


def test_probes_return_with_their_module(run):
    rows = [row for row in run.rows("regions") if row["family"] == "probes"]
    assert [row["key"] for row in rows] == [fact["key"] for fact in run.truth("region")]
    assert all(row["start_seen"] for row in rows)
    assert tool.only(run.report(), "region-leak")["count"] == 2


def test_the_exporter_waited_and_saw_the_same(run):
    page = run.text("live.prom")
    nfs = re.search(r'process_registrations_total{.*process="nfs".* (\d+)', page)
    assert int(nfs[1]) == sum(row["family"] == "nfs" for row in run.rows("regions"))
    assert "rdmatrace_gaps_total 0\n" in page


@pytest.mark.parametrize("trace", ["trace.dat", "ring.dat"])
def test_trace_cmd_shows_the_same_events_and_each_format_once(run, trace):
    def events(text):
        return re.findall(r"\[(\d+)\].*? (\d+\.\d{5})\d*: (\w+):", text)

    def trace_cmd(*arguments):
        return subprocess.check_output(["trace-cmd", *arguments, "-i", run / trace], text=True)

    assert events(tool.run("print", run / trace).stdout) == events(trace_cmd("report"))
    assert trace_cmd("dump", "--events").count("name: xprtrdma_mr_map\n") == 1
