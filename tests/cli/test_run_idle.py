"""`run` sleeps while a program is idle, and misses nothing for it."""

import contextlib
import os
import re
import signal
import time
from pathlib import Path

import pytest

import tool
from standin import MS, OUTSTANDING, PROGRAMS, Trace, needs_standin, number
from traced import build, record, start, steps, wait_until


def wake_ups(pid):
    """Of its threads, but for those that only sync the file and end."""
    count = 0
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):
            count += int(
                re.search(r"\nvoluntary_ctxt_switches:\s+(\d+)", (task / "status").read_text())[1]
            )
    return count


def sleeps(pid):
    """A count, which a slow machine can only lower."""
    began, before = time.monotonic(), wake_ups(pid)
    time.sleep(1)
    return wake_ups(pid) - before <= 5 * (time.monotonic() - began) + 1


def finish(running):
    running.communicate(b"\n")
    assert running.returncode == 0


def test_it_sleeps_beside_tracepoints(tmp_path):
    running = start(tmp_path, build("wakes.c"), "idle")
    wait_until(lambda: sleeps(running.pid))
    finish(running)
    assert steps(tmp_path) == [(0, 0)]


@needs_standin
def test_it_sleeps_beside_a_connected_qp(tmp_path):
    running = start(tmp_path, PROGRAMS / "idle_cases", "idle")
    wait_until(lambda: sleeps(running.pid))
    finish(running)


def test_it_keeps_looking_for_a_runtime_that_cannot_wake_it(tmp_path):
    running = start(tmp_path, build("wakes.c"), "mute")
    before = wake_ups(running.pid)
    wait_until(lambda: wake_ups(running.pid) > before + 300)
    finish(running)


def test_a_filling_buffer_wakes_it(tmp_path):
    """Left to its own pace, it would take over 100 s, and the program gives up after 50."""
    record(tmp_path, build("wakes.c"), "bursts", options=["--quiet", "--buffer", "32K"])
    assert steps(tmp_path) == [(round, n) for round in range(400) for n in range(170)]


def test_it_keeps_the_coarse_time_only_while_a_program_spins(tmp_path):
    assert record(tmp_path, build("wakes.c"), "spin").returncode == 0


def test_an_events_time_is_that_of_the_clock(tmp_path):
    record(tmp_path, build("wakes.c"), "stamped")
    found = [e for e in tool.json_lines("print", tmp_path / "trace.dat") if e["event"] == "step"]
    late = sorted(e["time_ns"] - e["fields"]["n"] for e in found)
    assert len(late) == 3000 and late[0] > -20_000 and late[1500] < 20_000


def test_the_quick_clock_keeps_a_threads_order(tmp_path):
    uses_counter, wrong = map(int, record(tmp_path, build("wakes.c"), "quick").stdout.split())
    source = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")
    assert uses_counter == (os.uname().machine == "x86_64" and source.read_text() == "tsc\n")
    assert wrong == 0


def stop(running):
    time.sleep(0.1)
    running.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, running.pid, os.WSTOPPED)


def ending(folder):
    events = tool.json_lines("print", folder / "trace.dat")
    (fields,) = (e["fields"] for e in events if e["event"] == "rdmatrace_ending")
    return fields, events


@needs_standin
@pytest.mark.parametrize(
    "case, was_stopped", [("idle", False), ("orphaned", False), ("idle", True)]
)
def test_a_sleepers_death_is_dated_closely(tmp_path, case, was_stopped):
    """Its own looks, three a second, would come that close for one kill in six."""
    runs = {}
    for index in range(6):
        (tmp_path / str(index)).mkdir()
        runs[tmp_path / str(index)] = start(tmp_path / str(index), PROGRAMS / "idle_cases", case)
    for running in runs.values() if was_stopped else ():
        stop(running)
        running.send_signal(signal.SIGCONT)
    time.sleep(0.7)
    close = 0
    for folder, running in runs.items():
        pid = int(running.stdout.readline().split()[1])
        time.sleep(0.04)
        sent = time.monotonic_ns()
        os.kill(pid, signal.SIGKILL)
        running.communicate()
        fields, events = ending(folder)
        assert fields["signal"] == signal.SIGKILL and fields["alive_until"] <= fields["dead_by"]
        assert sent <= fields["dead_by"]
        assert [number(e["fields"]["reason"]) for e in events if e["event"] == "verbs_request"] == [
            OUTSTANDING
        ]
        close += fields["alive_until"] > sent - 50 * MS
    assert close >= 4


@needs_standin
def test_a_death_while_run_is_stopped_is_not_dated_by_its_waking(tmp_path):
    running = start(tmp_path, PROGRAMS / "idle_cases", "idle")
    pid = int(running.stdout.readline().split()[1])
    stop(running)
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: ") Z " in Path(f"/proc/{pid}/stat").read_text())
    dead = time.monotonic_ns()
    time.sleep(0.1)
    running.send_signal(signal.SIGCONT)
    running.communicate()
    assert ending(tmp_path)[0]["alive_until"] < dead


@needs_standin
@pytest.mark.parametrize("program", ["idle_cases", "idle_cases_tsan"])
def test_the_short_ways_count_every_request(tmp_path, program):
    if not (PROGRAMS / program).exists():
        pytest.skip("this build has no ThreadSanitizer")
    plain = ["-u", "LD_PRELOAD", "setarch", os.uname().machine, "-R"] * program.endswith("tsan")
    trace = Trace(tmp_path, "env", *plain, PROGRAMS / program, "own_queues")
    last = {e["qpn"]: e for e in trace.named("rdmatrace_traffic")}
    assert [(e["requests"], e["bytes"], e["received"]) for e in last.values()] == [
        (6000, 48000, 3000)
    ] * 4
    assert trace.requests(OUTSTANDING) == []


@needs_standin
def test_the_short_ways_are_clean_when_threads_share_a_qp(tmp_path):
    program = PROGRAMS / "traffic_cases_tsan"
    if not program.exists():
        pytest.skip("this build has no ThreadSanitizer")
    command = ["-u", "LD_PRELOAD", "setarch", os.uname().machine, "-R", program, "threads"]
    trace = Trace(tmp_path, "env", *command)
    shared = trace.named("verbs_qp")[0]["qpn"]
    last = [e for e in trace.named("rdmatrace_traffic") if e["qpn"] == shared][-1]
    assert (last["requests"], last["received"]) == (1600, 1600)
