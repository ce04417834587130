"""perf.data: one recording by perf, and built files for the other forms."""

import random

import pytest

import perffile as perf
import tool
from dat_ticks import Gap, read
from perffile import PerfFile

EVERYTHING = perf.USUAL | perf.ADDR | perf.STREAM | perf.READ | perf.CALLCHAIN
FORMS = {
    "file": {},
    "pipe": dict(pipe=True),
    "big-endian": dict(big_endian=True),
    "big-endian-pipe": dict(big_endian=True, pipe=True),
    "zstd": dict(zstd="plain"),
    "zstd-padded-pipe": dict(zstd="padded", pipe=True),
    "everything": dict(parts=EVERYTHING),
    "group": dict(parts=EVERYTHING, group=True),
    "identifier": dict(parts=perf.USUAL & ~perf.ID | perf.IDENTIFIER),
}
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


def in_rounds(rounds, **form):
    """CPU 1 is read first, so each round holds events older than some of the round before."""
    built = PerfFile(**form)
    for start in range(1000, 1000 + 100 * rounds, 100):
        for cpu, offset in ((1, 0), (0, 55)):
            for step in range(0, 100, 10):
                built.sample(start + offset + step, cpu)
        built.sample(start, kind=perf.SOFTWARE)
        built.end_round()
    return built


def assert_refused(data, cause):
    reading = read(data)
    assert (reading.status, reading.stream, reading.stderr.count("\n")) == (2, [], 1)
    assert cause in reading.stderr


def test_a_recording_agrees_with_perf_script():
    path = tool.shared("forms/perf.data")
    result = tool.report(path)
    assert (result["input"]["events"], result["input"]["lost"]) == (415, False)
    assert (result["regions"]["uses"], result["regions"]["bytes"]) == (15, 540584)
    assert not result["findings"]
    ours = tool.run("print", path).stdout.splitlines()
    theirs = tool.shared("forms/perf-script.txt").read_text().splitlines()
    assert [line.split(": ", 2)[2] for line in ours] == [line.split(": ", 2)[2] for line in theirs]
    assert [line.split()[0] for line in ours] == ["-".join(line.split()[:2]) for line in theirs]


@each_form
def test_every_form_gives_its_tracepoints_in_time_order(form):
    built = in_rounds(150, **form)
    reading = read(built.build())
    assert (reading.status, reading.stream) == (0, sorted(built.ticks))


@each_form
def test_a_loss_runs_from_the_previous_event_of_its_cpu(form):
    built = PerfFile(**form)
    built.sample(100, cpu=1)
    built.sample(200, cpu=0)
    built.lost(300, cpu=1, count=5)
    built.sample(300, cpu=1)
    built.lost_samples(400, cpu=0, count=2)
    first, second, third = built.ticks
    gaps = Gap(1, 100, 300, 5, "dropped"), Gap(0, 200, 400, 2, "dropped")
    assert read(built.build()).stream == [first, gaps[0], second, gaps[1], third]


@pytest.mark.parametrize("total, untold", [(5, []), (8, [Gap(1, 300, None, 3, "dropped")])])
def test_closing_totals_add_only_what_was_not_told(total, untold):
    built = PerfFile()
    built.lost(300, cpu=1, count=5)
    built.sample(300, cpu=1)
    built.lost_samples(0, cpu=1, count=total)
    assert read(built.build()).gaps == [Gap(1, 0, 300, 5, "dropped"), *untold]


def test_names_follow_forks_and_execs_in_time_order():
    built = PerfFile()
    built.comm(0, 7, b"shell")
    built.comm(300, 8, b"dd")
    built.fork(100, 8, parent=7)
    built.sample(200, pid=8)
    built.sample(400, pid=8)
    lines = tool.run("print", "-", stdin=built.build()).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["shell-8", "dd-8"]


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("cpus, task", [([1], -1), ([0, 1], 42)])
def test_some_tasks_or_cpus_are_an_excerpt(pipe, cpus, task):
    built = in_rounds(1, pipe=pipe)
    built.traced_cpus, built.traced_task = cpus, task
    assert read(built.build()).stream == [Gap(-1, 0, None, 0, "excerpt"), *sorted(built.ticks)]


def test_a_sample_that_comes_too_late_is_a_gap():
    built = in_rounds(3)
    built.sample(5)
    reading = read(built.build())
    assert reading.ticks == sorted(built.ticks[:-1]) and "out of order" in reading.stderr
    assert [(gap.start, gap.cause) for gap in reading.gaps] == [(5, "damaged")]


def test_what_cannot_be_read_gets_one_line():
    built = PerfFile()
    built.kinds = [perf.SOFTWARE]
    built.sample(100, kind=perf.SOFTWARE)
    assert_refused(built.build(), "no tracepoints")
    assert_refused(in_rounds(1, parts=perf.USUAL & ~perf.RAW).build(), "lack times or fields")
    data = in_rounds(3).build()
    assert_refused(data[:50], "header is cut off")
    assert_refused(data[:2000], "byte")
    assert_refused(data[:48] + bytes(8) + data[56:], "did not finish")


def test_a_cut_pipe_gives_what_came_before():
    built = in_rounds(5, pipe=True)
    data, rng = built.build(), random.Random(1)
    for cut in rng.sample(range(2001, len(data), 8), 12):
        reading = read(data[:cut])
        (gap,) = reading.gaps
        assert (gap.cpu, gap.end, gap.cause) == (-1, None, "damaged") and "byte" in reading.stderr
        assert {tick for tick in built.ticks if tick.time < gap.start} < set(reading.ticks)
        assert set(reading.ticks) <= set(built.ticks)


def test_reading_goes_on_at_the_round_after_a_corrupt_record():
    built = in_rounds(3)
    built.records[22] = bytes(len(built.records[22]))
    reading = read(built.build())
    assert reading.ticks == sorted(built.ticks[:20] + built.ticks[40:])
    assert [gap.cause for gap in reading.gaps] == ["damaged"]


@each_form
def test_any_bytes_end_in_a_result_or_one_line(form):
    data, rng = in_rounds(2, **form).build(), random.Random(2)
    for attempt in range(24):
        changed = bytearray(data if attempt % 4 else data[: rng.randrange(9, len(data))])
        for _ in range(attempt % 4 * 2):
            changed[rng.randrange(8, rng.choice([400, len(data)]))] = rng.randrange(256)
        done = tool.run("print", "--json", "-", stdin=bytes(changed))
        assert done.returncode == 0 or (done.returncode, done.stderr.count("\n")) == (2, 1)
