"""slow-io and queue-accounting on built traces, each beside its legal twin."""

import nfstrace
import pytest
from storagetrace import NFS, NVME, Storage
from tool import json_lines, only, report, rules

SLOW = "slow-io"


def mounted():
    t = Storage()
    t.mount()
    return t


def with_controller():
    t = Storage()
    t.controller()
    return t


def ios(t):
    return json_lines("list", "ios", "-", stdin=t.text())


def test_latency_is_given_by_operation():
    t = mounted()
    for milliseconds in range(1, 101):
        t.rpc(milliseconds / 1000, name="READ")
    t.rpc(0.5, name="COMMIT")
    result = t.report()
    reads, commits = result["io"]["operations"]
    assert (reads["operation"], reads["count"], commits["count"]) == ("READ", 100, 1)
    assert reads["median_us"] == pytest.approx(50_000, rel=0.03)
    assert result["timing"]["io_latency"]["max_us"] == pytest.approx(500_000, rel=0.01)
    assert not rules(result)


def test_a_slow_server_is_blamed_and_the_client_is_not():
    t = mounted()
    call = t.call()
    t.deliver(call)
    t.wait(10).reply(call)
    slow = t.finding(SLOW)
    assert f"WRITE call to {NFS} took 10 s. The time went to the server" in slow["message"]
    assert "client" not in slow["advice"] and slow["object"]["xid"] == hex(call[3])
    assert [io["waited_for"] for io in ios(t)] == ["server"]
    assert not t.rules("--slow-io", "11s")


def test_time_in_the_clients_own_queue_is_no_fault():
    t = mounted()
    t.rpc(queued=5)
    assert not t.rules() and ios(t)[0]["queued_us"] == pytest.approx(5e6, rel=0.01)


def test_a_request_that_was_late_to_arrive_waited_for_the_wire():
    t = mounted()
    call = t.call()
    t.wait(3).deliver(call)
    t.reply(call)
    assert "went to the wire: the request took 3 s" in t.finding(SLOW)["message"]


def test_retransmissions_of_the_same_time_make_it_the_wire():
    t = with_controller()
    waiting = t.submit("nvme_cmd_write")
    t.wait(2.5).complete(waiting)
    t.wait(-2.5).rise("packet_seq_err", seconds=3)
    t.lines.sort(key=lambda line: float(line.split()[3][:-1]))
    slow, trouble = t.findings()
    assert "went to the wire: on mlx5_0 port 1, packet_seq_err rose" in slow["message"]
    assert f"1 I/O was slow, first to {NVME}" in trouble["message"]


@pytest.mark.parametrize(
    "before, during, device, blame",
    [(30, 5, "mlx5_0", "unknown"), (0, 5, "mlx5_1", "server"), (1, 0, "mlx5_0", "server")],
)
def test_other_retransmissions_do_not(before, during, device, blame):
    t = with_controller()
    t.rise("packet_seq_err", seconds=before, dev=device)
    waiting = t.wait(0 if during else 10).submit()
    t.rise("packet_seq_err", seconds=during, dev=device)
    t.wait(5 - during).complete(waiting)
    assert [io["waited_for"] for io in ios(t)] == [blame]


def test_with_no_samples_neither_is_blamed():
    t = Storage(sampled=False)
    t.command()
    t.command(seconds=3)
    assert "cannot tell a slow server from lost packets" in t.finding(SLOW)["message"]


@pytest.mark.parametrize("seconds", [0.5, 20])
def test_one_that_never_finished(seconds):
    for t, begin in (mounted(), Storage.call), (with_controller(), Storage.submit):
        begin(t)
        result = t.wait(seconds).report()
        assert rules(result, "warning") == [SLOW] * (seconds > 1)
        assert result["verdict"]["result"] == ("inconclusive" if seconds > 1 else "clean")
        assert [io["outcome"] for io in ios(t)] == ["unfinished"]


def test_one_whose_end_may_be_in_a_gap_is_not_slow():
    t = with_controller()
    t.submit()
    t.wait(0.1).lose_events()
    assert not t.wait(20).rules()


def test_one_whose_end_is_not_traced_is_not_slow():
    t = Storage(sampled=False)
    t.submit()
    assert rules(t.wait(20).report()) == ["not-visible"]


