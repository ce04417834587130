"""Text as people paste and pack it. Each form is an edited copy of a bundled recording."""

import gzip
import lzma
import quopri
import random
import re
import subprocess
import textwrap

import pytest
from tool import FIXTURES, json_lines, only, report, rules, run, shared

FAULT = (FIXTURES / "nfs-unmap-fault.edited.txt").read_text()
EVENTS = "".join(line for line in FAULT.splitlines(keepends=True) if line[0] != "#")
COLUMNS = r"(?m)^( *\S+ +)(\[\d+\] \S+ +)([\d.]+: )"


def each(change, text=EVENTS):
    return "".join(change(line) + "\n" for line in text.splitlines())


def quoted(text, marks="> "):
    return each(lambda line: marks + line, text)


def wrapped(width, text=EVENTS):
    options = {"break_long_words": False, "break_on_hyphens": False}
    return each(lambda line: textwrap.fill(line, width, **options), text)


def folded(width, text=EVENTS):
    return each(lambda line: "\n".join(re.findall(f".{{1,{width}}}", line)), text)


def printable(text):
    return quopri.encodestring(text.encode()).decode()


def requoted(text):
    marks = random.Random(1)
    return each(lambda line: marks.choice(["> ", ">> ", "> > > "]) + line, text)


def flowed(width, text=EVENTS):
    options = {"break_long_words": False, "break_on_hyphens": False}
    return each(lambda line: " \n".join(textwrap.wrap(line, width, **options)), text)


def dumped(text):
    """As ftrace_dump_on_oops prints it."""

    def columns(match):
        task, pid = match[1].strip().rsplit("-", 1)
        microseconds = match[3][:-2].replace(".", "")
        return f"{task:>8.8}-{pid:<7} {int(match[2][1:4]):3}..... {microseconds}us : "

    rule = "-" * 33 + "\n"
    return quoted(
        f"Dumping ftrace buffer:\n{rule}{re.sub(COLUMNS, columns, text)}{rule}", "[ 99.123456] "
    )


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


UNTIMED = re.sub(COLUMNS, r"\1\2", EVENTS)
NO_EVENTS = """\
Date: Thu, 24 Dec 2026 06:00:01 +0000
Subject: [PATCH 1/2] xprtrdma_mr_map: print more

Since Linux 5.11: regression: it is slow
mr_alloc: this is the one that fails
see [123] foot_note: above
[   12.000001] rdma_rxe: loaded
[   12.000002] pci 0000:00:01.0: [8086] type 00: class: bridge
Dec 24 06:00:01 node7 mount.nfs [1234] rpc_pipefs: mounted
\tcase slots[100] out_err: break;
"""
LOG_PREFIXES = [
    "2026-12-24T06:00:01+0000 node7 kernel: ",
    "[ 5123.456789 <    0.000012 >] node7 kernel: ",
    "Dec 24 06:00:01 node7 kernel: [ 5123.456789][ T77] ",
    "Dec 24 06:00:01 node7 cat[812]: ",
    "kern  :warn  : [ 5123.456789] ",
    "2026-12-24T06:00:01,123456+00:00 ",
    "[  +0.000012] ",
    "4,1234,5123456789,-;",
]

