"""A long file is read ahead on other cores. That must give just what one core gives."""

import gzip
import os
import random

import pytest

import tool
from dat_ticks import CONTAINERS, START
from datfile import DatFile

USES = 12_000  # of four events each, so that some 15 batches follow the start
LATE = 9_000

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two cores")


def on_one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def alike(*args, **options):
    ahead, alone = tool.run(*args, **options), tool.run(*args, preexec_fn=on_one_core, **options)
    assert (ahead.returncode, ahead.stderr) == (alone.returncode, alone.stderr)
    assert ahead.stdout.splitlines() == alone.stdout.splitlines()
    return ahead


def report_alike(path):
    alike("report", "--json", path)
    alike("list", "regions", "--csv", path)
    return tool.report(path)


def steps(use):
    """The use that is LATE is unmapped while it is still valid."""
    ending = [] if use == LATE else ["reminv" if use else "localinv"]
    return ["map", "fastreg", *ending, "unmap"]


def lines(uses=USES):
    return [
        f"{f'worker/{use % 700}':>16}-{use % 700:<5} [{use % 3:03}] {100 + use // 50}."
        f"{use % 50:02}{step:04}: xprtrdma_mr_{name}: task:{use:08x}@00000001 mr.id=7 nents=1"
        f" 4096@0x{use:08x}00001000:0x{0xB00 + use % 256:08x} (TO_DEVICE)\n"
        for use in range(uses)
        for step, name in enumerate(steps(use))
    ]


def written(folder, text, name="long.txt"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else "".join(text).encode())
    return folder / name


def recording(lose_every=None, padding=1, **options):
    dat = DatFile(**options)
    fields = [("u32", name) for name in "task_id client_id mr_id nents handle length".split()]
    fields.append(("u8", f"padding[{padding}]"))
    types = {
        name: dat.event_type("rpcrdma", f"xprtrdma_mr_{name}", fields + [("u64", "offset")], '""')
        for name in [*steps(0), "reminv"]
    }
    for use in range(USES):
        if lose_every and use > LATE + 100 and use % lose_every == 0:
            dat.lose(use % 3, 5)
        for step, name in enumerate(steps(use)):
            values = dict(task_id=use, mr_id=7, handle=0xB00 + use % 256, length=4096)
            dat.emit(types[name], START + use * 10_000 + step, use % 3, **values)
    return dat


def test_text_comes_whole_with_its_fault(tmp_path):
    result = report_alike(written(tmp_path, lines()))
    assert result["input"]["events"] == USES * 4 - 1
    assert len(tool.rules(result, "error")) == 1


def test_a_pipe_gives_what_a_file_gives(tmp_path):
    path = written(tmp_path, lines())
    piped, whole = tool.report(path.read_bytes()), tool.report(path)
    assert (tool.rules(piped), piped["regions"]["uses"]) == (tool.rules(whole), USES)


@pytest.mark.parametrize("count", [16383, 16384, 16385, 17800, 18432, 18433])
def test_it_may_end_anywhere(tmp_path, count):
    path = written(tmp_path, "".join(lines(5000)[:count]).rstrip().encode())
    assert report_alike(path)["input"]["events"] == count


@pytest.mark.parametrize(
    "between",
    [
        "CPU:1 [LOST 5 EVENTS]\n",
        "Some words about it.\n",
        "a-1 [000] 1.000000: xprtrdma_mr_map: in no known layout\n",
    ],
)
def test_a_gap_before_each_event_keeps_its_place(tmp_path, between):
    text = lines(6000)
    text[16_000:] = [between + line for line in text[16_000:]]
    assert report_alike(written(tmp_path, text))["input"]["events"] >= 24_000


def test_lines_longer_than_a_batch(tmp_path):
    text = lines()
    for number, length in {20_000: 150_000, 20_001: 3_000_000, 30_000: 196_000}.items():
        text[number] = text[number].replace("(TO_DEVICE)", "x" * length)
    assert report_alike(written(tmp_path, text))["input"]["events"] == len(text)


def test_a_late_header_counts_from_where_it_stands(tmp_path):
    text = lines()
    text.insert(40_000, "# entries-in-buffer/entries-written: 9000/9000   #P:3\n")
    assert "its header counts 9000 events" in alike("report", written(tmp_path, text)).stderr


def test_an_error_in_the_middle_fails_the_run(tmp_path):
    text = lines()
    text[30_000] = "x" * (17 << 20) + "\n"
    done = alike("report", written(tmp_path, text))
    assert done.returncode == 2 and "line 30001 is longer than the limit" in done.stderr


def test_packed_text_that_is_cut_off_says_so(tmp_path):
    packed = gzip.compress("".join(lines()).encode(), 1)
    assert "cut" in alike("report", written(tmp_path, packed[: len(packed) * 2 // 3])).stderr


def test_a_limit_stops_the_threads_that_read_ahead(tmp_path):
    text = [
        f"a-1 [000] {mr}.5: xprtrdma_mr_map: mr.id={mr} nents=1 4096@0x1000:0x{mr << 8:08x} (\n"
        for mr in range(1, 80_000)
    ]
    limit = {**os.environ, "RDMATRACE_READ_MAX_REGIONS": "20000"}
    done = alike("report", written(tmp_path, text), env=limit)
    assert done.returncode == 2 and "more than 20,000 regions" in done.stderr


@pytest.mark.parametrize("options", [CONTAINERS["v6"], CONTAINERS["zstd"], dict(big_endian=True)])
def test_a_recording_comes_whole_with_its_fault_and_gaps(tmp_path, options):
    result = report_alike(recording(lose_every=50, **options).write(tmp_path / "long.dat"))
    assert result["input"]["events"] == USES * 4 - 1
    assert len(tool.rules(result, "error")) == 1


def test_no_page_is_lost_when_the_thread_that_reads_them_ends(tmp_path):
    dat = recording(padding=200, version=6)  # over 8 MiB, so that it has one
    result = report_alike(dat.write(tmp_path / "long.dat"))
    assert result["input"]["events"] == USES * 4 - 1
    assert len(tool.rules(result, "error")) == 1


@pytest.mark.parametrize("container", ["v6", "zstd"])
def test_late_damage_is_told_in_order(tmp_path, container):
    dat = recording(**CONTAINERS[container])
    data, rng = bytearray(dat.build()), random.Random(1)
    for start, size in dat.extents.values():
        for _ in range(12):
            at = start + rng.randrange(size // 2, size - 64)
            data[at : at + 64] = b"\xff" * 64
    path = written(tmp_path, bytes(data), "long.dat")
    assert report_alike(path)["input"]["events"] < USES * 4 - 1
    assert "corrupt" in tool.run("report", path).stderr
