"""Causes and effects in the logs of a job. All the logs and traces are invented."""

import pytest
from logs import assert_says, completion, hello, nccl, the, ucx
from tool import only, report, rules, run
from verbstrace import VerbsTrace

HOSTS = "".join(hello(host) for host in (1, 2, 3, 4))
PORT_DOWN = "NET/IB : mlx5_0:1 Got async event : port error"


def time_outs(*pairs):
    return HOSTS + "".join(completion(*pair) for pair in pairs)


def test_a_peer_is_named_by_its_own_lines():
    finding = the(time_outs((1, 4), (2, 4)))
    assert_says(finding, "2 time-outs point at 192.0.2.4 (node4), which logs no failure itself")


def test_time_outs_on_two_peers_are_two_findings():
    findings = report(time_outs((1, 3), (2, 4)))["findings"]
    assert [finding["object"]["peer"] for finding in findings] == ["192.0.2.3", "192.0.2.4"]
    assert "separate failure" in findings[1]["message"] and "own port" not in str(findings)


def test_one_host_that_times_out_on_all_is_a_suspect_itself():
    for finding in report(time_outs((1, 3), (1, 4)))["findings"]:
        assert_says(finding, "Only node1 says so", "its own port")


def test_a_chain_of_time_outs_ends_at_the_silent_host():
    finding = the(time_outs((1, 2), (2, 3), (3, 4)))
    assert_says(finding, "2 more time-outs probably follow", peer="192.0.2.4", host="node3")


def test_a_host_that_more_blame_does_not_pass_the_blame_on():
    findings = report(time_outs((1, 3), (2, 3), (3, 4)))["findings"]
    assert [(it["object"]["peer"], it["count"]) for it in findings] == [
        ("192.0.2.3", 2),
        ("192.0.2.4", 1),
    ]


def test_a_ring_of_time_outs_has_no_end():
    assert rules(report(time_outs((1, 2), (2, 3), (3, 1)))) == ["completion-error"] * 3


def test_a_host_whose_link_is_down_blames_all_and_is_blamed_by_all():
    finding = the(time_outs((4, 1), (4, 2), (1, 4), (2, 4)))
    assert_says(finding, "4 time-outs point at 192.0.2.4 (node4)", "too", peer="192.0.2.4")


def test_two_hosts_that_blame_each_other():
    assert_says(the(time_outs((1, 2), (2, 1))), "node1 and node2 time out on each other")


def test_time_outs_on_a_host_that_had_failed_are_its_effects():
    finding = the(time_outs((1, 4), (2, 1)) + completion(4, 3, 4, 81))
    assert_says(finding, "status 4", "2 time-outs probably follow", "line 7", host="node4")


@pytest.mark.parametrize("sent, received", [(11, 4), (9, 1)])
def test_a_receive_that_fails_is_the_cause_of_its_senders_failure(sent, received):
    finding = the(HOSTS + completion(1, 2, sent, 0) + completion(2, 1, received, 0))
    assert_says(finding, f"status {received}", "as the sender saw it", host="node2")


def test_but_not_of_a_third_hosts():
    log = HOSTS + completion(1, 2, 11, 0) + completion(2, 3, 4, 0)
    assert rules(report(log)) == ["completion-error"] * 2


def test_a_time_out_is_no_effect_of_a_later_failure_or_a_refused_call():
    early = f"[2026-02-11 09:42:07] {completion(1, 4)}"
    late = f"[2026-02-11 09:50:00] {completion(4, 3, 4, 81)}"
    first, _ = report(HOSTS + late + early)["findings"]
    assert_says(first, "status 12", "a failure of its own at line 5")
    refused = nccl("Call to ibv_open_device failed", 4) + time_outs((1, 4))
    assert rules(report(refused)) == ["operation-failed", "completion-error"]


@pytest.mark.parametrize("host", [1, 4])
def test_a_port_that_went_down_takes_the_blame(host):
    result = report(nccl(PORT_DOWN, host) + time_outs((1, 4)))
    assert_says(only(result, "completion-error"), f"node{host}", "port went down at line 1")
    assert only(result, "device-error")["level"] == "warning"


def test_a_qps_error_event_is_a_fault_unless_a_request_explains_it():
    event = ucx("IB Async event on mlx5_0: local access violation work queue error on QPN 0x2c")
    assert_says(the(event, "device-error"), "QP_ACCESS_ERR", qpn="0x2c", device="mlx5_0")
    assert_says(the(event + completion(2, 1, 10, 136)), "as its other end saw it")
    the(nccl("NET/IB : mlx5_0:1 async fatal event on CQ (0x1): CQ error"), "cq-overrun")


