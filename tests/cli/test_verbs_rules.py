"""The diagnoses of verbs programs, on built traces. The lab tries them on real ones."""

import pytest
from tool import only, report, rules
from verbstrace import ABANDONED, DONE, OUTSTANDING, READ, RECEIVE, SECOND, SEND, SLOW, SUSPECT
from verbstrace import UNMAPPED, VerbsTrace, found, silent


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
        ({}, {"opcode": RECEIVE, "status": 1}, "completion-error", "room for 64 bytes"),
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
        ({"error": 22, "access": 2, "kind": 3}, "IBV_ACCESS_LOCAL_WRITE"),
        ({"error": 14, "kind": 1}, "device memory"),
    ],
)
def test_why_a_registration_failed(facts, words):
    found(VerbsTrace().add("reg_failed", **facts), "registration-failed", words)


def test_a_probe_or_a_retry_is_only_a_note():
    probe = VerbsTrace().add("reg_failed", kind=2, error=9, length=0)
    paging = VerbsTrace().add("reg_failed", kind=3, error=22)
    for trace in (probe, paging, VerbsTrace().add("reg_failed").add("reg_mr")):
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


def slow_send(refill_after, rnr_naks=-1, empty_after=0, **changes):
    trace = VerbsTrace().pair(min_rnr_timer=0)
    posted = trace.now
    if refill_after:
        trace.wait(refill_after).add("refill", empty_since=posted + empty_after)
    trace.wait(1)
    if changes.pop("polled", False):
        changes["pending_until"] = trace.now
    changes = {"reason": SLOW, "status": 0, "rnr_naks": rnr_naks, **changes}
    return trace.request(opcode=SEND, posted=posted, **changes)


def test_a_stall_from_the_peers_receives():
    found(slow_send(0.1), "rnr-stall", "lost 655 ms", "min_rnr_timer is 0")


def test_a_stall_from_the_ports_counters():
    found(slow_send(0, polled=True, rnr_naks=2), "rnr-stall", "counters")


def test_a_late_poll_or_a_slow_network_is_no_stall():
    silent(slow_send(0, rnr_naks=2))
    silent(slow_send(0.00001))
    silent(slow_send(0, polled=True))


def test_the_send_that_took_the_last_receive_did_not_stall():
    silent(slow_send(0.2, empty_after=1000))
    found(slow_send(0.2, empty_after=1000, polled=True), "rnr-stall")


def test_a_send_that_met_no_nak_was_still_on_its_way():
    assert rules(report(str(slow_send(0.2, polled=True, rnr_naks=0)))) == ["not-visible"]
    found(slow_send(0.2, polled=True, rnr_naks=1), "rnr-stall")


@pytest.mark.parametrize("end", [{"reason": ABANDONED}, {"reason": 0, "status": 5}])
def test_a_stall_that_the_program_gives_up_on(end):
    found(slow_send(0, polled=True, rnr_naks=2, **end), "rnr-stall", "lost 1 s")
    silent(slow_send(0, polled=True, rnr_naks=0, **end))


def test_a_send_that_is_given_up_for_another_reason_is_a_note():
    assert rules(report(str(slow_send(0, polled=True, reason=ABANDONED)))) == [
        "request-outstanding"
    ]


@pytest.mark.parametrize("peer_has_receive", [False, True])
def test_a_hung_send(peer_has_receive):
    trace = VerbsTrace().pair().request(reason=OUTSTANDING, opcode=SEND, status=0)
    if peer_has_receive:
        trace.request(reason=OUTSTANDING, qpn=0x12, opcode=RECEIVE, status=0)
    message = only(report(str(trace)), "request-outstanding")["message"]
    assert ("no receive posted" in message) != peer_has_receive


def test_a_dump_at_one_death_does_not_show_the_receives_of_another_process():
    trace = VerbsTrace().pair(proc=8).request(reason=OUTSTANDING, opcode=SEND, status=0)
    assert "no receive" in only(report(str(trace)), "request-outstanding")["message"]
    trace.wait(-1e-6).add("rdmatrace_exit", how=1)
    assert "no receive" not in only(report(str(trace)), "request-outstanding")["message"]


def test_a_flush_may_hide_a_stale_local_key():
    trace = VerbsTrace().pair().add("reg_mr")
    posted = trace.now + 100
    found(trace.add("dereg_mr").request(status=5), "stale-key", "lkey 0x101")
    silent(VerbsTrace().pair().add("reg_mr").add("dereg_mr").request(status=5, posted=posted))


def test_pages_that_were_only_offered_back_give_a_warning():
    trace = VerbsTrace().pair().add("reg_mr").add("unmap", how="MADV_FREE")
    trace.request(reason=UNMAPPED, opcode=SEND, status=0)
    assert found(trace, "use-after-unmap")["level"] == "warning"


