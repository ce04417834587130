"""What is made of odd rings. The program writes WQEs and CQEs itself, on the stand-in provider."""

import json
import os
import signal

import pytest
from standin import PROGRAMS, Trace, needs_standin
from tool import only, report, rules, run
from traced import start, wait_until

pytestmark = needs_standin


def judged(folder, case, status=0):
    trace = Trace(folder, "ring_cases", case, status=status)
    return trace, report(trace.path, "--ignore", "region-leak")


@pytest.mark.parametrize(
    "case, why",
    [
        ("on_gpu", "the GPU posts and polls them"),
        ("collapsed", "a layout that rdmatrace does not know"),
        ("compressed", "a layout that rdmatrace does not know"),
        ("unknown_umem", "a layout that rdmatrace does not know"),
        ("strange_wqes", "a layout that rdmatrace does not know"),
    ],
)
def test_a_ring_that_cannot_be_read_gives_no_guess(tmp_path, case, why):
    _, result = judged(tmp_path, case)
    assert rules(result) == ["not-visible"] and not result["traffic"]
    assert result["verdict"]["result"] == "inconclusive" and why in result["verdict"]["not_seen"][0]


def test_a_failure_whose_wqe_is_not_there_blames_no_key(tmp_path):
    _, result = judged(tmp_path, "strange_failure")
    finding = only(result, "completion-error")
    assert "ring did not have the request" in finding["message"]
    assert "key" not in finding["object"] and "not-visible" in rules(result)


def test_each_buffer_of_a_request_is_checked(tmp_path):
    assert rules(judged(tmp_path, "second_buffer_too_far")[1]) == ["out-of-range"]


def test_one_sound_buffer_does_not_clear_the_other(tmp_path):
    finding = only(judged(tmp_path, "second_key_unknown")[1], "completion-error")
    assert "all right" not in finding["message"]


def test_a_key_that_is_released_after_the_failure_is_not_stale(tmp_path):
    _, result = judged(tmp_path, "released_after_failure")
    assert rules(result) == ["completion-error"]
    assert "all right" in result["findings"][0]["message"]


def test_a_receive_that_is_too_short(tmp_path):
    finding = only(judged(tmp_path, "short_receive")[1], "completion-error")
    assert "A receive failed" in finding["message"] and "room for 24 bytes" in finding["message"]


def test_a_flush_that_nobody_asked_for_is_noted(tmp_path):
    assert "was flushed" in only(judged(tmp_path, "flushed_unasked")[1], "not-visible")["message"]


def test_an_error_that_comes_as_a_devx_event(tmp_path):
    finding = only(judged(tmp_path, "access_event")[1], "device-error")
    assert "IBV_EVENT_QP_ACCESS_ERR" in finding["message"]


@pytest.mark.parametrize("case", ["aborted_receive", "flushed_as_asked", "routine_event"])
def test_what_is_routine_is_silent(tmp_path, case):
    _, result = judged(tmp_path, case)
    assert not rules(result) and result["verdict"]["result"] == "clean"


def test_a_umem_that_is_refused(tmp_path):
    finding = only(judged(tmp_path, "umem_too_large", status=1)[1], "operation-failed")
    assert finding["level"] == "error" and finding["object"]["call"] == "mlx5dv_devx_umem_reg"


@pytest.mark.parametrize(
    "case, status",
    [
        ("then_raise", 128 + signal.SIGKILL),
        ("then_assert", 128 + signal.SIGABRT),
        ("then_leave_at_once", 0),
        ("then_leave_quickly", 0),
        ("then_exec", 0),
        ("in_a_small_last_thread", 0),
        ("then_fork", 0),
    ],
)
def test_a_failure_is_told_once_however_the_program_ends(tmp_path, case, status):
    finding = only(judged(tmp_path, case, status)[1], "completion-error")
    assert finding["count"] == 1 and "QP 0x777 at LID 9" in finding["message"]


def dumped(running):
    return json.loads(run("dump", "--json", running.pid).stdout)


@pytest.mark.parametrize("is_killed", [False, True])
def test_the_recorder_finds_a_failure_that_the_program_ignores(tmp_path, is_killed):
    with start(tmp_path, PROGRAMS / "ring_cases", "then_wait") as running:
        pid = only(dumped(running), "completion-error")["object"]["pid"]
        if is_killed:
            os.kill(pid, signal.SIGKILL)
    assert only(report(tmp_path / "trace.dat"), "completion-error")["count"] == 1


def test_a_dump_shows_the_request_that_has_not_completed(tmp_path):
    with start(tmp_path, PROGRAMS / "ring_cases", "stuck") as running:
        wait_until(lambda: "request-outstanding" in rules(dumped(running)))
        assert " index=1 " in str(only(dumped(running), "request-outstanding")["evidence"])


def test_a_dump_shows_none_that_has(tmp_path):
    with start(tmp_path, PROGRAMS / "ring_cases", "idle") as running:
        for result in dumped(running), dumped(running):
            assert "request-outstanding" not in rules(result)
            assert [flow["requests"] for flow in result["traffic"]] == [1]
