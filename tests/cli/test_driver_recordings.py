"""Recordings of rdmavt, hfi1 and the hns stand-in with known answers, and planted faults."""

import re

import pytest
from tool import only, report, rules, shared

BOTH = pytest.mark.parametrize("form", [".dat", ".txt"])


def edited(name, old, new):
    text = shared(name).read_text()
    assert old in text
    return text.replace(old, new, 1)


@BOTH
@pytest.mark.parametrize(
    "name, uses, size",
    [
        ("rdmavt/mr_user", 5, 1115920),
        ("rdmavt/mr_fastreg", 6, 12288 + 8680 + 5000 + 6096 + 4096 + 1064960),
        ("hns/hns_standin", 4, 131072 + 262144 + (5 << 30)),
    ],
)
def test_regions(name, uses, size, form):
    result = report(shared(name + form))
    assert (result["regions"]["uses"], result["regions"]["bytes"]) == (uses, size)
    assert result["regions"]["live_at_end"] == 0
    assert not rules(result)


WAITS = {
    "rnr_recover": {"0x4": (3, "unknown")},
    "rnr_exhaust": {"0x6": (3, "unknown")},
    "rnr_destroy": {"0x8": (2, "cancelled")},
    "rnr_error": {"0xa": (2, "cancelled")},
    "rnr_mixed": {
        "0xc": (3, "recovered"),
        "0xe": (3, "exhausted"),
        "0x10": (6, "exhausted"),
        "0x12": (1, "cancelled"),
        "0x14": (4, "recovered"),
    },
}


def waits_of(result):
    return {qp["qpn"]: (qp["waits"], qp["outcome"]) for qp in result["rnr"]["qps"]}


@pytest.mark.parametrize("form", [".dat", ".txt", ".raw.txt"])
@pytest.mark.parametrize("name", WAITS)
def test_waits(name, form):
    result = report(shared(f"rdmavt/{name}{form}"))
    assert waits_of(result) == WAITS[name]
    failed = [f["object"]["qpn"] for f in result["findings"] if f["level"] == "error"]
    assert sorted(failed) == (["0x10", "0xe"] if name == "rnr_mixed" else [])
    assert ("rnr-stall" in rules(result)) == (name != "rnr_exhaust")


@pytest.mark.parametrize("name", WAITS)
@pytest.mark.parametrize("change", ["no timers", "hidden addresses"])
def test_waits_without_their_timers(name, change):
    text = shared(f"rdmavt/{name}.txt").read_text()
    if change == "no timers":
        text = re.sub(r".*: hrtimer_\w+: .*\n", "", text)
    else:
        text = re.sub(r"(hrtimer=|hrtimer 0x)\w{16}", r"\1(____ptrval____)", text)
    result = report(text)
    assert waits_of(result) == WAITS[name]
    assert set(rules(result, "error")) <= {"rnr-exhausted"}


def test_hidden_addresses_as_recorded():
    result = report(shared("rdmavt/rnr_recover_ptrval.txt"))
    assert waits_of(result) == WAITS["rnr_recover"]
    assert rules(result, "error", "warning") == ["rnr-stall"]


def test_the_longest_delay_is_called_out():
    findings = report(shared("rdmavt/rnr_mixed.dat"))["findings"]
    called_out = [f["object"]["qpn"] for f in findings if "min_rnr_timer is 0" in f["message"]]
    assert called_out == ["0x12"]


@BOTH
@pytest.mark.parametrize(
    "name, counts, found",
    [
        ("hfi1_clean", [6, 11, 3, 2, 6], []),
        ("hfi1_edge", [6, 4, 4, 0, 5], []),
        ("hfi1_leak", [6, 11, 3, 2, 5], ["pin-leak"]),
        ("hfi1_leak_6.1", [6, 11, 3, 0, 0], ["not-visible"]),
    ],
)
def test_pins(name, counts, found, form):
    result = report(shared(f"hfi1/{name}{form}"))
    keys = ["inserts", "lookups", "invalidations", "evictions", "releases"]
    assert [result["pins"][key] for key in keys] == counts
    assert rules(result) == found
    if name == "hfi1_leak":
        leak = only(result, "pin-leak")
        assert (leak["object"]["addr"], leak["count"]) == ("0x7e0000300000", 1)


def test_an_offset_that_disagrees_with_the_address():
    result = report(edited("rdmavt/mr_user.txt", "n 1 len 4096 off 291", "n 1 len 4096 off 0"))
    assert only(result, "bad-geometry")["object"]["key"] == "0x60700"


def test_a_page_count_that_fits_no_page_size():
    result = report(edited("hns/hns_standin.txt", "npages:4,", "npages:7,"))
    assert only(result, "bad-geometry")["object"]["key"] == "0x200"


def test_a_release_with_a_reference_left():
    result = report(edited("hfi1/hfi1_clean.txt", "len 8192, refcount 0", "len 8192, refcount 1"))
    assert only(result, "pin-refcount")["object"]["addr"] == "0x7e0000400000"


@pytest.mark.parametrize("name", ["hfi1_clean", "hfi1_edge"])
def test_a_removed_release(name):
    lines = shared(f"hfi1/{name}.txt").read_text().splitlines(keepends=True)
    by_worker = [i for i, line in enumerate(lines) if re.search("kworker.*release_node", line)]
    assert by_worker
    for at in by_worker:
        leak = only(report("".join(lines[:at] + lines[at + 1 :])), "pin-leak")
        assert leak["object"]["addr"] + "," in lines[at]
        assert "pin-leak" not in rules(report("".join(lines[:at])))


def test_a_removed_expiry():
    lines = shared("rdmavt/rnr_error.txt").read_text().splitlines(keepends=True)
    timer = re.search(r"hrtimer 0x(\w+)", "".join(lines))[1]
    expiry = [i for i, line in enumerate(lines) if timer in line][-3:]
    result = report("".join(line for i, line in enumerate(lines) if i not in expiry))
    assert rules(result, "error") == ["timer-lost"]
    assert only(result, "timer-lost")["object"]["qpn"] == "0xa"
