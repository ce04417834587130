"""Every form of an undamaged trace.dat. The files are built, but for those from ../shared."""

import re
import shutil
import subprocess

import pytest

import datfile
import tool
from dat_ticks import CONTAINERS, START, Gap, Tick, Ticks, read

MACHINES = {
    "64-bit": {},
    "32-bit": dict(long_size=4),
    "big-endian": dict(big_endian=True),
    "big-endian 32-bit": dict(big_endian=True, long_size=4),
    "32-bit trace-cmd": dict(user_long_size=4),
    "64 KiB pages": dict(page_size=65536),
}
each_container = pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
each_machine = pytest.mark.parametrize("machine", MACHINES.values(), ids=MACHINES)


def assert_whole(dat):
    reading = read(dat.build())
    assert (reading.status, reading.stderr) == (0, "")
    assert reading.stream == sorted(dat.ticks)


def peer_ticks(dat, tmp_path):
    if not shutil.which("trace-cmd"):
        pytest.skip("trace-cmd is not installed")
    command = ["trace-cmd", "report", "-t", "-i", dat.write(tmp_path / "built.dat")]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = re.findall(r"\[(\d+)\].* (\d+)\.(\d{9}): tick: +n=(\d+) ", text)
    return [Tick(int(seconds + nanos), int(cpu), int(n)) for cpu, seconds, nanos, n in found]


@each_container
@each_machine
def test_every_form(container, machine):
    assert_whole(Ticks(**container, **machine).fill(1500, buffers=("", "one", "two")))


# Debian's trace-cmd is built without zlib.
@pytest.mark.parametrize("container", ["v6", "v7", "zstd"])
@each_machine
def test_trace_cmd_reads_what_we_build(container, machine, tmp_path):
    dat = Ticks(**CONTAINERS[container], **machine).fill(1500, buffers=("", "one"))
    assert peer_ticks(dat, tmp_path) == dat.ticks


@each_machine
def test_fields_and_tables(machine, tmp_path):
    dat = Ticks(compression="zlib", **machine)
    fields = [("void *", "at"), ("const char *", "why"), ("u16", "pair[2]"), ("s64", "wide")]
    print_fmt = '"%ps %s %u %lld %s", REC->at, REC->why, REC->pair[1], REC->wide, __get_rel_str(s)'
    call = dat.event_type("demo", "call", fields + [("__rel_loc char[]", "s")], print_fmt)
    dat.symbols = {0xC0001000: "first", 0xC0002000: "second"}
    dat.strings[0xC0003000] = "because"
    dat.emit(call, START, cpu=2, at=0xC0001010, why=0xC0003000, pair=[1, 513], wide=-5, s="rel")
    line = tool.run("print", dat.write(tmp_path / "built.dat")).stdout
    assert re.search(r"ticker-1 +\[002\] .* 5\.000000: call: first because 513 -5 rel\n", line)


@each_container
def test_hundreds_of_cpus(container):
    assert_whole(Ticks(**container).fill(3000, cpus=range(0, 600, 2)))


def test_chunks_too_large_to_keep_for_every_cpu():
    dat = Ticks(compression="zstd", page_size=65536).fill(5000, cpus=[0] * 300 + list(range(80)))
    assert len(dat.pages("", 0)) > (24 << 20) // 80
    assert_whole(dat)


@pytest.mark.parametrize("compression", ["zstd", "zlib"])
def test_enough_data_to_read_ahead(compression):
    dat = Ticks(compression=compression).fill(6000, longest=1500)
    assert len(dat.build()) > 1 << 20
    assert_whole(dat)


@pytest.mark.parametrize(
    "container, sizes",
    [("v6", {"": 8192, "big": 8192}), ("v7", {"big": 16384}), ("zstd", {"big": 16384})],
)
def test_sub_buffers_larger_than_a_page(container, sizes):
    dat = Ticks(**CONTAINERS[container]).fill(1000, buffers=("", "big"))
    dat.buffer_page_sizes = sizes
    assert_whole(dat)


def test_a_tie_goes_to_the_lower_cpu():
    dat = Ticks()
    for cpu, buffer in (2, ""), (1, ""), (0, "other"):
        dat.tick(START, cpu, buffer)
    assert [tick.cpu for tick in read(dat.build()).ticks] == [0, 1, 2]


@each_machine
@pytest.mark.parametrize("start", [START, (3 << 59) - 15])
def test_absolute_stamps_and_discarded_records(machine, start):
    dat = Ticks(**machine)
    data = dat.record_data(dat.type, {"n": 9})
    dat.emit_raw(data, start)
    dat.emit_raw(data, start + 10, discarded=True)
    dat.emit_raw(data, start + 12)
    dat.emit_raw(data, start + 20, absolute=True)
    dat.emit_raw(data, start + 21)
    assert read(dat.build()).stream == [Tick(start + delta, 0, 9) for delta in (0, 12, 20, 21)]


def time_shift(dat, flags, cpus, fractions=()):
    body = dat.pack("QII", 1, flags, len(cpus))
    for samples in cpus:
        columns = [value for column in zip(*samples) for value in column]
        body += dat.pack(f"I{len(columns)}q", len(samples), *columns)
    return datfile.TIME_SHIFT, body + dat.pack(f"{len(fractions)}Q", *fractions)


