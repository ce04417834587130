"""The two ends of a connection, on two hosts. No program made these traces."""

import pytest
from hosts import Host, judged, summary, three_hosts
from verbstrace import OUTSTANDING, READ, RECEIVE, SEND

DETAILS = {"mtu": 1024}


def connected(ours=None, theirs=None):
    a, b, _ = three_hosts()
    a.connect(b, 0x11, 0x22, **DETAILS | (ours or {}))
    b.connect(a, 0x22, 0x11, **DETAILS | (theirs or {}))
    return a.at(5), b.at(5)


def with_port(host, **port):
    return host.does("device").does("port", gids=1, **port).does("gid", gid=host.gid)


def the(findings, rule, level, *words):
    [finding] = findings
    assert (finding["rule"], finding["level"]) == (rule, level)
    for word in words:
        assert word in finding["message"]
    return finding


def mismatch(findings, *words, level="error"):
    return the(findings, "qp-mismatch", level, *words)


@pytest.mark.parametrize(
    "ours, failure, words",
    [
        (dict(mtu=512), dict(status="REM_INV_REQ_ERR", total=600), ["512", "1024"]),
        (dict(psn=7), dict(status="RETRY_EXC_ERR"), ["sq_psn 7", "rq_psn 0"]),
        (dict(psn=7), dict(reason=OUTSTANDING, status=0), ["never completed", "sq_psn 7"]),
        (dict(rd_atomic=16), dict(status="REM_INV_REQ_ERR", opcode=READ), ["max_rd_atomic 16"]),
    ],
)
def test_a_difference_explains_a_failure(tmp_path, ours, failure, words):
    a, b = connected(ours)
    finding = mismatch(judged(tmp_path, a.fail(**failure), b), "QP 0x22 of process 2 on b", *words)
    assert finding["object"]["qpn"] == "0x11"


@pytest.mark.parametrize("ours", [dict(mtu=512), dict(psn=7), dict(rd_atomic=2)])
def test_with_no_failure_it_is_one_warning(tmp_path, ours):
    mismatch(judged(tmp_path, *connected(ours)), level="warning")


@pytest.mark.parametrize(
    "ours, theirs",
    [
        ({}, {}),
        (dict(psn=7, dest_psn=9), dict(psn=9, dest_psn=7)),
        (dict(rd_atomic=1, dest_rd_atomic=16), dict(rd_atomic=16, dest_rd_atomic=4)),
        (dict(psn=7, type="UC"), dict(type="UC")),
    ],
    ids=["the same", "numbers exchanged", "depths within", "UC takes any PSN"],
)
def test_ends_that_agree(tmp_path, ours, theirs):
    assert not judged(tmp_path, *connected(ours, theirs))


def test_an_end_that_stays_in_rtr_has_no_psn_of_its_own(tmp_path):
    a, b, _ = three_hosts()
    a.connect(b, dest_psn=5)
    b.does("qp", state="RTR", gid=b.gid, dest_gid=a.gid, dest_qpn=0x11)
    assert not judged(tmp_path, a, b)


def test_a_message_that_fits_both_mtus_failed_of_something_else(tmp_path):
    a, b = connected(dict(mtu=512))
    findings = judged(tmp_path, a.fail("REM_INV_REQ_ERR", total=512), b)
    assert [(f["rule"], f["level"]) for f in findings] == [
        ("completion-error", "error"),
        ("qp-mismatch", "warning"),
    ]


def test_sends_that_were_taken_for_repeats_are_an_error(tmp_path):
    a, b = connected(theirs=dict(dest_psn=100))
    mismatch(judged(tmp_path, a.does("qp_destroy", qpn=0x11, sends=3), b), "3 requests", "repeats")


def test_the_receive_that_a_wrong_mtu_fails_is_not_too_short(tmp_path):
    a, b = connected(dict(mtu=512))
    b.fail("LOC_QP_OP_ERR", qpn=0x22, opcode=RECEIVE, total=4096, sges=0)
    mismatch(judged(tmp_path, a.fail("REM_INV_REQ_ERR", opcode=SEND, total=4096), b), "512")


def test_a_receive_that_is_too_short(tmp_path):
    a, b = connected()
    b.fail("LOC_LEN_ERR", qpn=0x22, opcode=RECEIVE, total=1000, sges=0)
    a.fail("REM_INV_REQ_ERR", opcode=SEND, total=1024)
    the(judged(tmp_path, a, b), "completion-error", "error", "1000", "1024", "24 bytes too short")


def test_a_wrong_qp_number_is_found_from_the_other_end(tmp_path):
    a, b = connected(dict(dest_qpn=0x2200))
    mismatch(judged(tmp_path, a, b), "0x2200", level="warning")
    mismatch(judged(tmp_path, a.time_out(), b), "0x2200", "QP 0x22 of process 2")


def test_a_peer_that_never_reached_rtr_is_found_by_its_ports_gid(tmp_path):
    a, b, c = three_hosts()
    for host in b, c:
        with_port(host).does("qp", qpn=0x22, state="INIT", gid="-", dest_gid="-", dest_qpn=0)
    a.connect(b, 0x11, 0x22)
    assert not judged(tmp_path, a, b, c)
    mismatch(judged(tmp_path, a.at(5).time_out(), b, c), "process 2 on b never reached RTR")
    assert summary(judged(tmp_path, a, c)) == [("completion-error", 1)]