@pytest.mark.parametrize("seconds", [0.1, 5])
def test_a_call_that_is_given_up(seconds):
    t = mounted()
    call = t.call()
    t.wait(seconds).account(call, answered=False)
    assert t.wait(60).rules() == [SLOW] * (seconds > 1)
    assert [io["outcome"] for io in ios(t)] == ["aborted"]


def test_a_call_that_began_before_the_trace_has_the_rpc_layers_times():
    t = mounted()
    t.reply(("task:00000001@00000003", "CREATE", t.now - 7, 1))
    assert "CREATE call" in t.finding(SLOW)["message"]
    assert [round(io["duration_us"] / 1e6) for io in ios(t)] == [7]


def test_other_transports_and_admin_commands_are_left_alone():
    t = with_controller()
    t.client("NOT_RDMA", peer="-", number=1)
    t.command(seconds=5, controller=1)
    t.command(seconds=5, name="nvme_admin_format_nvm", queue=0)
    over_tcp = t.call(client=9, sent=False)
    t.wait(5).account(over_tcp)
    assert not t.rules() and [io["operation"] for io in ios(t)] == ["format_nvm"]


@pytest.mark.parametrize("kind", ["RPC", "NVME"])
@pytest.mark.parametrize("answered_after", [0.01, 5, None])
def test_io_that_was_waiting_before_the_recording(kind, answered_after):
    t = mounted() if kind == "RPC" else with_controller()
    t.fact("waiting", kind=kind, id=3 if kind == "RPC" else 0, requests=1)
    if answered_after and kind == "RPC":
        t.wait(answered_after).reply(("task:00000001@00000003", "READ", 99.99, 1))
    elif answered_after:
        t.wait(answered_after).complete("nvme0: disk=nvme0n1, qid=1, cmdid=9")
    assert t.wait(10).rules() == [SLOW] * (answered_after != 0.01)


@pytest.mark.parametrize("took, is_named", [(1000, True), (10**8, False)])
def test_later_io_hides_it_only_if_that_may_have_been_counted(took, is_named):
    t = mounted()
    t.fact("waiting", kind="RPC", id=3, requests=1, took=took)
    t.wait(0.01).rpc()
    assert t.wait(10).rules() == [SLOW] * is_named


def test_where_only_failures_are_kept_no_io_seems_to_wait():
    t = with_controller()
    t.lines = [line for line in t.lines if "nvme_complete_rq" not in line]
    t.fact("filtered", event="nvme:nvme_complete_rq")
    t.fact("waiting", requests=5)
    t.complete("nvme0: qid=0, cmdid=9", 0x2)
    assert not t.wait(10).rules()


def exposed_for(before_reply, after_reply, with_calls):
    t = nfstrace.Trace("E")
    region = t.region()
    t.send(region)
    if with_calls:
        t.emit("xprtrdma_post_send", t.call_layout(), **t.about(region))
    t.wait(before_reply)
    t.reply(region)
    t.wait(after_reply)
    t.remote(region)
    return report(t.text())


def test_a_region_that_waits_for_its_reply_is_slow_io_and_not_the_clients_fault():
    assert rules(exposed_for(10, 0, with_calls=True), "warning") == [SLOW]
    assert "client" not in only(exposed_for(10, 0, with_calls=False), "long-exposure")["advice"]
    assert "the client's" in only(exposed_for(0, 10, with_calls=True), "long-exposure")["advice"]


def room(t, event, available, tail=""):
    t.emit(f"svcrdma_sq_{event}", f"cq.id=5 cid=9 sc_sq_avail={available}/128{tail}")


@pytest.mark.parametrize(
    "event, available, tail, is_wrong",
    [
        ("retry", 129, "", True),
        ("retry", 128, "", False),
        ("full", -3, "", False),
        ("post_err", 40, " status=-12", True),
        ("post_err", 40, " status=-107", False),
    ],
)
def test_the_servers_count_of_its_send_queue(event, available, tail, is_wrong):
    t = Storage()
    room(t, event, available, tail)
    assert t.rules() == ["queue-accounting"] * is_wrong


@pytest.mark.parametrize("seconds", [0.01, 4])
@pytest.mark.parametrize("is_woken", [False, True])
def test_a_server_thread_that_waits_for_its_send_queue(seconds, is_woken):
    t = Storage()
    t.emit("svcrdma_sq_full", "addr=192.0.2.1:900 sc_sq_avail=-1/128")
    t.wait(seconds)
    if is_woken:
        room(t, "retry", 5)
    assert t.rules() == [SLOW] * (seconds > 1)
