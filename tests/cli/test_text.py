"""The text reader, on lines written for these tests."""

import functools
import gzip
import re

import pytest
from nfstrace import Trace
from tool import json_lines, report, rules, run

EVENT = "demo_event: key=7"


def line(time, cpu=0, event=EVENT):
    return f"            bash-12      [{cpu:03}] ..... {time:12.6f}: {event}\n"


def read(text):
    return json_lines("print", "-", stdin=text)


def gaps(text):
    found = [item["lost"] for item in read(text) if "lost" in item]
    return [(g.get("cpu"), g["from_ns"], g["to_ns"], g["count"]) for g in found]


FORMS = {
    "plain": "{task:>16}-12      [003] d.h1.     5.000250: demo_event: key=7",
    "four flags": "{task:>16}-12    [003] d.h1     5.000250: demo_event: key=7",
    "tgid": "{task:>16}-12      (     11) [003] .....     5.000250: demo_event: key=7",
    "no tgid": "{task:>16}-12      (-------) [003] .....     5.000250: demo_event: key=7",
    "no irq-info": "{task:>16}-12      [003]      5.000250: demo_event: key=7",
    "latency": "{task:>8}-12        3d.h1. 5000250us+: demo_event: key=7",
    "trace-cmd": "{task:>16}-12    [003]     5.000250: demo_event:           key=7",
    "trace-cmd -t": "{task:>16}-12    [003]     5.000250000: demo_event:           key=7",
    "trace-cmd -l": "{task:>8}-12      3d.h1.     5.000250: demo_event:           key=7",
    "instance": "rdma: {task:>16}-12    [003]     5.000250: demo_event:           key=7",
    "perf": "{task:>16}    12 [003]     5.000250:   demo:demo_event: key=7",
    "perf tid": "{task:>16}    11/12    [003]     5.000250:     1 demo:demo_event: key=7",
}
TASKS = ["<idle>", "Web Content", "a-1-b", "kworker/u8:0-rx", "a: b", "[x] [001]", "(sd-pam)"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_each_form_with_awkward_task_names(form, ending):
    events = read("".join(FORMS[form].format(task=task) + ending for task in TASKS))
    assert [event["task"] for event in events] == TASKS
    for event in events:
        assert (event["pid"], event["cpu"], event["time_ns"]) == (12, 3, 5_000_250_000)
        assert (event["event"], event["fields"]) == ("demo_event", {"key": 7})


@pytest.mark.parametrize("form", [form for form in FORMS if form != "latency"])
def test_each_form_as_uptime_and_pids_outgrow_their_columns(form):
    wanted = [(10 ** min(digits, 6), 10**digits) for digits in range(10) for _ in range(2)]
    lines = [
        re.sub(r"12 {0,3}(?= )", f"{pid:<5}", FORMS[form]).replace("    5.", f"{seconds:5}.")
        for pid, seconds in wanted
    ]
    events = read("".join(text.format(task="dd") + "\n" for text in lines))
    assert [(event["pid"], event["time_ns"]) for event in events] == [
        (pid, seconds * 10**9 + 250_000) for pid, seconds in wanted
    ]


def test_lines_with_only_a_time():
    t = Trace()
    t.warm_up()
    result = report("".join(text.split(".....")[1].lstrip() for text in t.lines()))
    assert result["regions"]["uses"] == 3 and not rules(result)


@pytest.mark.parametrize(
    "marker, start, count",
    [
        ("CPU:1 [LOST 120 EVENTS]", 1, 120),
        ("CPU:1 [LOST EVENTS]", 1, 0),
        ("CPU:1 [340 EVENTS DROPPED]", 1, 340),
        ("CPU:1 [EVENTS DROPPED]", 1, 0),
        ("rdma: CPU:1 [9 EVENTS DROPPED]", 1, 9),
        ("##### CPU 1 buffer started ####", 0, 0),
    ],
)
def test_a_gap_reaches_back_to_its_cpus_last_event(marker, start, count):
    text = line(1, cpu=1) + line(2) + marker + "\n" + line(3, cpu=1)
    assert gaps(text) == [(1, start * 10**9, 3 * 10**9, count)]
    result = report(text)
    assert "events-lost" in rules(result)
    assert (result["input"]["lost_events"], result["input"]["skipped_lines"]) == (count, 0)


def test_perfs_lost_record_is_for_any_cpu():
    text = line(1, cpu=1) + line(2) + "perf 9 [000] 2.500000: PERF_RECORD_LOST lost 42\n" + line(3)
    assert gaps(text) == [(None, 10**9, 3 * 10**9, 42)]


@pytest.mark.parametrize("counts, lost", [("2/2", 0), ("2/9", 7), ("5/5", 3)])
def test_the_headers_counts(counts, lost):
    header = f"# tracer: nop\n# entries-in-buffer/entries-written: {counts}   #P:2\n"
    totals = report(header + line(1) + line(2, cpu=1))["input"]
    assert (totals["lost"], totals["lost_events"]) == (lost > 0, lost)


def test_time_that_runs_backwards_is_a_gap():
    assert report(line(2) + line(1))["input"]["lost"]


def test_lines_with_no_event_are_counted_and_reported():
    text = line(1) + "\n# a comment\nstray words\n" + line(2) + "more\n"
    assert report(text)["input"]["skipped_lines"] == 2
    assert (
        "skipped 2 lines with no event, the first at line 4"
        in run("report", "-", stdin=text).stderr
    )


def test_function_tracer_lines_and_stacks_are_not_skipped():
    text = line(1, event="frwr_map <-rpcrdma_marshal_req") + line(2, event="<stack trace>")
    text += " => frwr_map\n => rpcrdma_marshal_req\n" + line(3)
    totals = report(text)["input"]
    assert (totals["events"], totals["skipped_lines"], totals["lost"]) == (3, 0, False)
    assert "frwr_map <-rpcrdma_marshal_req" in run("print", "-", stdin=text).stdout


@pytest.mark.parametrize("era", ["A", "E"])
def test_a_cut_last_line_never_gives_an_alarm(era):
    t = Trace(era)
    a = t.warm_up()[0]
    t.send(a)
    t.reply(a)
    t.local(a)
    text = t.text(header=False)
    for end in range(len(text) - len("".join(list(t.lines())[-3:])), len(text)):
        assert not rules(report(text[:end]), "error", "warning"), text[:end]


def test_an_unknown_layout_is_said_and_counts_as_loss():
    result = report(line(1, event="xprtrdma_mr_map: something new"))
    assert sorted(rules(result)) == ["events-lost", "not-visible"]


def test_raw_fields_may_be_decimal_where_the_format_has_hex():
    raw = f"svcrdma_decode_wseg: segno=0 handle=0x00003fad length=7184 offset={2**63 + 1}"
    fields = read(line(1, event=raw))[0]["fields"]
    assert (fields["handle"], fields["offset"]) == (0x3FAD, "0x8000000000000001")


def test_control_characters_stay_text():
    assert "\x1b" not in run("print", "-", stdin=line(1, event="demo: \x1b[2J")).stdout


@pytest.mark.parametrize("pack", [bytes, functools.partial(gzip.compress, compresslevel=1)])
def test_a_long_file_comes_whole_through_the_second_thread(tmp_path, pack):
    lengths = [20, 300, 5000] * 900 + [700_000, 20]
    payloads = [f"n={n} " + "x" * length for n, length in enumerate(lengths)]
    text = "".join(f"a-1 [000] {n + 1}.5: long: {it}\n" for n, it in enumerate(payloads))
    (tmp_path / "long").write_bytes(pack(text.encode()))
    lines = run("print", tmp_path / "long").stdout.splitlines()
    assert [line.partition("long: ")[2] for line in lines] == payloads
