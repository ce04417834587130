"""The rules on what rings show, where hosts, clocks or waits matter. The traces are built."""

import pytest
from hosts import Host, judged, link, summary
from ranks import judge, others, ring, verdicts
from tool import only, report, rules
from verbstrace import SECOND


def two_hosts():
    writer, owner = Host("a", 1, 70_000), Host("b", 2, 300)
    link(writer, owner)
    return writer, owner


def fails(host, posted_after=0.5, **changes):
    posted = host.start + int(posted_after * SECOND)
    return host.does("rdmatrace_ring_request", posted=posted, **changes)


def test_a_key_that_went_between_two_looks_is_stale(tmp_path):
    writer, owner = two_hosts()
    owner.register().at(1).deregister().at(9).does("rdmatrace_exit")
    assert summary(judged(tmp_path, fails(writer.at(5)), owner)) == [("stale-key", 1)]


def test_a_wrong_range_is_not_called_stale_because_the_peer_then_gave_up(tmp_path):
    writer, owner = two_hosts()
    owner.register().at(1).deregister().at(9).does("rdmatrace_exit")
    fails(writer.at(5), remote_addr=0x11FFF)
    assert summary(judged(tmp_path, writer, owner)) == [("out-of-range", 1)]


def on_one_host():
    host = Host("a", 1, 100)
    return host.connect(host, 0x11, 0x12).connect(host, 0x12, 0x11)


def test_a_region_from_after_the_last_look_is_found(tmp_path):
    host = on_one_host().register(addr=0x90000, iova=0x90000).deregister().at(1).register()
    (finding,) = judged(tmp_path, fails(host.at(1.1), remote_addr=0x11FFF))
    assert finding["rule"] == "out-of-range" and "0x10000 to 0x12000" in finding["message"]


def test_a_key_that_was_given_out_again_does_not_clear_the_program(tmp_path):
    host = on_one_host().register().at(1).deregister().register()
    (finding,) = judged(tmp_path, fails(host.at(1.1)))
    assert "given out again" in finding["message"] and "platform" not in finding["message"]


def test_one_that_never_changed_does(tmp_path):
    (finding,) = judged(tmp_path, fails(on_one_host().register().at(1.1)))
    assert "the cause lies in the platform" in finding["message"]


def with_indirect_key():
    """As UCX's: it starts far before the region, and is shifted by 8."""
    key = {"iova": 8, "length": 0x12000, "over_lkey": 0x202, "over_addr": 0}
    return on_one_host().register().does("indirect_key", **key).at(1)


def test_an_indirect_key_has_the_range_of_its_region(tmp_path):
    (finding,) = judged(tmp_path, fails(with_indirect_key(), rkey=0x300, remote_addr=0x10000))
    assert finding["rule"] == "out-of-range" and "0x10008 to 0x12008" in finding["message"]


def test_an_indirect_key_that_is_right_does_not_blame_the_platform(tmp_path):
    (finding,) = judged(tmp_path, fails(with_indirect_key(), rkey=0x300, remote_addr=0x10008))
    assert "indirect" in finding["message"] and "platform" not in finding["message"]


def test_an_indirect_key_is_no_region_and_no_leak(tmp_path):
    result = report(with_indirect_key().deregister().exited(1).save(tmp_path))
    assert not rules(result) and result["verdict"]["checked"]["regions"] == 1


def dc_end(host, qpn, kind, state):
    unconnected = {"qpn": qpn, "type": kind, "gid": host.gid, "dest_gid": "-", "dest_qpn": 0}
    return host.does("qp", state="RESET", **unconnected).does("qp", state=state, **unconnected)


def dc_hosts():
    """Both targets have the same number and key."""
    hosts = Host("a", 1, 70_000), Host("b", 2, 300), Host("c", 3, 4_000)
    dc_end(hosts[0], 0x11, "DCI", "RTS")
    for host in hosts[1:]:
        dc_end(host, 0x20, "DCT", "RTR").register()
    return hosts


def test_a_dc_request_is_judged_by_the_target_that_it_names(tmp_path):
    writer, one, other = dc_hosts()
    one.at(9).does("rdmatrace_exit")
    other.at(1).deregister().at(9).does("rdmatrace_exit")
    fails(writer.at(5), dest_qpn=0x20, dest_gid=other.gid)
    (finding,) = (f for f in judged(tmp_path, writer, one, other) if f["level"] == "error")
    assert (finding["rule"], finding["object"]["pid"]) == ("stale-key", other.pid)


