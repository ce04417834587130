"""Which events record switches on, and what the file holds beside them."""

import re
import subprocess

import tool
from record_helpers import HELPERS

SCRIPT = (
    HELPERS
    + r"""
nfs_up
modprobe rdmavt
look="cd $TRACING/instances/rdmatrace-*; cat set_event events/timer/hrtimer_start/filter"
rdmatrace record -o nfs.dat -- bash -c \
    "dd if=/dev/zero of=$NFS/events bs=64k count=20 oflag=direct; $look" >default.on
rdmatrace record -o /dev/null --only nfs -e rpcrdma -e '*frwr*' -e 'rpcrdma:xprtrdma_f*' -- \
    bash -c "$look" >globs.on
exits 2 rdmatrace record -e rpcrdma:.
[[ -c /dev/null ]]

# The kernel's own text of the same events is the standard for symbols.
mkdir $TRACING/instances/text
echo 1 >$TRACING/instances/text/events/kmem/kmalloc/enable
rdmatrace record --only nfs -o symbols.dat -e kmalloc -- true
cat $TRACING/instances/text/trace >symbols.txt &
sleep 0.5 && echo 0 >$TRACING/instances/text/tracing_on && wait
rmdir $TRACING/instances/text
chmod a+r ./*.dat
"""
)


def switched_on(run, name):
    text = re.sub(r"rdmatrace_\d+_\d+:", "rdmatrace_probe:", run.text(name))
    return set(re.findall(r"^\w+:\w+$", text, re.M))


def events(text):
    return re.findall(r"(\S+-\d+) +\[(\d+)\].*? (\d+\.\d{5})\d*: (\w+):", text)


def test_the_file_names_exactly_the_events_that_were_on(run):
    named = re.findall(r"rdmatrace_enabled: event=(\S+)", tool.run("print", run / "nfs.dat").stdout)
    of_kernel = {name for name in named if not name.startswith("rdmatrace:")}
    assert of_kernel == switched_on(run, "default.on")
    assert {"rpcrdma:xprtrdma_mr_map", "rvt_qp:rvt_rnrnak_add", "timer:hrtimer_start"} <= set(named)


def test_timers_are_filtered_in_the_kernel(run):
    assert re.search(r"^function == 0xffff", run.text("default.on"), re.M)


def test_only_narrows(run):
    on = switched_on(run, "globs.on")
    reasons = {"sunrpc:xprt_destroy", "sunrpc:xprt_disconnect_auto"}
    assert reasons <= on
    assert {name.split(":")[0] for name in on} == {"rpcrdma", "sunrpc", "rdma_core", "rdma_cma"}


def test_the_dangerous_event_stays_off(run):
    assert "rpcrdma:xprtrdma_frwr_maperr" in switched_on(run, "globs.on")
    for name in "default.on", "globs.on":
        assert "rpcrdma:xprtrdma_frwr_alloc" not in switched_on(run, name)


def test_trace_cmd_shows_the_same_events(run):
    theirs = subprocess.check_output(["trace-cmd", "report", "-i", run / "nfs.dat"], text=True)
    ours = events(tool.run("print", run / "nfs.dat").stdout)
    assert len(ours) > 200 and ours == events(theirs)


def test_a_short_recording_is_small(run):
    assert (run / "nfs.dat").stat().st_size < 100_000


def test_symbols_have_the_names_and_sizes_that_the_kernel_gives(run):
    ours = set(re.findall(r"call_site=(\S+)", tool.run("print", run / "symbols.dat").stdout))
    theirs = set(re.findall(r"call_site=(\S+)", run.text("symbols.txt")))
    assert len(ours) > 3 and ours <= theirs
