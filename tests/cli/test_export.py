"""The timeline for Perfetto, and the files that export and report --html write."""

import json
import shutil
from collections import defaultdict

import pytest
import scenes
from tool import FIXTURES, json_lines, report, run, shared

FAULT = FIXTURES / "nfs-unmap-fault.edited.txt"
TRACES = sorted(FIXTURES.glob("*.dat")) + [FAULT]
KINDS = {
    "region": "regions",
    "pin": "pins",
    "wait": "waits",
    "qp": "qps",
    "connection": "connections",
}


def exported(*args, **options):
    done = run("export", "-o", "-", *args, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["traceEvents"]


def of(events, phase, category=None):
    return [e for e in events if e["ph"] == phase and category in (None, e["cat"])]


def check_shape(events):
    threads = defaultdict(list)
    for piece in of(events, "X"):
        threads[piece["pid"], piece["tid"]].append((piece["ts"], piece["ts"] + piece["dur"]))
    for slices in threads.values():
        open_until = []
        for start, end in sorted(slices, key=lambda s: (s[0], -s[1])):
            while open_until and open_until[-1] <= start:
                open_until.pop()
            assert not open_until or end <= open_until[-1]
            open_until.append(end)
    assert [e["id"] for e in of(events, "s")] == [e["id"] for e in of(events, "f")]
    for end in of(events, "s") + of(events, "f"):
        assert any(a <= end["ts"] <= b for a, b in threads[end["pid"], end["tid"]])


def check_against_list(trace, *window):
    events = exported(trace, *window)
    check_shape(events)
    for category, kind in KINDS.items():
        assert len(of(events, "X", category)) == len(json_lines("list", kind, trace, *window))
    return events


@pytest.mark.parametrize("trace", TRACES, ids=lambda path: path.name)
def test_slices_nest_and_agree_with_list(trace):
    marks = of(check_against_list(trace), "i")
    assert [mark["name"] for mark in marks] == [f["rule"] for f in report(trace)["findings"]]


@pytest.mark.parametrize(
    "name, flows",
    [("nfs/overrun-6.12", None), ("hfi1/hfi1_leak", 2), ("rdmavt/rnr_mixed", 16)],
)
def test_flows_of_known_recordings(name, flows):
    events = check_against_list(shared(name + ".dat"))
    assert len(of(events, "s")) == flows if flows else of(events, "X", "loss")


def test_the_counter_reaches_the_peak():
    levels = [counter["args"]["bytes"] for counter in of(exported(FAULT), "C")]
    assert max(levels) == report(FAULT)["regions"]["peak_bytes"]


def test_a_window():
    rows = json_lines("list", "regions", FAULT)
    start, end = rows[2]["start"] + 0.00001, rows[5]["start"] + 0.00001
    events = check_against_list(FAULT, "--from", f"{start:.6f}", "--to", f"{end:.6f}")
    assert 0 < len(of(events, "X", "region")) < len(rows)
    assert all(start - 2e-6 <= e["ts"] / 1e6 <= end + 2e-6 for e in of(events, "X"))


def tracks_of(events, category):
    """The names of the process and the thread of each slice."""
    names = {(e["pid"], e["tid"]): e["args"].get("name") for e in reversed(of(events, "M"))}
    return [
        (names[e["pid"], e["pid"]], names[e["pid"], e["tid"]]) for e in of(events, "X", category)
    ]


def test_each_rank_has_a_track_with_its_end_and_its_connections(tmp_path):
    events = exported(scenes.saved(tmp_path / "job", scenes.killed()))
    check_shape(events)
    ranks = [f"Rank {rank} on n{rank // 8}, job 7" for rank in range(32)]
    assert tracks_of(events, "process") == [(rank, "process") for rank in ranks]
    first = min(of(events, "X", "process"), key=lambda piece: piece["ts"] + piece["dur"])
    assert (first["args"]["rank"], first["name"]) == (13, "killed by SIGKILL (signal 9)")
    lanes = tracks_of(events, "qp")
    assert len(set(lanes)) == 64 and ("Rank 13 on n1, job 7", "QP 0x10e to rank 14") in lanes
    order = [e["args"]["sort_index"] for e in events if e["name"] == "process_sort_index"]
    assert sorted(order) == list(range(32))


def test_each_connection_has_a_track_and_an_outage_a_slice():
    trace = FIXTURES / "storage-nvme-cut.dat"
    events, rows = exported(trace), json_lines("list", "connections", trace)
    lanes = [lane for _, lane in tracks_of(events, "connection")]
    words = {"client": "to", "server": "from"}
    assert sorted(lanes) == sorted(f"{r['local']} {words[r['role']]} {r['peer']}" for r in rows)
    [outage], [finding] = of(events, "X", "episode"), report(trace)["findings"]
    assert outage["dur"] == pytest.approx(finding["outage_us"], abs=1)


def test_a_hostile_task_name_stays_text():
    line = "</script><img src=x>-7 [000] 1.5: hfi1_mmu_rb_insert: MMU node addr 0x1000, len 4096\n"
    [pin] = of(exported("-", stdin=line), "X")
    assert pin["args"]["task"] == "</script><img src=x>"


@pytest.mark.parametrize("command", [("export", "-o"), ("report", "--html")])
def test_a_failure_destroys_nothing(command, tmp_path):
    trace, old = shutil.copy(FAULT, tmp_path / "trace"), tmp_path / "old"
    old.write_text("kept")
    for out, source, cause in [
        (trace, trace, "is an input"),
        (old, "-", "no trace events"),
        ("/dev/full", trace, "No space left"),
    ]:
        done = run(*command, out, source, stdin="prose\n")
        assert done.returncode == 2 and cause in done.stderr
    assert old.read_text() == "kept" and trace.read_text() == FAULT.read_text()
    assert len(list(tmp_path.iterdir())) == 2
