"""The wire is cut under NFS. A second recorder begins once the mount hangs."""

from storage import SET_UP, check_outage, grave
from tool import only

SCRIPT = f"""{SET_UP}
far_nfs_up
record_start trace.dat
load_start if=/dev/zero of="$FAR_NFS/file" oflag=direct conv=notrunc
wire_cut
PATIENCE=120 wait_for client_is_unconnected
mark noticed
record_start late.dat
sleep 2
record_stop late.dat
wire_mend
load_stop
mark back
record_stop trace.dat
"""


def test_the_outage_has_its_length_and_is_the_only_warning(run):
    result = run.report()
    # The call that met the cut may have been acknowledged, so that only a later one failed.
    assert set(grave(result)) - {"completion-error"} == {"connection-lost"}
    check_outage(only(result, "connection-lost"), run.marks())


def test_a_mount_that_already_hangs_is_named(run):
    result = run.report(trace="late.dat")
    assert grave(result) == ["connection-lost"] and result["verdict"]["result"] == "inconclusive"
    lost = only(result, "connection-lost")
    assert "198.51.100.2" in lost["object"]["peer"] and "before the recording" in lost["message"]
