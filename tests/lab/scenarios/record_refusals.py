"""Each way that record cannot start gets one line, and leaves the old file alone."""

import subprocess

import pytest
import tool
from record_helpers import HELPERS

SCRIPT = (
    HELPERS
    + r"""
modprobe rpcrdma
echo precious >trace.dat
exits 2 as_nobody rdmatrace record 2>user
exits 2 unshare -m sh -c "mount -t tmpfs none /sys/kernel; exec rdmatrace record" 2>no-tracefs
exits 2 rdmatrace record -o missing/trace.dat 2>path
exits 2 rdmatrace record --ring 1M -o missing/trace.dat 2>ring-path
exits 2 rdmatrace record -e no_such_event 2>event
exits 127 rdmatrace record -- no-such-command 2>command
[[ $(<trace.dat) == precious && -z $(ls $TRACING/instances; find . -name '.rdmatrace*') ]]
"""
)

FRESH_BOOT = """
cd /tmp
rdmatrace record 2>&1; echo $?
mountpoint -q /sys/kernel/security || mount -t securityfs none /sys/kernel/security
echo confidentiality >/sys/kernel/security/lockdown
rdmatrace record 2>&1; echo $?
ls /sys/kernel/tracing/instances
"""


@pytest.mark.parametrize(
    "name, cause, cure",
    [
        ("user", "needs root", "sudo"),
        ("no-tracefs", "tracefs is not mounted", "mount -t tracefs"),
        ("path", "missing/trace.dat: No such file", "-o"),
        ("ring-path", "missing/trace.dat: No such file", "-o"),
        ("event", "no_such_event", "available_events"),
        ("command", "cannot run no-such-command", "No such file"),
    ],
)
def test_one_line_has_the_cause_and_the_cure(run, name, cause, cure):
    (line,) = run.text(name).splitlines()
    assert cause in line and cure in line


def test_no_modules_and_lockdown(kernel):
    """In a boot of its own: other scenarios load modules, and lockdown cannot be undone."""
    guest = [tool.ROOT / "tests/lab/guest", "--kernel", kernel, "--", "sh", "-c", FRESH_BOOT]
    no_modules, first, lockdown, second = subprocess.check_output(guest, text=True).splitlines()
    assert "no RDMA events" in no_modules and "modprobe" in no_modules
    assert "lockdown (confidentiality)" in lockdown and "lockdown=integrity" in lockdown
    assert first == second == "2"
