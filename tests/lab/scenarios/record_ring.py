"""The flight recorder, and the counting of what is lost."""

import re
import subprocess

import tool
from record_helpers import HELPERS, ticks

SCRIPT = (
    HELPERS
    + r"""
start ring $TICKS --ring 16K
tick 10
[[ ! -e ring.dat ]]
kill -USR1 $recorder
wait_for grep -q wrote ring.log
mv ring.dat early.dat
tick 3000
kill -INT $recorder
wait $recorder

# A recorder that is held up loses events. With a trigger, that ends it.
start overrun $TICKS --buffer 8K --stop-on events-lost
tick 10
sleep 0.5
kill -STOP $recorder
tick 3000
kill -CONT $recorder
wait $recorder

nfs_up
io="dd if=/dev/zero of=$NFS/ring bs=64k count=20 oflag=direct status=none"
rdmatrace record --only nfs -o clean.dat --ring 1M --stop-on error -- $io >clean.out 2>clean.log
start found --only nfs --ring 1M --stop-on long-exposure --long-exposure 1us --fail-on warning
$io
exits 1 wait $recorder
chmod a+r ./*.dat
"""
)


def marked_as_lost(path):
    shown = subprocess.run(["trace-cmd", "report", "-i", path], capture_output=True, text=True)
    assert "[EVENTS DROPPED]" not in shown.stdout, "a mark has no count"
    return sum(map(int, re.findall(r"\[(\d+) EVENTS DROPPED\]", shown.stdout)))


def lost_by_cpu(path):
    shown = subprocess.check_output(["trace-cmd", "report", "--stat", "-i", path], text=True)
    return [int(count) for count in re.findall(r"^overrun: (\d+)", shown, re.M)]


def test_a_signal_writes_what_there_is(run):
    assert ticks(run / "early.dat") == 10
    assert not run.report(trace="early.dat")["input"]["lost"]


def test_each_event_is_kept_or_counted(run):
    for path in run / "ring.dat", run / "overrun.dat":
        assert 0 < ticks(path) < 2000
        *kernels, own = lost_by_cpu(path)  # The last CPU has the recorder's lists and samples.
        assert sum(kernels) == marked_as_lost(path) - own == 3010 - ticks(path)


def test_a_ring_that_wrapped_still_says_what_was_on(run):
    assert "event=syscalls:sys_enter_chdir" in tool.run("print", run / "ring.dat").stdout


def test_a_finding_stops_the_recording(run):
    assert "stopping: found events-lost" in run.text("overrun.log")
    assert "stopping: found long-exposure" in run.text("found.log")
    assert "long-exposure" in run.text("found.out")
    assert "long-exposure" in tool.rules(run.report("--long-exposure", "1us", trace="found.dat"))


def test_clean_traffic_does_not(run):
    assert "stopping" not in run.text("clean.log")
    assert run.text("clean.out") == "No faults found.\n"
    assert run.report(trace="clean.dat")["regions"]["uses"] >= 20
