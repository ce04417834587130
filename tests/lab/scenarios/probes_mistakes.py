"""Unmodified verbs programs on Soft-RoCE, which has no tracepoints: only the probes see them."""

import json
import subprocess

import tool
from tool import only, rules

SCRIPT = r"""
rxe_up
mistakes() {
    for mistake in none leak memlock rnr-exhausted rnr-stall out-of-range; do
        as_nobody verbs_mistakes $mistake >$mistake.truth
    done
}
pingpong() {
    ibv_rc_pingpong -d rxe0 -g 1 -n 10 -p 18516 &
    wait_for grep -q ':4854 .* 0A ' /proc/net/tcp /proc/net/tcp6
    ibv_rc_pingpong -d rxe0 -g 1 -n 10 -p 18516 127.0.0.1
    wait $!
}
export -f mistakes pingpong as_nobody wait_for
rdmatrace record --only probes -- bash -ec mistakes
rdmatrace record -o pingpong.dat -- bash -ec pingpong
"""


def said(run, mistake, kind):
    return [fact["value"] for fact in run.truth(kind, f"{mistake}.truth")]


def by_key(run, column="key"):
    return {int(row[column], 16): row for row in run.rows("regions")}


def about_qp(run, mistake, rule):
    (qpn,) = said(run, mistake, "qpn")
    findings = [f for f in run.report()["findings"] if f["rule"] == rule]
    (found,) = [f for f in findings if int(f["object"]["qpn"], 16) == qpn]
    return found


def test_keys_and_lengths_are_those_that_the_program_printed(run):
    target = by_key(run)[said(run, "none", "rkey")[0]]
    sender = by_key(run, "lkey")[said(run, "none", "lkey")[0]]
    for row in target, sender:
        assert (row["device"], row["len"], row["pinned"]) == ("rxe0", 1 << 20, 1 << 20)
        assert (row["access"], row["outcome"]) == ("0x7", "deregistered")
    assert target["pid"] == sender["pid"], "two threads of one process"


def test_each_mistake_is_found_and_nothing_else(run):
    found = set(rules(run.report(), "error", "warning"))
    assert found == set(
        "region-leak registration-failed rnr-exhausted rnr-stall completion-error".split()
    )


def test_a_leak_is_one_finding_and_its_regions_are_over(run):
    result = run.report()
    assert only(result, "region-leak")["count"] == 3
    leaked = {key for key, row in by_key(run).items() if row["outcome"] == "leaked"}
    assert leaked == set(said(run, "leak", "rkey"))
    assert result["regions"]["live_at_end"] == 0


def test_the_memlock_limit_is_named(run):
    message = only(run.report(), "registration-failed")["message"]
    assert "ENOMEM" in message and "memlock limit of 2" in message
    assert "(1048576 bytes) already pinned" in message


def test_rnr(run):
    assert said(run, "rnr-exhausted", "status") == [13]
    assert "waited 2 times" in about_qp(run, "rnr-exhausted", "rnr-exhausted")["message"]
    assert "min_rnr_timer is 0" in about_qp(run, "rnr-stall", "rnr-stall")["message"]
    assert sorted(qp["outcome"] for qp in run.report()["rnr"]["qps"]) == ["exhausted", "recovered"]


def test_the_ports_counters_are_noted(run):
    assert "retry_rnr_exceeded_err of rxe0 port 1 rose by 1." in json.dumps(run.report())


def test_pingpong_has_no_fault(run):
    result = run.report(trace="pingpong.dat")
    assert result["regions"]["uses"] == result["regions"]["ended"]["deregistered"] == 2
    assert not rules(result, "error", "warning")


def test_text_gives_the_same(run):
    ours = tool.run("print", run / "trace.dat").stdout
    theirs = subprocess.check_output(["trace-cmd", "report", "-i", run / "trace.dat"], text=True)
    expected = run.report()
    for result in tool.report(ours), tool.report(theirs):
        assert sorted(rules(result)) == sorted(rules(expected))
        for name in "uses", "bytes", "ended":
            assert result["regions"][name] == expected["regions"][name]
        assert result["rnr"]["waits"] == expected["rnr"]["waits"]
