"""connection-lost, connect-failed and hang on built traces, each beside its legal twin."""

import pytest
from storagetrace import NFS, NVME, REAL_OFFSET, SRP, Storage
from tool import json_lines, only, rules, run

LOST = "connection-lost"


def rows(t):
    return json_lines("list", "connections", "-", stdin=t.text())


def cut_under_nvme(t, queues, silence=12, away=7):
    waiting = t.submit()
    t.wait(silence).close(*queues)
    t.complete(waiting, 0x371)
    t.wait(2)
    return t.connect(seconds=away - 2), t.connect()


def test_an_outage_runs_from_the_first_unanswered_io_until_the_connection_is_back():
    t = Storage()
    queues = t.controller()
    t.wait(5).command()
    cut_under_nvme(t, queues)
    lost = t.finding(LOST)
    assert lost["time"] == pytest.approx(105, abs=0.01)
    assert lost["outage_us"] == pytest.approx(19e6, abs=1e4)
    assert lost["real_time"] == pytest.approx(REAL_OFFSET / 1e9 + 105, abs=0.01)
    assert (lost["object"]["peer"], lost["object"]["device"]) == (NVME, "mlx5_0")
    assert "One I/O (read) waited 12 s" in lost["message"]
    assert [row["outcome"] for row in rows(t)] == ["lost", "lost", "up", "up"]
    assert "(2027-01-15 08:01:45." in run("report", "-", stdin=t.text()).stdout


def test_each_outage_has_a_finding_until_there_are_many():
    t = Storage()
    queues = t.controller()
    for number in range(12):
        t.wait(20).command()
        queues = cut_under_nvme(t, queues, silence=2 + number)
    found = t.findings()
    assert [f["count"] for f in found] == [1] * 8 + [4]
    assert [round(f["outage_us"] / 1e6) for f in found] == list(range(9, 18))
    assert t.report()["connections"]["peers"][0]["outages"] == 12


def test_a_trace_with_no_facts_gives_the_same_outage():
    t = Storage(sampled=False)
    t.command()
    cut_under_nvme(t, (t.new_id(NVME), t.new_id(NVME)))
    assert t.finding(LOST)["outage_us"] == pytest.approx(19e6, abs=1e4)


@pytest.mark.parametrize("waited", [0.001, 5])
def test_a_reset_is_no_loss_though_it_aborts_io(waited):
    t = Storage()
    io_queue, admin_queue = t.controller()
    waiting = t.submit()
    t.wait(waited).close(io_queue)
    t.complete(waiting, 0x371)
    t.command(name="nvme_fabrics_type_property_set", queue=0)
    t.close(admin_queue)
    t.client("CONNECTING")
    t.connect(), t.connect()
    assert t.wait(60).rules() == ["slow-io"] * (waited > 1)
    assert [row["outcome"] for row in rows(t)] == ["closed", "closed", "up", "up"]


def test_a_controller_that_waits_to_connect_again_has_had_an_error():
    t = Storage()
    t.close(*t.controller())
    t.wait(0.7).client("CONNECTING")
    result = t.wait(3).report()
    assert "dmesg has its reason" in only(result, LOST)["message"]
    assert result["verdict"]["result"] == "inconclusive"


def test_a_failed_connect_after_a_disconnect_that_was_asked_for_is_no_loss():
    t = Storage()
    queues = t.controller()
    t.task = "nvme-77"
    t.close(*queues)
    t.wait(0.5).client("GONE")
    t.wait(1).reject()
    assert t.rules() == ["connect-failed"]


@pytest.mark.parametrize("queues", [1, 2])
def test_a_new_controller_that_is_slow_to_connect_is_no_loss_of_the_old_one(queues):
    t = Storage()
    t.close(*t.controller()[:queues], answered=True)
    t.wait(0.5).client("GONE")
    slow = t.wait(1).request()
    t.wait(1).client("CONNECTING")
    t.hear(slow, "ESTABLISHED")
    assert not t.wait(5).rules()


