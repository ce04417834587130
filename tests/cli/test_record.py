"""What record refuses before it touches the kernel. The rest is in tests/lab/scenarios."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import tool

NOBODY = 65534


@pytest.fixture
def record():
    """Runs it in an open folder, and never as root, so that no mistake can trace this host."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        program = shutil.copy(tool.PROGRAM, folder)
        user = {} if os.geteuid() else {"user": NOBODY, "group": NOBODY, "extra_groups": []}

        def run(*args):
            command = [program, "record", *args]
            return subprocess.run(
                command, cwd=folder, capture_output=True, text=True, timeout=60, **user
            )

        run.folder = folder
        yield run


@pytest.mark.parametrize(
    "args, cause",
    [
        ("--only nfs,mlx5", "nfs, nvme, cm, rdmavt, rnr, hfi1, hns and probes"),
        ("--only nfs,", "not 'nfs,'"),
        ("--ring 0", "a size from 4K up"),
        ("--buffer lots", "a size from 4K up"),
        ("--duration 0", "a time above 0"),
        ("--stop-on never", "rdmatrace rules"),
        ("--stop-on stale-key --ignore stale-key", "--ignore leaves out"),
        ("--fail-on note", "error, warning or never"),
        ("-o -", "the name of a file"),
        ("-e xprtrdma_frwr_alloc", "crash the kernel"),
        ("-e rpcrdma:xprtrdma_frwr_alloc", "crash the kernel"),
    ],
)
def test_bad_usage_gets_one_line(record, args, cause):
    done = record(*args.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.skipif(
    os.geteuid() and os.access("/sys/kernel/tracing/instances", os.W_OK),
    reason="this user may trace the host",
)
def test_without_root_nothing_is_run_or_overwritten(record):
    old = record.folder / "trace.dat"
    old.write_text("precious")
    old.chmod(0o666)
    done = record("--", "touch", "ran")
    assert done.returncode == 2 and done.stderr.count("\n") == 1
    assert any(cure in done.stderr for cure in ("sudo", "lockdown="))
    assert old.read_text() == "precious"
    assert {path.name for path in record.folder.iterdir()} == {"trace.dat", tool.PROGRAM.name}
