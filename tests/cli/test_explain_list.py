"""`explain` and `list`, on built traces."""

import csv
import io
import shlex

import pytest
from drivertrace import MEMORY, OTHER, OWNER, USER, DriverTrace
from tool import FIXTURES, json_lines, report, run

BASE = USER + 512


@pytest.fixture(params=["text", "dat"])
def trace(request):
    t = DriverTrace()
    t.user_mr()
    t.user_mr(0x60800, length=64, iova=512)
    t.device = "qib0"
    t.nfs_call(t.region(mr_id=31, handle=0x10100))
    t.pins("pin2 evict2")
    t.wait(1)
    t.pins("pin", length=4096)
    t.cycles(2)
    t.cq(13)
    return getattr(t, request.param)()


def explained(trace, *args):
    done = run("explain", "-", *args, stdin=trace)
    assert done.returncode == 0, done.stderr
    return " ".join(done.stdout.split())


@pytest.mark.parametrize(
    "question, regions, pins, waits",
    [
        ("--key 0x50700", 1, 0, 0),
        ("--key 329472", 1, 0, 0),
        ("--key 50700", 1, 0, 0),
        ("--mr 31", 1, 0, 0),
        ("--xid 0x5c000001", 1, 0, 0),
        ("--qp 0x1a", 0, 0, 2),
        ("--qp 26 -n 1", 0, 0, 1),
        (f"--addr {BASE:#x}", 2, 2, 0),
        (f"--addr {BASE + 8192:x}", 0, 1, 0),
    ],
)
def test_selectors(trace, question, regions, pins, waits):
    story = explained(trace, *question.split())
    kinds = "Region (", "Pin (", "RNR wait ("
    assert [story.count(kind) for kind in kinds] == [regions, pins, waits]
    assert ("rnr-exhausted" in story) == bool(waits)


@pytest.mark.parametrize(
    "key, address, words",
    [
        (0x50700, BASE, "segment 0, page 0 (m 0 n 0; page 0 of the region), offset 512"),
        (0x50700, BASE + 8191, f"the byte at {MEMORY + 4 * 4096 + 511:#x}"),
        (0x50700, BASE - 3, "3 bytes before the start"),
        (0x50700, BASE + 8192 + 5, "5 bytes past the end"),
        (0x60800, 520, "8 bytes into the region"),
        (0x60800, BASE + 8, "a peer must use iova 0x208"),
        (0x10101, 0x5C0000010001F000 + 4097, f"the byte at {MEMORY + 8193:#x}"),
    ],
)
def test_translation(trace, key, address, words):
    assert words in explained(trace, "--key", hex(key), "--addr", hex(address))


def test_translation_with_64_kib_pages_and_a_lost_one():
    t = DriverTrace(65536)
    t.user_mr(length=1 << 18, pages=[0, 1])
    t.lose(1)
    t.user_mr(length=1 << 18, pages=[2, 3, 4])
    ask = "--key", "0x50700", "--addr"
    assert hex(t.page_at(2) + 5000) in explained(t.text(), *ask, hex(USER + 2 * 65536 + 5000))
    assert "address is not in the trace" in explained(t.text(), *ask, hex(USER + 65536))


@pytest.mark.parametrize(
    "command, words",
    [
        ("explain - --key 0x50701", "no region, pin or QP"),
        ("explain - --key 1000050700", "no region, pin or QP"),
        ("explain - --qp 3", "no region, pin or QP"),
        ("explain -", "say what to explain"),
        ("explain - --key zebra", "a number"),
        ("explain - --key 0x100050700", "32 bits"),
        ("list", "say what to list"),
        ("list keys -", "cannot list 'keys'"),
        ("list pins - --sort size", "the columns are start"),
        ("list pins - --csv --json", "not both"),
        ("list pins - --page-size 5000", "a page size"),
    ],
)
def test_refusals(trace, command, words):
    done = run(*command.split(), stdin=trace)
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


def faulty_trace():
    t = DriverTrace()
    t.user_mr(offset=0)
    t.fast_mr(1, 8192)
    t.hns_mr(1 << 20, 7)
    t.sge(0, 64)
    region = t.region()
    t.nfs_call(region)
    t.nfs_call(region, last_iova=MEMORY)
    t.pins("pin evict " * 9 + "pin busy")
    t.node("rb_insert", 1, addr=4096, length=0)
    t.nak(to=1000)
    t.expire(late=0.2)
    t.cq(13)
    t.cq(12, qpn=4)
    t.nak(2)
    t.idle(20)
    return t