def test_a_reset_that_is_slow_to_connect_again_is_no_loss():
    t = Storage()
    io_queue, admin_queue = t.controller()
    t.close(io_queue)
    t.command(name="nvme_fabrics_type_property_set", queue=0)
    t.close(admin_queue)
    t.wait(0.9).client("CONNECTING")
    t.connect()
    assert not t.wait(5).rules()


def test_queues_that_close_seconds_apart_are_one_loss():
    t = Storage()
    io_queue, admin_queue = t.controller()
    t.close(admin_queue)
    t.wait(5).close(io_queue)
    t.wait(0.7).client("CONNECTING")
    assert t.rules() == [LOST]


def test_a_target_that_closes_is_named_with_the_tries_and_the_failed_io():
    t = Storage()
    t.peer_closes(*t.controller())
    for _ in range(3):
        t.wait(2).reject()
    for _ in range(5):
        t.complete("nvme0: disk=nvme0n1, qid=1, cmdid=0", 0x370)
    t.wait(1).client("GONE")
    lost = t.finding(LOST)
    assert "outage_us" not in lost
    for words in "the peer closed it", "3 tries", "no listener", "gave up", "5 I/Os failed":
        assert words in lost["message"]


def test_a_target_may_close_a_discovery_connection():
    t = Storage()
    t.controller()
    t.peer_closes(t.wait(1).connect())
    assert not t.wait(60).rules()


def test_on_iwarp_a_close_of_our_own_looks_like_the_peers_and_is_no_loss():
    t = Storage()
    for queue in t.controller():
        t.hear(queue, "DISCONNECTED")
        t.cm("id_destroy", queue)
    assert not t.wait(60).rules()
    assert [row["closed_by"] for row in rows(t)] == [None, None]


def test_a_connection_that_the_target_then_refuses_ends_no_outage():
    t = Storage()
    t.peer_closes(*t.controller())
    refused = t.wait(2).connect()
    t.command(name="nvme_fabrics_type_connect", queue=0, status=0x4184)
    t.close(refused)
    t.wait(8).connect(), t.connect()
    lost = t.finding(LOST)
    assert lost["outage_us"] == pytest.approx(10e6, abs=1e5)
    assert "does not allow this host" in lost["message"]


def test_another_path_to_the_target_ends_no_outage():
    t = Storage()
    queues = t.controller()
    t.connect(host="192.0.2.9")
    t.wait(5).peer_closes(*queues)
    t.wait(2).connect(host="192.0.2.9")
    t.wait(4).connect()
    assert t.finding(LOST)["outage_us"] == pytest.approx(6e6, abs=1e5)


@pytest.mark.parametrize("owner, is_lost", [("ib_srp", True), ("ib_iser", False)])
def test_whether_a_peers_close_is_a_loss_depends_on_the_client(owner, is_lost):
    t = Storage()
    t.peer_closes(t.listed(SRP, owner))
    assert t.wait(60).rules() == [LOST] * is_lost


@pytest.mark.parametrize("owner", ["ib_iser", "rds_rdma", "ko2iblnd"])
def test_any_client_that_tries_again_after_the_peers_close_had_lost_it(owner):
    t = Storage()
    t.peer_closes(t.listed(SRP, owner))
    assert "too short" in only(t.wait(1).report(), "not-visible")["message"]
    t.wait(2).connect(SRP)
    assert t.finding(LOST)["outage_us"] == pytest.approx(3e6, abs=1e4)


@pytest.mark.parametrize("sign", ["retries ran out", "slow try", "failed try", None])
def test_a_client_with_no_events_of_its_own_needs_a_sign_of_the_fault(sign):
    t = Storage()
    connection = t.listed(SRP, "ib_srp")
    if sign == "retries ran out":
        t.rise("local_ack_timeout_err", seconds=3)
        t.rise("req_transport_retries_exceeded")
    t.wait(5).close(connection)
    if sign == "failed try":
        t.reject(SRP)
    t.connect(SRP, seconds=4.3 * (sign == "slow try"))
    assert t.rules() == [LOST] * bool(sign)
    if sign == "retries ran out":
        assert t.finding(LOST)["outage_us"] == pytest.approx(8e6, abs=1e5)


