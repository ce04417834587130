"""What a port's events say of a time-out. The traces are built, or come from the stand-in."""

import pytest
from hosts import judged, link, summary, three_hosts
from standin import Trace, needs_standin
from tool import only, report, rules
from verbstrace import OUTSTANDING, SECOND, VerbsTrace, found, silent

GENERAL_ADVICE = "GID index and MTU"
FAULTS = ["PORT_ERR", "LID_CHANGE", "GID_CHANGE", "PKEY_CHANGE", "DEVICE_FATAL"]


def told(host, kind, port=1, **changes):
    port = 0 if kind == "DEVICE_FATAL" else port
    return host.does("async", type=kind, qpn=0, port=port, **changes)


def connected():
    a, b, _ = three_hosts()
    link(a, b)
    return a, b


def time_out(folder, a, b, posted=100, failed=104):
    a.at(failed).time_out(posted=a.start + int(posted * SECOND))
    (finding,) = [f for f in judged(folder, a, b) if f["rule"] != "device-error"]
    return finding


def is_unexplained(finding):
    return GENERAL_ADVICE in finding["advice"] and "IBV_EVENT" not in finding["message"]


@pytest.mark.parametrize("kind", FAULTS)
@pytest.mark.parametrize("end, place", [(0, "At this end"), (1, "At the peer's end")])
def test_an_event_at_either_end_explains_a_time_out(tmp_path, kind, end, place):
    hosts = connected()
    told(hosts[end].at(99), kind)
    finding = time_out(tmp_path, *hosts)
    port = "" if kind == "DEVICE_FATAL" else "port 1 of "
    assert f"{place}, {port}rxe0{' on b' * end} had" in finding["message"]
    assert f"5 s before (IBV_EVENT_{kind})" in finding["message"]
    assert GENERAL_ADVICE not in finding["advice"] and kind in str(finding["evidence"])


@pytest.mark.parametrize("kind", FAULTS)
@pytest.mark.parametrize("end", [0, 1])
def test_not_one_of_another_port_or_device(tmp_path, kind, end):
    hosts = connected()
    told(hosts[end].at(99), kind, dev="rxe1")
    if kind != "DEVICE_FATAL":
        told(hosts[end], kind, port=2)
    assert is_unexplained(time_out(tmp_path, *hosts))


@pytest.mark.parametrize("kind", [*FAULTS, "PORT_ACTIVE"])
def test_nor_one_after_the_failure(tmp_path, kind):
    a, b = connected()
    told(b.at(105), kind)
    assert is_unexplained(time_out(tmp_path, a, b))


@pytest.mark.parametrize("kind", ["LID_CHANGE", "GID_CHANGE", "PKEY_CHANGE", "PORT_ACTIVE"])
def test_nor_a_change_long_before(tmp_path, kind):
    a, b = connected()
    told(a.at(5), kind)
    assert is_unexplained(time_out(tmp_path, a, b))


@pytest.mark.parametrize("kind", ["LID_CHANGE", "GID_CHANGE", "DEVICE_FATAL"])
def test_nor_one_from_before_the_connection(tmp_path, kind):
    a, b, _ = three_hosts()
    link(told(a.at(98), kind).at(99), b.at(99))
    assert is_unexplained(time_out(tmp_path, a, b))


@pytest.mark.parametrize("end", [0, 1])
@pytest.mark.parametrize("up, words", [(98, None), (102, "for 7 s."), (None, "not seen to come")])
def test_a_port_must_have_been_down_during_the_tries(tmp_path, end, up, words):
    hosts = connected()
    told(hosts[end].at(95), "PORT_ERR")
    if up:
        told(hosts[end].at(up), "PORT_ACTIVE")
    finding = time_out(tmp_path, *hosts)
    assert words in finding["message"] if words else is_unexplained(finding)


def test_a_port_that_came_up_only_after_the_post(tmp_path):
    a, b = connected()
    told(b.at(103), "PORT_ACTIVE")
    assert "came up only 1 s before" in time_out(tmp_path, a, b)["message"]


def test_a_request_that_outlived_an_outage_did_not_fail_of_it():
    trace = VerbsTrace().pair()
    posted = trace.now
    trace.wait(1).add("async", type="PORT_ERR", port=1).add("async", type="PORT_ACTIVE", port=1)
    trace.wait(600).request(status=12, posted=posted, pending_until=trace.now)
    assert is_unexplained(found(trace, "completion-error"))


def test_a_port_is_not_known_to_be_down_once_its_listener_has_gone():
    trace = VerbsTrace().add("async", proc=8, type="PORT_ERR", port=1).exited(8)
    trace.wait(60).pair().request(status=12)
    assert is_unexplained(found(trace, "completion-error"))


