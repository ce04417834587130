"""Faults that give no error, each beside the legal path most like it. No program made these."""

import pytest
from tool import report
from verbstrace import OUTSTANDING, SEND, VerbsTrace, found, silent


def started(*modules):
    trace = VerbsTrace().stack(*modules or ["demo"]).add("object", stack=1)
    return trace.add("qp", send_cq=0xC).add("qp", qpn=0x12, dest_qpn=0x11, send_cq=0xC)


def graded(trace):
    return [(f["rule"], f["level"]) for f in report(str(trace))["findings"] if f["level"] != "note"]


def sign(trace, name, lasted=2, waits=False, **counts):
    since = trace.now + 1000
    return trace.wait(lasted).add("cq", sign=name, since=since, waits_since=since * waits, **counts)


def test_a_destroy_that_blocks():
    finding = found(started().add("blocked").wait(2).killed(7), "hang", "3 completion events")
    assert (finding["level"], finding["object"]["call"]) == ("error", "ibv_destroy_cq")
    found(started().add("blocked", acknowledged=12).wait(2).killed(7), "hang", "1 completion event")
    assert graded(started().add("blocked")) == [("hang", "warning")]


def test_a_destroy_that_returns_or_has_only_begun():
    silent(started().add("blocked").wait(2).add("unblocked").killed(7))
    silent(started().add("blocked").wait(0.1).killed(7))


def test_the_time_for_a_hang_can_be_set():
    trace = started().add("blocked").wait(2).killed(7)
    assert not [f for f in report(str(trace), "--hang", "3")["findings"] if f["rule"] == "hang"]


@pytest.mark.parametrize(
    "name, details, expected",
    [
        ("ARMED", dict(waits=True, arrived=1), [("hang", "error")]),
        ("ARMED", dict(waits=True, sends=1, delivered=1), [("hang", "error")]),
        ("ARMED", dict(waits=True, sends=1), [("hang", "warning")]),
        ("ARMED", dict(waits=True, sends=1, lasted=0.1), []),
        ("ARMED", dict(waits=True, receives=8), []),
        ("UNARMED", dict(waits=True, sends=1), [("hang", "error")]),
        ("UNARMED", dict(waits=True, receives=8), [("hang", "warning")]),
        ("UNARMED", dict(waits=True), []),
        ("MISSED", {}, []),
        ("FULL", dict(polled=15, sends=5), [("cq-overrun", "error")]),
        ("FULL", dict(polled=15, sends=5, lasted=0.01), []),
        ("FULL", dict(polled=15, receives=5), [("cq-overrun", "warning")]),
        ("FULL", dict(polled=40, receives=5), []),
        ("OVERRUN", {}, [("cq-overrun", "error")]),
    ],
)
def test_the_signs_of_a_program_that_is_stopped(name, details, expected):
    assert graded(sign(started(), name, **details).killed(7, 15)) == expected


@pytest.mark.parametrize(
    "name, details",
    [
        ("ARMED", dict(sends=1)),
        ("MISSED", {}),
        ("FULL", dict(polled=15, receives=5)),
        ("OVERRUN", dict(flushing=1)),
    ],
)
def test_signs_that_count_only_if_the_program_fails(name, details):
    silent(sign(started(), name, **details).exited(7))
    assert graded(sign(started(), name, **details).exited(7, 1))


def test_a_dump_shows_the_send_that_a_late_arming_hides():
    def dumped(posted_after):
        trace = started()
        posted = trace.now + posted_after
        sign(trace, "ARMED").request(reason=OUTSTANDING, status=0, posted=posted)
        return trace.killed(7, 15)

    assert graded(dumped(0)) == [("hang", "warning")]
    assert graded(dumped(5000)) == []


def test_a_cq_error_is_an_overrun_only_if_the_counts_say_so():
    def told(trace):
        return trace.add("async", type="CQ_ERR", qpn=0, object=0xC)

    found(told(started().add("cq", polled=15, sends=5)), "cq-overrun", "Up to 20")
    found(told(started()), "device-error")


def test_a_reset_that_drops_sends():
    finding = found(started().add("discard", stack=1).exited(7, 1), "requests-discarded", " 12 ")
    assert finding["level"] == "warning"
    trace = started().add("discard", stack=1).add("discard", sends=11).exited(7, 1)
    found(trace, "requests-discarded", "discarded 11", "Of the 12")


def test_resets_that_are_no_fault():
    silent(started().add("discard", stack=1).exited(7))
    silent(started().add("discard", stack=1, polled=1).exited(7, 1))
    silent(started().add("discard", stack=1, sends=1).add("discard", sends=0).exited(7, 1))
    silent(started("libuct_ib.so.0", "demo").add("discard", stack=1).exited(7, 1))


def test_a_fork_on_a_kernel_that_does_not_protect_pinned_pages():
    found(started().add("fork", hazard="UNPROTECTED"), "fork-hazard", "without ibv_fork_init")


def test_both_pages_that_a_region_shares_are_named():
    trace = started().add("fork", addr=0x10010, length=8192)
    found(trace, "fork-hazard", "page at 0x10000 and that at 0x12000")


def window(**bind):
    trace = started().add("reg_mr", access=0x11)
    return trace.add("object", kind="WINDOW", id=0xE, parent=0xA, rkey=0x900).add("window", **bind)


def test_a_window_is_no_region_and_no_leak():
    result = report(str(window().add("dereg_mr").exited(7)))
    assert result["regions"]["uses"] == 1 and not result["findings"]


def test_a_windows_key_is_checked_as_a_regions():
    found(window().request(rkey=0x900), "stale-key", "bound with the key 0x901")
    found(window().request(rkey=0x901, total=4097), "out-of-range", "1 byte past")
    found(window(qpn=0x11).request(rkey=0x901), "access-denied", "serves only QP 0x11")
    found(window().add("object_end", id=0xE).request(rkey=0x901), "stale-key", "freed")
    found(window().request(rkey=0x901), "completion-error", "all right")


def test_a_bind_that_cannot_work():
    def failed(**bind):
        trace = window(**bind)
        posted = trace.now - 500
        return trace.request(qpn=0x12, opcode="BIND_MW", status="MW_BIND_ERR", posted=posted)

    found(failed(length=8193), "out-of-range", "does not hold the window's 8193")
    found(failed(), "completion-error")


def test_a_shared_queue_that_ran_dry():
    trace = VerbsTrace().add("object", kind="SRQ", id=5, size=16).pair(srq=5)
    trace.add("object_size", id=5, srq_limit=4).add("srq_dry")
    trace.request(opcode=SEND, status="RNR_RETRY_EXC_ERR")
    found(trace, "rnr-exhausted", "SRQ was empty", "QP 0x13 took the last", "(srq_limit) was 4")
