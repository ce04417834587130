"""Cut and corrupt trace.dat files: all that can be read is, and all else lies in a gap."""

import random

import pytest

import tool
from dat_ticks import CONTAINERS, Gap, Tick, Ticks, read

each_container = pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)


def replaced(data, offset, new):
    changed = bytearray(data)
    changed[offset : offset + len(new)] = new
    return bytes(changed)


def assert_refused(reading, cause):
    assert reading.status == 2 and not reading.stream
    assert reading.stderr.count("\n") == 1 and cause in reading.stderr, reading.stderr


def assert_accounted_for(reading, ticks):
    """Nothing is invented, and each missing event lies in a gap that was announced in time."""
    assert "byte" in reading.stderr
    found = {(tick.time, tick.n) for tick in reading.ticks}
    assert len(found) == len(reading.ticks) and found <= {(tick.time, tick.n) for tick in ticks}
    for tick in ticks:
        assert (tick.time, tick.n) in found or any(
            gap.start <= tick.time <= (gap.end or tick.time) for gap in reading.gaps
        ), tick
    times = [item.time if isinstance(item, Tick) else item.start for item in reading.stream]
    assert times == sorted(times)


@each_container
@pytest.mark.parametrize("has_stats", [True, False])
def test_cut_anywhere(container, has_stats):
    dat = Ticks(**container, page_size=1024).fill(700, buffers=("", "other"))
    dat.has_stats = has_stats
    data, rng = dat.build(), random.Random(1)
    edges = [at + step for at, size in dat.extents.values() for step in (0, size) if size]
    cuts = [1, 11, 17, 25, *rng.sample(range(len(data)), 15), *edges]
    cuts += [len(data) - back for back in (1, 20, 25, 33, 45, 50, 90)]
    most = 0
    for cut in sorted(set(cuts) - {len(data)}):
        reading = read(data[:cut])
        assert len(reading.ticks) >= most, cut
        most = len(reading.ticks)
        if most:
            assert_accounted_for(reading, dat.ticks)
        else:
            assert_refused(reading, "byte")
    assert most == len(dat.ticks) or container == CONTAINERS["v6"]


@pytest.mark.parametrize("container", ["v7", "zstd", "zlib"])
def test_a_lost_index_is_rebuilt(container):
    dat = Ticks(**CONTAINERS[container]).fill(3000, cpus=(0, 2, 5))
    data = dat.build()
    reading = read(data[: sum(dat.extents["", 5])])
    assert reading.stream == dat.ticks
    assert "cut off" in reading.stderr


@each_container
def test_a_cpu_that_is_missing_is_lost_for_all_time(container):
    dat = Ticks(**container).fill(3000, cpus=(0, 2, 5))
    data = dat.build()
    start, size = dat.extents["", 2]
    reading = read(data[: start + size * 3 // 4])
    partial = [tick for tick in reading.ticks if tick.cpu == 2]
    assert [t for t in reading.ticks if t.cpu == 0] == [t for t in dat.ticks if t.cpu == 0]
    assert reading.gaps == [
        Gap(5, 0, None, 0, "damaged"),
        Gap(2, partial[-1].time, None, 0, "damaged"),
    ]


@pytest.mark.parametrize("container", ["v6", "v7", "zlib"])
def test_part_of_a_page_or_chunk(container):
    dat = Ticks(**CONTAINERS[container]).fill(20, cpus=[0])
    data = dat.build()
    reading = read(data[: dat.extents["", 0][0] + 700])
    assert 0 < len(reading.ticks) < 20
    assert_accounted_for(reading, dat.ticks)


@pytest.mark.parametrize("container", ["v7", "zstd"])
def test_a_writer_that_was_stopped(container):
    """It has yet to fill in the section's size, and the link to the index."""
    dat = Ticks(**CONTAINERS[container]).fill(500)
    data = dat.build()
    data = data[: sum(dat.extents["", 3])]
    section = data.index(dat.pack("HHI", 3, container == "zstd", 1))
    reading = read(replaced(replaced(data, section - 8, bytes(8)), section + 8, bytes(8)))
    assert reading.ticks == dat.ticks
    assert "no index" in reading.stderr


@each_container
@pytest.mark.parametrize("junk", [b"\xff" * 32, bytes(32)], ids=["ones", "zeros"])
def test_reading_resumes_after_corruption(container, junk):
    dat = Ticks(**container).fill(3000, cpus=(0, 1))
    data = dat.build()
    at = dat.extents["", 1][0]
    if "compression" in container:
        at += 4 + 8 + int.from_bytes(data[at + 4 :][:4], "little")
    else:
        at += 4096
    reading = read(replaced(data, at, junk))
    assert_accounted_for(reading, dat.ticks)
    (gap,) = reading.gaps
    assert (gap.cpu, gap.cause) == (1, "damaged") and gap.start and gap.end
    assert f"byte {at}" in reading.stderr


def test_version_6_with_corrupt_metadata():
    dat = Ticks(version=6).fill(300)
    data = dat.build()
    reading = read(replaced(data, data.index(b"1 ticker") - 8, b"\xff" * 8))
    assert reading.stream == [Gap(-1, 0, None, 0, "damaged"), *dat.ticks]


def test_records_with_no_format():
    dat = Ticks()
    dat.tick(100)
    dat.emit_raw(dat.pack("HHi", 999, 0, 1), 200)
    dat.emit_raw(dat.pack("HHi", 998, 0, 1), 300)
    dat.tick(400)
    reading = read(dat.build())
    assert reading.stream == [dat.ticks[0], Gap(0, 100, 400, 2, "damaged"), dat.ticks[1]]
    assert "left out: 2, the first with id 999" in reading.stderr


def test_a_corrupt_format_costs_only_its_own_events():
    dat = Ticks()
    dat.emit(dat.event_type("demo", "bad", [("int", "x")], '"x"'), 50)
    dat.tick(100)
    reading = read(dat.build().replace(b"int x;\toffset", b"int x;\t??????"))
    assert reading.stream == [Gap(0, 0, 100, 1, "damaged"), *dat.ticks]
    assert "format of event 101" in reading.stderr


@pytest.mark.parametrize(
    "offset, new, cause",
    [
        (10, b"8", "versions 6 and 7"),
        (12, b"\x02", "byte order 2"),
        (14, b"\0\0\0\x40", "page size 1073741824"),
        (18, b"lzma", "not zstd, zlib or none"),
    ],
)
def test_a_header_that_we_cannot_follow(offset, new, cause):
    assert_refused(read(replaced(Ticks().fill(3).build(), offset, new)), cause)


def test_too_many_cpus():
    assert_refused(read(Ticks(version=6, cpus=9000).fill(3).build()), "more CPUs")


@each_container
def test_random_bytes_changed(container):
    dat = Ticks(**container, page_size=512).fill(150, buffers=("", "other"))
    data, rng = dat.build(), random.Random(2)
    for _ in range(60):
        changed = bytearray(data)
        for _ in range(rng.choice([1, 3, 20])):
            near_an_end = rng.randrange(-300, 2500)
            changed[rng.choice([near_an_end, rng.randrange(len(data))])] = rng.randrange(256)
        reading = read(bytes(changed))
        assert reading.status == 0 or reading.status == 2 and reading.stderr


def test_a_real_recording_cut():
    data = tool.shared("nfs/clean-6.1.dat").read_bytes()
    whole = read(data).ticks
    for back in 100, 20000, 70000:
        reading = read(data[:-back])
        assert reading.ticks and set(reading.ticks) <= set(whole)
        assert "cut off" in reading.stderr
        assert bool(reading.gaps) == (len(reading.ticks) < len(whole))