FORMS = {
    "quoted": quoted(FAULT),
    "quoted deeply": quoted(EVENTS, ">> > "),
    "quoted-printable": printable(FAULT),
    "printable, then quoted": quoted(printable(EVENTS)),
    "quoted, then printable": printable(quoted(EVENTS)),
    **{f"wrapped at {width}": wrapped(width) for width in (60, 72, 76, 80, 100)},
    "wrapped and quoted": quoted(wrapped(72)),
    "wrapped and printable": printable(wrapped(90)),
    "printable, then quoted unevenly": requoted(printable(EVENTS)),
    "printable twice": printable(quoted(printable(EVENTS))),
    "wrapped again in a reply": wrapped(72, quoted(wrapped(72))),
    "wrapped before the time": re.sub(COLUMNS, r"\1\2\n\3", EVENTS),
    "wrapped with backslashes": re.sub(r"(\d: \w+:) ", r"\1 \\\n\t", EVENTS),
    "wrapped and double-spaced": wrapped(72).replace("\n", "\n\n"),
    **{f"flowed at {width}": quoted(flowed(width)) for width in (40, 66, 72)},
    "lone CR": FAULT.replace("\n", "\r"),
    "dumped in an oops": dumped(EVENTS),
    "dumped and wrapped": wrapped(72, dumped(EVENTS)),
    "among lines that look like events": NO_EVENTS + EVENTS + NO_EVENTS,
    "no columns, among such lines": NO_EVENTS + re.sub(COLUMNS, "", EVENTS) + NO_EVENTS,
    "only the task": re.sub(COLUMNS, r"\1", EVENTS),
    "flattened with no time": " ".join(UNTIMED.split()) + " Why is that?",
    "flattened and wrapped": wrapped(72, " ".join(EVENTS.split())),
    "quoted, then given again": quoted(wrapped(72, FAULT)) + "\nOnce more:\n" + FAULT,
    "given, then quoted": EVENTS + quoted(EVENTS),
    "folded and quoted": quoted(folded(80)),
    "folded by a terminal": folded(80),
    "flattened": FAULT.replace("\n", " "),
    "flattened and squeezed": " ".join(FAULT.split()),
    "flattened after prose": "Here is the trace that you asked me for, from my test machine: "
    + " ".join(EVENTS.split()),
    "fenced": f"It hangs, see:\n\n```text\n{EVENTS}```\nAny idea?\n",
    "no task": re.sub(COLUMNS, r"\2\3", EVENTS),
    "no CPU": re.sub(COLUMNS, r"\1\3", EVENTS),
    "no time": re.sub(COLUMNS, r"\1\2", EVENTS),
    "only time": re.sub(COLUMNS, r"\3", EVENTS),
    "dmesg": quoted(EVENTS, "<4>[ 5123.456789][ T77] "),
    "journal": quoted(EVENTS, "Dec 24 06:00:01 node7 kernel: "),
    "printk": re.sub(COLUMNS, lambda m: f"[{m[3][:-2]:>12}] ", EVENTS),
    "colour": re.sub(r"(mr\.id|xprtrdma_\w+)", "\033[01;31m\033[K\\1\033[m\033[K", EVENTS),
    "CRLF and a BOM": "\ufeff" + FAULT.replace("\n", "\r\n"),
    "non-breaking spaces": FAULT.replace(" ", "\xa0"),
    "blank lines": each(lambda line: line + "\n"),
    "UTF-16": ("\ufeff" + FAULT.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16, big-endian and unmarked": FAULT.encode("utf-16-be"),
    "gzip": gzip.compress(FAULT[:5000].encode()) + gzip.compress(FAULT[5000:].encode()),
    "xz": lzma.compress(FAULT.encode()),
    "UTF-16 in gzip": gzip.compress(FAULT.encode("utf-16")),
}


def assert_as_clean(data):
    result, clean = report(data), report(FAULT)
    assert result["regions"] == clean["regions"]
    assert (result["input"]["events"], result["input"]["lost"]) == (clean["input"]["events"], False)
    assert rules(result, "error", "warning") == ["unmap-while-registered"]
    assert only(result, "unmap-while-registered")["object"]["key"] == "0x15b4"


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_result(form):
    assert_as_clean(FORMS[form])


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.dat")), ids=lambda path: path.stem)
def test_every_family_is_mended_however_it_was_broken(path):
    def figures(text):
        result = report(text)
        return [result[key] for key in ("regions", "pins", "rnr")], rules(result)

    text = "# tracer: nop\n" + re.sub(r"(?m)^.*: rdmatrace_.*\n", "", run("print", path).stdout)
    broken = [wrapped(width, text) for width in (65, 72, 78)]
    broken += [folded(80, text), folded(120, text), printable(text), text.replace("\n", " ")]
    broken += [flowed(72, text), wrapped(50, text), wrapped(72, " ".join(text.split()[3:]))]
    for number, form in enumerate(broken):
        assert figures(form) == figures(text), number


def test_zstd_and_a_packed_trace_dat():
    assert_as_clean(zstd(FAULT.encode()))
    path = FIXTURES / "nfs-clean.dat"
    assert report(gzip.compress(path.read_bytes()))["regions"] == report(path)["regions"]


@pytest.mark.parametrize("form", ["journal", "flattened", "wrapped at 72", "quoted-printable"])
def test_the_lines_come_back_whole(form):
    def printed(text):
        return [line.split() for line in run("print", "-", stdin=text).stdout.splitlines()]

    assert printed(FORMS[form]) == printed(EVENTS)


@pytest.mark.parametrize("prefix", LOG_PREFIXES)
def test_each_log_prefix(prefix):
    assert_as_clean(quoted(EVENTS, prefix))
    bare = report(quoted(re.sub(COLUMNS, "", EVENTS), prefix))
    assert bare["input"]["events"] == EVENTS.count("\n")


def test_what_only_looks_like_events_is_no_trace():
    assert "no trace events" in run("report", "-", stdin=NO_EVENTS).stderr


@pytest.mark.parametrize("name", ["nfs-clean", "hfi1-leak", "rnr-exhausted", "rdmavt-user"])
def test_a_single_wrapped_event(name):
    lines = run("print", FIXTURES / f"{name}.dat").stdout.splitlines()
    for line in random.Random(1).sample([it for it in lines if ": rdmatrace_" not in it], 8):
        broken = re.sub(r"(\d: \w+:) ", r"\1\n\t", line)
        assert run("print", "-", stdin=f"Hi,\n{broken}\nThanks\n").stdout.split() == line.split()


def test_a_repeat_with_no_times_is_no_second_use():
    result = report(quoted(UNTIMED) + UNTIMED)
    assert result["regions"]["uses"] == report(FAULT)["regions"]["uses"]
    assert rules(result, "error", "warning") == ["unmap-while-registered"]


def test_like_events_in_one_microsecond_are_both_kept():
    assert report(EVENTS.splitlines(keepends=True)[0] * 2)["input"]["events"] == 2


def test_an_event_with_no_time_and_no_payload():
    assert report("a-1 [000] some_event:\n")["input"]["events"] == 1


def test_a_log_time_too_coarse_to_be_an_events():
    far_payload = " " * 300 + "a-1 [000] 1.500000: some_event: x=1\n"
    totals = report(far_payload * 2 + "[   37.4] xprtrdma_mr_unmap: mr.id=7\n")["input"]
    assert (totals["events"], totals["skipped_lines"]) == (2, 1)


def test_no_columns_at_all():
    result = report(re.sub(COLUMNS, "", EVENTS))
    assert result["regions"]["uses"] == report(FAULT)["regions"]["uses"]
    assert "no timestamps" in only(result, "not-visible")["message"]


@pytest.mark.parametrize(
    "cut",
    [
        "...",
        " [...]",
        "<snip>",
        "\u2026",
        "# 3 lines",
        "and then, 2 ms later, we see this:",
        "(200 lines)",
        "[... 12 more ...]",
        "Later",
        "~20ms later",
        "run 2:",
        "",
    ],
)
@pytest.mark.parametrize(
    "form", [str, quoted, lambda text: wrapped(72, text), lambda text: text.replace("\n", "\r")]
)
def test_what_was_left_out_is_loss_and_no_fault(cut, form):
    excerpt = re.sub(r"(?m)^(?=.*mr_unmap.*15b4)", cut + "\n", EVENTS)
    assert rules(report(form(excerpt))) == ["events-lost"]


def test_a_marker_in_a_flattened_trace():
    for marker in ("...", "CPU:0 [LOST 3 EVENTS]", "<snip>", "Later:", "and a bit after"):
        excerpt = re.sub(r"(?m)^(?=.*mr_unmap.*15b4)", marker + "\n", EVENTS)
        assert rules(report(" ".join(excerpt.split()))) == ["events-lost"]


@pytest.mark.parametrize("cut", [" ...\n", "\n... "])
def test_an_ellipsis_on_an_events_line(cut):
    assert rules(report(re.sub(r"\n(?=.*mr_unmap.*15b4)", cut, EVENTS))) == ["events-lost"]


def test_lines_chopped_inside_a_key_give_no_alarm():
    clean = run("print", FIXTURES / "nfs-clean.dat").stdout
    for width in range(120, 170):
        assert not rules(report(each(lambda line, end=width: line[:end], clean)), "error"), width


def test_the_blank_line_that_hns_prints_is_no_gap():
    text = run("print", FIXTURES / "hns-standin.dat").stdout
    assert not report(re.sub(r"(: hns_buf_attr: .*)\n", r"\1\n\n", text))["input"]["lost"]


def test_a_field_that_only_looks_like_an_escape():
    lines = "a-1 [000] 1.5: irq_handler_exit: irq=20\na-1 [000] 1.6: open_file: name=\n"
    lines += lines.replace(" 1.", " 2.")
    events = [line for line in json_lines("print", "-", stdin=lines) if "text" in line]
    assert [event["text"] for event in events] == ["irq=20", "name="] * 2


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, zstd])
def test_packed_text_that_is_cut_or_corrupt_says_so(pack):
    whole = pack(EVENTS.encode())
    for data in (whole[:-3], whole[:40], whole[:900] + b"\xff" * 40 + whole[940:]):
        done = run("report", "-", stdin=data)
        assert re.search("data is (cut off|corrupt) at byte", done.stderr)