@pytest.mark.parametrize("target, rule", [(1, "process-died"), (2, "completion-error")])
def test_a_dc_time_out_blames_a_death_only_of_its_own_target(tmp_path, target, rule):
    hosts = dc_hosts()
    hosts[1].at(1).killed(hosts[1].pid)
    to = {"dest_qpn": 0x20, "dest_gid": hosts[target].gid}
    fails(hosts[0].at(5), status="RETRY_EXC_ERR", **to)
    found = [f["rule"] for f in judged(tmp_path, *hosts) if f["level"] == "error"]
    assert found == [rule]


def test_a_failure_that_both_readers_found_is_one(tmp_path):
    host = fails(fails(on_one_host().register().deregister().at(1)))
    assert summary(judged(tmp_path, host)) == [("stale-key", 1)]


@pytest.mark.parametrize("is_polled_first", [True, False])
def test_so_is_one_that_libibverbs_polled_too(tmp_path, is_polled_first):
    host = on_one_host().register().deregister().at(1)
    host = fails(host.fail()) if is_polled_first else fails(host).fail()
    assert summary(judged(tmp_path, host)) == [("stale-key", 1)]


@pytest.mark.parametrize(
    "event, freed_by, found",
    [
        ("rdmatrace_ring", "app", 1),
        ("rdmatrace_ring", "libucs.so.0", 0),
        ("rdmatrace_traffic", "app", 0),
    ],
)
def test_a_cached_key_of_unmapped_memory_is_said_to_be_unchecked(tmp_path, event, freed_by, found):
    host = on_one_host().stack("libucs.so.0").stack(freed_by, stack=2)
    host.register(stack=1).does(event, requests=1).does("unmap", stack=2)
    result = report(host.at(1).deregister().save(tmp_path))
    assert rules(result) == ["not-visible"] * found and result["verdict"]["result"] == "clean"


def test_an_estimate_is_marked(tmp_path):
    host = on_one_host().does("rdmatrace_ring", requests=900, estimated=1)
    host.does("rdmatrace_ring", qpn=0x12, requests=5)
    flows = report(host.save(tmp_path))["traffic"]
    assert [(f["requests"], f.get("estimated")) for f in flows] == [(900, True), (5, None)]


def sampled(job, unread=0, received=10):
    """Each has sent ten messages to the next. `unread` and `received` are the second's."""
    for rank in job:
        following, previous = job[(rank.rank + 1) % len(job)], job[rank.rank - 1]
        times = dict.fromkeys(["first_message", "first_received"], rank.time(1))
        got = {"received": received if rank.rank == 1 else 10} | times
        got["unread"] = unread if rank.rank == 1 else min(unread, 0)
        sent = {"requests": 10, "messages": 10} | times
        if following is previous:
            sent = got = sent | got
        rank.at(3).does("rdmatrace_ring", qpn=0x100 + following.rank, **sent)
        rank.does("rdmatrace_ring", qpn=0x100 + previous.rank, **got)
    return job


def dump(job, second="SLEEPING"):
    for rank in others(job, 1):
        rank.at(40).pulse("PERHAPS_WAITING", waiting_since=rank.time(2))
    waits = {"waiting_since": job[1].time(2)} if second == "PERHAPS_WAITING" else {}
    job[1].at(40).pulse(second, **waits)
    return job


@pytest.mark.parametrize(
    "count, counts, doing",
    [
        (2, {"unread": 1}, "SLEEPING"),
        (2, {"unread": -1}, "SLEEPING"),
        (4, {}, "SLEEPING"),
        (4, {"unread": 1}, "RUNNING"),
    ],
)
def test_a_rank_that_the_others_may_wait_for(tmp_path, count, counts, doing):
    job = dump(sampled(ring(count), **counts), doing)
    assert verdicts(tmp_path, job) == [("warning", "hang", "1")]


@pytest.mark.parametrize(
    "count, counts, doing",
    [(4, {}, "PERHAPS_WAITING"), (2, {}, "SLEEPING"), (2, {"unread": 1}, "RUNNING")],
    ids=["all compute", "one computes and one sleeps", "both compute"],
)
def test_ranks_that_may_only_compute_get_a_note(tmp_path, count, counts, doing):
    result = judge(tmp_path, dump(sampled(ring(count), **counts), doing))
    assert not rules(result, "error", "warning")
    assert "cannot be told from computing" in only(result, "long-wait")["message"]


@pytest.mark.parametrize("received, found", [(11, ["hang"]), (10, [])])
def test_without_ranks_or_polls_only_an_unanswered_message_counts(tmp_path, received, found):
    job = dump(sampled(ring(2, has_launcher=False), unread=-1, received=received))
    assert rules(judge(tmp_path, job), "error", "warning") == found
