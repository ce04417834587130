"""The diagnoses of verbs programs, on built traces. The lab tries them on real ones."""

import pytest
from tool import only, report, rules
from verbstrace import SECOND, VerbsTrace

SEND, READ, RECEIVE = 2, 4, 128
SLOW, UNMAPPED, OUTSTANDING, DONE = 1, 2, 3, 4


def found(trace, rule, *words):
    result = report(str(trace))
    assert rules(result, "error", "warning") == [rule]
    for word in words:
        assert word in only(result, rule)["message"]
    return only(result, rule)


def silent(trace):
    assert not rules(report(str(trace)), "error", "warning")


@pytest.mark.parametrize(
    "region, request_, rule, words",
    [
        ({}, {"remote_addr": 0x11FE0}, "out-of-range", "32 bytes past the end"),
        ({}, {"remote_addr": 0xFFF0}, "out-of-range", "16 bytes before the start"),
        ({"iova": 0}, {}, "out-of-range", "past the end"),
        ({"access": 5}, {}, "access-denied", "IBV_ACCESS_REMOTE_WRITE"),
        ({"access": 3}, {"opcode": READ}, "access-denied", "IBV_ACCESS_REMOTE_READ"),
        ({"access": 0}, {"opcode": RECEIVE, "status": 4}, "access-denied", "LOCAL_WRITE"),
        ({"pd": 0xB}, {}, "wrong-pd", "0xb"),
        ({}, {"status": 4, "length": 8193}, "out-of-range", "1 byte past"),
        ({}, {"remote_addr": 0x11FC0}, "completion-error", "all right"),
        ({}, {"rkey": 0x999}, "completion-error", "proves nothing"),
        ({}, {"status": 12}, "completion-error", "port 1 of rxe0, with timeout 14 (67.1 ms)"),
        ({}, {"opcode": SEND, "status": 13}, "rnr-exhausted", "min_rnr_timer 12"),
    ],
)
def test_why_a_request_failed(region, request_, rule, words):
    found(VerbsTrace().pair().add("reg_mr", **region).request(**request_), rule, words)


def test_the_peers_qp_may_be_what_denies_access():
    found(VerbsTrace().pair(access=1).add("reg_mr").request(), "access-denied", "qp_access_flags")


def test_right_keys_on_gpu_memory_point_at_the_platform():
    trace = VerbsTrace().pair().add("reg_mr", kind=1).request()
    assert "ACS" in found(trace, "completion-error", "all right")["advice"]


def test_a_stale_key_names_both_places():
    trace = VerbsTrace().pair().add("rdmatrace_frame", function="setup", line=10)
    trace.add("rdmatrace_frame", stack=2, function="teardown", line=20).add("reg_mr", stack=1)
    trace.add("dereg_mr", stack=2).wait(2.1).request()
    finding = found(trace, "stale-key", "2.1 s earlier in teardown (demo.c:20)", "setup (demo.c:10")
    assert finding["object"]["key"] == "0x201"
    assert finding["released_in"][0]["line"] == 20


def test_a_key_that_came_back_or_went_later_is_not_stale():
    trace = VerbsTrace().pair().add("reg_mr").add("dereg_mr").add("reg_mr").request()
    found(trace.add("dereg_mr"), "completion-error", "all right")


def test_after_effects_are_left_out():
    trace = VerbsTrace().pair().add("reg_mr", access=0).request(opcode=SEND, status=11)
    trace.request(qpn=0x12, opcode=RECEIVE, status=4).request(status=5).add("async")
    found(trace, "access-denied")


def test_an_async_error_with_no_request_to_explain_it():
    found(VerbsTrace().pair().add("async"), "device-error", "QP_ACCESS_ERR")
    silent(VerbsTrace().pair().add("async", type=4))


def test_a_peer_that_was_not_traced_is_not_guessed_at():
    trace = VerbsTrace().add("qp", dest_gid="::2").add("reg_mr").add("dereg_mr").request()
    assert rules(report(str(trace))) == ["completion-error", "not-visible"]


def two_hosts(tmp_path, deregistered_after, *options):
    """The target's clock is 900 s ahead. A third host has the same QP numbers and keys."""
    sender = VerbsTrace(100).add("rdmatrace_host", realtime_offset=900 * SECOND)
    sender.add("qp", dest_gid="::2").add("reg_mr").wait(10).request()
    traces = {"a": sender}
    for host, gid, after in (("b", "::2", deregistered_after), ("c", "::3", 1)):
        target = VerbsTrace(1000).add("rdmatrace_host", host=host, boot_id=host)
        target.add("qp", qpn=0x12, dest_qpn=0x11, gid=gid).add("reg_mr")
        traces[host] = target.wait(after).add("dereg_mr")
    for host, trace in traces.items():
        (tmp_path / host).write_text(str(trace))
    return report(tmp_path / "c", tmp_path / "a", tmp_path / "b", *options)


def test_the_join_across_skewed_clocks_and_colliding_keys(tmp_path):
    finding = only(two_hosts(tmp_path, 7.9), "stale-key")
    assert "the peer deregistered this key 2.1 s earlier" in finding["message"]
    assert finding["object"]["host"] == "b"


