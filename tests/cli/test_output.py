"""Where the output goes: a pipe that closes, a full disk, a terminal."""

import os
import pty
import signal
import subprocess

import pytest
from tool import FIXTURES, PROGRAM

TRACE = FIXTURES / "nfs-clean.dat"
COMMANDS = [
    ["report", TRACE],
    ["report", "--json", TRACE],
    ["report", "--html", "-", TRACE],
    ["print", TRACE],
    ["list", "regions", TRACE],
    ["explain", "--mr", "7", TRACE],
    ["export", "-o", "-", TRACE],
    ["metrics", TRACE],
    ["top", "-b", TRACE],
    ["rules"],
    ["--help"],
]
each_command = pytest.mark.parametrize("command", COMMANDS, ids=lambda words: words[0])


def writing_to(out, command, **options):
    return subprocess.run([PROGRAM, *command], stdout=out, stderr=subprocess.PIPE, **options)


@each_command
@pytest.mark.parametrize("restore_signals", [True, False], ids=["SIGPIPE", "SIGPIPE ignored"])
def test_a_closed_pipe_ends_us_quietly(command, restore_signals):
    reader, writer = os.pipe()
    os.close(reader)
    done = writing_to(writer, command, restore_signals=restore_signals, timeout=60)
    os.close(writer)
    assert done.returncode in (0, -signal.SIGPIPE) and not done.stderr


@each_command
def test_a_full_disk_is_an_error(command):
    with open("/dev/full", "wb") as full:
        done = writing_to(full, command, timeout=60)
    assert done.returncode == 2 and b"No space left" in done.stderr


def test_long_work_shows_progress_and_wipes_it():
    """The input waits until the bar has been seen."""
    reader, writer = os.pipe()
    pid, terminal = pty.fork()
    if not pid:
        os.dup2(reader, 0)
        os.execve(PROGRAM, [PROGRAM, "report", "-"], {**os.environ, "TERM": "xterm"})
    os.write(writer, b"a-1 [000] 1.5: x: y\n" * 1000)
    shown = b""
    while b"Reading" not in shown:
        shown += os.read(terminal, 4096)
    os.close(writer)
    while b"events" not in shown:
        shown += os.read(terminal, 4096)
    assert os.waitpid(pid, 0)[1] == 0
    before, _, after = shown.rpartition(b"\r\033[K")
    assert b"Reading" in before and b"Reading" not in after and b"1,000 events" in after
