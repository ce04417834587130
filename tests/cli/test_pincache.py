"""The pin rules, through <rdmatrace/pincache.h>."""

import pytest

import tool
from traced import build, record

INSERT, INVALIDATE = "insert 1 4096 2", "invalidate 1 4096 2"
EVICT, RELEASE, CLOSE = "evict 1 4096 1", "release 1 4096 0", "close 1"


def report(folder, *command):
    record(folder, *command)
    result = tool.report(folder / "trace.dat")
    assert tool.rules(tool.report(tool.run("print", folder / "trace.dat").stdout)) == tool.rules(
        result
    )
    return result


@pytest.mark.parametrize(
    "script, expected",
    [
        ([INSERT, EVICT, RELEASE, CLOSE], []),
        (["insert 1 4096 1"], ["pin-refcount"]),
        ([INSERT, "evict 1 4096 2", RELEASE], ["pin-refcount"]),
        ([INSERT, "invalidate 1 4096 0", RELEASE], ["pin-refcount"]),
        ([INSERT, INVALIDATE, "release 1 4096 1"], ["pin-refcount"]),
        ([INSERT, INVALIDATE, CLOSE], ["pin-leak"]),
        ([INSERT, INVALIDATE, RELEASE, CLOSE], []),
        ([INSERT, INVALIDATE, INSERT, RELEASE, RELEASE, CLOSE], []),
        ([INSERT, CLOSE], []),
        # Another cache, or another process's at the same address, neither closes nor releases.
        ([INSERT, INVALIDATE, "close 2"], []),
        ([INSERT, INVALIDATE, "fork", CLOSE], []),
        ([INSERT, INVALIDATE, "insert 2 4096 2", "release 2 4096 0", CLOSE], ["pin-leak"]),
        ([INSERT, INVALIDATE, CLOSE, "fork", INSERT, RELEASE], ["pin-leak"]),
        ([INSERT, EVICT, RELEASE] * 9, ["pin-thrash"]),
        ([INSERT, EVICT, RELEASE] * 8, []),
        ([INSERT, INVALIDATE, RELEASE] * 9, []),
        ([INSERT, EVICT, RELEASE, "fork"] * 9, []),
    ],
)
def test_rules(tmp_path, script, expected):
    assert tool.rules(report(tmp_path, build("pins.c"), *script), "error", "warning") == expected


@pytest.mark.parametrize(
    "mistake, expected", [("", []), ("leak", ["pin-leak"]), ("thrash", ["pin-thrash"])]
)
def test_the_example(tmp_path, mistake, expected):
    example = build(tool.ROOT / "examples" / "pincache.c", "-Wall", "-Wextra", "-Werror")
    result = report(tmp_path, example, mistake)
    assert tool.rules(result, "error", "warning") == expected
    pins = result["pins"]
    assert (pins["lookups"], pins["invalidations"]) == (101, 1)
    assert pins["inserts"] - pins["releases"] == (mistake == "leak")
