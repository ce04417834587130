"""--no-io keeps the failures among what fires for each I/O, and what -e names."""

import tool

KERNEL = "6.1"

SCRIPT = r"""
rxe_up
modprobe -a rdmavt rpcrdma
mistakes() {
    as_nobody verbs_mistakes none >/dev/null
    as_nobody verbs_mistakes rnr-exhausted >/dev/null
    cat /sys/kernel/tracing/instances/rdmatrace-*/{set_event,events/rvt_cq/rvt_cq_*/filter} >on
}
export -f mistakes as_nobody
rdmatrace record --no-io --only nfs,rdmavt,rnr,probes -e rvt_cq_poll -- bash -ec mistakes
"""


def test_what_is_on(run):
    *on, enter, poll = run.text("on").splitlines()
    names = {event.split(":")[1] for event in on}
    assert {"rvt_mr_user_seg", "rvt_cq_enter", "rvt_cq_poll", "probe_new_mr"} <= names
    assert not {"rvt_mr_page_seg", "rvt_sge_new", "probe_map_mr", "svcrdma_wc_send"} & names
    assert not run.events("rdmatrace_unavailable")
    assert (enter, poll) == ("status != 0", "none")


def test_a_filtered_event_is_not_claimed_as_on(run):
    def named(fact):
        return {event["fields"]["event"].split(":")[1] for event in run.events(fact)}

    assert named("rdmatrace_filtered") >= {"rvt_cq_enter", "probe_rxe_completion"}
    assert not named("rdmatrace_filtered") & named("rdmatrace_enabled")


def test_only_failures_are_recorded_and_they_are_found(run):
    statuses = [event["fields"]["status"] for event in run.events("probe_rxe_completion")]
    assert statuses and all(statuses)
    assert tool.rules(run.report(), "error") == ["rnr-exhausted"]
