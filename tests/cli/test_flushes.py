"""A flush that no first error comes with. The traces are built."""

import pytest
from hosts import link, three_hosts
from tool import only, report, rules
from verbstrace import RECEIVE, SEND, VerbsTrace

CLOSINGS = {
    "stop": ("qp", {"state": "ERR"}),
    "reset": ("qp", {"state": "RESET"}),
    "destroy": ("qp_destroy", {"qpn": 0x11}),
    "disconnect": ("cm_call", {"call": "DISCONNECT", "qpn": 0x11}),
    "disconnected": ("cm_event", {"event": "DISCONNECTED", "status": 0, "qpn": 0x11}),
}
each_closing = pytest.mark.parametrize("how", CLOSINGS)
each_queue = pytest.mark.parametrize("opcode", [RECEIVE, SEND])


def connected(**changes):
    trace = VerbsTrace().pair(**changes)
    trace.posted = trace.now
    return trace.wait(1)


def flush(trace, opcode=RECEIVE, **changes):
    return trace.request(**{"status": 5, "opcode": opcode, "posted": trace.posted} | changes)


def close(trace, how, thread=7):
    event, changes = CLOSINGS[how]
    trace.add(event, **changes)
    trace.lines[-1] = trace.lines[-1].replace("demo-7", f"demo-{thread}")
    return trace


def all_rules(trace):
    return rules(report(str(trace)))


def test_a_flushed_receive_is_a_note_that_the_verdict_repeats():
    result = report(str(flush(connected()).exited(7)))
    note = only(result, "not-visible")
    assert note["message"].startswith("A receive on QP 0x11 was flushed")
    assert "Run the peer" in note["advice"]
    assert any("was flushed" in line for line in result["verdict"]["not_seen"])


def test_so_is_the_flush_of_a_request_that_the_tracer_lost_track_of():
    assert all_rules(flush(connected(), posted=0)) == ["not-visible"]


@each_queue
@each_closing
def test_not_once_the_program_has_closed_the_qp(how, opcode):
    assert not all_rules(flush(close(connected(), how), opcode))


@each_closing
def test_nor_while_another_thread_is_closing_it(how):
    assert not all_rules(close(flush(connected()).wait(0.002), how, thread=8))


@each_queue
@each_closing
def test_but_closing_it_in_answer_explains_nothing(how, opcode):
    assert all_rules(close(flush(connected(), opcode).wait(0.002), how)) == ["not-visible"]


def test_nor_does_closing_another():
    assert all_rules(flush(close(connected(), "stop"), qpn=0x12)) == ["not-visible"]


def test_on_iwarp_the_flushes_come_before_the_word_of_a_disconnect():
    trace = flush(connected().add("device", iwarp=1)).wait(0.002)
    assert not all_rules(close(trace, "disconnected"))


def test_a_qp_that_never_connected_is_flushed_when_it_is_given_up():
    trace = VerbsTrace().add("qp", state="INIT").add("qp", state="ERR")
    assert not all_rules(trace.request(status=5, opcode=RECEIVE))


@pytest.mark.parametrize("events, is_down", [(["ERR"], True), (["ERR", "ACTIVE"], False)])
def test_the_note_names_a_port_that_is_down(events, is_down):
    trace = connected()
    for kind in events:
        trace.add("async", type=f"PORT_{kind}", port=1)
    note = only(report(str(flush(trace.wait(1), SEND))), "not-visible")
    assert ("gone down" in note["message"]) == is_down == ("lkeys" not in note["advice"])


@pytest.mark.parametrize("kind, qpn", [("QP_ACCESS_ERR", 0x11), ("DEVICE_FATAL", 0)])
def test_an_event_that_says_why_is_the_only_finding(kind, qpn):
    assert all_rules(flush(connected()).add("async", type=kind, qpn=qpn)) == ["device-error"]


def test_as_is_an_error_that_another_cq_gives_later():
    assert all_rules(flush(connected()).wait(0.1).request(status=12)) == ["completion-error"]


@pytest.mark.parametrize("status", ["REM_ACCESS_ERR", "REM_INV_REQ_ERR"])
def test_or_the_error_of_a_peer_that_was_traced(tmp_path, status):
    a, b, _ = three_hosts()
    link(a, b.register())
    b.at(10).fail("WR_FLUSH_ERR", opcode=RECEIVE)
    assert rules(report(b.save(tmp_path))) == ["not-visible"]
    a.at(10.1).fail(status, remote_addr=0x11FE0)
    assert rules(report(a.save(tmp_path), b.save(tmp_path))) == ["out-of-range"]
