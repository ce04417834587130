"""The software NIC carries real libraries and fails as planned, and libmlx5 is traced on it."""

import json
import re
import signal

import pytest

import softnic
import tool
from softnic import TRANSPORTS, needs

pytestmark = needs("devx_faults")

LINKS = pytest.mark.parametrize("roce", [False, True], ids=["infiniband", "roce"])
REMOTE_ACCESS, LOCAL_PROTECTION, NO_RECEIVE = 0x13, 0x04, 0x16
BAD_QP_STATE = 0x10


def succeed(*command, **how):
    done = softnic.run(*command, **how)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def both_succeed(*command, **how):
    """Returns what the client printed."""
    ends = softnic.pair(command, command, **how)
    assert [end.returncode for end in ends] == [0, 0], ends
    return ends[1].stdout


def devx_truth(arguments, **how):
    return softnic.truth(succeed("devx_faults", *arguments.split(), **how).stdout)


@needs("ibv_rc_pingpong", "ibv_ud_pingpong", "ibv_srq_pingpong")
@pytest.mark.parametrize(
    "command, roce",
    [
        ("ibv_rc_pingpong --chk", False),
        ("ibv_rc_pingpong --events --size 16", False),
        ("ibv_rc_pingpong --chk --gid-idx 1", True),
        ("ibv_srq_pingpong --chk --num-qp 2", False),
        ("ibv_ud_pingpong --chk --size 1024 --gid-idx 1", True),
    ],
)
def test_pingpong(command, roce):
    assert "20 iters in" in both_succeed(*command.split(), "--iters", 20, roce=roce)


@needs("ibv_rc_pingpong")
def test_two_runs_do_not_share_a_fabric():
    with softnic.serving("ibv_rc_pingpong") as (_, address):
        client = softnic.run("ibv_rc_pingpong", *address)
    assert "transport retry counter exceeded" in client.stderr


@needs("ibv_rc_pingpong", "ib_write_bw", "ucx_perftest")
@pytest.mark.parametrize("name", ["ibv_rc_pingpong", "ib_write_bw", "ucx_perftest"])
def test_a_server_listens_only_on_loopback(name):
    with softnic.serving(name) as (_, (_, port, _)):
        assert [address[-8:] for address in softnic.listens(port)] == ["0100007F"]


@needs("ib_write_bw")
@pytest.mark.parametrize("name", ["ib_write_bw", "ib_read_bw", "ib_send_bw", "ib_atomic_bw"])
def test_perftest(name):
    assert re.search(r"^ \d+ +20 ", both_succeed(name, "--iters", 20, "--CPU-freq"), re.M)


@needs("ucx_faults")
@LINKS
@pytest.mark.parametrize("transport", TRANSPORTS)
def test_ucx_delivers_its_data(transport, roce):
    assert (
        "all data arrived" in succeed("ucx_faults", "clean", transport=transport, roce=roce).stdout
    )


@needs("ucx_faults")
@pytest.mark.parametrize("operation", ["get-short", "atomic32", "atomic-swap", "atomic-cswap"])
def test_ucx_fetches_the_right_bytes(operation):
    assert "all data arrived" in succeed("ucx_faults", "clean", operation, transport="rc_x").stdout


@needs("ucx_faults")
@pytest.mark.parametrize(
    "transport, mode, operation, words",
    [
        ("rc_x", "past-end", "put-short", r"RDMA_WRITE .*\[inl len 16\]"),
        ("rc_x", "stale-rkey", "get", r"RDMA_READ .* len 65536 "),
        ("dc_x", "past-end", "get-bcopy", r"RDMA_READ .* len 2048 "),
        ("dc_x", "stale-rkey", "put", r"RDMA_WRITE .* len 65536 "),
    ],
)
def test_ucx_finds_the_failed_request_in_its_ring(transport, mode, operation, words):
    done = softnic.run("ucx_faults", mode, operation, transport=transport)
    assert done.returncode == -signal.SIGABRT
    assert "Remote access on mlx5_0:1" in done.stderr and re.search(words, done.stderr)
    assert f"rva {softnic.truth(done.stdout)['writer']['address']:#x} " in done.stderr


@needs("ucx_faults")
@pytest.mark.parametrize(
    "transport, mode, operation, words",
    [
        ("rc_v", "past-end", "put", "Connection reset"),
        ("rc_x", "stale-rkey", "atomic-fetch", "Connection reset"),
        ("dc_x", "killed", "put", "Endpoint timeout"),
    ],
)
def test_ucx_goes_on_with_a_handler(transport, mode, operation, words):
    assert words in succeed("ucx_faults", mode, operation, "--handler", transport=transport).stdout


@needs("ucx_faults")
def test_ucx_wraps_its_cq_and_counter():
    done = succeed("ucx_faults", "clean", "--wrap", transport="rc_x", env={"SOFTNIC_TRACE": "1"})
    assert re.search(r"CQ \w+ wraps", done.stderr) and "wraps its counter" in done.stderr


@needs("mpirun", "mpi_ring")
def test_mpi():
    command = [*softnic.MPIRUN, "-n", 2, softnic.program("mpi_ring")]
    lines = succeed(*command, transport="dc_x,self").stdout.splitlines()
    rounds, ranks, size = 3, 2, 256 << 10
    assert [json.loads(line)["arrived"] for line in lines] == [rounds * ranks * size] * ranks


