"""Each mistake gets its finding on Soft-RoCE, with no root, and its healthy twin gets none.

The program prints what a finding should say, from its own knowledge.
"""

import json
import re
from pathlib import Path

import pytest
from tool import rules

KERNEL = "6.12"
TIME_LIMIT = 900

SOURCES = Path(__file__).parents[1] / "programs" / "mistakes"
CASES = [
    name
    for path in sorted(SOURCES.glob("*.c"))
    for name in re.findall(r'(?m)^\t\{ "([a-z-]+)",', path.read_text())
]

# Most cases spend their time waiting. Those of rdma_cm share a port, so they take turns.
SCRIPT = r"""
rxe_up
ulimit -l 65536
traced() {
    local check=()
    [[ $1 != buffer-* ]] || check=(--check-buffers)
    status_to "$1.status" as_nobody rdmatrace run --quiet "${check[@]}" -o "$1.dat" -- \
        mistakes "$1" >"$1.truth"
}
mistakes >cases
for lane in 0 1; do
    for name in $(grep -Ev '^(cm-|no-listener)' cases | awk "NR % 2 == $lane"); do
        traced "$name"
    done &
done
for name in $(grep -E '^(cm-|no-listener)' cases); do
    traced "$name"
done
wait
as_nobody rdmatrace run --quiet -o twins.dat -- mistakes --healthy $(<cases)
as_nobody rdmatrace run --quiet --check-buffers -o checked.dat -- mistakes --healthy $(<cases)
"""

# Beside its own finding, and the regions that a program leaves as it gives up.
ALSO = {"cq-async-unacked": ["cq-overrun"]}


def grave(result):
    return [f for f in result["findings"] if f["level"] != "note" and f["rule"] != "region-leak"]


def frames(finding):
    stacks = "called_in", "created_in", "registered_in", "released_in"
    return [frame for stack in stacks for frame in finding.get(stack, [])]


def test_every_case_is_judged(run):
    assert sorted(run.text("cases").split()) == sorted(CASES)


@pytest.mark.parametrize("name", CASES)
def test_the_mistake_is_named(run, name):
    assert run.status(name) in (1, 128 + 14)
    truth = json.loads(run.text(f"{name}.truth"))
    found = grave(run.report(trace=f"{name}.dat"))
    assert sorted(f["rule"] for f in found) == sorted([truth["rule"], *ALSO.get(name, [])])
    [finding] = [f for f in found if f["rule"] == truth["rule"]]
    for word in truth["names"]:
        assert word in finding["message"]
    for part in "call", "qpn", "key":
        assert finding["object"].get(part) == truth.get(part, finding["object"].get(part))
    lines = [f["line"] for f in frames(finding) if f["function"] == truth["function"]]
    assert lines and all(lines)
    assert "No check of" not in finding["message"]


@pytest.mark.parametrize("trace", ["twins.dat", "checked.dat"])
def test_the_twins_give_no_error_or_warning(run, trace):
    assert not rules(run.report(trace=trace), "error", "warning")