@pytest.mark.parametrize("form", ["quoted-printable", "wrapped at 72", "flattened", "UTF-16"])
def test_a_paste_cut_anywhere_gives_no_new_error(form):
    for end in random.Random(1).sample(range(len(FORMS[form])), 25):
        done = run("report", "-", stdin=FORMS[form][:end])
        assert set(re.findall(r"(?m)^error: ([\w-]+)", done.stdout)) <= {"unmap-while-registered"}


@pytest.mark.parametrize(
    "name, events, uses, size",
    [
        ("xprtrdma-fastreg-reminv", 10, 1, 5608),
        ("xprtrdma-iommu-slow-map-quoted", None, 2, 245760),
        ("xprtrdma-rxe-mount-hang-qp", 8, None, None),
        ("core-mr-alloc-dereg", 44, 0, 0),
        ("hns-mr-wrapped", 2, 1, 131072),
        ("hns-mr-flattened", 2, 1, 131072),
    ],
)
def test_real_pastes(name, events, uses, size):
    result = report(shared(f"pastes/{name}.txt"))
    assert not rules(result, "error") and events in (None, result["input"]["events"])
    assert uses is None or (result["regions"]["uses"], result["regions"]["bytes"]) == (uses, size)


def test_a_paste_that_is_no_trace():
    done = run("report", shared("pastes/perf-stat-not-a-trace.txt"))
    assert done.returncode == 2 and "no trace events" in done.stderr


