"""Several recordings as one job: one clock, peers, folds, and files that are read in turn."""

import gzip
import json
import re
import resource
from pathlib import Path

import pytest
from hosts import Host, grave, judged, link, summary, three_hosts
from tool import page_data, FIXTURES, ROOT, json_lines, only, report, run
from verbstrace import SECOND

RELEASED = ROOT / "tests" / "releases" / "1"


def one_boot():
    """Two ranks of one host, whose offsets to real time were read apart."""
    return Host("a", 1, 500, boot="same"), Host("b", 2, 500, boot="same", clock_error=30)


@pytest.mark.parametrize(
    "born, rule, words",
    [
        (5, "out-of-range", "past the end"),
        (10.2, "completion-error", "too close"),
        (40, "completion-error", "No region in the trace had key 0x201"),
    ],
)
def test_only_a_region_that_existed_is_blamed(tmp_path, born, rule, words):
    a, b, _ = three_hosts()
    link(a, b)
    a.at(10).fail()
    b.at(born).register(length=16)
    (finding,) = judged(tmp_path, a, b)
    assert finding["rule"] == rule and words in finding["message"]


def test_a_finding_on_the_peers_region_says_whose_clock_it_is_on(tmp_path):
    a, b, _ = three_hosts()
    link(a, b)
    b.register().at(5).deregister()
    a.at(10).fail()
    (finding,) = judged(tmp_path, a, b)
    assert Path(finding["object"]["file"]).name == "b.txt"
    assert Path(finding["time_in"]).name == "a.txt" and int(finding["time"]) == 70_010
    text = run("report", "b.txt", "a.txt", cwd=tmp_path).stdout
    assert re.search(r"stale-key at 70010\.\d+ in a\.txt", text)


@pytest.fixture
def a_then_b(tmp_path):
    """By uptime, b would come first."""
    a, b, c = three_hosts()
    a.connect(c).at(5).register().at(10).time_out().at(30).deregister()
    b.at(7).connect(Host("d", 4, 1)).register().at(20).time_out().at(25).deregister()
    return [b.save(tmp_path), a.save(tmp_path)]


def names(records, key="file"):
    return "".join(Path(record[key]).stem for record in records)


def test_hosts_are_ordered_by_real_time_and_keep_their_own_times(a_then_b):
    findings = grave(report(*a_then_b))
    assert names(f["object"] for f in findings) == "ab"
    assert [int(f["time"]) for f in findings] == [70_010, 320]
    assert names(json_lines("print", "-e", "verbs_re*", *a_then_b)) == "abab"
    assert names(json_lines("list", "regions", *a_then_b)) == "ab"
    assert names(json_lines("list", "regions", "--sort", "end", *a_then_b)) == "ba"
    assert re.findall(
        r"(\d+)\.\d+  registered", run("explain", "--key=0x201", *a_then_b).stdout
    ) == [
        "70005",
        "307",
    ]


def test_timelines_have_one_axis(a_then_b):
    events = json.loads(run("export", "-o", "-", *a_then_b).stdout)["traceEvents"]
    starts = {cat: [] for cat in ("finding", "region")}
    for event in events:
        starts.get(event["cat"], []).append(round(event["ts"] / 1e6) - 70_000)
    assert starts["finding"] == [10, 20] and sorted(starts["region"]) == [5, 7]
    data = page_data(*a_then_b)
    assert round(data["length"] / 1e6) == 30
    assert [round(place["time"] / 1e6) for place in data["places"]] == [10, 20]


def test_a_replay_interleaves_hosts(a_then_b):
    frames = run("top", "-b", "-n", "3", *a_then_b).stdout.split("rdmatrace top")[1:]
    assert [frame.count("8.0K") for frame in frames] == [2, 2, 0]


