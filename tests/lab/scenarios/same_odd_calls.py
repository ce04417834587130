"""Calls that are easy to disturb give the same results traced and untraced."""

import errno

import pytest

REFUSED_BY_PROVIDER = -4  # IBV_REREG_MR_ERR_CMD

TOLD = {
    "rereg": {"result": REFUSED_BY_PROVIDER, "errno": errno.EOPNOTSUPP},
    "cyclic-chain": {"error": errno.ENOMEM},
    "destroy-in-batch": {"status": 0},
}

SCRIPT = f"""
rxe_up
for name in {" ".join(TOLD)}; do
    PATIENCE=20 both_ways "$name" odd_calls "$name"
done
"""


@pytest.mark.parametrize("name", TOLD)
def test_the_result_is_the_providers(run, name):
    run.same(name)
    assert run.told(f"{name}.traced") == TOLD[name]
