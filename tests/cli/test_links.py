"""link-trouble on built traces, each case beside its legal twin."""

import pytest
from storagetrace import NFS, NVME, Storage
from tool import only, report, rules

TROUBLE, LOST = "link-trouble", "connection-lost"


def level_of(t):
    return [f["level"] for f in t.report()["findings"] if f["rule"] == TROUBLE]


def test_a_port_that_goes_down_is_named_once_with_its_time():
    t = Storage()
    t.wait(5).port("DOWN")
    t.fact("counter", dev="mlx5_0", name="link_downed")
    t.wait(20).port("INIT")
    t.wait(1).port("ACTIVE")
    down = t.finding(TROUBLE)
    assert (down["time"], down["count"], down["object"]["device"]) == (105, 1, "mlx5_0")
    assert "went down, and was back about 21 s later" in down["message"]
    assert [(port["up"], port["downs"]) for port in t.report()["ports"]] == [(True, 1)]


def test_a_flap_between_two_samples_shows_in_the_counter():
    t = Storage()
    t.rise("link_downed")
    assert "for less than a second" in t.finding(TROUBLE)["message"]


def test_a_port_that_is_down_all_along_or_is_new_is_no_trouble():
    t = Storage()
    t.port("DOWN", dev="mlx5_1")
    t.wait(5).port("DOWN", dev="mlx5_2")
    t.wait(1).port("ACTIVE", dev="mlx5_2")
    assert not level_of(t)


@pytest.mark.parametrize("device, is_cause", [("mlx5_0", True), ("mlx5_1", False)])
def test_only_its_own_port_explains_a_lost_connection(device, is_cause):
    t = Storage()
    t.port("ACTIVE", dev="mlx5_1")
    queues = t.controller()
    waiting = t.wait(5).submit()
    t.wait(0.5).port("DOWN", dev=device)
    t.wait(10).close(*queues)
    t.complete(waiting, 0x371)
    result = t.wait(5).report()
    assert rules(result, "warning") == [LOST, TROUBLE]
    assert ("port 1 of mlx5_0 was down" in only(result, LOST)["message"]) == is_cause
    assert (NVME in only(result, TROUBLE)["message"]) == is_cause


def removed(t, task="rdma-7"):
    t.task = task
    t.emit("cm_remove_one", "device name=mlx5_0")


@pytest.mark.parametrize("closer, pause", [("kworker/0:1-9", 0), ("kworker/0:1-9", 3), ("sh-5", 0)])
def test_a_device_that_goes_takes_down_only_what_the_kernel_closed_for_it(closer, pause):
    t = Storage()
    queues = t.controller()
    t.task = closer
    t.wait(5).close(*queues, answered=True)
    removed(t.wait(pause))
    t.wait(0.8).port("GONE")
    assert t.rules() == [LOST] * (closer != "sh-5" and not pause) + [TROUBLE]


@pytest.mark.parametrize("sampled, task", [(True, "rdma-7"), (False, "modprobe-7")])
def test_unloading_the_connection_manager_removes_no_device(sampled, task):
    t = Storage(sampled)
    t.close(t.connect(), t.connect(), answered=True)
    removed(t, task)
    assert not t.wait(5).rules()


@pytest.mark.parametrize(
    "counters, seconds, levels",
    [
        (["packet_seq_err"], 5, ["warning"]),
        (["packet_seq_err"], 1, ["note"]),
        (["local_ack_timeout_err"], 5, ["warning"]),
        (["local_ack_timeout_err", "req_transport_retries_exceeded"], 5, ["note"]),
        (["symbol_error"], 3, ["warning"]),
        (["np_ecn_marked_roce_packets"], 60, ["note"]),
        (["rcvd_rnr_err", "completer_retry_err"], 5, []),
        (["out_of_seq_request", "send_rnr_err"], 5, []),
    ],
)
def test_counters_that_rose(counters, seconds, levels):
    t = Storage()
    t.rise(*counters, seconds=seconds)
    assert level_of(t) == levels


def test_congestion_is_a_warning_beside_slow_io():
    t = Storage()
    t.controller()
    waiting = t.submit()
    t.rise("rp_cnp_handled", seconds=3)
    t.complete(waiting)
    assert t.rules() == [TROUBLE, "slow-io"]


@pytest.mark.parametrize("lossy_before", [0, 20])
def test_retransmissions_into_an_outage_are_part_of_it_unless_they_came_first(lossy_before):
    t = Storage()
    queues = t.controller()
    t.rise("packet_seq_err", seconds=lossy_before)
    t.command()
    waiting = t.submit()
    t.rise("local_ack_timeout_err", seconds=6)
    t.close(*queues)
    t.complete(waiting, 0x371)
    result = t.wait(5).report()
    assert "local_ack_timeout_err" in only(result, LOST)["message"]
    assert (TROUBLE in rules(result)) == bool(lossy_before)


def test_tries_that_fail_before_the_next_sample_belong_to_the_outage():
    t = Storage()
    t.close(t.mount(), answered=True)
    removed(t)
    t.hear(t.new_id(NFS, host="0.0.0.0"), "ADDR_ERROR", -19)
    t.wait(0.8).port("GONE")
    assert t.rules() == [LOST, TROUBLE]


def test_hosts_whose_devices_have_one_name_share_no_state(tmp_path):
    for number in range(6):
        t = Storage()
        t.port("DOWN" if number % 2 else "ACTIVE", dev="mlx5_1")
        (tmp_path / f"{number}.txt").write_text(t.text())
    assert TROUBLE not in rules(report(tmp_path))
