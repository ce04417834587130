"""Recordings that were joined, as by cat, are read whole or refused."""

import gzip
import lzma
import re
import subprocess

import pytest
from dat_ticks import Ticks
from perffile import PerfFile
from tool import FIXTURES, ROOT, report, rules, run


def perf(**form):
    built = PerfFile(**form)
    for time in range(1000, 2000, 10):
        built.sample(time)
        built.end_round()
    return built.build()


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def text(start, header="# tracer: nop\n", count=5):
    lines = (f"dd-7 [000] {start}.{n:06}: demo_event: n={n}\n" for n in range(count))
    return (header + "".join(lines)).encode()


OURS = (FIXTURES / "nfs-clean.dat").read_bytes()
BINARY = {
    "ours": OURS,
    "killed": (ROOT / "tests" / "releases" / "1" / "run-killed.dat").read_bytes(),
    "v6": Ticks(version=6).fill(200).build(),
    "v7": Ticks().fill(200).build(),
    "v7, zlib": Ticks(compression="zlib").fill(200).build(),
    "perf": perf(),
    "perf, piped": perf(pipe=True),
    "perf, big-endian": perf(big_endian=True),
}
PACKERS = [gzip.compress, lzma.compress, zstd]
SEQUELS = {**BINARY, "text": text(1), "gzip": gzip.compress(OURS), "xz": lzma.compress(text(1))}


def assert_refused(data, place):
    done = run("report", "-", stdin=data)
    assert (done.returncode, done.stdout) == (2, "")
    assert re.search(f"standard input: {place}: another .* a file of its own", done.stderr)


@pytest.mark.parametrize("first", BINARY)
def test_whatever_follows_a_binary_recording_is_refused(first):
    for sequel in SEQUELS.values():
        assert_refused(BINARY[first] + sequel, f"byte {len(BINARY[first])}")


@pytest.mark.parametrize("first", BINARY)
def test_padding_and_stray_words_are_no_recording(first):
    alone = report(BINARY[first])["input"]
    for tail in bytes(1), bytes(5000), b"\n", b"Connection to node7 closed.\n":
        assert report(BINARY[first] + tail)["input"]["events"] == alone["events"]
    if "piped" not in first:
        assert report(BINARY[first] + bytes(5000))["input"] == alone
    assert_refused(BINARY[first] + bytes(70_000) + OURS, f"byte {len(BINARY[first]) + 70_000}")


@pytest.mark.parametrize("first", BINARY)
@pytest.mark.parametrize("missing", [10, 900])
def test_also_after_one_that_is_cut_off(first, missing):
    cut = BINARY[first][:-missing]
    assert_refused(cut + OURS, f"byte {len(cut)}")
    assert_refused(cut + text(1, count=9), r"byte \d+")


@pytest.mark.parametrize("sequel", [name for name in SEQUELS if name != "text"])
def test_a_binary_recording_after_text(sequel):
    assert_refused(text(1) + SEQUELS[sequel], "line 7")
    assert_refused(text(1).rstrip() + SEQUELS[sequel], "line 6")


def test_utf16_after_text():
    assert_refused(text(1) + text(2).decode().encode("utf-16"), "line 7")


def test_the_zeros_that_a_crash_leaves_in_a_log_are_no_recording():
    assert report(text(1) + bytes(500) + b"\n" + text(2, header=""))["input"]["events"] == 10


@pytest.mark.parametrize("pack", PACKERS)
def test_packed_streams(pack):
    assert_refused(pack(OURS) * 2, f"byte {len(OURS)}")
    assert_refused(pack(text(2)) + pack(text(1)), "line 7")
    for sequel in OURS, text(2), *(other(OURS) for other in PACKERS if other != pack):
        for first in pack(OURS), pack(text(1)):
            assert_refused(first + sequel, f"byte {len(first)}")


@pytest.mark.parametrize("pack", PACKERS)
def test_one_recording_in_several_streams_is_whole(pack):
    pieces = pack(OURS[:3000]) + pack(b"") + pack(OURS[3000:]) + bytes(512)
    assert report(pieces)["input"] == report(OURS)["input"]


@pytest.mark.parametrize("pack", PACKERS)
def test_a_second_stream_that_is_cut_off_is_told(pack):
    assert "cut off" in report(pack(OURS) + pack(OURS)[:10])["files"][0]["damage"][0]


@pytest.mark.parametrize("header", ["# tracer: nop\n", "cpus=2\n"])
@pytest.mark.parametrize("count", [5, 5000])
def test_two_texts_whose_clock_goes_back(header, count):
    assert_refused(text(2, header, count) + text(1, header, count), f"line {count + 2}")


def test_two_texts_in_order_are_read_with_a_gap_between():
    totals = report(text(1) + text(2))["input"]
    assert (totals["events"], totals["lost"]) == (10, True)


@pytest.mark.parametrize("time, is_gap", [(9, True), (2, False)])
def test_events_past_the_headers_count_are_another_texts_if_much_later(time, is_gap):
    counted = text(1, "# entries-in-buffer/entries-written: 5/5   #P:1\n")
    assert report(counted + text(time, header=""))["input"]["lost"] == is_gap


def test_a_text_that_is_given_twice_counts_once():
    assert report(text(1) * 2)["input"]["events"] == 5


def test_a_header_after_an_excerpt_starts_no_second_recording():
    assert report(text(2, header="") + text(1))["input"]["events"] == 10


def test_text_with_no_header_gives_no_fault_when_joined():
    clean = run("print", FIXTURES / "nfs-clean.dat").stdout
    earlier = re.sub(r" \d+(\.\d{6}: )", r" 1\1", clean)
    assert not rules(report(clean + earlier), "error", "warning")


@pytest.mark.parametrize("command", ["report", "print", "metrics", "top -b", "list regions"])
def test_the_error_names_the_file(tmp_path, command):
    (tmp_path / "both.dat").write_bytes(OURS * 2)
    done = run(*command.split(), "both.dat", cwd=tmp_path)
    assert done.returncode == 2 and f"both.dat: byte {len(OURS)}: " in done.stderr
