"""A connection that was closed, against one that was lost. The traces are built."""

import pytest
from nfstrace import CLOSER, ERAS, Lost, Trace
from tool import only, report, rules


def started(era="E"):
    t = Trace(era)
    return t, t.warm_up()[0]


def flush_and_disconnect(t, *regions, status=0):
    t.transport_completion("wc_receive", 5)
    t.tear_down(*regions, status=status)


def findings(t):
    text, binary = rules(report(t.text())), rules(report(t.dat()))
    assert text == binary
    return text


@pytest.mark.parametrize("status", [1, -103])
@pytest.mark.parametrize("why", ["unmount", "idle"])
def test_an_orderly_close_may_log_its_flushes_and_the_peers_answer_first(why, status):
    t, _ = started()
    t.closing(why)
    flush_and_disconnect(t, status=status)
    t.connection("connect", status=1)
    assert findings(t) == []


def test_the_connections_of_one_mount_close_side_by_side():
    t, _ = started()
    t.closing("unmount")
    t.transport_completion("wc_receive", 5)
    t.closing("unmount", pid=CLOSER + 1)
    t.connection("disconnect", pid=CLOSER + 1)
    t.connection("disconnect")
    assert findings(t) == []


def test_a_close_that_flushes_forced_is_a_loss():
    t, _ = started()
    t.transport_completion("wc_receive", 5)
    t.closing("forced")
    t.tear_down()
    assert findings(t) == ["connection-lost"]


@pytest.mark.parametrize("era", ERAS[1:])
def test_with_no_reason_flushes_alone_are_a_note(era):
    t, _ = started(era)
    flush_and_disconnect(t)
    result = report(t.text())
    [note] = [f for f in result["findings"] if "why the connection" in f["message"]]
    assert (note["rule"], note["object"]["peer"]) == ("not-visible", "[192.0.2.7]:20049")
    assert len(note["evidence"]) == 2 and not rules(result, "error", "warning")


def test_the_note_names_a_call_that_was_given_up():
    t, a = started()
    t.send(a)
    t.call_event("mrs_zap", a)
    t.local(a, last="wc_li_wake")
    flush_and_disconnect(t)
    assert f"key {a.handle:#x} withdrawn" in only(report(t.text()), "not-visible")["message"]


def test_a_later_loss_keeps_the_note():
    t, _ = started()
    flush_and_disconnect(t)
    t.wait(60)
    t.tear_down(status=-103)
    assert findings(t) == ["connection-lost", "not-visible"]


def test_a_call_in_flight_needs_no_reason():
    t, a = started()
    t.send(a)
    flush_and_disconnect(t, a)
    assert findings(t) == ["connection-lost"]


def test_the_flush_of_a_calls_region_needs_no_reason():
    t, a = started()
    t.send(a)
    t.reply(a)
    t.localinv(a)
    t.complete(a, status=5)
    t.unmap(a)
    t.tear_down()
    assert findings(t) == ["connection-lost"]


@pytest.mark.parametrize("other", [{"pid": CLOSER + 256}, {"addr": "192.0.2.8"}])
def test_another_transports_unmount_hides_no_loss(other):
    t, _ = started()
    t.closing("unmount", **other)
    t.tear_down(status=-103)
    assert findings(t) == ["connection-lost"]


def test_a_reason_serves_one_disconnect():
    t, _ = started()
    t.closing("unmount")
    t.tear_down()
    t.tear_down(status=-103)
    assert findings(t) == ["connection-lost"]


def test_a_reason_does_not_reach_across_a_gap():
    t, _ = started()
    t.closing("unmount")
    t.entries.append(Lost(0, 9))
    t.tear_down(status=-103)
    assert findings(t) == ["connection-lost", "events-lost"]


@pytest.mark.parametrize("left", ["state=LOCKED|CONN", "state="])
def test_a_state_that_was_cut_short_gives_no_reason(left):
    t, _ = started()
    t.closing("forced")
    flush_and_disconnect(t)
    cut = t.text().replace("state=LOCKED|CONNECTED|CLOSE_WAIT|BOUND", left)
    assert "why the connection" in only(report(cut), "not-visible")["message"]


def test_tcp_transports_alone_are_no_rdma_trace():
    t = Trace()
    t.closing("forced")
    assert "trace-cmd record" in only(report(t.text()), "not-visible")["advice"]
