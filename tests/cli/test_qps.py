"""The life of a queue pair: where one ends and the next begins, and how outputs show it."""

import csv
import json

import pytest
from hosts import judged, link, summary, three_hosts
from tool import FIXTURES, ROOT, json_lines, report, run
from verbstrace import SECOND


def lives(*traces):
    if hasattr(traces[0], "lines"):
        return json_lines("list", "qps", "-", stdin=str(traces[0]))
    return json_lines("list", "qps", *traces)


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_a_reset_begins_a_life_and_the_failure_keeps_its_own_peer(tmp_path):
    a, b, c = three_hosts()
    a.connect(b).at(10).time_out().at(11).connect(c).does("qp_destroy", qpn=0x11)
    assert columns(lives(a), "qpn", "peer", "state", "failure", "outcome") == [
        ("0x11", "::2", "failed", "RETRY_EXC_ERR", "reset"),
        ("0x11", "::3", "rts", None, "destroyed"),
    ]
    (finding,) = judged(tmp_path, a)
    assert "GID ::2" in finding["message"]


def test_a_completion_that_is_polled_after_a_reset_is_of_the_life_before(tmp_path):
    a, b, c = three_hosts()
    posted = a.connect(b).at(10).now
    a.at(11).connect(c).time_out(posted=posted)
    assert "GID ::2" in judged(tmp_path, a)[0]["message"]
    assert columns(lives(a), "failure") == [("RETRY_EXC_ERR",), (None,)]


def test_a_shared_receive_fails_in_the_life_that_takes_it():
    a, b, c = three_hosts()
    posted = a.connect(b, srq=5).at(10).now
    a.at(11).connect(c, srq=5).fail("LOC_LEN_ERR", opcode="RECV", posted=posted)
    assert columns(lives(a), "failure") == [(None,), ("LOC_LEN_ERR",)]


def test_other_changes_of_state_are_one_life():
    a, b, _ = three_hosts()
    a.connect(b)
    for state in "SQD", "RTS", "RTS", "ERR":
        a.does("qp", state=state, gid=a.gid, dest_gid=b.gid, dest_qpn=0x11)
    assert columns(lives(a), "state", "outcome", "live") == [("stopped", "live", True)]


@pytest.mark.parametrize(
    "sign", [{"state": "RTR"}, {"dest_qpn": 0x12}, {"dest_gid": "::9"}, {"dest_psn": 5}]
)
def test_a_reset_that_the_trace_lacks_still_ends_the_life(sign):
    a, b, _ = three_hosts()
    a.connect(b).does("qp", **{"gid": a.gid, "dest_gid": b.gid, "dest_qpn": 0x11} | sign)
    assert columns(lives(a), "outcome", "start_seen") == [("unknown", True), ("live", False)]


def stall(host, seconds):
    posted = host.now - int(seconds * SECOND)
    waited = {"posted": posted, "pending_until": host.now, "rnr_naks": 3}
    return host.fail("SUCCESS", reason="SLOW", opcode="SEND", **waited)


@pytest.mark.parametrize("between", ["nothing", "reset", "destroyed", "process-ended", "unknown"])
def test_waits_add_up_within_one_life(tmp_path, between):
    a, b, _ = three_hosts()
    stall(a.connect(b).at(10), 0.06)
    if between == "destroyed":
        a.does("qp_destroy", qpn=0x11)
    if between == "process-ended":
        a.exited(a.pid)
    a.pid += between in ("process-ended", "unknown")
    if between != "nothing":
        a.at(600).connect(b)
    stall(a.at(610), 0.06)
    if between == "nothing":
        assert summary(judged(tmp_path, a)) == [("rnr-stall", 1)]
    else:
        assert not judged(tmp_path, a)
        assert columns(lives(a), "outcome", "waits") == [(between, 1), ("live", 1)]


def test_a_reset_before_a_destroy_is_a_life_but_no_further_qp():
    a, b, _ = three_hosts()
    a.connect(b).does("qp", state="RESET").does("qp_destroy", qpn=0x11)
    assert columns(lives(a), "outcome") == [("reset",), ("destroyed",)]
    assert report(str(a))["verdict"]["checked"]["qps"] == 1


def test_the_story_has_the_states_the_peer_the_end_and_the_finding(tmp_path):
    a, b, _ = three_hosts()
    link(a, b)
    a.at(10).time_out().killed(a.pid)
    files = [a.save(tmp_path), b.save(tmp_path)]
    story = " ".join(run("explain", "--qp", "0x11", *files).stdout.split())
    for words in (
        f"Peer QP 0x11 at ::2, of process 2 in {files[1]}",
        "rts at 70000.000003, own GID ::1, dest_qp_num 0x11, dgid ::2",
        "failed at 70010.000001",
        "First failure RETRY_EXC_ERR (status 12)",
        "Its process was killed by SIGKILL",
        "error: completion-error",
    ):
        assert words in story
    assert columns(lives(*files), "pid", "peer_pid") == [(1, 2), (2, 1)]


def test_a_real_recording_of_the_tracer_in_every_output():
    path = ROOT / "tests" / "releases" / "1" / "run.dat"
    one, other = rows = lives(path)
    assert (one["peer_qpn"], other["peer_qpn"]) == (other["qpn"], one["qpn"])
    assert {row["failure"] for row in rows} == {None, "REM_ACCESS_ERR"}
    table = csv.DictReader(run("list", "qps", "--csv", path).stdout.splitlines())
    assert columns(table, "qpn", "type") == [(row["qpn"], "RC") for row in rows]
    events = json.loads(run("export", "-o", "-", path).stdout)["traceEvents"]
    assert {e["args"]["qpn"] for e in events if e["cat"] == "qp"} == {one["qpn"], other["qpn"]}
    assert f"Queue pair (verbs): QP {one['qpn']}" in run("report", "--html", "-", path).stdout


def test_a_real_recording_of_rdmavt_has_a_life_for_the_waits():
    path = FIXTURES / "rnr-exhausted.dat"
    (waiter,) = report(path)["rnr"]["qps"]
    (life,) = [row for row in lives(path) if row["waits"]]
    assert columns([life], "qpn", "waits", "waited_us") == columns(
        [waiter], "qpn", "waits", "waited_us"
    )
    assert (life["state"], life["failure"]) == ("failed", "RNR_RETRY_EXC_ERR")
    story = run("explain", "--qp", life["qpn"], "-n", "1", path).stdout
    assert story.count("Queue pair (rdmavt)") == story.count("RNR wait (rdmavt)") == 1
