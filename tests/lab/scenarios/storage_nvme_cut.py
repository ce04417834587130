"""The wire is cut under NVMe-oF. A second recorder begins once the controller is down."""

from storage import NVME_TARGET, SET_UP, check_outage, grave
from tool import only

SCRIPT = f"""{SET_UP}
nvme_target_up
nvme_host_up keep_alive_tmo=4
record_start trace.dat
record_start quiet.dat --no-io
load_start if="$DISK" of=/dev/null iflag=direct
wire_cut
PATIENCE=90 wait_for nvme_is connecting
mark noticed
record_start late.dat
sleep 2
record_stop late.dat
wire_mend
PATIENCE=90 wait_for nvme_is live
mark back
load_stop
record_stop quiet.dat
record_stop trace.dat
"""


def test_the_outage_has_its_peer_its_length_and_the_io_that_waited(run):
    result = run.report()
    assert grave(result) == ["connection-lost"]
    lost = only(result, "connection-lost")
    check_outage(lost, run.marks())
    assert lost["object"]["peer"] == NVME_TARGET and "One I/O (read) waited" in lost["message"]
    assert [io["operation"] for io in run.rows("ios") if io["waited_for"] == "outage"] == ["read"]


def test_it_is_found_with_no_io_traced(run):
    result = run.report(trace="quiet.dat")
    assert grave(result) == ["connection-lost"]
    assert only(result, "connection-lost")["outage_us"] > 2e6


def test_one_who_comes_late_is_told_that_it_was_down(run):
    result = run.report(trace="late.dat")
    assert grave(result) == ["connection-lost"] and result["verdict"]["result"] == "inconclusive"
    assert "was down before the recording" in only(result, "connection-lost")["message"]
