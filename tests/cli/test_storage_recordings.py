"""Real storage recordings in every output, and with parts of them left out."""

import json
import random
import re
import shlex

import pytest
from tool import FIXTURES, json_lines, only, report, rules, run

HEALTHY, NVME_CUT, NFS_CUT = (
    FIXTURES / f"storage-{name}.dat" for name in ("healthy", "nvme-cut", "nfs-cut")
)
STORAGE_RULES = {"connection-lost", "connect-failed", "slow-io", "link-trouble", "hang"}


def lines_of(path):
    lines = run("print", path).stdout.splitlines(keepends=True)
    return [line for line in lines if not re.search(" (mr_|probe_|hrtimer_|rdmatrace_reg)", line)]


def alarms(lines):
    return STORAGE_RULES & set(rules(report("".join(lines)), "error", "warning"))


@pytest.mark.parametrize("seed", range(8))
def test_no_part_of_a_healthy_recording_gives_an_alarm(seed):
    dice, lines = random.Random(seed), lines_of(HEALTHY)
    for _ in range(10):
        start, end = sorted(dice.sample(range(len(lines)), 2))
        assert not alarms(lines[start : end + 1]), (start, end)
        assert not alarms([*lines[:start], "CPU:0 [LOST 9 EVENTS]\n", *lines[end:]]), (start, end)


@pytest.mark.parametrize("path", [HEALTHY, NVME_CUT, NFS_CUT], ids=lambda path: path.stem)
def test_events_in_any_order_do_no_harm(path):
    dice, lines = random.Random(1), lines_of(path)
    heads, events = zip(*(re.match(r"(.*?\d: )(.*)", line, re.S).groups() for line in lines))
    for _ in range(5):
        text = "".join(head + dice.choice(events) for head in heads)
        result = report(text)
        listed = json_lines("list", "connections", "-", stdin=text)
        assert len(listed) == result["connections"]["count"]
        assert all(peer["up"] <= len(listed) for peer in result["connections"]["peers"])


def test_the_servers_events_alone_show_the_outage_too():
    of_client = re.compile(r"src=198.51.100.1:|local=198.51.100.1:| nvme_|rdmatrace_client|rxe_c")
    lines = [line for line in lines_of(NVME_CUT) if not of_client.search(line)]
    lost = only(report("".join(lines)), "connection-lost")
    assert lost["object"]["peer"] == "198.51.100.1" and "this host's" in lost["message"]


def test_the_command_for_an_outage_prints_all_of_it():
    command = only(report(NVME_CUT), "connection-lost")["explain"]
    text = run(*shlex.split(command)[1:]).stdout
    assert text.index("cm_disconnect") < text.index("ESTABLISHED")


def test_nvme_commands_print_as_the_kernel_has_them():
    text = run("print", NVME_CUT, "-e", "nvme_*").stdout
    assert re.search(r"nvme0: disk=nvme0c0n1, qid=1, .* cmd=\(nvme_cmd_read slba=\d+, len=\d", text)
    assert re.search(r"nvme0: qid=0, .* cmd=\(nvme_admin_keep_alive cdw10=00 ", text)


def test_the_write_pad_is_no_part_of_the_exposure():
    timing = report(HEALTHY)["timing"]
    (pad,) = [row for row in json_lines("list", "regions", HEALTHY) if row["len"] == 4]
    assert pad["exposure_us"] > timing["exposure"]["max_us"]
    assert all(region["len"] > 4 for region in timing["longest_regions"])


def test_a_connection_has_a_story_and_a_track(tmp_path):
    lost = [row for row in json_lines("list", "connections", NFS_CUT) if row["outcome"] == "lost"]
    story = run("explain", NFS_CUT, "--qp", lost[0]["qpn"]).stdout
    assert "Connection" in story and "it disconnects" in story
    assert run("export", NFS_CUT, "-o", tmp_path / "out.json").returncode == 0
    events = json.loads((tmp_path / "out.json").read_text())["traceEvents"]
    assert "Connections with 198.51.100.2:20049" in json.dumps(events)
    assert run("report", NFS_CUT, "--html", tmp_path / "page.html").returncode == 1
    assert "connection-lost" in (tmp_path / "page.html").read_text()
