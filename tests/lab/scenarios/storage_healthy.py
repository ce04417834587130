"""Discovery, I/O, a reset that was asked for, a disconnect, a mount and an unmount."""

import tool
from storage import SET_UP, grave

SCRIPT = f"""{SET_UP}
nvme_target_up
far_nfs_up
umount -i "$FAR_NFS"
record_start trace.dat
record_start quiet.dat --no-io
nvme_connect nqn=nqn.2014-08.org.nvmexpress.discovery
nvme_disconnect
nvme_host_up
load_start if="$DISK" of=/dev/null iflag=direct
echo 1 >"$CONTROLLER/reset_controller"
sleep 1
load_stop
nvme_disconnect
far_nfs_mount
dd if=/dev/zero of="$FAR_NFS/file" bs=64k count=8 oflag=direct
umount -i "$FAR_NFS"
wait_for client_is_unconnected
record_stop quiet.dat
record_stop trace.dat
"""


def test_nothing_is_wrong(run):
    for trace in "trace.dat", "quiet.dat":
        result = run.report(trace=trace)
        assert not grave(result) and result["verdict"]["result"] == "clean"


def test_each_connection_has_a_life_at_both_ends(run):
    rows = [row for row in run.rows("connections") if row["start_seen"]]
    clients = [row for row in rows if row["role"] == "client"]
    # One for discovery, two queues before the reset and two after it, and the mount.
    assert [row["family"] for row in clients] == ["nvme"] * 5 + ["nfs"]
    assert {(row["outcome"], row["closed_by"], row["device"]) for row in clients} == {
        ("closed", "host", "rxe_c")
    }
    assert {row["local"] for row in clients} == {r["peer"] for r in rows if r["role"] == "server"}


def test_each_io_is_paired(run):
    counts = {row["operation"]: row["count"] for row in run.report()["io"]["operations"]}
    assert counts["WRITE"] == 8 and counts["read"] >= 2 and counts["connect"] == 5


def test_no_io_leaves_out_what_fires_for_each(run):
    names = {event["event"] for event in tool.json_lines("print", run / "quiet.dat")}
    assert "cm_event_handler" in names
    assert not names & {"nvme_setup_cmd", "rpc_request", "xprtrdma_mr_map", "xprtrdma_reply"}


def test_the_printed_text_gives_the_same_figures(run):
    binary, text = run.report(), tool.report(tool.run("print", run / "trace.dat").stdout)
    assert text["connections"] == binary["connections"]
    assert text["io"]["count"] == binary["io"]["count"] and not grave(text)
