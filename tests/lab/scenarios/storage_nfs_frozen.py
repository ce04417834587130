"""The server's disk stalls under a write, which has a region, and a mkdir, which has none."""

from storage import SET_UP, grave
from tool import only

SCRIPT = f"""{SET_UP}
far_nfs_up
exec 4>"$FAR_NFS/file"
record_start trace.dat --long-exposure 1s
fsfreeze -f "$EXPORT/disk"
dd if=/dev/zero bs=64k count=1 oflag=direct status=none >&4 &
writer=$!
mkdir "$FAR_NFS/folder$RANDOM" &
maker=$!
sleep 1
record_start late.dat
sleep 2
record_stop late.dat
fsfreeze -u "$EXPORT/disk"
wait $writer $maker
record_stop trace.dat
exec 4>&-
"""


def test_the_time_went_to_the_server(run):
    result = run.report("--long-exposure", "1s")
    assert grave(result) == ["slow-io"] * 2
    for finding in result["findings"][:2]:
        assert "went to the server" in finding["message"] and "client" not in finding["advice"]
    slow = {io["operation"]: io for io in run.rows("ios") if io["waited_for"]}
    assert set(slow) == {"WRITE", "CREATE"}
    assert all(io["duration_us"] > 2e6 and io["waited_for"] == "server" for io in slow.values())


def test_calls_from_before_the_recording_are_named(run):
    result = run.report(trace="late.dat")
    assert "2 NFS calls to 198.51.100.2:20049 were already" in only(result, "slow-io")["message"]
    assert result["verdict"]["result"] == "inconclusive"
