"""The file of a recorder that is running or was killed, and the advice on each kind of loss."""

import signal

import pytest
from nfstrace import Trace
from tool import FIXTURES, ROOT, json_lines, only, report, rules, run
from traced import build, start, steps, wait_until

KILLED = ROOT / "tests" / "releases" / "1" / "run-killed.dat"
TEXT = (FIXTURES / "nfs-unmap-fault.edited.txt").read_text()


def snapshot_notes(result):
    return [f for f in result["findings"] if "is a snapshot" in f["message"]]


def assert_snapshot(trace):
    result = report(trace)
    assert [note["rule"] for note in snapshot_notes(result)] == ["not-visible"]
    assert "events-lost" not in rules(result)
    assert not result["input"]["lost"] and not result["files"][0]["damage"]
    assert not any("buffer" in finding["advice"] for finding in result["findings"])
    return snapshot_notes(result)[0]


def assert_killed(trace):
    result = report(trace)
    note = only(result, "events-lost")
    assert result["input"]["lost"] and not snapshot_notes(result)
    assert "killed" in note["message"] and "damaged" not in note["message"]
    assert "buffer" not in note["advice"]
    return note


@pytest.fixture
def running(tmp_path):
    with start(tmp_path, build("steps.c"), "park") as recorder:
        wait_until((tmp_path / "trace.dat").exists)
        yield recorder


def save(recorder, folder):
    recorder.send_signal(signal.SIGUSR1)
    wait_until(lambda: snapshot_notes(report((folder / "trace.dat").read_bytes())))


def test_a_running_recorders_file_is_a_snapshot_until_it_ends(tmp_path, running):
    assert_snapshot(tmp_path / "trace.dat")
    lines = json_lines("print", tmp_path / "trace.dat")
    assert [line["lost"]["cause"] for line in lines if "lost" in line] == ["snapshot"]
    running.communicate()
    assert not snapshot_notes(report(tmp_path / "trace.dat"))


def test_so_is_a_copy_after_sigusr1(tmp_path, running):
    save(running, tmp_path)
    assert steps(tmp_path) and "whole up to" in assert_snapshot(tmp_path / "trace.dat")["message"]
    (tmp_path / "copy.dat").write_bytes((tmp_path / "trace.dat").read_bytes())
    running.communicate()
    assert_snapshot(tmp_path / "copy.dat")
    assert_snapshot((tmp_path / "copy.dat").read_bytes())


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_killed_recorders_file_is_none(tmp_path, running, is_saved):
    if is_saved:
        save(running, tmp_path)
    running.kill()
    running.wait()
    assert_killed(tmp_path / "trace.dat")


def test_it_says_how_far_it_is_whole():
    saved_until = json_lines("print", KILLED)[-1]["lost"]["from_ns"]
    assert f"whole up to {saved_until / 1e9:.6f}" in assert_killed(KILLED)["message"]
    assert_killed(KILLED.read_bytes()[:-3])


def test_a_log_that_cannot_be_followed_is_damage():
    note = only(report(KILLED.read_bytes() + b"\xff" * 40), "events-lost")
    assert f"at byte {KILLED.stat().st_size}" in note["message"] and "damaged" in note["message"]


def with_line(line):
    lines = TEXT.splitlines(keepends=True)
    return "".join([*lines[:50], line + "\n", *lines[50:]])


def stopping_early():
    trace = Trace()
    trace.warm_up()
    return "".join(trace.text().splitlines(keepends=True)[:-2])


@pytest.mark.parametrize(
    "trace, is_overflow",
    [
        pytest.param(with_line("CPU:0 [LOST 3 EVENTS]"), True, id="dropped"),
        pytest.param(with_line("##### CPU 1 buffer started ####"), True, id="overwritten"),
        pytest.param(with_line("..."), False, id="excerpt"),
        pytest.param("a-1 [000] 1.5: xprtrdma_mr_map: new\n", False, id="unreadable"),
        pytest.param(stopping_early(), False, id="short text"),
        pytest.param((FIXTURES / "nfs-clean.dat").read_bytes()[:-200], False, id="cut off"),
    ],
)
def test_a_larger_buffer_is_advised_only_where_one_was_full(trace, is_overflow):
    advice = only(report(trace), "events-lost")["advice"]
    assert advice and ("buffer" in advice) == is_overflow


def test_a_snapshot_is_a_recording_that_no_output_replaces(tmp_path, running):
    done = run("export", "-o", tmp_path / "trace.dat", KILLED)
    assert done.returncode == 2 and "is a recording" in done.stderr
