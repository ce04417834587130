"""diff on programs that really ran: on the stand-in provider, and on the software NIC."""

import resource
import shutil
import subprocess

import pytest
import softnic
import tool
from diffs import brief, compare, functions
from standin import PROGRAMS, needs_standin

pytestmark = needs_standin


def record(path, *options, program=PROGRAMS / "diff_cases", before=(), **settings):
    variables = [f"CASE_{name.upper()}={value}" for name, value in settings.items()]
    command = [*before, "env", *variables, program, "work"]
    done = tool.run("run", "--quiet", "-o", path, *options, "--", *command)
    assert done.returncode == 0, done.stderr
    return path


def untimed(result):
    """How long things took is up to the machine."""
    return [d for d in brief(result) if not d[0].endswith("_us")]


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    return record(tmp_path_factory.mktemp("good") / "good.dat")


@pytest.mark.parametrize("options", [[], ["--all"]], ids=["run", "run --all"])
def test_two_good_runs(tmp_path, good, options):
    again = record(tmp_path / "again.dat", *options)
    assert not brief(compare(good, again)) and not brief(compare(again, good))


@pytest.mark.parametrize(
    "setting, expected, place",
    [
        ({"timeout": 18}, ("timeout", 14, 18), "open_channel"),
        ({"mtu": 3}, ("mtu", 4096, 1024), "open_channel"),
        ({"depth": 128}, ("max_send_wr", 64, 128), "open_channel"),
        ({"registrations": 50}, ("registrations", 5, 50), "stage_buffers"),
        ({"batches": 30}, ("requests", 96, 960), "open_channel"),
    ],
)
def test_a_changed_setting(tmp_path, good, setting, expected, place):
    result = compare(good, record(tmp_path / "bad.dat", **setting))
    assert untimed(result) == [expected] and place in functions(result["differences"][0])


def test_completions_that_come_late(tmp_path):
    """They take 40 ms. So many quick ones leave the machine no say in their percentiles."""
    quick, late = record(tmp_path / "quick.dat", batches=300), record(tmp_path / "late.dat", late=1)
    assert "latency_us" in [attribute for attribute, *_ in brief(compare(quick, late))]


@pytest.mark.skipif(not shutil.which("strip"), reason="strip is missing")
def test_a_copy_with_another_name_and_no_symbols(tmp_path, good):
    copy = tmp_path / "copy"
    subprocess.run(["strip", "-o", copy, PROGRAMS / "diff_cases"], check=True)
    same = record(tmp_path / "same.dat", program=copy)
    changed = record(tmp_path / "changed.dat", program=copy, timeout=18, registrations=50)
    assert not brief(compare(good, same))
    assert untimed(compare(same, changed)) == [("timeout", 14, 18), ("registrations", 5, 50)]
    assert [d[0] for d in untimed(compare(good, changed))] == ["timeout", "registrations"]


@pytest.mark.skipif(not shutil.which("prlimit"), reason="prlimit is missing")
def test_a_lower_memlock_limit(tmp_path, good):
    (device,) = (e for e in tool.json_lines("print", good) if e["event"] == "verbs_device")
    if device["fields"]["memlock"] != resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] or (
        device["fields"]["memlock"] <= 4096
    ):
        pytest.skip("no memlock limit applies here")
    bad = record(tmp_path / "bad.dat", before=["prlimit", "--memlock=4096"])
    assert brief(compare(good, bad)) == [("memlock", device["fields"]["memlock"], 4096)]


@softnic.needs("ibv_rc_pingpong")
def test_both_ends_of_a_real_tool(tmp_path):
    def pingpong(name, *options):
        (tmp_path / name).mkdir()
        trace = tmp_path / name / "%p.dat"
        command = softnic.tracing(trace, "ibv_rc_pingpong", "-e", "-n", 5, *options)
        assert [end.returncode for end in softnic.pair(command, command)] == [0, 0]
        return tmp_path / name

    first = pingpong("first")
    assert not brief(compare(first, pingpong("second")))
    assert brief(compare(first, pingpong("other", "-m", 512))) == [("mtu", 1024, 512)]
    text = tool.run("print", first).stdout
    assert "fw_ver=16.35.1000" in text and "rate=100000" in text