@needs("post_cost")
def test_post_cost_times_posts():
    output = succeed("post_cost", 3, transport="rc_x").stdout
    assert re.fullmatch(r"post_ns( \w+=[-\d.]+){3} batches=3 batch=128\n", output)


@LINKS
@pytest.mark.parametrize(
    "arguments, size",
    [
        ("write", 4096),
        ("write-inline --split", 64),
        ("read --devx-key --cqe128", 4096),
        ("atomic --verbs-queues", 8),
        ("send --verbs-queues --cqe128", 4096),
    ],
)
def test_hand_written_requests(arguments, size, roce):
    traffic = devx_truth(f"clean {arguments}", roce=roce)["traffic"]
    assert (traffic["requests"], traffic["bytes"]) == (11, 11 * size)


@pytest.mark.parametrize(
    "arguments, syndrome",
    [
        ("stale-key", REMOTE_ACCESS),
        ("stale-key read --devx-key --unsignalled", REMOTE_ACCESS),
        ("out-of-range atomic --devx-key", REMOTE_ACCESS),
        ("access-denied --verbs-queues", REMOTE_ACCESS),
        ("bad-lkey", LOCAL_PROTECTION),
        ("rnr", NO_RECEIVE),
    ],
)
def test_an_error_cqe_names_its_request(arguments, syndrome):
    truth = devx_truth(arguments)
    assert truth["completion"]["syndrome"] == syndrome
    assert truth["completion"]["counter"] == truth["request"]["counter"]


def test_a_request_round_the_end_of_a_wrapped_ring():
    truth = devx_truth("out-of-range --wrap --split --unsignalled")
    assert truth["completion"]["counter"] == 255 and truth["traffic"]["blocks"] > 1 << 16


def test_a_reset_qp_starts_anew_though_its_doorbell_record_is_old():
    traffic = devx_truth("stale-key --recover")["traffic"]
    assert (traffic["requests"], traffic["blocks"]) == (11, 1)


def test_a_freed_key_is_reused():
    truth = devx_truth("reused-key")
    assert truth["successor"]["key"] == truth["region"]["key"]
    assert truth["successor"]["address"] != truth["region"]["address"]


def test_the_firmware_refuses_a_skipped_state():
    assert devx_truth("refused")["refusal"]["status"] == BAD_QP_STATE


@pytest.mark.parametrize("ending", ["destroy", "exit"])
@pytest.mark.parametrize("fate", ["unmapped", "protected"])
def test_the_nic_outlives_the_rings(fate, ending):
    assert "completion" in devx_truth(f"stale-key --rings {fate} --linger 0.02 --end {ending}")


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("stale", "the mode 'stale' is not one of: clean stale-key"),
        ("rnr write", "only a send needs a receive"),
        ("clean --port none", "--port takes a number from 1 to 255, not 'none'"),
        ("clean --device mlx5_9", "no mlx5 device named mlx5_9"),
    ],
)
def test_bad_arguments(arguments, words):
    done = softnic.run("devx_faults", *arguments.split())
    assert done.returncode == 2 and words in done.stderr


def report_on_mistake(folder, mistake):
    """The report, and the keys that the program says it had."""
    done = softnic.traced(folder / "trace.dat", "verbs_mistakes", mistake, roce=True)
    assert done.returncode == 0, done.stderr
    facts = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    keys = [fact["value"] for fact in facts if fact["kind"] in ("lkey", "rkey")]
    return tool.report(folder / "trace.dat"), keys


@pytest.mark.parametrize(
    "mistake, rule, words",
    [
        ("stale-key", "stale-key", "deregistered this key"),
        ("stale-lkey", "stale-key", "used lkey"),
        ("out-of-range", "out-of-range", "100 bytes past the end"),
        ("batch", "out-of-range", "100 bytes past the end"),
        ("access-denied", "access-denied", "IBV_ACCESS_REMOTE_WRITE"),
        ("wrong-pd", "wrong-pd", "protection domain"),
        ("remap", "use-after-unmap", "munmap"),
        ("rnr-exhausted", "rnr-exhausted", "rnr_retry is 2"),
        ("peer-gone", "completion-error", "retry count 3"),
        ("read-only", "registration-failed", "read-only"),
    ],
)
def test_a_mistake_over_libmlx5_gets_its_rule(tmp_path, mistake, rule, words):
    result, keys = report_on_mistake(tmp_path, mistake)
    assert tool.rules(result, "error") == [rule] and result["verdict"]["result"] == "faults"
    finding = tool.only(result, rule)
    assert words in finding["message"]
    if "key" in finding["object"]:
        assert int(finding["object"]["key"], 16) in keys


@pytest.mark.parametrize("path", ["none", "other-pages", "reregistered"])
def test_a_legal_path_over_libmlx5_is_clean(tmp_path, path):
    result, _ = report_on_mistake(tmp_path, path)
    assert not tool.rules(result) and result["verdict"]["result"] == "clean"
    assert result["verdict"]["checked"]["requests"] == 2