def shifted(case, version):
    """A recording with ticks at START and 1000 and 3000 ns later, and their corrected times."""
    dat = Ticks(version=version)
    times = [START, START + 1000, START + 3000]
    for time in times:
        dat.tick(time)
    steps = [(START, 100, 1), (START + 2000, 300, 1), (START + 4000, -100, 1)]
    tsc = (datfile.TSC2NSEC, dat.pack("IIQ", 3 << 28, 29, 77))
    dat.options, expected = {
        "date": ([(datfile.DATE, "0x10")], [t + 16000 for t in times]),
        "offset": ([(datfile.OFFSET, "-500")], [t - 500 for t in times]),
        "tsc": ([(datfile.OFFSET, "7"), tsc], [t * 3 // 2 + 7 for t in times]),
        "one sample": ([time_shift(dat, 0, [steps[:1]])], [t + 100 for t in times]),
        "steps": ([time_shift(dat, 0, [steps])], [START + 100, START + 1100, START + 3300]),
        "slopes": ([time_shift(dat, 1, [steps])], [START + 100, START + 1200, START + 3101]),
        "scaled": (
            [time_shift(dat, 0, [[(0, 5, 6), (2 * START, 5, 6)]], [2, 2])],
            [t * 3 // 2 + 5 for t in times],
        ),
    }[case]
    return dat, expected


SHIFTS = ["date", "offset", "tsc", "one sample", "steps", "slopes", "scaled"]


@pytest.mark.parametrize("version", [6, 7])
@pytest.mark.parametrize("case", SHIFTS)
def test_options_that_shift_time(case, version):
    dat, expected = shifted(case, version)
    assert [tick.time for tick in read(dat.build()).ticks] == expected


@pytest.mark.parametrize("case", SHIFTS)
def test_trace_cmd_shifts_time_alike(case, tmp_path):
    dat, expected = shifted(case, 7)
    assert [tick.time for tick in peer_ticks(dat, tmp_path)] == expected


@each_container
@each_machine
def test_a_gap_comes_at_its_start(container, machine):
    dat = Ticks(**container, **machine)
    dat.lose(cpu=1)
    dat.tick(100, cpu=0)
    dat.lose(cpu=0, count=42)
    dat.tick(200, cpu=1)
    dat.tick(300, cpu=0)
    first, second, third = dat.ticks
    overwritten, dropped = Gap(1, 0, 200, 0, "overwritten"), Gap(0, 100, 300, 42, "dropped")
    assert read(dat.build()).stream == [overwritten, first, dropped, second, third]


def test_a_gap_is_bounded_by_events_that_are_not_selected():
    dat = Ticks()
    other = dat.event_type("demo", "other", [], '"other"')
    dat.tick(100)
    dat.emit(other, 200)
    dat.lose(count=1)
    dat.emit(other, 300)
    dat.tick(400)
    first, last = dat.ticks
    assert read(dat.build(), "-e", "tick").stream == [first, Gap(0, 200, 300, 1, "dropped"), last]


@pytest.mark.parametrize(
    "stats, gaps",
    [
        ({"overrun": 9}, [Gap(0, 0, 100, 9, "overwritten")]),
        ({"dropped events": 9, "read events": 0}, [Gap(0, 200, None, 9, "dropped")]),
        ({"dropped events": 9}, [Gap(0, 100, None, 9, "dropped")]),
        ({"commit overrun": 9, "read events": 0}, [Gap(0, 100, None, 9, "dropped")]),
        ({"entries": 9}, []),
    ],
)
def test_loss_that_only_the_counters_show(stats, gaps):
    dat = Ticks()
    dat.tick(50)
    dat.tick(100, buffer="mine")
    dat.tick(200, buffer="mine")
    dat.stats["mine", 0] = stats
    reading = read(dat.build())
    assert (reading.ticks, reading.gaps) == (dat.ticks, gaps)


def test_an_overrun_that_a_page_explains_is_not_counted_twice():
    dat = Ticks()
    dat.tick(100)
    dat.lose(count=9)
    dat.tick(200)
    dat.stats["", 0] = {"overrun": 9}
    assert read(dat.build()).gaps == [Gap(0, 100, 200, 9, "dropped")]


def test_a_cpu_that_lost_everything():
    dat = Ticks(cpus=3)
    dat.tick(100)
    dat.stats["", 2] = {"dropped events": 4}
    assert read(dat.build()).gaps == [Gap(2, 0, None, 4, "dropped")]


@pytest.mark.parametrize("version", [6, 7])
def test_latency_text_is_refused(version):
    dat = Ticks(version=version)
    dat.latency_text = "# tracer: irqsoff\n"
    reading = read(dat.build())
    assert reading.status == 2 and "latency tracer's text" in reading.stderr


@pytest.mark.parametrize(
    "name, events",
    [
        ("nfs/clean-6.12.dat", 2901),
        ("nfs/clean-6.1.dat", 11863),
        ("nfs/restart-6.12.dat", 4019),
        ("nfs/window-6.1.dat", 1305),
        ("forms/same.dat", 411),
        ("forms/instance.dat", 411),
        ("public/v6-32bit.dat", 525),
        ("public/v6-64bit-bprint.dat", 757),
        ("public/v6-64bit-old-nooptions.dat", 10375),
    ],
)
def test_real_recordings(name, events):
    reading = read(tool.shared(name).read_bytes())
    assert (len(reading.ticks), reading.gaps, reading.stderr) == (events, [], "")


def test_a_real_overrun():
    reading = read(tool.shared("nfs/overrun-6.12.dat").read_bytes())
    assert len(reading.ticks) == 2882
    assert [(gap.cpu, gap.start, gap.count) for gap in reading.gaps] == [(0, 0, 340), (1, 0, 214)]
