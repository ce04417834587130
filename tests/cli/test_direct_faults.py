"""The verdict on each planted fault. It runs on the software NIC, or with `make test-hardware`."""

import re

import pytest

import softnic
from softnic import TRANSPORTS, needs
from tool import only, report, rules

pytestmark = needs("devx_faults")
needs_ucx = needs("ucx_faults")
DIRECT = pytest.mark.parametrize("transport", ["rc_x", "dc_x"])
ON_ROCE = pytest.mark.skipif(bool(softnic.HARDWARE), reason="it picks the software NIC's port")
RULES = {"past-end": "out-of-range", "stale-rkey": "stale-key"}


@pytest.fixture(scope="module", autouse=True)
def working_device():
    if softnic.HARDWARE:
        done = softnic.run("devx_faults", "clean", *softnic.device_options())
        if done.returncode:
            pytest.exit(f"{softnic.HARDWARE} cannot run the fault programs: {done.stderr}", 2)


def judged(folder, program, arguments, **how):
    arguments = arguments.split() + softnic.device_options() * (program == "devx_faults")
    done = softnic.traced(folder / "trace.dat", program, *arguments, **how)
    assert done.returncode != 2, f"{program} did not do as planned: {done.stderr}"
    return done, softnic.truth(done.stdout), report(folder / "trace.dat")


def the_error(result, rule):
    assert rules(result, "error") == [rule], result["findings"]
    return only(result, rule)


def assert_clean(result):
    assert not rules(result, "error", "warning") and "not-visible" not in rules(result)
    assert result["verdict"]["result"] == "clean"


def check_key_fault(folder, arguments, transport, **how):
    done, truth, result = judged(folder, "ucx_faults", arguments, transport=transport, **how)
    finding = the_error(result, RULES[arguments.split()[0]])
    assert finding["object"]["pid"] == truth["owner"]["pid"]
    if transport != "rc_v" and "--handler" not in arguments:
        told = re.search(r"QP (\w+) wqe.*\[rva (\w+) rkey (\w+)\]", done.stderr)
        assert (finding["object"]["qpn"], finding["object"]["key"]) == (told[1], told[3])
        assert finding["rule"] == "stale-key" or f" at {told[2]}," in finding["message"]
    if finding["rule"] == "stale-key":
        assert "own (ucx_faults.c" in finding["message"]


@needs_ucx
@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize("mode", RULES)
def test_a_wrong_key_or_range(tmp_path, mode, transport):
    check_key_fault(tmp_path, mode, transport)


@needs_ucx
@DIRECT
@pytest.mark.parametrize(
    "arguments",
    [
        "past-end put-short",
        "past-end get --wrap",
        "past-end atomic32",
        "stale-rkey get-bcopy --handler",
        "stale-rkey atomic-cswap",
    ],
)
def test_other_operations_and_wrapped_rings(tmp_path, arguments, transport):
    check_key_fault(tmp_path, arguments, transport)


@needs_ucx
@ON_ROCE
@DIRECT
def test_on_roce_the_peer_is_found_by_its_gid(tmp_path, transport):
    check_key_fault(tmp_path, "past-end", transport, roce=True)


@needs_ucx
@DIRECT
def test_ucx_without_devx(tmp_path, transport):
    check_key_fault(tmp_path, "stale-rkey", transport, env={"UCX_IB_MLX5_DEVX": "n"})


@needs_ucx
@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_killed_owner(tmp_path, transport):
    _, truth, result = judged(tmp_path, "ucx_faults", "killed", transport=transport)
    assert the_error(result, "process-died")["object"]["pid"] == truth["owner"]["pid"]


@needs_ucx
@pytest.mark.parametrize("transport", TRANSPORTS)
def test_an_owner_that_stops_polling(tmp_path, transport):
    how = {"transport": transport, "options": ["--hang-after", "2"]}
    _, truth, result = judged(tmp_path, "ucx_faults", "hang --hang 5", **how)
    assert rules(result, "error", "warning") == ["hang"], result["findings"]
    assert only(result, "hang")["object"]["pid"] == truth["owner"]["pid"]


@needs_ucx
@pytest.mark.parametrize("transport", TRANSPORTS)
def test_healthy_ucx_is_clean_and_has_its_traffic(tmp_path, transport):
    _, truth, result = judged(tmp_path, "ucx_faults", "clean", transport=transport)
    assert_clean(result)
    owner, writer = truth["owner"]["pid"], truth["writer"]["pid"]
    sent = sum(
        f["bytes"] for f in result["traffic"] if (f["pid"], f.get("peer_pid")) == (writer, owner)
    )
    assert sent >= 2 * truth["writer"]["length"]


@pytest.mark.parametrize(
    "arguments, rule",
    [
        ("stale-key", "stale-key"),
        ("stale-key read --devx-key --cqe128 --end abort", "stale-key"),
        ("stale-key --recover", "stale-key"),
        ("reused-key", "stale-key"),
        ("bad-lkey --end exit", "stale-key"),
        ("out-of-range --wrap --split --unsignalled", "out-of-range"),
        ("out-of-range atomic --verbs-queues", "out-of-range"),
        ("access-denied", "access-denied"),
        ("access-denied read --devx-key", "access-denied"),
    ],
)
def test_a_key_fault_in_a_hand_written_request(tmp_path, arguments, rule):
    _, truth, result = judged(tmp_path, "devx_faults", arguments)
    finding = the_error(result, rule)
    assert finding["object"]["key"] == hex(truth["region"]["key"]) and finding["count"] == 1


def test_a_send_that_finds_no_receive(tmp_path):
    finding = the_error(judged(tmp_path, "devx_faults", "rnr")[2], "rnr-exhausted")
    assert "rnr_retry is 2" in finding["message"]


def test_a_refused_command_has_its_syndrome(tmp_path):
    _, truth, result = judged(tmp_path, "devx_faults", "refused")
    message = the_error(result, "operation-failed")["message"]
    assert "RTR2RTS_QP is for a QP in RTR, and this one is in INIT" in message
    assert f"syndrome {truth['refusal']['syndrome']:#x}" in message


@pytest.mark.parametrize(
    "arguments",
    [
        "write",
        "write-inline",
        "send --verbs-queues --cqe128",
        "atomic --devx-key --recover",
    ],
)
def test_traffic_is_what_the_program_counted(tmp_path, arguments):
    _, truth, result = judged(tmp_path, "devx_faults", f"clean {arguments}")
    counted = truth["traffic"]
    assert_clean(result)
    assert sum(flow["bytes"] for flow in result["traffic"]) == counted["bytes"]
    assert sum(f["requests"] for f in result["traffic"]) == counted["requests"] + counted["nops"]
    assert not any("estimated" in flow for flow in result["traffic"])


@pytest.mark.parametrize("fate", ["unmapped", "protected"])
def test_rings_that_are_gone_are_said_to_be(tmp_path, fate):
    done, _, result = judged(tmp_path, "devx_faults", f"clean --rings {fate} --linger 0.3")
    assert done.returncode == 0 and rules(result) == ["not-visible"]
    assert result["verdict"]["result"] == "inconclusive"