def test_nor_once_a_message_has_come_through_it(tmp_path):
    a, b = connected()
    told(a.at(5), "PORT_ERR").at(50)
    a.does("rdmatrace_traffic", qpn=0x11, received=1, first_received=a.now, last_received=a.now)
    assert is_unexplained(time_out(tmp_path, a, b))


@pytest.mark.parametrize(
    "tables, is_blamed",
    [([["::1", "::9"]], False), ([["::9"]], True), ([["::1"], []], True), ([[], ["::1"]], False)],
)
def test_a_change_that_leaves_the_qps_gid_is_routine(tables, is_blamed):
    trace = VerbsTrace().pair()
    for table in tables:
        trace.wait(2).add("async", type="GID_CHANGE", port=1)
        for index, gid in enumerate(table):
            trace.add("gid", index=index, gid=gid)
    finding = found(trace.wait(2).request(status=12), "completion-error")
    assert is_unexplained(finding) != is_blamed


def test_a_gid_is_nothing_to_a_connection_by_lid():
    trace = VerbsTrace().add("qp", gid="-", dest_gid="-", lid=3, dest_lid=4)
    trace.add("async", type="GID_CHANGE", port=1).wait(1).request(status=12)
    assert is_unexplained(found(trace, "completion-error"))


def test_an_event_within_the_skew_of_the_failure_is_in_no_known_order(tmp_path):
    a, b = connected()
    told(b.at(103.9), "PORT_ERR")
    assert "--clock-skew" in time_out(tmp_path, a, b)["message"]


@pytest.mark.parametrize("kind, words", [("PORT_ERR", "gone down"), ("GID_CHANGE", "destroyed")])
def test_a_closed_peer_is_a_likelier_cause_than_a_changed_table(tmp_path, kind, words):
    a, b = connected()
    told(b.at(98), kind).at(99).does("qp_destroy", qpn=0x11)
    assert words in time_out(tmp_path, a, b)["message"]


@pytest.mark.parametrize("down, rule", [(98, "completion-error"), (102, "process-died")])
def test_of_an_outage_and_a_death_the_first_is_the_cause(tmp_path, down, rule):
    a, b = connected()
    told(a.at(down), "PORT_ERR")
    b.at(99).exited(b.pid, status=1)
    assert time_out(tmp_path, a, b)["rule"] == rule


def test_all_the_time_outs_of_one_port_are_one_finding(tmp_path):
    a, b, c = three_hosts()
    link(a, b)
    link(c, b, qpn=0x12)
    told(b.at(99), "PORT_ERR").at(104).time_out(qpn=0x11)
    c.at(105).time_out(qpn=0x12)
    assert summary(judged(tmp_path, a, b, c)) == [("completion-error", 2)]


def test_routine_changes_do_not_crowd_an_outage_out():
    trace = VerbsTrace().pair().add("async", type="PORT_ERR", port=1)
    for _ in range(4200):
        trace.wait(0.2).add("async", type="GID_CHANGE", port=2)
    found(trace.request(status=12), "completion-error", "gone down")


def test_an_outage_that_fails_no_request_is_no_fault():
    trace = VerbsTrace().pair().add("async", type="PORT_ERR", port=1)
    silent(trace.wait(1).add("async", type="PORT_ACTIVE", port=1).exited(7))


@pytest.mark.parametrize("port", [1, 2])
def test_a_request_that_hangs_on_a_port_that_is_down(port):
    trace = VerbsTrace().pair().add("async", type="PORT_ERR", port=port).wait(10)
    result = report(str(trace.request(reason=OUTSTANDING, status=0, posted=trace.now - SECOND)))
    assert rules(result) == ["request-outstanding"]
    assert ("gone down" in only(result, "request-outstanding")["message"]) == (port == 1)


@pytest.mark.parametrize(
    "device, timeout, took, is_told",
    [("mlx5_0", 14, 3.7, True), ("mlx5_0", 14, 0.6, False), ("mlx5_0", 20, 90, False)]
    + [("rxe0", 14, 3.7, False)],
)
def test_connectx_takes_longer_than_a_short_timeout_says(device, timeout, took, is_told):
    trace = VerbsTrace().add("qp", dev=device, timeout=timeout)
    posted = trace.now
    trace.wait(took).request(dev=device, status=12, posted=posted)
    assert ("ConnectX" in found(trace, "completion-error")["message"]) == is_told


@needs_standin
def test_the_tracer_writes_the_port_of_each_event_that_has_one(tmp_path):
    trace = Trace(tmp_path, "hardware_cases", "port_events")
    expected = [(10, 2), (9, 2), (11, 2), (12, 2), (18, 2), (8, 0)]
    assert trace.columns("verbs_async", "type", "port") == expected
