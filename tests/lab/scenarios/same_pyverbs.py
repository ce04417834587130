"""Each of rdma-core's own tests has the same outcome traced and untraced."""

import json

KERNEL = "6.12"
TIME_LIMIT = 900

# All that suit Soft-RoCE, and need no second process.
MODULES = """addr atomic cq cq_events cqex device fork mr odp parent_domain pd qp qpex
    relaxed_ordering shared_pd""".split()

# The suite asks the graphics driver for this memory, and no verb is called.
NO_GPU = "Failed to allocate dmabuf"
REQUEST_FAILED = 0

SCRIPT = f"""
rxe_up
ulimit -l unlimited
PATIENCE=420 both_ways suite \\
    /usr/bin/python3 "$LAB/pyverbs_suite.py" /run/pyverbs {" ".join(MODULES)}
"""


def test_the_outcomes_are_the_same(run):
    passed = [line for line in run.same("suite") if line.startswith("pass ")]
    assert len(passed) >= 80


def test_the_suite_was_traced(run):
    assert run.report(trace="suite.dat")["regions"]["uses"] >= 50


def test_each_error_that_the_suite_meets_is_in_the_trace(run):
    kinds = "verbs_refused", "verbs_reg_failed", "verbs_request"
    events = [event for kind in kinds for event in run.events(kind, trace="suite.dat")]
    failed_at = [
        event["time_ns"] / 1e9
        for event in events
        if event["event"] != "verbs_request" or event["fields"]["reason"] == REQUEST_FAILED
    ]
    errors = [e for e in json.loads(run.text("raised.json")) if NO_GPU not in e["text"]]
    assert len(errors) >= 50
    assert [e for e in errors if not any(e["since"] <= at <= e["until"] for at in failed_at)] == []