def test_a_peer_that_reached_rtr_too_late(tmp_path):
    a, b, _ = three_hosts()
    a.connect(b).at(1).time_out()
    mismatch(judged(tmp_path, a, b.at(9).connect(a)), "reached RTR only 8 s after")


def one_after_the_other(**theirs):
    """On one clock, b's QP connects and is destroyed before a's, which exists, has connected."""
    a, b = Host("a", 1, 300, boot="one"), Host("b", 2, 300, boot="one")
    a.does("qp", qpn=0x11, state="RESET", gid="-", dest_gid="-", dest_qpn=0)
    b.at(1).connect(a, 0x22, 0x11, **theirs)
    a.at(4).does("qp", qpn=0x11, state="RTS", gid=a.gid, dest_gid=b.gid, dest_qpn=0x22)
    return a.at(5), b.at(3)


@pytest.mark.parametrize("theirs", [{}, dict(psn=5, dest_psn=6)], ids=["a pair", "no pair"])
def test_ends_that_name_each_other_rightly_but_were_never_connected_at_once(tmp_path, theirs):
    a, b = one_after_the_other(**theirs)
    assert not judged(tmp_path, a, b.does("qp_destroy", qpn=0x22))
    finding = the(judged(tmp_path, a.time_out(), b), "completion-error", "error")
    assert ("had been destroyed 2 s before" in finding["message"]) == (not theirs)


def test_a_peer_that_died_before_we_had_connected(tmp_path):
    a, b = one_after_the_other()
    the(judged(tmp_path, a.time_out(), b.exited(2)), "process-died", "error")


def test_a_sender_that_gave_up_before_its_peer_had_connected(tmp_path):
    a, b = one_after_the_other()
    b.at(2).time_out(qpn=0x22).does("qp_destroy", qpn=0x22)
    mismatch(judged(tmp_path, a, b), "reached RTR only 2 s after")


def test_the_end_with_the_wrong_gid_is_named_whichever_fails(tmp_path):
    for failing, qpn in (0, 0x11), (1, 0x22):
        a, b = ends = connected(theirs=dict(dest_gid="::9"))
        with_port(a).does("gid", index=1, gid="::9")
        ends[failing].time_out(qpn=qpn)
        mismatch(judged(tmp_path, a, b), "sends to GID ::9", "has GID ::1")


def test_two_versions_of_roce(tmp_path):
    a, b = connected()
    with_port(a)
    b.does("device").does("port", gids=1).does("gid", gid=b.gid, type="ROCE_V1")
    assert not judged(tmp_path, a, b)
    mismatch(judged(tmp_path, a.time_out(), b), "RoCE v2", "RoCE v1")


@pytest.mark.parametrize("total, rule", [(1025, "qp-mismatch"), (1024, "completion-error")])
def test_an_mtu_above_the_ports(tmp_path, total, rule):
    a, b = connected(dict(mtu=4096), dict(mtu=4096))
    assert summary(judged(tmp_path, with_port(a).time_out(total=total), b)) == [(rule, 1)]


def datagram(tmp_path, room=240, **sent):
    a, b, _ = three_hosts()
    for host, qpn in (a, 0x11), (b, 0x12):
        unconnected = dict(gid="-", dest_gid="-", dest_qpn=0)
        with_port(host).does("qp", qpn=qpn, type="UD", qkey=0x2222, **unconnected)
    if room is not None:
        b.does("room", room=room)
    a.does("object", kind="AH", id=0xA4, dest_gid=b.gid)
    return judged(tmp_path, a.at(5).does("datagram", **sent), b)


def test_datagrams(tmp_path):
    assert not datagram(tmp_path)
    assert not datagram(tmp_path, qkey=0x80000000)
    assert not datagram(tmp_path, qkey=0x1111, dest_qpn=0x99)
    mismatch(datagram(tmp_path, qkey=0x1111), "0x1111", "0x2222")
    mismatch(datagram(tmp_path, room=239), "239", "40", "240")
    mismatch(datagram(tmp_path, room=None), "never had a receive", level="warning")


def restarted(address=0x10000):
    """The client, and the two runs of its server. The first had key 0x201."""
    client = Host("a", 1, 70_000)
    first, second = (Host(name, 2, 300, boot="b") for name in ("b1", "b2"))
    second.pid = 3
    first.register().at(5).exited(2)
    second.at(10).register(0x301).connect(client)
    client.at(10).connect(second).at(15).fail(remote_addr=address)
    return client, first, second


def test_a_key_from_the_peers_earlier_file(tmp_path):
    the(judged(tmp_path, *restarted())[:1], "stale-key", "error", "process 2", "exited")


def test_an_earlier_key_that_does_not_fit_the_request_is_not_blamed(tmp_path):
    assert "stale-key" not in dict(summary(judged(tmp_path, *restarted(0x90000))))


@pytest.mark.parametrize("used_at, expected", [(20, [("use-after-unmap", 1)]), (8, []), (10, [])])
def test_the_last_use_of_a_key_is_held_against_its_owners_unmaps(tmp_path, used_at, expected):
    a, b = connected()
    b.register().at(10).does("unmap").at(30).deregister()
    posted = a.at(used_at).now + 1000
    assert summary(judged(tmp_path, a.at(40).does("key_use", posted=posted), b)) == expected
