"""Cutting or losing events of a legal built trace gives no fault; nor does trace-cmd's dialect."""

import random
import shutil
import subprocess

import pytest
from drivertrace import MEMORY, USER, DriverTrace, verdict
from nfstrace import Lost
from tool import report, shared

PIN_LIVES = ["pin evict", "pin invalidate work", "pin busy pin work evict", "pin release"]
PIN_LIVES += ["pin pin2 invalidate invalidate2 work work"]


def legal_trace(rng):
    t = DriverTrace(rng.choice([4096, 65536]), old=rng.random() < 0.3)
    regions = t.region(), t.region()
    steps = [
        lambda n: t.user_mr(rng.choice([0x50700, 0x60800]), USER + n, n * t.page),
        lambda n: t.fast_mr(n + 1, n * t.page, MEMORY + n),
        lambda n: t.nfs_call(regions[n % 2]),
        lambda n: (t.buffer((n * t.page, 2)), t.hns_mr(n * t.page, n)),
        lambda n: (t.cycles(n), t.cq()),
        lambda n: (t.nak(), t.cancel(), t.qp_event("remove")),
        lambda n: t.pins(rng.choice(PIN_LIVES)),
        lambda n: t.idle(n),
    ]
    for _ in range(60):
        rng.choice(steps)(rng.randint(1, 5))
    # Tasks move between CPUs in the middle of their work.
    for i, event in enumerate(t.entries):
        t.cpu = rng.randrange(3) if rng.random() < 0.2 else t.cpu
        t.entries[i] = event._replace(cpu=t.cpu)
    return t


def with_gap(entries, rng):
    """One CPU loses some events, and its marker stands before the next that it keeps."""
    cpu = rng.randrange(3)
    own = [i for i, e in enumerate(entries) if e.cpu == cpu and not isinstance(e, Lost)]
    start = rng.randrange(len(own) - 1)
    end = min(start + rng.choice([1, 2, 5, 30]), len(own) - 1)
    kept = [e for i, e in enumerate(entries[: own[end]]) if i < own[start] or e.cpu != cpu]
    return kept + [Lost(cpu, end - start)] + entries[own[end] :]


@pytest.mark.parametrize("seed", range(40))
def test_cuts_and_gaps_give_no_error(seed):
    rng = random.Random(seed)
    t = legal_trace(rng)
    whole = t.entries
    assert set(verdict(report(t.dat()))) <= {"pin-thrash"}
    for gaps in range(4):
        t.entries = whole[rng.randrange(len(whole) // 3) : -rng.randrange(1, len(whole) // 3)]
        for _ in range(gaps):
            t.entries = with_gap(t.entries, rng)
        for form in t.text(), t.text(header=False), t.dat():
            findings = report(form)["findings"]
            assert not [f for f in findings if f["level"] == "error"]
            if isinstance(form, bytes):
                assert not [f for f in findings if f["rule"] in ("timer-late", "pin-stale")]


def essence(result):
    regions, pins = result["regions"], result["pins"]
    return (
        sorted((f["rule"], f["count"]) for f in result["findings"]),
        [regions[key] for key in ("uses", "bytes")],
        [pins[key] for key in ("inserts", "lookups", "releases", "peak_bytes")],
        sorted((qp["qpn"], qp["waits"], qp["outcome"]) for qp in result["rnr"]["qps"]),
    )


@pytest.mark.skipif(not shutil.which("trace-cmd"), reason="trace-cmd is missing")
@pytest.mark.parametrize("options", [[], ["-R"]])
@pytest.mark.parametrize("family", ["rdmavt", "hfi1", "hns"])
def test_recordings_through_trace_cmd(family, options):
    for path in sorted(shared(family).glob("*.dat")):
        text = subprocess.run(["trace-cmd", "report", *options, path], capture_output=True).stdout
        assert essence(report(text)) == essence(report(path)), path.name