def test_files_of_one_boot_keep_its_clock(tmp_path):
    a, b = one_boot()
    a.at(20).register()
    b.at(10).register()
    files = [a.save(tmp_path), b.save(tmp_path)]
    assert names(json_lines("list", "regions", *files)) == "ba"
    events = json.loads(run("export", "-o", "-", *files).stdout)["traceEvents"]
    assert [e["ts"] // 10**6 for e in events if e["cat"] == "region"] == [520, 510]


@pytest.mark.parametrize("second_from, peak", [(15, 3000), (25, 2000)])
def test_a_peak_adds_up_only_what_was_held_together(tmp_path, second_from, peak):
    a, b, _ = three_hosts()
    a.at(10).register(length=1000).at(20).deregister()
    b.at(second_from).register(length=2000).at(30).deregister()
    assert report(a.save(tmp_path), b.save(tmp_path))["regions"]["peak_bytes"] == peak


def test_what_is_live_when_a_file_ends_is_still_held(tmp_path):
    a, b, _ = three_hosts()
    a.at(10).register(length=1000)
    b.at(20).register(length=2000)
    assert report(a.save(tmp_path), b.save(tmp_path))["regions"]["peak_bytes"] == 3000


def test_the_peak_of_a_long_recording_is_not_lost(tmp_path):
    a, b, _ = three_hosts()
    for i in range(1500):
        a.at(i / 100).register(length=5000 if i == 700 else 10).deregister()
    b.at(1).register(length=1).at(20).deregister()
    assert report(a.save(tmp_path), b.save(tmp_path))["regions"]["peak_bytes"] == 5001


def test_a_key_is_checked_at_the_peer_of_that_time(tmp_path):
    a, b, c = three_hosts()
    link(a, b)
    b.register().at(5).deregister()
    c.register(access=1)
    a.at(10).fail()
    link(a.at(20), c.at(20))
    a.at(30).fail()
    stale, denied = judged(tmp_path, a, b, c)
    assert (stale["rule"], stale["object"]["host"]) == ("stale-key", "b")
    assert (denied["rule"], denied["object"]["host"]) == ("access-denied", "c")


def test_peers_are_found_by_lid(tmp_path):
    a, b, _ = three_hosts()
    a.connect(b, gid="-", dest_gid="-", lid=1, dest_lid=2)
    b.connect(a, dest_gid="-", lid=2, dest_lid=1).register().deregister()
    a.at(10).fail()
    assert summary(judged(tmp_path, a, b)) == [("stale-key", 1)]


@pytest.mark.parametrize("resets, errors", [("", 1), ("ab", 2), ("b", 2), ("a", 2)])
def test_a_failure_is_an_echo_only_within_one_life_of_each_end(tmp_path, resets, errors):
    a, b, _ = three_hosts()
    link(a, b)
    b.at(10).fail("LOC_LEN_ERR", opcode="RECV")
    for host, peer in (a, b), (b, a):
        if host.name in resets:
            host.at(20).connect(peer)
    a.at(600).time_out()
    assert len(judged(tmp_path, a, b)) == errors


def test_a_reconnect_within_the_skew_is_paired_by_nearness(tmp_path):
    a, b = Host("a", 1, 900), Host("b", 2, 50, clock_error=0.05)
    link(a, b)
    b.at(10).fail("LOC_LEN_ERR", opcode="RECV")
    link(a.at(20), b.at(20))
    a.at(20.01).time_out()
    assert len(judged(tmp_path, a, b)) == 2


def test_quick_reconnects_are_paired_by_counting(tmp_path):
    """The clocks are three lives apart, so by time the time-out would be an echo."""
    a, b = Host("a", 1, 900), Host("b", 2, 50, clock_error=0.03)
    for life in range(8):
        link(a.at(1 + life / 100), b.at(1 + life / 100))
        if life == 2:
            b.fail("LOC_LEN_ERR", opcode="RECV")
            a.fail("REM_INV_REQ_ERR", opcode="SEND")
        if life == 5:
            a.time_out()
    statuses = [re.search(r"status (\d+)", f["message"])[1] for f in judged(tmp_path, a, b)]
    assert sorted(statuses) == ["1", "12"]


@pytest.mark.parametrize("psns, rule", [((0, 0), "completion-error"), ((7, 9), "access-denied")])
def test_a_qp_of_another_time_is_no_peer_unless_its_numbers_prove_it(tmp_path, psns, rule):
    a, b, _ = three_hosts()
    a.connect(b, psn=psns[0], dest_psn=psns[1]).at(10).fail()
    b.register().at(3600).connect(a, psn=psns[1], dest_psn=psns[0], access=1)
    assert summary(judged(tmp_path, a, b)) == [(rule, 1)]


def test_a_restarted_peer_in_a_file_of_its_own(tmp_path):
    a, b, _ = three_hosts()
    successor = Host("b2", 2, 300, boot="b")
    link(a, b)
    b.at(9.4).killed(b.pid)
    a.at(10).time_out()
    successor.at(10.2).connect(a)
    assert summary(judged(tmp_path, a, b, successor)) == [("process-died", 1)]


def test_two_deaths_are_two_findings_though_one_line_registered_the_keys(tmp_path):
    a, b, c = three_hosts()
    for qpn, peer in (0x11, b), (0x12, c):
        peer.register(stack=1).killed(peer.pid)
        peer.pid += 10
        link(a.at(5), peer.at(5), qpn)
    a.at(10).fail().fail(qpn=0x12)
    assert summary(judged(tmp_path, a, b, c)) == [("stale-key", 1)] * 2


def test_the_finding_past_the_bound_says_that_it_mixes_peers(tmp_path):
    a, b, _ = three_hosts()
    for qpn in range(203):
        a.connect(b, qpn, dest_gid=f"::{qpn:x}:1").time_out(qpn=qpn)
    *apart, mixed = judged(tmp_path, a)
    assert summary(apart) == [("completion-error", 1)] * 200
    assert mixed["count"] == 3 and "blame something else" in mixed["message"]


def test_a_later_failure_is_not_the_cause_of_an_earlier_one(tmp_path):
    a, b, _ = three_hosts()
    link(a, b)
    a.at(10).time_out()
    b.at(600).fail("LOC_LEN_ERR", opcode="RECV")
    assert len(judged(tmp_path, a, b)) == 2


def test_where_both_ends_time_out_the_first_is_the_finding(tmp_path):
    a, b, _ = three_hosts()
    link(a, b)
    a.at(10).time_out()
    b.at(20).time_out()
    (finding,) = judged(tmp_path, a, b)
    assert finding["object"]["host"] == "a"


def test_each_dead_peer_is_one_finding_whoever_waits_for_it(tmp_path):
    a, b, c = three_hosts()
    d = Host("d", 4, 10)
    a.connect(c).connect(c, 0x12).connect(d, 0x13)
    b.connect(c)
    a.at(11).time_out().time_out(qpn=0x12, opcode="SEND").at(600).time_out(qpn=0x13)
    b.at(10).time_out()
    first, second = judged(tmp_path, a, b)
    assert (first["count"], first["object"]["host"]) == (3, "b") and "::3" in first["message"]
    assert second["count"] == 1 and "::4" in second["message"]


@pytest.mark.parametrize(
    "second_key, expected", [(0x201, [2]), (0x999, [1, 1])], ids=["both sound", "one unknown"]
)
def test_refusals_fold_only_with_one_explanation(tmp_path, second_key, expected):
    a, b, _ = three_hosts()
    link(a, b)
    link(a, b, 0x12)
    b.register()
    a.at(10).fail().at(20).fail(qpn=0x12, rkey=second_key)
    assert [f["count"] for f in judged(tmp_path, a, b)] == expected


@pytest.mark.parametrize(
    "qp_access, region_access, opcode, counts",
    [(7, 1, "RDMA_WRITE", [2]), (1, 7, "RDMA_WRITE", [1, 1]), (7, 1, "RDMA_READ", [1, 1])],
    ids=["same", "the QP lacks it", "another flag"],
)
def test_denials_fold_only_with_one_cure(tmp_path, qp_access, region_access, opcode, counts):
    a, b, _ = three_hosts()
    link(a, b)
    link(a, b, 0x12, access=qp_access)
    b.register(access=1).register(0x301, access=region_access)
    a.at(10).fail().at(20).fail(qpn=0x12, rkey=0x301, opcode=opcode)
    assert summary(judged(tmp_path, a, b)) == [("access-denied", count) for count in counts]


@pytest.mark.parametrize("second_site, counts", [(1, [2]), (2, [1, 1]), (0, [1, 1])])
def test_one_call_site_is_one_finding_on_every_host(tmp_path, second_site, counts):
    a, b, _ = three_hosts()
    a.register(stack=1).exited(a.pid)
    b.at(1).register(stack=second_site).exited(b.pid)
    assert summary(judged(tmp_path, a, b)) == [("region-leak", count) for count in counts]


def test_the_same_numbers_on_two_hosts_are_not_one_fault(tmp_path):
    twins = [Host(name, 1, 100).register().exited(1) for name in "ab"]
    assert summary(judged(tmp_path, *twins)) == [("region-leak", 1)] * 2


@pytest.mark.parametrize("is_one_file", [False, True])
def test_the_first_of_very_many_failures_is_the_first(tmp_path, is_one_file):
    """One file judges the old ones early. They share a QP only to save time."""
    a, b = one_boot()
    b = a if is_one_file else b
    a.connect(b, 0x11, 0x12)
    b.connect(a, 0x12, 0x11).register().deregister()
    a.at(10).fail()
    for time in 11, 200:
        a.lines += [a.at(time).fail().lines.pop()] * 4500
    (finding,) = judged(tmp_path, *dict.fromkeys([a, b]))
    assert (finding["rule"], finding["count"], int(finding["time"])) == ("stale-key", 9001, 510)


@pytest.mark.parametrize("empty_for, expected", [(0.3, [("rnr-stall", 1)]), (0.001, [])])
def test_a_stall_is_measured_by_the_peers_file(tmp_path, empty_for, expected):
    a, b = one_boot()
    link(a, b)
    posted = a.at(10).now
    b.at(10 + empty_for).does("refill", qpn=0x11, empty_since=posted - SECOND)
    b.at(12).does("refill", qpn=0x11, empty_since=b.now - SECOND)
    a.at(10.4).fail("SUCCESS", reason="SLOW", opcode="SEND", posted=posted, rnr_naks=-1)
    assert summary(judged(tmp_path, a, b)) == expected


@pytest.mark.parametrize("unmapped_at, expected", [(5, [("use-after-unmap", 1)]), (15, [])])
def test_a_write_into_memory_that_another_file_unmapped(tmp_path, unmapped_at, expected):
    a, b = one_boot()
    link(a, b)
    b.register().at(unmapped_at).does("unmap").at(20).deregister()
    b.at(30).register()
    for time, address in (1, 0x10000), (9, 0x11000), (10, 0x10000), (40, 0x10000):
        a.at(time).fail("SUCCESS", reason="DONE", remote_addr=address)
    assert summary(judged(tmp_path, a, b)) == expected


def test_many_echoes_wait_for_a_death_that_is_told_after_them(tmp_path):
    a, b = one_boot()
    a.connect(b, 0x11, 0x12).add("qp", proc=2, qpn=0x12, gid=b.gid, dest_gid=a.gid, dest_qpn=0x11)
    died = a.at(5).now
    a.lines += [a.at(10).time_out().lines.pop()] * 9000
    a.at(11).killed(2, alive_until=died, dead_by=died)
    assert summary(judged(tmp_path, a)) == [("process-died", 9000)]


def test_a_peer_that_is_piped_in_or_packed_can_be_asked(tmp_path):
    a, b, _ = three_hosts()
    link(a, b)
    b.register().deregister()
    sender = a.at(10).fail().save(tmp_path)
    (tmp_path / "b.gz").write_bytes(gzip.compress(str(b).encode()))
    for result in report(str(b), sender), report(sender, tmp_path / "b.gz"):
        assert summary(grave(result)) == [("stale-key", 1)]


def test_more_files_than_descriptors_give_one_finding_with_its_evidence():
    alone = only(report(RELEASED / "run.dat"), "stale-key")
    done = run(
        "report",
        "--json",
        *[RELEASED / "run.dat"] * 100,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)),
    )
    finding = only(json.loads(done.stdout), "stale-key")
    assert (finding["count"], finding["evidence"]) == (100, alone["evidence"])


def test_a_closed_file_still_names_its_tasks_and_symbols():
    alone = only(report(FIXTURES / "rnr-exhausted.dat"), "rnr-exhausted")
    both = report(FIXTURES / "rnr-exhausted.dat", FIXTURES / "nfs-clean.dat")
    assert only(both, "rnr-exhausted")["evidence"] == alone["evidence"]


def test_a_missing_file_is_refused_before_anything_is_written(tmp_path):
    done = run("export", "-o", "-", FIXTURES / "nfs-clean.dat", tmp_path / "missing")
    assert done.returncode == 2 and "missing: cannot open" in done.stderr
    assert '"region"' not in done.stdout
