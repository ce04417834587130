"""What a recording's vendor codes are said to mean. The traces are built."""

import pytest
from verbstrace import SEND, VerbsTrace, found


def failed(device, status, code):
    trace = VerbsTrace().pair().request(dev=device, opcode=SEND, status=status, vendor_err=code)
    return found(trace, "completion-error")["message"]


@pytest.mark.parametrize(
    "device, status, code, words",
    [
        ("mlx5_0", 12, 0x81, "look alike (a hint, of high confidence)"),
        ("mlx5_bond_0", 4, 0x51, "ACS is often to blame (a hint, of fair confidence)"),
        ("mlx5_0", 4, 0x32, "bad lkey (a hint, of low confidence)"),
        ("mlx5_0", 16, 0x93, "page fault aborted (certain)"),
        ("efa_0", 4, 5, "On EFA, vendor code 0x5 means a bad lkey (certain)"),
    ],
)
def test_a_code_comes_with_how_sure_its_meaning_is(device, status, code, words):
    assert words in failed(device, status, code)


@pytest.mark.parametrize(
    "device, status, code",
    [("rxe0", 12, 0x81), ("ibp3s0", 12, 0x81), ("mlx5_0", 11, 0x81), ("mlx5_0", 4, 5)],
)
def test_it_is_not_read_on_another_nic_or_beside_another_status(device, status, code):
    assert " means " not in failed(device, status, code)


def test_efa_is_also_known_by_its_qps():
    trace = VerbsTrace().add("qp", dev="rdmap16s27", type=255)
    trace.request(dev="rdmap16s27", opcode=SEND, status=4, vendor_err=5)
    found(trace, "completion-error", "On EFA, vendor code 0x5")


@pytest.mark.parametrize("code, agrees", [(0x52, True), (0x53, False), (0x51, False)])
def test_beside_a_named_cause_only_a_meaning_that_agrees_is_given(code, agrees):
    trace = VerbsTrace().add("qp", dev="mlx5_0").add("reg_mr", dev="mlx5_0")
    trace.add("dereg_mr").wait(1).request(dev="mlx5_0", status=4, vendor_err=code)
    assert ("vendor code" in found(trace, "stale-key")["message"]) == agrees
