"""A peer's death as the cause of a failure, and as its mere neighbour. The traces are built."""

import pytest
from tool import only, report, rules
from verbstrace import SECOND, SEND, VerbsTrace, found

TIMED_OUT = {"status": 12}
HANDLE = {"pd_handle": 1, "pd_imported": 0}


def with_server():
    """Process 7 writes to a region of process 8."""
    return VerbsTrace().pair(proc=8).add("reg_mr", proc=8).wait(1)


def error(trace):
    result = report(str(trace))
    (rule,) = rules(result, "error")
    return only(result, rule)


def test_a_time_out_after_the_peer_was_killed():
    trace = with_server().killed(8).wait(2).request(**TIMED_OUT).request(status=5, lkey=0x999)
    finding = found(trace, "process-died", "Process 8 was killed by SIGKILL", "2 s later")
    assert finding["object"]["pid"] == 8 and "GID" not in finding["advice"]


def test_a_peer_that_exits_too_early():
    finding = error(with_server().exited(8).wait(2).request(**TIMED_OUT))
    assert finding["rule"] == "process-died" and "exited with status 0" in finding["message"]
    assert "barrier" in finding["advice"]


def test_a_recording_of_the_first_release_has_only_the_exit():
    trace = with_server().add("rdmatrace_exit", proc=8, how=1).wait(2)
    found(trace.request(**TIMED_OUT), "process-died", "Process 8 was killed while")


def test_all_the_survivors_fold_under_one_death():
    trace = with_server().add("qp", proc=9, qpn=0x21, dest_qpn=0x22)
    trace.add("qp", proc=8, qpn=0x22, dest_qpn=0x21).killed(8).wait(2)
    trace.request(**TIMED_OUT).request(proc=9, qpn=0x21, **TIMED_OUT)
    assert found(trace, "process-died")["count"] == 2


@pytest.mark.parametrize("status", [9, 10, 11, 13])
def test_whatever_else_a_dying_peer_answers(status):
    trace = with_server().add("rdmatrace_seen", proc=8, alive=0)
    alive = trace.now - SECOND // 100
    trace.request(opcode=SEND, status=status).wait(3).killed(8, alive_until=alive)
    found(trace, "process-died", "Process 8")


@pytest.mark.parametrize("status, rule", [(11, "completion-error"), (13, "rnr-exhausted")])
def test_but_not_an_answer_that_may_be_from_before_and_was_polled_late(status, rule):
    trace = with_server()
    posted = trace.now
    found(trace.wait(5).killed(8).request(opcode=SEND, status=status, posted=posted), rule)


def test_a_survivor_that_gives_up_is_no_second_cause():
    trace = with_server().add("qp", proc=9, qpn=0x21, dest_qpn=0x22)
    trace.add("qp", qpn=0x22, dest_qpn=0x21).killed(8).wait(2).request(**TIMED_OUT)
    trace.exited(7, 1).wait(2).request(proc=9, qpn=0x21, **TIMED_OUT)
    assert found(trace, "process-died")["object"]["pid"] == 8


def test_a_sound_key_is_refused_while_the_peer_is_dying():
    trace = with_server()
    alive = trace.now
    trace.wait(0.001).request().wait(3).killed(8, alive_until=alive, dead_by=alive + SECOND // 100)
    found(trace, "process-died", "Process 8", "as it was dying")


@pytest.mark.parametrize("status, words", [(10, "platform"), (12, "retry count")])
@pytest.mark.parametrize("end", [VerbsTrace.killed, VerbsTrace.exited])
def test_a_peer_that_ends_after_the_failure_is_not_blamed(status, words, end):
    finding = error(end(with_server().request(status=status).wait(0.001), 8))
    assert finding["rule"] == "completion-error"
    assert words in finding["message"] and "process" not in finding["message"]


def test_a_peer_that_lived_through_the_tries_is_not_blamed():
    trace = with_server()
    posted = trace.now
    trace.wait(0.45).killed(8).wait(0.05).request(posted=posted, **TIMED_OUT)
    assert "GID index" in found(trace, "completion-error")["advice"]


def test_a_peer_that_dies_under_a_request_is():
    trace = with_server()
    posted = trace.now
    found(trace.wait(0.45).killed(8).wait(0.5).request(posted=posted, **TIMED_OUT), "process-died")


def test_a_wrong_request_is_still_wrong_when_the_peer_dies_of_it():
    trace = with_server()
    posted = trace.now
    found(trace.killed(8).wait(1).request(posted=posted, remote_addr=0x11FE0), "out-of-range")


@pytest.mark.parametrize("status", [10, 12])
def test_an_exit_that_was_stamped_late_is_named_with_its_doubt(status):
    trace = with_server().request(status=status).wait(6).add("rdmatrace_exit", proc=8, how=1)
    finding = found(trace, "completion-error", "process 8 was killed at about that time")
    assert "platform" not in finding["message"] and "GID" not in finding["advice"]


@pytest.mark.parametrize("close, word", [({}, "destroyed"), ({"state": 6}, "stopped")])
def test_a_peer_that_closed_its_qp_first_did_not_die_of_anything(close, word):
    trace = with_server().add("dereg_mr", proc=8)
    trace.add("qp" if close else "qp_destroy", proc=8, qpn=0x12, **close).exited(8).wait(2)
    finding = found(trace.request(**TIMED_OUT), "completion-error", f"{word} 2 s before")
    assert "GID" not in finding["advice"]


@pytest.mark.parametrize("seconds, rule", [(2, "process-died"), (0.1, "completion-error")])
def test_a_death_on_another_host_needs_more_than_the_skew(tmp_path, seconds, rule):
    server = VerbsTrace(1000).add("rdmatrace_host", host="b", boot_id="b")
    server.add("qp", proc=8, qpn=0x12, dest_qpn=0x11, gid="::2").wait(10).killed(8)
    client = VerbsTrace(100).add("rdmatrace_host", realtime_offset=900 * SECOND)
    client.add("qp", dest_gid="::2").wait(10 + seconds).request(**TIMED_OUT)
    (tmp_path / "a").write_text(str(client))
    (tmp_path / "b").write_text(str(server))
    result = report(tmp_path / "a", tmp_path / "b")
    assert rules(result, "error") == [rule]
    assert "8 on b was killed" in only(result, rule)["message"]


def old_server():
    return VerbsTrace().add("reg_mr", proc=8, **HANDLE).wait(1)


def test_a_dead_servers_key_sent_to_its_successor_is_stale():
    trace = old_server().killed(8).wait(1).pair(proc=9, **HANDLE).request()
    found(trace, "stale-key", "its owner, process 8, was killed by SIGKILL (signal 9) 1 s earlier")


def test_and_so_it_is_if_the_recorder_saw_the_death_only_afterwards():
    trace = old_server()
    alive = trace.now
    trace.pair(proc=9, **HANDLE).request().killed(8, alive_until=alive)
    found(trace, "stale-key", "process 8")


def test_a_living_strangers_key_is_of_the_wrong_domain():
    found(old_server().pair(proc=9, **HANDLE).request().killed(8), "wrong-pd", "process 8")
