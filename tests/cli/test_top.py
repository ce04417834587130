"""top on recordings: plain frames, and the full screen in tmux. tests/lab runs it live."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time

import pytest

from drivertrace import USER, DriverTrace
from tool import FIXTURES, PROGRAM, report, run
from verbstrace import VerbsTrace

FAULT = FIXTURES / "nfs-unmap-fault.edited.txt"
COLUMNS = "pid device live pinned limit use rate exposure rnr command".split()


def frames(*args, **options):
    done = run("top", *args, **options)
    assert done.returncode == 0, done.stderr
    return [frame.splitlines() for frame in done.stdout.split("\n\n") if frame]


def rows(frame):
    cells = [line.split(None, 9) for line in frame[2:]]
    return [dict(zip(COLUMNS, c)) for c in cells if c[0] == "-" or c[0].isdigit()]


def crowd(count, name="rank"):
    """Process 1000 + i pins i + 1 pages."""
    trace = DriverTrace()
    for i in range(count):
        trace.tasks[1000 + i] = f"{name}{i}"
        trace.node("rb_insert", 2, pid=1000 + i, addr=USER + (i << 20), length=4096 * (i + 1))
    return trace.dat()


def steady(seconds):
    """Four registrations a second."""
    trace = VerbsTrace()
    for i in range(1, 4 * seconds + 1):
        trace.add("reg_mr", mr=i, lkey=i, rkey=i).wait(0.25)
    return trace


def test_rates_and_live_figures():
    shown = frames("-", stdin=str(steady(3)))
    assert [rows(frame)[0]["live"] for frame in shown] == ["4", "8", "12"]
    row = rows(shown[1])[0]
    assert (row["pid"], row["device"], row["command"]) == ("7", "rxe0", "demo")
    assert (row["pinned"], row["rate"], row["limit"], row["use"]) == ("64.0K", "4.0", "?", "-")
    assert "8 events, 4.0/s, 0 lost" in shown[1][0]


def test_each_device_has_a_row():
    trace = VerbsTrace().add("reg_mr").add("reg_mr", dev="rxe1", mr=2, length=65536)
    assert [row["device"] for row in rows(frames("-", stdin=str(trace))[-1])] == ["rxe1", "rxe0"]


def test_exposure_and_rnr_time():
    trace = VerbsTrace().add("reg_mr").wait(0.25).add("dereg_mr")
    assert rows(frames("-", stdin=str(trace))[-1])[0]["exposure"] == "250ms"
    waits = DriverTrace()
    waits.cycles(3, to=40960)
    assert rows(frames("-", stdin=waits.text())[-1])[0]["rnr"] == "123ms"


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.[dt]*")), ids=lambda path: path.name)
def test_n_frames_span_a_recording_and_end_with_its_findings(path):
    shown = frames("-b", "-n", 4, path)
    assert [frame[0].split()[2] for frame in shown] == ["at", "at", "at", "end"]
    found = [
        line.split()[1].rstrip(":")
        for line in shown[-1]
        if line.startswith(("error:", "warning:", "note:"))
    ]
    assert sorted(found) == sorted(f["rule"] for f in report(path)["findings"])
    assert not any("has no RDMA events" in line for frame in shown for line in frame)


def test_with_a_delay_n_counts_from_the_start():
    shown = frames("-n", 2, "-d", "500ms", "-", stdin=str(steady(5)))
    assert [rows(frame)[0]["live"] for frame in shown] == ["2", "4"]
    assert len(frames("--speed", 2, "-", stdin=str(steady(6)))) == 3


def test_idle_stretches_are_skipped():
    shown = frames("-", stdin=str(steady(1).wait(86400).add("dereg_mr")))
    assert [rows(frame)[0]["live"] for frame in shown] == ["4", "4", "3"]
    assert rows(shown[1])[0]["rate"] == "0"


def test_lost_events_are_in_the_header():
    trace = DriverTrace()
    trace.cycles(4)
    trace.lose(3)
    trace.cycles(1)
    assert frames("-", stdin=trace.dat())[-1][0].endswith(" 3 lost")


@pytest.mark.parametrize(
    "args, first", [((), "1002"), (("--sort", "pid"), "1000"), (("--sort", "pid", "-r"), "1002")]
)
def test_sorting(args, first):
    assert rows(frames(*args, "-", stdin=crowd(3))[-1])[0]["pid"] == first


def test_names_are_escaped():
    assert rows(frames("-", stdin=crowd(1, "a\033[2J"))[-1])[0]["command"] == r"a\x1b[2J0"


def test_findings_fail_only_on_request():
    assert run("top", FAULT).returncode == 0
    assert run("top", "--fail-on", "error", FAULT).returncode == 1


@pytest.mark.parametrize(
    "args, words",
    [
        (("--sort", "size", FAULT), "pid, device"),
        (("--speed", "0", FAULT), "above 0"),
        (("-d", "0", FAULT), "above 0"),
        (("--only", "nfs", FAULT), "not a FILE"),
        (("-n", "2", "-"), "needs --delay"),
        (("-n", "2", "missing.dat"), "missing.dat"),
    ],
)
def test_bad_usage(args, words):
    done = run("top", *args)
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


class Terminal:
    """top in a tmux server of its own. A shell stays behind, and tells how top left things."""

    def __init__(self, folder):
        self.folder = folder

    def tmux(self, *args):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self.folder}/socket", *map(str, args)]
        return subprocess.run(command, capture_output=True, check=True, timeout=60).stdout.decode()

    def start(self, trace, *args, env=""):
        path = f"{self.folder}/trace"
        with open(path, "wb") as file:
            file.write(trace.encode() if isinstance(trace, str) else trace)
        top = shlex.join([str(PROGRAM), "top", *map(str, args), path])
        inner = shlex.quote(f"echo $$ >{self.folder}/pid; exec {top}")
        script = f"trap : INT; was=$(stty -g); env -u NO_COLOR LC_ALL=C.UTF-8 {env} sh -c {inner}; "
        script += 'echo status=$?; [ "$was" = "$(stty -g)" ] && echo restored; exec cat'
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, "sh", "-c", script)

    def until(self, holds):
        deadline = time.monotonic() + 60
        while not holds(screen := self.tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.03)
        return screen

    def shows(self, *words):
        return self.until(lambda screen: all(word in screen for word in words))

    def press(self, *keys):
        self.tmux("send-keys", *keys)
        return self

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)
        return self


@pytest.fixture
def terminal():
    if not shutil.which("tmux"):
        pytest.skip("tmux is missing")
    if b"built without ncursesw" in PROGRAM.read_bytes():
        pytest.skip("rdmatrace was built without ncursesw")
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        terminal = Terminal(folder)
        yield terminal
        terminal.tmux("kill-server")


def test_details_findings_and_help(terminal):
    terminal.start(FAULT.read_text())
    terminal.shows(" end ", "RNR-LOST COMMAND", "[nfs]", "error: unmap-while-registered", "q quit")
    terminal.press("Enter").shows("[nfs], in the kernel", "Exposure", "unmap-while-registered")
    terminal.press("End").shows("Next:")
    terminal.press("Escape").shows("row 1/1")
    terminal.press("Down").shows("finding 1/1")
    terminal.press("Enter").shows("xprtrdma_mr_unmap", "Esc back")
    terminal.press("?").shows("Keys", "memlock limit", "RNR-LOST")
    terminal.press("q").shows("status=0", "restored")


def test_a_process_has_only_its_own_findings(terminal):
    trace = VerbsTrace().add("reg_mr").add("rdmatrace_exit").add("reg_mr", proc=8, mr=2)
    terminal.start(str(trace), "--sort", "pid")
    terminal.shows("region-leak", "row 1/2")
    terminal.press("Enter").shows("pid 7", "Cgroup", "region-leak")
    terminal.press("Enter", "Down", "Enter").shows("pid 8", "No finding names it")


def test_scrolling_and_sorting(terminal):
    terminal.start(crowd(60))
    assert "rank0\n" not in terminal.shows("rank59", "row 1/60", "by pinned")
    terminal.press("End").shows("rank0\n", "row 60/60")
    terminal.press("<", "<", "<").shows("by pid", "rank0\n", "row 1/60")
    terminal.press("r").shows("reversed", "rank59")
    terminal.press("NPage", "NPage").until(lambda screen: "rank59" not in screen)


def test_pause_holds_the_replay(terminal):
    terminal.start(str(steady(2000)), "-d", "20ms", "--speed", 10)
    terminal.shows("demo")
    held = terminal.press("Space").shows("PAUSED", "lost").splitlines()[0]
    for _ in range(5):
        terminal.press("?").shows("Keys")
        assert terminal.press("?").shows("row 1/1").splitlines()[0] == held
    moment = held.split()[4]
    terminal.press("Space").until(lambda screen: "PAUSED" not in screen and moment not in screen)


def test_resizing(terminal):
    terminal.start(crowd(30))
    terminal.shows("EXPOSURE", "rank29")
    terminal.resize(40, 8).until(lambda screen: "rank29" in screen and "EXPOSURE" not in screen)
    for size in (12, 3), (2, 1):
        terminal.resize(*size).press("Down", "Tab", "Enter", "End", "?", "?")
    terminal.resize(120, 40).shows("EXPOSURE", "rank29", "rank0\n", "q quit")
    terminal.press("q").shows("status=0", "restored")


@pytest.mark.parametrize("how", ["C-c", signal.SIGTERM, signal.SIGQUIT, signal.SIGHUP])
def test_every_end_restores_the_terminal(terminal, how):
    terminal.start(crowd(1))
    terminal.shows("rank0")
    if how == "C-c":
        terminal.press(how)
    else:
        with open(f"{terminal.folder}/pid") as file:
            os.kill(int(file.read()), how)
    assert "rank0" not in terminal.shows("status=0", "restored")
    assert terminal.tmux("display", "-p", "#{alternate_on}#{cursor_flag}") == "01\n"


@pytest.mark.parametrize("env, is_red", [("", True), ("NO_COLOR=1", False)])
def test_colour(terminal, env, is_red):
    terminal.start(FAULT.read_text(), env=env)
    terminal.shows("Faults found")
    assert ("31m" in terminal.tmux("capture-pane", "-pe")) == is_red


def test_trace_text_stays_text_on_the_screen(terminal):
    terminal.start(crowd(1, "\033[31mé漢"))
    terminal.shows(r"\x1b[31mé漢0")


def test_a_dumb_terminal_gets_plain_frames(terminal):
    terminal.start(crowd(1), env="TERM=dumb")
    terminal.shows("printing plain frames", "rank0", "status=0", "restored")