def nvme(*lines, name="nvme1"):
    return "".join(f"[{time}.000000] nvme {name}: {text}\n" for time, text in lines)


DOWN, RETRY, UP = (
    "starting error recovery",
    "Reconnecting in 10 seconds...",
    "Successfully reconnected",
)


@pytest.mark.parametrize(
    "lines, words, outage",
    [
        ([(5, DOWN), (5, RETRY), (15, RETRY), (26, UP)], "same over TCP", 21),
        (
            [(5, "RECV for CQE 0x1 failed with status WR flushed (5)"), (5, RETRY), (9, UP)],
            "4 s",
            4,
        ),
        ([(5, DOWN), (5, RETRY)], "had not come back", None),
        ([(5, DOWN), (600, 'Removing ctrl: NQN "disk"')], "was removed", None),
        ([(15, RETRY), (26, UP)], "does not show how long", None),
    ],
)
def test_how_an_outage_ends(lines, words, outage):
    finding = the(nvme(*lines), "connection-lost")
    assert words in finding["message"] and finding.get("outage_us") == (outage and outage * 10**6)


def test_each_controller_has_its_own_outage():
    text = nvme((5, DOWN)) + nvme((6, DOWN), (8, UP), name="nvme2") + nvme((9, UP), (20, DOWN))
    outages = [finding.get("outage_us") for finding in report(text)["findings"]]
    assert outages == [4 * 10**6, 2 * 10**6, None]


def test_a_dump_and_a_failure_long_after_it_are_two():
    row = "[5.000000] cqe_dump: 00000030: 00 00 00 00 08 00 78 06 25 00 03 d9 01 4e 6b d2\n"
    failure = "MEMREG for CQE 0x1 failed with status memory bind operation error (6)"
    assert len(rules(report(row + nvme((5, failure))))) == 1
    assert len(rules(report(row + nvme((500, failure))))) == 2


@pytest.fixture
def ranks(tmp_path):
    (tmp_path / "0.log").write_text("step 1\n")
    (tmp_path / "1.log").write_text("step 1\n")
    (tmp_path / "2.log").write_text(completion(2, 1, 5, 249))
    (tmp_path / "3.log").write_text(hello(4))
    (tmp_path / "4.log").write_text("step 1\n" + completion(1, 4))
    return tmp_path


def test_a_folder_of_logs_is_one_job(ranks):
    [finding] = report(ranks)["findings"]
    assert_says(finding, "(node4)", "1 flush", f"line 2 of {ranks}/4.log", file=f"{ranks}/4.log")
    assert finding["evidence"][0].startswith(f"{ranks}/4.log, line 2: ")


def test_logs_with_nothing_to_say_do_not_stop_the_others(ranks):
    result = report(*sorted(ranks.iterdir()))
    assert rules(result, "error") == ["completion-error"]
    assert_says(only(result, "not-visible"), "RDMA line")
    assert run("report", ranks / "0.log", ranks / "1.log").returncode == 2


def test_a_folder_with_a_recording_leaves_its_logs_out(ranks):
    (ranks / "trace").write_text(str(VerbsTrace().pair()))
    assert [file["format"] for file in report(ranks)["files"]] == ["text"]


@pytest.mark.parametrize("qpn, errors", [(0x11, []), (0x99, ["completion-error"])])
def test_a_recording_explains_the_same_failure_in_a_log(tmp_path, qpn, errors):
    trace = VerbsTrace().pair().add("reg_mr").request(remote_addr=0x11FE0)
    (tmp_path / "trace").write_text(str(trace))
    (tmp_path / "log").write_text(
        ucx(f"send completion with error: remote access error [qpn {qpn:#x} wrid 0x2]")
    )
    result = report(tmp_path / "log", tmp_path / "trace")
    assert rules(result, "error") == ["out-of-range", *errors]
    assert ("out-of-range finding" in only(result, "completion-error")["message"]) == (not errors)


def test_a_quiet_log_leaves_a_clean_recording_clean(tmp_path):
    (tmp_path / "trace").write_text(str(VerbsTrace().pair().exited(7)))
    for text, result in [(HOSTS, "clean"), (completion(1, 2, 5, 249), "inconclusive")]:
        (tmp_path / "log").write_text(text)
        assert report(tmp_path / "trace", tmp_path / "log")["verdict"]["result"] == result


def test_thousands_of_failures_give_a_report_of_bounded_size():
    calls = "".join(nccl(f"Call to ibv_call{n} failed") for n in range(300))
    result = report("".join(completion(1, 4) + completion(1, 4, 5) for _ in range(2000)) + calls)
    assert len(rules(result, "error")) == 200 and result["findings"][0]["count"] == 2000
    assert_says(only(result, "not-visible"), "301 separate failures")
