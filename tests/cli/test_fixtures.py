"""The verdict on each bundled recording. tests/fixtures/README.md says how they were made."""

import pytest
from tool import FIXTURES, report, rules, run

# The findings, then a figure that the scenario's steps fix.
VERDICTS = {
    "nfs-clean.dat": ([], "regions", "live_at_end", 0),
    "nfs-unmap-fault.edited.txt": (["unmap-while-registered"], "regions", "live_at_end", 0),
    "rdmavt-user.dat": ([], "regions", "bytes", 1115920),
    "rdmavt-fastreg.dat": ([], "regions", "uses", 6),
    "rnr-recovered.dat": (["rnr-stall"], "rnr", "waits", 6),
    "rnr-exhausted.dat": (["rnr-exhausted"], "rnr", "waits", 3),
    "hfi1-clean.dat": ([], "pins", "releases", 4),
    "hfi1-leak.dat": (["pin-leak"], "pins", "releases", 2),
    "hns-standin.dat": ([], "regions", "uses", 4),
    "storage-healthy.dat": ([], "connections", "count", 12),
    "storage-nvme-cut.dat": (["connection-lost"], "connections", "count", 8),
    "storage-nfs-cut.dat": (["completion-error", "connection-lost"], "connections", "count", 4),
}


@pytest.mark.parametrize("name", VERDICTS)
@pytest.mark.parametrize("form", ["as it is", "printed"])
def test_verdict(name, form):
    findings, family, figure, value = VERDICTS[name]
    result = report(run("print", FIXTURES / name).stdout if form == "printed" else FIXTURES / name)
    assert sorted(set(rules(result))) == findings
    assert result[family][figure] == value


def test_each_is_checked_labelled_and_small():
    recordings = [path for path in FIXTURES.iterdir() if path.name not in ("README.md", "logs")]
    assert {path.name for path in recordings} == set(VERDICTS)
    for path in recordings:
        assert f"| `{path.name}` |" in (FIXTURES / "README.md").read_text()
        assert path.stat().st_size < 100_000