def broken_after_equals(text, every=1):
    pieces = text.split("=")
    return pieces[0] + "".join(
        ("=" if n % every else "=\n") + piece for n, piece in enumerate(pieces[1:])
    )


@pytest.mark.parametrize("indent", range(0, 60, 3))
@pytest.mark.parametrize("last", ["REQ_RCVD", "\nREQ_RCVD", "\nIDLE"])
@pytest.mark.parametrize("form", [str, quoted, lambda text: text.replace("\n", "\r\n")])
def test_a_line_that_a_page_broke_after_equals_signs(indent, last, form):
    line = (
        " " * indent + f"a-1 [000] 1.5: icm_send_rep: local_id=\n17 remote_id=\n23 state={last}\n"
    )
    events = json_lines("print", "-", stdin=form(line + "a-1 [000] 1.6: demo: n=1\n"))
    wanted = f"local_id=17 remote_id=23 state={last.strip()}"
    assert [event.get("text") for event in events] == [wanted, "n=1"]


@pytest.mark.parametrize("every", [1, 2, 3])
def test_a_whole_trace_that_is_broken_so(every):
    assert_as_clean(broken_after_equals(EVENTS, every))


@pytest.mark.parametrize("after", ["...", "Regards", "and then we see:", "CPU:0 [LOST 3 EVENTS]"])
def test_an_empty_value_takes_no_prose(after):
    text = f"a-1 [000] 1.5: open_file: fd=3 name=\n{after}\na-1 [000] 1.6: demo: n=1\n"
    first, gap, _ = json_lines("print", "-", stdin=text)
    assert first["text"] == "fd=3 name=" and "lost" in gap


def test_an_empty_value_takes_no_field():
    text = "a-1 [000] 1.5: open_file: fd=3 name=\nflags=0x2\n"
    assert json_lines("print", "-", stdin=text)[0]["text"] == "fd=3 name= flags=0x2"


@pytest.mark.parametrize(
    "payload",
    [
        "id=\n1 dst=\n[fe80::1]:20049 tos=\n0",
        "id=\n1 status=\nWork Request Flushed Error (5/0xf9)",
        "id=\n1 comm=\nPython",
        "local_id=\n\n17 remote_id=\n\n23 state=REQ_RCVD",
    ],
)
def test_values_that_look_like_dates_prose_or_paragraphs(payload):
    text = f"a-1 [000] 1.5: demo: {payload}\na-1 [000] 1.6: demo: n=1\n"
    events = json_lines("print", "-", stdin=text)
    assert [event.get("text") for event in events] == [payload.replace("\n", ""), "n=1"]


@pytest.mark.parametrize("after", ["...", "and then we see:", "CPU:0 [LOST 3 EVENTS]"])
def test_a_broken_line_takes_no_sentence_either(after):
    text = f"a-1 [000] 1.5: open_file: fd=\n3 name=\n{after}\na-1 [000] 1.6: demo: n=1\n"
    first, gap, _ = json_lines("print", "-", stdin=text)
    assert first["text"] == "fd=3 name=" and "lost" in gap
