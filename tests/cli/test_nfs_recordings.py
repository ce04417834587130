"""Real NFS/RDMA recordings with known answers, and copies of them with one fault planted."""

import random
import re
import subprocess

import pytest
from tool import FIXTURES, only, report, rules, shared

# events, uses, bytes, peak bytes, live at the end
FIGURES = {
    "nfs/clean-6.12": (2901, 107, 6767620, 3145732, 0),
    "nfs/clean-6.1": (11863, 783, 13698572, 3145732, 0),
    "nfs/restart-6.12": (4019, 219, 27455204, 1048580, 1),
    "nfs/window-6.1": (1305, 62, 8126464, 786432, 6),
    "nfs/overrun-6.12": (2882, 126, 8542012),
}
CLEAN = ["nfs/clean-6.12", "nfs/clean-6.1", "nfs/restart-6.12", "nfs/window-6.1"]


def figures(result):
    regions = result["regions"]
    totals = [regions[key] for key in ("uses", "bytes", "peak_bytes", "live_at_end")]
    return (result["input"]["events"], *totals)


def lines_of(name):
    return shared(name).read_text().splitlines(keepends=True)


@pytest.mark.parametrize("name", FIGURES)
def test_binary_and_text_give_the_known_figures(name):
    binary, text = report(shared(name + ".dat")), report(shared(name + ".txt"))
    assert figures(binary)[: len(FIGURES[name])] == FIGURES[name]
    assert figures(text) == figures(binary)
    assert text["regions"]["ended"] == binary["regions"]["ended"]
    assert text["input"]["lost"] == binary["input"]["lost"] == ("overrun" in name)
    expected = {"nfs/restart-6.12": ["connection-lost"], "nfs/overrun-6.12": ["events-lost"]}
    assert rules(text) == rules(binary) == expected.get(name, [])


def test_the_long_recording():
    result = report(shared("nfs/long-6.12.dat"))
    assert figures(result) == (2745857, 87673, 1767738608, 81920, 2)
    assert not rules(result)


@pytest.mark.parametrize(
    "name",
    ["same.dat", "instance.dat", "perf-script.txt"]
    + [f"same-{form}.txt" for form in ("plain", "tgid", "noirq", "latency", "fields")],
)
def test_every_spelling_of_one_workload(name):
    result = report(shared("forms/" + name))
    assert figures(result) == (415 if "perf" in name else 411, 15, 540584, 65556, 0)
    assert result["regions"]["ended"]["remote"] == 12
    assert not rules(result) and not result["input"]["skipped_lines"]


@pytest.mark.parametrize("options", [[], ["-R"], ["-t"], ["-l"]])
@pytest.mark.parametrize("name", ["nfs/restart-6.12", "nfs/overrun-6.12", "forms/instance"])
def test_trace_cmd_report_piped_in(name, options):
    path = shared(name + ".dat")
    text = subprocess.run(["trace-cmd", "report", *options, path], capture_output=True, check=True)
    piped, binary = report(text.stdout), report(path)
    assert figures(piped) == figures(binary)
    assert rules(piped) == rules(binary)


@pytest.mark.parametrize(
    "name, events",
    [
        ("v6-32bit.dat", 525),
        ("v6-64bit-bprint.dat", 757),
        ("v6-64bit-old-nooptions.dat", 10375),
        ("ftrace-tgid.txt", 1042),
        ("ftrace-no-irq-info.txt", 91),
        ("ftrace-comm-with-spaces.txt", 146),
        ("report-raw.txt", 2941),
        ("report-failed-to-parse.txt", 11),
    ],
)
def test_a_trace_with_no_rdma_events_says_how_to_record_one(name, events):
    result = report(shared("public/" + name))
    assert result["input"]["events"] == events
    assert "trace-cmd record" in only(result, "not-visible")["advice"]


def test_a_restart_names_the_peer():
    finding = only(report(shared("nfs/restart-6.12.dat")), "connection-lost")
    assert finding["object"]["peer"] == "[192.0.2.1]:20049"
    assert finding["count"] == 1