@pytest.mark.parametrize("idle, is_lost", [(10, True), (360, False)])
def test_an_nfs_server_may_close_a_connection_that_is_long_idle(idle, is_lost):
    t = Storage()
    connection = t.mount()
    t.rpc()
    t.wait(idle).peer_closes(connection)
    t.wait(100).connect(NFS)
    assert t.rules() == [LOST] * is_lost
    assert not any("outage_us" in finding for finding in t.findings())


def test_a_server_names_the_clients_that_it_dropped_and_that_came_back():
    t = Storage()
    hosts = [f"192.0.2.{number}" for number in range(10, 15)]
    queues = [t.accept(host=host) for host in hosts for _ in "ab"]
    t.wait(10).close(*queues)
    assert not t.wait(3).rules()
    for host in hosts:
        t.accept(host=host)
    lost = t.finding(LOST)
    assert lost["count"] == 5 and f"to this host's {NVME}" in lost["message"]


def test_a_server_is_silent_on_a_client_that_is_back_before_its_close_is_answered():
    t = Storage()
    for queue in t.accept(), t.accept():
        t.hear(queue, "DISCONNECTED")
    t.accept()
    assert not t.rules()


def test_a_return_that_may_be_in_a_gap_is_not_denied():
    t = Storage()
    t.peer_closes(*t.controller())
    t.wait(1).fact("tally")
    t.lose_events()
    t.wait(5).command()
    result = t.report()
    assert "does not show whether it came back" in only(result, LOST)["message"]
    assert result["verdict"]["result"] == "clean"


def test_a_server_is_silent_on_a_client_that_leaves_and_returns():
    t = Storage()
    t.peer_closes(t.accept(), t.accept())
    t.wait(3).accept()
    assert not t.rules()


@pytest.mark.parametrize("status, is_lost", [(0, False), (-110, True)])
def test_a_program_has_lost_a_peer_that_never_answers_its_disconnect(status, is_lost):
    t = Storage()
    t.make_qp(t.new_id("0.0.0.0:0"))
    connection = t.connect(SRP, kernel=False)
    t.cm("disconnect", connection)
    t.wait(70 * is_lost).hear(connection, "DISCONNECTED", status)
    assert t.wait(200).rules() == [LOST] * is_lost


def test_a_programs_server_may_close_first():
    t = Storage()
    t.peer_closes(t.connect(SRP, kernel=False))
    t.wait(1).connect(SRP, kernel=False)
    assert not t.rules()


# What was down before


@pytest.mark.parametrize("state", ["FAILED", "CONNECTING"])
@pytest.mark.parametrize("recorded, comes_up", [(10, False), (3, True)])
def test_a_connection_that_was_down_before_is_named(state, recorded, comes_up):
    t = Storage()
    old = t.listed(SRP, "ib_srp", state)
    t.wait(recorded - 0.5)
    if comes_up and state == "FAILED":
        t.connect(SRP)
    elif comes_up:
        t.hear(old, "ESTABLISHED")
    lost = t.finding(LOST)
    assert "was down before the recording" in lost["message"] and "outage_us" not in lost
    assert ("came back" in lost["message"]) == comes_up


def test_it_comes_back_beside_another_controller_of_that_target():
    t = Storage()
    t.controller()
    t.client("CONNECTING", number=1, listed=1)
    t.wait(5).connect()
    assert "came back 5 s into" in t.finding(LOST)["message"]


def test_one_on_its_way_up_or_down_at_the_start_is_no_loss():
    t = Storage()
    coming, going = t.listed(state="CONNECTING"), t.listed(NFS, "rpcrdma", "FAILED")
    t.client("CONNECTING", listed=1)
    t.wait(0.01).hear(coming, "ESTABLISHED")
    t.cm("id_destroy", going)
    assert not t.wait(30).rules()


def test_a_recording_too_short_to_tell_says_so():
    t = Storage()
    t.listed(state="CONNECTING")
    t.client("CONNECTING", listed=1)
    assert "too short" in only(t.wait(0.2).report(), "not-visible")["message"]


