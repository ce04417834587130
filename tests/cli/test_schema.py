"""Our own events keep their values and fields, and read alike as records, names and numbers."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from schema import ENUMS, EVENTS, RECORD_ORDERS, payload
from standin import Trace, needs_standin, number
from tool import ROOT, json_lines, report, run

RELEASED = sorted((ROOT / "tests" / "releases").glob("*/*.dat"))
needs_trace_cmd = pytest.mark.skipif(not shutil.which("trace-cmd"), reason="trace-cmd is missing")

ENUM_FIELDS = [(event, field) for event in EVENTS for field in EVENTS[event] if field.enum]


def pinned(kind):
    text = Path(__file__).with_name("schema_pins.txt").read_text().replace("\n ", " ")
    entries = [entry.split() for entry in text.splitlines()]
    return {name: words for first, name, *words in entries if first == kind}


def line(event, text):
    return f"demo-7 [000] 1.000000: {event}: {text}\n"


def fields_read(lines):
    return [event["fields"] for event in json_lines("print", "-", stdin="".join(lines))]


def is_readable(text):
    return not any("could not be read" in f["message"] for f in report(text)["findings"])


def places(path):
    """The offset and size of each field of the own events that a recording has."""
    text = subprocess.check_output(["trace-cmd", "dump", "--events", "-i", path], text=True)
    pattern = r"(?ms)^name: ((?:verbs|rdmatrace)_\w+)$(.*?)^print fmt"
    field = r"(\w+)(?:\[\d+\])?;\s+offset:(\d+);\s+size:(\d+)"
    return {
        (event, name, int(offset), int(size))
        for event, fields in re.findall(pattern, text)
        for name, offset, size in re.findall(field, fields)
    }


def findings(trace, *levels):
    """Without the file's name, and the times, which text rounds."""
    found = [f for f in report(trace)["findings"] if not levels or f["level"] in levels]
    return [(f["rule"], f["level"], f["count"], f["object"] | {"file": None}) for f in found]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return Trace(tmp_path_factory.mktemp("killed"), "traffic_cases", "killed", status=128 + 9).path


@pytest.mark.parametrize("enum", pinned("enum"))
def test_no_value_is_renumbered_or_renamed(enum):
    value = -1
    for name, _, given in (entry.partition("=") for entry in pinned("enum")[enum]):
        value = int(given) if given else value + 1
        assert ENUMS[enum].get(name) == value, name
    assert len(set(ENUMS[enum].values())) == len(ENUMS[enum])


def test_an_event_grows_only_by_a_tail():
    for event, words in pinned("event").items():
        before, now = " ".join(words).split(" | "), {}
        for field in EVENTS[event]:
            now.setdefault(field.tail, []).append(f"{field.name}:{field.c_type}")
        assert [" ".join(part) for part in now.values()][: len(before)] == before, event


def test_a_record_keeps_its_order():
    for event in pinned("event"):
        before, now = pinned("record").get(event), RECORD_ORDERS.get(event)
        assert before == (now[: len(before)] if before and now else now), event


@needs_trace_cmd
@needs_standin
def test_fields_lie_where_the_releases_have_them(recording):
    now = places(recording)
    written = {event for event, *_ in now}
    before = {place for path in RELEASED for place in places(path) if place[0] in written}
    # Since release 1, `signalled` has the second half of `sges`.
    assert before - now == {("verbs_request", "sges", 68, 4)}


@needs_standin
def test_enums_print_by_name_and_read_back(recording):
    text = run("print", recording).stdout
    for words in "type=RC state=RTS", "kind=HOST", "opcode=RECV status=SUCCESS", "how=KILLED":
        assert words in text
    from_file = [event["fields"] for event in json_lines("print", recording)]
    for binary, printed in zip(from_file, fields_read(text), strict=True):
        assert {k: number(v) for k, v in binary.items()} == {
            k: number(v) for k, v in printed.items()
        }
    assert findings(text) == findings(recording)


@needs_trace_cmd
@needs_standin
def test_trace_cmd_prints_the_same(recording):
    def payloads(text):
        return sorted(re.findall(r"(?m): ((?:verbs|rdmatrace)_\w+): +(.*)$", text))

    theirs = subprocess.check_output(["trace-cmd", "report", "-i", recording], text=True)
    assert payloads(theirs) == payloads(run("print", recording).stdout) != []


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.name)
def test_the_text_of_a_released_recording_has_its_faults(path):
    text = run("print", path).stdout
    assert findings(text, "error", "warning") == findings(path, "error", "warning")


@pytest.mark.parametrize("order", [list, reversed], ids=["in order", "in any order"])
def test_a_value_reads_by_name_or_by_number(order):
    lines, expected = [], []
    for event, field in ENUM_FIELDS:
        for name, value in [*ENUMS[field.enum].items(), ("0x63", 99)]:
            for spelling in name, str(value):
                pairs = payload(event, **{field.name: spelling}).split()
                lines.append(line(event, " ".join(order(pairs))))
                expected.append((field.name, value))
    read = fields_read(lines)
    assert [(name, got[name]) for (name, _), got in zip(expected, read, strict=True)] == expected


def test_every_example_is_readable():
    assert is_readable("".join(line(event, payload(event)) for event in EVENTS))


def test_a_missing_or_cut_tail_is_unknown():
    whole = payload("verbs_qp", pd_handle=3)
    texts = whole, payload("verbs_qp"), whole.rpartition(" ")[0]
    read = fields_read(line("verbs_qp", text) for text in texts)
    assert [fields.get("pd_handle") for fields in read] == [3, None, None]
    assert all(fields["state"] == 3 for fields in read)


@pytest.mark.parametrize(
    "text",
    [
        line("verbs_request", payload("verbs_request", status="REM_ACC")),
        line("verbs_request", payload("verbs_request", status="")),
        line("verbs_request", payload("verbs_request", status="RTS")),
        line("verbs_request", payload("verbs_request").rpartition(" ")[0]),
        line("rdmatrace_exit", "proc=7 how=KILL"),
        line("verbs_qp", payload("verbs_qp"))[:-2],
    ],
    ids=["cut name", "no name", "other enum", "before the tail", "last name", "last number"],
)
def test_a_line_that_is_cut_elsewhere_is_unreadable(text):
    assert not is_readable(line("verbs_reg_mr", payload("verbs_reg_mr")) + text)
