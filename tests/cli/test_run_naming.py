"""A debug file that is slow to open holds up nothing. A FIFO stands in for a busy file server."""

import os
import shutil
import signal
import subprocess

import pytest

import tool
from standin import PROGRAMS, needs_standin
from traced import events, start, wait_until

pytestmark = needs_standin


@pytest.fixture
def slow(tmp_path):
    """Starts a case of a program whose debug file does not open until release()."""
    program, debug = shutil.copy(PROGRAMS / "traffic_cases", tmp_path), tmp_path / "cases.debug"
    subprocess.run(["objcopy", "--only-keep-debug", program, debug], check=True)
    subprocess.run(
        ["objcopy", "--strip-debug", f"--add-gnu-debuglink={debug}", program], check=True
    )
    debug.unlink()
    os.mkfifo(debug)
    return lambda case: start(tmp_path, program, case)


def release(folder):
    pipe = os.open(folder / "cases.debug", os.O_RDWR)
    (folder / "cases.debug").unlink()
    os.close(pipe)


def stale_key(folder):
    return tool.only(tool.report(folder / "trace.dat"), "stale-key")


def test_sigterm_and_then_sigkill_lose_nothing(tmp_path, slow):
    with slow("stale_key_and_wait") as running:
        running.terminate()
        wait_until(lambda: events(tmp_path, "rdmatrace_exit"))
        running.kill()
    assert stale_key(tmp_path)["registered_in"][0]["module"].endswith("traffic_cases")
    assert tool.report(tmp_path / "trace.dat")["job"]["ranks"][0]["signal"] == signal.SIGTERM


def test_after_sigterm_the_file_is_finished_without_the_names(tmp_path, slow):
    with slow("stale_key_and_wait") as running:
        running.terminate()
        assert running.wait(20) == 128 + signal.SIGTERM
    assert not tool.report(tmp_path / "trace.dat")["input"]["lost"]
    assert "traffic_cases+0x" in stale_key(tmp_path)["message"]


def test_names_that_come_late_are_still_used(tmp_path, slow):
    with slow("stale_key_and_wait") as running:
        running.send_signal(signal.SIGUSR1)
        wait_until(lambda: events(tmp_path, "rdmatrace_address"))
        running.stdin.close()
        wait_until(lambda: events(tmp_path, "rdmatrace_exit"))
        release(tmp_path)
    assert running.returncode == 0 and "in stale_key_and_wait" in stale_key(tmp_path)["message"]


def test_a_peers_death_is_dated_while_the_names_are_held_up(tmp_path, slow):
    with slow("peer_is_killed") as running:
        server = int(running.stdout.readline().split()[1])
        wait_until(lambda: events(tmp_path, "rdmatrace_exit"))
        running.stdin.write(b"\n")
        wait_until(lambda: events(tmp_path, "verbs_request"))
        release(tmp_path)
    result = tool.report(tmp_path / "trace.dat")
    assert tool.rules(result, "error") == ["process-died"]
    assert tool.only(result, "process-died")["object"]["pid"] == server