@pytest.mark.parametrize("state, is_named", [("ERR", True), ("RTS", False)])
def test_a_programs_qp_that_had_failed_before_is_named(state, is_named):
    t = Storage()
    t.fact("qp", qpn=0x42, state=state, owner="-", proc=77)
    notes = " ".join(f["message"] for f in t.wait(5).report()["findings"])
    assert ("QP 0x42 of process 77" in notes) == is_named
    (row,) = json_lines("list", "qps", "-", stdin=t.text())
    assert (row["qpn"], row["peer_qpn"], row["pid"]) == ("0x42", "0x12", 77)
    assert row["state"] == ("failed" if is_named else "rts")


# What never came up


@pytest.mark.parametrize("succeeds", [False, True])
def test_tries_that_fail_alike_are_one_finding(succeeds):
    t = Storage()
    for _ in range(4):
        t.wait(3).reject(NFS)
    if succeeds:
        t.wait(3).connect(NFS)
    failed = t.finding("connect-failed")
    assert (failed["count"], failed["level"]) == (4, "warning" if succeeds else "error")


@pytest.mark.parametrize("seconds, is_failure", [(0.5, False), (9, True)])
@pytest.mark.parametrize("given_up", [False, True])
def test_a_request_that_nobody_answers(seconds, is_failure, given_up):
    t = Storage()
    it = t.request(NFS)
    t.wait(seconds)
    if given_up:
        t.cm("id_destroy", it)
    assert t.rules() == ["connect-failed"] * is_failure


def test_an_answer_that_may_be_in_a_gap_is_not_missed():
    t = Storage()
    t.request(NFS)
    t.wait(1).lose_events()
    assert not t.wait(9).rules()


def test_peers_that_reject_one_of_two_crossing_connections_are_a_note():
    t = Storage()
    t.reject("192.0.2.2:18634", status=28)
    t.accept("192.0.2.1:18634", host="192.0.2.2")
    assert rules(t.report()) == ["connect-failed"] and not t.rules()


@pytest.mark.parametrize("other_works", [False, True])
def test_a_program_that_tries_each_address_is_a_note(other_works):
    t = Storage()
    t.make_qp(t.new_id("0.0.0.0:0"))
    t.reject("192.0.2.3:7471", kernel=False)
    if other_works:
        t.connect("192.0.2.2:7471", kernel=False)
    assert only(t.report(), "connect-failed")["level"] == ("note" if other_works else "error")


def test_ipv6_addresses_are_read():
    t = Storage()
    it = t.request("[2001:db8::2]:4420", host="[2001:db8::1]")
    t.hear(it, "UNREACHABLE", -110)
    assert t.finding("connect-failed")["object"]["peer"] == "[2001:db8::2]:4420"


# What never ends


@pytest.mark.parametrize("answered", [False, True])
@pytest.mark.parametrize("seconds, ends", [(30, False), (3, False), (30, True)])
def test_a_disconnect_that_never_ends_is_a_hang(answered, seconds, ends):
    t = Storage()
    connection = t.mount()
    t.cm("disconnect", connection)
    if answered:
        t.hear(connection, "DISCONNECTED")
    t.wait(seconds)
    if ends:
        t.cm("id_destroy", connection)
    assert t.rules() == ["hang"] * (seconds > 10 and not ends)


def test_a_disconnect_into_an_outage_is_no_hang():
    t = Storage()
    connection = t.mount()
    t.call()
    t.wait(4).cm("disconnect", connection)
    t.request(NFS)
    assert t.wait(40).rules() == [LOST]


@pytest.mark.parametrize("owner, proc", [("ib_srp", -1), ("-", 77)])
def test_some_keep_an_id_that_is_disconnected(owner, proc):
    t = Storage()
    connection = t.listed(SRP, owner, proc=proc)
    t.cm("disconnect", connection)
    t.hear(connection, "DISCONNECTED")
    assert not t.wait(500).rules()