@pytest.mark.parametrize("name", ["nfs/pipe-lost-6.12.txt", "nfs/overrun-6.12.txt"])
def test_text_that_stops_inside_a_gap_has_no_error(name):
    lines = lines_of(name)
    for end in [*range(20, 560, 7), 558, len(lines)]:
        assert not rules(report("".join(lines[:end])), "error", "warning"), end
    assert "events-lost" in rules(report("".join(lines[:558])))


def test_both_loss_markers_are_counted():
    result = report(shared("nfs/pipe-lost-6.12.txt"))
    assert figures(result)[:3] == (1391, 73, 595860)
    assert result["input"]["lost_events"] == 1016 + 1406


@pytest.mark.parametrize("name", CLEAN)
def test_events_that_were_not_recorded_give_no_error(name):
    lines = lines_of(name + ".txt")
    names = {re.search(r"\d: (\w+):", line)[1] for line in lines if line[0] not in "#\n"}
    groups = ["localinv|wc_li", "wc_li", "mr_reminv|localinv|wc_li", "disconnect|mr_dereg"]
    for left_out in [n + ":" for n in names if not n.startswith("svc")] + groups:
        kept = "".join(line for line in lines if not re.search(left_out, line))
        assert not rules(report(kept), "error"), left_out


def handle_of(line):
    return int(re.search(r":0x(\w{8}) ", line)[1], 16)


def places(lines, event):
    """Lines of that event whose use starts in the trace: a seeded few, with the first and last."""
    mapped = {handle_of(line) for line in lines if "xprtrdma_mr_map:" in line}
    found = [i for i, line in enumerate(lines) if event in line and handle_of(line) in mapped]
    return found[:1] + found[-1:] + random.Random(1).sample(found, min(len(found), 10))


def assert_one_error(lines, rule, handle):
    result = report("".join(lines))
    assert rules(result, "error") == [rule]
    assert only(result, rule)["count"] == 1
    assert only(result, rule)["object"]["key"] == hex(handle)


@pytest.mark.parametrize("name", CLEAN)
def test_a_removed_remote_invalidation(name):
    lines = lines_of(name + ".txt")
    for at in places(lines, "mr_reminv:"):
        edited = lines[:at] + lines[at + 1 :]
        assert_one_error(edited, "unmap-while-registered", handle_of(lines[at]))


@pytest.mark.parametrize("name", CLEAN)
def test_a_removed_unmap(name):
    lines = lines_of(name + ".txt")
    for at in places(lines, "mr_unmap:"):
        edited, handle = lines[:at] + lines[at + 1 :], handle_of(lines[at])
        later = [handle_of(line) >> 8 for line in lines[at:] if "mr_map:" in line]
        if handle >> 8 in later:
            assert_one_error(edited, "reuse-without-release", handle)
        else:
            assert not rules(report("".join(edited)), "error")


@pytest.mark.parametrize("name", CLEAN[:3])
@pytest.mark.parametrize("change", [1, 0x55, 0xFF])
def test_a_wrong_low_byte(name, change):
    lines = lines_of(name + ".txt")
    for at in places(lines, "mr_localinv:"):
        handle = handle_of(lines[at])
        wrong = handle & ~0xFF | (handle + change) & 0xFF
        line = lines[at].replace(f":0x{handle:08x}", f":0x{wrong:08x}")
        assert_one_error(lines[:at] + [line] + lines[at + 1 :], "stale-key", handle)


@pytest.mark.parametrize("name", CLEAN[:3])
def test_a_failed_invalidation(name):
    lines = lines_of(name + ".txt")
    at = next(i for i, line in enumerate(lines) if "wc_li:" in line)
    mr = re.search(r"mr\.id=\d+ ", lines[at])[0]
    handle = handle_of(next(line for line in reversed(lines[:at]) if mr in line))
    lines[at] = lines[at].replace("SUCCESS (0/", "MW_BIND_ERR (6/")
    assert_one_error(lines, "completion-error", handle)


def test_the_bundled_recordings():
    assert not rules(report(FIXTURES / "nfs-clean.dat"))
    assert rules(report(FIXTURES / "nfs-unmap-fault.edited.txt")) == ["unmap-while-registered"]