@pytest.mark.parametrize("after, words", [(9.9, "too close"), (10.1, "too close"), (20, "right")])
def test_order_within_the_skew_proves_nothing(tmp_path, after, words):
    result = two_hosts(tmp_path, after)
    assert rules(result, "error") == ["completion-error"]
    assert words in only(result, "completion-error")["message"]


def test_the_skew_can_be_stated(tmp_path):
    assert rules(two_hosts(tmp_path, 9.9, "--clock-skew", "1ms"), "error") == ["stale-key"]


def test_use_after_unmap():
    trace = VerbsTrace().pair().add("reg_mr").add("unmap", how="free")
    trace.request(reason=UNMAPPED, opcode=SEND, status=0)
    assert found(trace, "use-after-unmap", "free had unmapped")["object"]["key"] == "0x101"


@pytest.mark.parametrize("address, faulty", [(0x10000, True), (0x11000, False)])
def test_a_peers_write_to_unmapped_pages(address, faulty):
    trace = VerbsTrace().pair(proc=8).add("reg_mr", proc=8).add("unmap", proc=8)
    trace.request(reason=DONE, status=0, remote_addr=address)
    found(trace, "use-after-unmap") if faulty else silent(trace)


@pytest.mark.parametrize(
    "facts, words",
    [
        ({"memlock": 65536, "pinned": 61440}, "memlock limit of 64.0 KiB (65536 bytes), with 60.0"),
        ({"memlock": 65536, "pinned": 4096}, "no limit"),
        ({"regions": 1000, "max_mr": 1000}, "max_mr is 1000"),
        ({"maps": 65530, "max_map_count": 65530}, "vm.max_map_count is 65530"),
        ({"error": 14, "range": 1}, "unmapped"),
        ({"error": 14, "range": 2}, "read-only"),
        ({"error": 22, "access": 2}, "IBV_ACCESS_LOCAL_WRITE"),
        ({"error": 14, "kind": 1}, "device memory"),
    ],
)
def test_why_a_registration_failed(facts, words):
    found(VerbsTrace().add("reg_failed", **facts), "registration-failed", words)


def test_a_probe_or_a_retry_is_only_a_note():
    probe = VerbsTrace().add("reg_failed", kind=2, error=9, length=0)
    for trace in (probe, VerbsTrace().add("reg_failed").add("reg_mr")):
        assert only(report(str(trace)), "registration-failed")["level"] == "note"


def test_leaks_are_grouped_by_call_stack():
    trace = VerbsTrace()
    for mr, stack in enumerate([1, 1, 1, 2, 3]):
        trace.add("reg_mr", mr=mr, rkey=mr + 1, stack=stack)
    silent(trace.add("dereg_mr", mr=4))
    result = report(str(trace.add("rdmatrace_exit")))
    assert [(f["rule"], f["count"]) for f in result["findings"]] in (
        [("region-leak", 3), ("region-leak", 1)],
        [("region-leak", 1), ("region-leak", 3)],
    )
    silent(VerbsTrace().add("reg_mr").add("rdmatrace_exit", how=1))


def slow_send(refill_after, **changes):
    trace = VerbsTrace().pair(min_rnr_timer=0)
    posted = trace.now
    if refill_after:
        trace.wait(refill_after).add("refill")
    trace.wait(1)
    if changes.pop("polled", False):
        changes["pending_until"] = trace.now
    return trace.request(reason=SLOW, opcode=SEND, status=0, posted=posted, **changes)


def test_a_stall_from_the_peers_receives():
    found(slow_send(0.1), "rnr-stall", "lost 655 ms", "min_rnr_timer is 0")


def test_a_stall_from_the_ports_counters():
    found(slow_send(0, polled=True, rnr_naks=2), "rnr-stall", "counters")


def test_a_late_poll_or_a_slow_network_is_no_stall():
    silent(slow_send(0, rnr_naks=2))
    silent(slow_send(0.00001))
    silent(slow_send(0, polled=True))


@pytest.mark.parametrize("peer_has_receive", [False, True])
def test_a_hung_send(peer_has_receive):
    trace = VerbsTrace().pair().request(reason=OUTSTANDING, opcode=SEND, status=0)
    if peer_has_receive:
        trace.request(reason=OUTSTANDING, qpn=0x12, opcode=RECEIVE, status=0)
    message = only(report(str(trace)), "request-outstanding")["message"]
    assert ("no receive posted" in message) != peer_has_receive


def test_a_flush_may_hide_a_stale_local_key():
    trace = VerbsTrace().pair().add("reg_mr")
    posted = trace.now + 100
    found(trace.add("dereg_mr").request(status=5), "stale-key", "lkey 0x101")
    silent(VerbsTrace().pair().add("reg_mr").add("dereg_mr").request(status=5, posted=posted))


def test_pages_that_were_only_offered_back_give_a_warning():
    trace = VerbsTrace().pair().add("reg_mr").add("unmap", how="MADV_FREE")
    trace.request(reason=UNMAPPED, opcode=SEND, status=0)
    assert found(trace, "use-after-unmap")["level"] == "warning"