@pytest.mark.parametrize(
    "address, rule, words",
    [(0x11FE0, "out-of-range", "32 bytes"), (0x10040, "completion-error", "wr_id")],
)
def test_the_peers_regions_pick_among_requests_with_one_wr_id(address, rule, words):
    trace = VerbsTrace().pair(proc=8).add("reg_mr", proc=8).request(reason=SUSPECT)
    found(trace.request(reason=SUSPECT, remote_addr=address).request(posted=0), rule, words)


def test_the_receive_of_a_refused_write_is_an_after_effect():
    trace = VerbsTrace().pair().add("reg_mr", access=1).request(qpn=0x12, posted=0)
    found(trace.request(opcode=1), "access-denied")


@pytest.mark.parametrize("domain, rule", [(0xB, "wrong-pd"), (0xC, "completion-error")])
def test_an_srq_has_a_domain_of_its_own(domain, rule):
    trace = VerbsTrace().pair(srq=0x50, srq_pd=domain).add("reg_mr", pd=0xC)
    found(trace.request(qpn=0x12, opcode=RECEIVE, status=4), rule)


def test_a_flush_that_nothing_explains_is_a_note():
    trace = VerbsTrace().pair().add("reg_mr").request(status=5, lkey=0x999)
    assert rules(report(str(trace))) == ["not-visible"]
    assert not rules(report(str(trace.add("qp", state=6))))


@pytest.mark.parametrize("polled, level", [(True, "error"), (False, "warning")])
def test_memory_that_goes_under_a_posted_receive(polled, level):
    trace = VerbsTrace().pair().add("reg_mr").wait(1)
    times = {"posted": trace.now, "pending_until": polled * (trace.now + SECOND)}
    trace.add("unmap").wait(1).request(reason=UNMAPPED, opcode=RECEIVE, status=0, **times)
    assert found(trace, "use-after-unmap", "before its completion")["level"] == level


@pytest.mark.parametrize(
    "peer, access, seconds, noted", [(8, 7, 1, 1), (7, 7, 1, 0), (8, 1, 1, 0), (8, 7, 0, 0)]
)
def test_unmapped_memory_that_stays_open_to_a_peer_is_a_note(peer, access, seconds, noted):
    trace = VerbsTrace().pair(proc=peer).add("reg_mr", access=access).add("unmap")
    assert rules(report(str(trace.wait(seconds).add("dereg_mr")))) == ["not-visible"] * noted


UNCONNECTED = {"qpn": 0x12, "state": 1, "gid": "-", "dest_qpn": 0, "dest_gid": "-"}


@pytest.mark.parametrize("process, gid, noted", [(7, "::1", 0), (8, "::1", 1), (7, "::2", 1)])
def test_a_qp_that_has_yet_to_connect_is_known_by_its_port_and_number(process, gid, noted):
    trace = VerbsTrace().add("qp", proc=process, **UNCONNECTED).add("qp", dest_gid=gid)
    trace.add("reg_mr").add("unmap").wait(1).add("dereg_mr")
    assert rules(report(str(trace))) == ["not-visible"] * noted


def test_a_thread_on_another_device_that_connects_after_the_unmap_is_no_other_process():
    trace = VerbsTrace().add("qp", dest_gid="::2").add("reg_mr").add("unmap")
    trace.add("qp", dev="rxe1", qpn=0x12, dest_qpn=0x11, gid="::2")
    assert not rules(report(str(trace.wait(1).add("dereg_mr"))))


@pytest.mark.parametrize("close", [("qp_destroy", {}), ("qp", {"state": 6})])
def test_unmapped_memory_is_open_only_while_a_peer_is_connected(close):
    def connected_for(seconds):
        trace = VerbsTrace().add("reg_mr").add("unmap").wait(1).pair(proc=8).wait(seconds)
        return report(str(trace.add(close[0], qpn=0x11, **close[1]).wait(1).add("dereg_mr")))

    assert "processes for 250 ms after" in only(connected_for(0.25), "not-visible")["message"]
    assert not rules(connected_for(0.001))


def test_a_peers_write_to_shared_pages_proves_nothing():
    trace = VerbsTrace().pair(proc=8).add("reg_mr", proc=8).add("unmap", proc=8, shared=1)
    silent(trace.request(reason=DONE, status=0))


def test_the_place_is_the_programs_and_not_librdmacms_wrapper():
    trace = VerbsTrace().add("rdmatrace_frame", file="/usr/include/rdma/rdma_verbs.h")
    trace.add("rdmatrace_frame", depth=1, function="serve").add("reg_mr", stack=1)
    found(trace.add("rdmatrace_exit"), "region-leak", "in serve (demo.c")