@pytest.mark.parametrize("form", ["text", "dat", "nfs"])
def test_the_command_of_each_finding_works(form, tmp_path):
    path, t = tmp_path / "-it's a trace", faulty_trace()
    nfs = (FIXTURES / "nfs-unmap-fault.edited.txt").read_bytes()
    path.write_bytes({"text": t.text().encode(), "dat": t.dat(), "nfs": nfs}[form])
    findings = [f for f in report(path)["findings"] if f["level"] != "note"]
    assert len({f["rule"] for f in findings}) == (1 if form == "nfs" else 10)
    shown = run("report", path).stdout
    for finding in findings:
        assert finding["explain"] in shown
        done = run(*shlex.split(finding["explain"])[1:])
        assert done.returncode == 0 and finding["message"] in " ".join(done.stdout.split())


def test_the_command_keeps_the_reports_thresholds(tmp_path):
    path = tmp_path / "trace"
    path.write_text(faulty_trace().text())
    options = "--long-exposure 2s --rnr-stall 1500us --timer-late 7ns --timer-lost 3ms "
    options += "--pin-leak 0s --pin-thrash 2 --page-size 65536"
    findings = [f for f in report(path, *options.split())["findings"] if f["level"] != "note"]
    assert findings
    for finding in findings:
        assert finding["explain"].endswith(options)
        done = run(*shlex.split(finding["explain"])[1:])
        assert finding["message"] in " ".join(done.stdout.split())


def column(trace, kind, name, *args):
    return [row[name] for row in json_lines("list", kind, "-", *args, stdin=trace)]


@pytest.mark.parametrize(
    "kind, options, lengths",
    [
        ("regions", "", [8192, 64, 8192]),
        ("regions", "--sort len", [64, 8192, 8192]),
        ("regions", "--sort -key -n 2", [64, 8192]),
        ("regions", "--sort exposure", [8192, 8192, 64]),
        ("regions", "--device hfi1_0 -r", [64, 8192]),
        ("regions", "--live", []),
        ("pins", "--live", [4096]),
        ("pins", f"--pid {OTHER}", [65536]),
        ("pins", "--from 100.5", [4096]),
        ("pins", "--from 200", [4096]),
        ("pins", "--to 100.5", [65536]),
    ],
)
def test_sorting_and_filters(trace, kind, options, lengths):
    assert column(trace, kind, "len", *options.split()) == lengths


def test_lives_begun_before_the_trace():
    t = DriverTrace()
    t.pins("invalidate work")
    assert "--partial" in run("list", "pins", "-", stdin=t.text()).stderr
    assert column(t.text(), "pins", "start_seen") == []
    assert column(t.text(), "pins", "start_seen", "--partial") == [False]


@pytest.mark.parametrize("kind, count", [("regions", 3), ("buffers", 0), ("pins", 2), ("waits", 2)])
def test_the_formats_agree(trace, kind, count):
    rows = json_lines("list", kind, "-", stdin=trace)
    sheet = list(csv.DictReader(io.StringIO(run("list", kind, "-", "--csv", stdin=trace).stdout)))
    table = run("list", kind, "-", stdin=trace).stdout.splitlines()
    assert len(rows) == len(sheet) == len(table) - 1 == count
    for row, cells, line in zip(rows, sheet, table[1:]):
        assert list(row) == list(cells)
        assert float(cells.pop("start")) == row.pop("start")
        del row["end"]
        for name, value in row.items():
            assert cells[name].lower() == ("" if value is None else str(value).lower())
        assert line[table[0].index("OUTCOME") :].split()[0] == row["outcome"]


@pytest.mark.parametrize(
    "name, cell",
    [("=1+1", "'=1+1"), ('a,"b"', 'a,"b"'), ("\x1b[2Jx", "\\x1b[2Jx"), ("größe", "größe")],
)
def test_odd_task_names_stay_text(name, cell):
    t = DriverTrace()
    t.tasks = {OWNER: name, OTHER: "plain"}
    t.pins("pin pin2")
    sheet = run("list", "pins", "-", "--csv", stdin=t.dat()).stdout
    assert next(csv.DictReader(io.StringIO(sheet)))["task"] == cell
    assert column(t.dat(), "pins", "task") == [name, "plain"]
    table = run("list", "pins", "-", stdin=t.dat()).stdout
    assert len({line.index(hex(USER)) for line in table.splitlines()[1:]}) == 1
    assert "\x1b" not in table + explained(t.dat(), "--addr", hex(USER))
