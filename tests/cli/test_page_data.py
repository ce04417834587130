"""What the page is told of a job. tests/browser checks how it is shown. These traces are built."""

import shlex

import pytest
import scenes
from drivertrace import DriverTrace
from ranks import others
from storagetrace import Storage
from test_ranks_waits import all_to_all
from tool import page_data, report, run
from verbstrace import SECOND, VerbsTrace

ROOT, UNSEEN = -1, -2


def data_of(folder, job, *options):
    return page_data(scenes.saved(folder / "job", job), *options)


def arrows(data, kind):
    """For each rank in the one graph, the rank that it hangs on, and the weight."""
    [tree] = data["job"]["trees"]
    ranks = [data["job"]["processes"][place][0] for place in tree["branches"][::3]]
    hangs = zip(ranks, tree["branches"][1::3], tree["branches"][2::3])
    assert tree["kind"] == kind
    return {rank: (ranks[on] if on >= 0 else on, weight) for rank, on, weight in hangs}


def test_each_waiter_hangs_on_the_peer_nearest_to_the_root(tmp_path):
    graph = arrows(data_of(tmp_path, scenes.hung()), "stall")
    assert len(graph) == 32 and graph[13] == (ROOT, 0)
    assert [graph[rank] for rank in (11, 12, 14, 15)] == [(12, 0), (13, 1), (13, 0), (14, 0)]


def test_a_rank_with_no_recording_is_an_unseen_root(tmp_path):
    graph = arrows(data_of(tmp_path, others(scenes.hung(), 13)), "stall")
    assert [rank for rank, (on, _) in graph.items() if on < 0] == [12, 14]
    assert graph[12][0] == UNSEEN


def test_a_cycle_follows_the_messages(tmp_path):
    data = data_of(tmp_path, scenes.in_a_cycle())
    assert arrows(data, "stall") == {0: (ROOT, 0)} | {rank: (rank - 1, 0) for rank in range(1, 5)}
    assert data["job"]["trees"][0]["closesCircle"] == 4


def test_a_late_rank_is_the_root_of_those_that_waited_for_it(tmp_path):
    graph = arrows(data_of(tmp_path, all_to_all(waits=10, longest_wait=SECOND * 4 // 10)), "late")
    assert graph.pop(2) == (ROOT, 0) and set(graph.values()) == {(2, 3 * SECOND)}


def test_a_death_is_the_root_of_its_victims(tmp_path):
    graph = arrows(data_of(tmp_path, scenes.killed()), "fall")
    assert [graph[rank][0] for rank in (13, 12, 11)] == [ROOT, 13, 12] and len(graph) == 32


def test_no_graph_without_its_finding(tmp_path):
    assert not data_of(tmp_path, scenes.hung(), "--ignore", "hang")["job"]["trees"]


def test_a_healthy_job_marks_nothing(tmp_path):
    job = data_of(tmp_path, scenes.slow_pair(16, pair=None))["job"]
    assert not job["trees"] and not job["map"]["slow"] and len(job["map"]["cells"]) == 5 * 32


def test_ranks_that_are_dealt_round_the_hosts_are_grouped_by_host(tmp_path):
    job = data_of(tmp_path, scenes.slow_pair(8, (2, 3), host_of=lambda rank: rank % 2))["job"]
    ranks = [process[0] for process in job["processes"]]
    assert ranks == [0, 2, 4, 6, 1, 3, 5, 7]
    slow = job["map"]["slow"]
    assert [(ranks[a], ranks[b]) for a, b in zip(slow[::5], slow[1::5])] == [(2, 3), (3, 2)]
    assert sum(job["map"]["cells"][3::5]) == job["bytes"] == 16 * 64_000


def test_each_spell_of_link_trouble_has_its_time():
    t = Storage()
    for seconds in 20, 7:
        t.wait(50).port("DOWN")
        t.wait(seconds).port("ACTIVE")
    t.wait(50).port("DOWN")
    t.wait(3).port("ACTIVE", dev="mlx5_1")
    [place] = page_data("-", stdin=t.text())["places"]
    spells = [(round((end - start) / 1e6), is_open) for start, end, is_open in place["episodes"]]
    assert spells == [(20, False), (7, False), (3, True)]


def test_a_finding_that_is_brought_up_to_date_gains_no_length():
    t = DriverTrace()
    t.cycles(8, to=20480)
    t.idle(30)
    data = page_data("-", stdin=t.dat())
    assert data["report"]["findings"][0]["rule"] == "rnr-stall"
    [[start, end, is_open]] = data["places"][0]["episodes"]
    assert start == end and not is_open


def test_of_too_many_occurrences_the_last_is_kept():
    trace = VerbsTrace()
    for qpn in range(0x100, 0x100 + 300):
        trace.add("qp", qpn=qpn, dest_qpn=0x5000 + qpn).wait(1).request(
            qpn=qpn, status="RETRY_EXC_ERR"
        )
    place = page_data("-", stdin=str(trace))["places"][0]
    assert place["lacksEpisodes"] and place["lacksObjects"] and len(place["episodes"]) == 256
    assert round(place["episodes"][-1][0] / 1e6) == 300


def test_only_the_life_of_a_qp_that_failed_is_marked():
    trace = (
        VerbsTrace().add("qp", qpn=0x11, dest_gid="::2").wait(5).add("qp", qpn=0x11, state="RESET")
    )
    trace.add("qp", qpn=0x11, dest_gid="::3").wait(5).request(qpn=0x11, status="RETRY_EXC_ERR")
    [table] = page_data("-", stdin=str(trace))["tables"]
    assert [row[1] for row in sorted(table["rows"])] == [[], [0]]


def test_a_long_table_keeps_the_costliest_rows_and_those_of_findings():
    trace = VerbsTrace()
    for qpn in range(0x1000, 0x1000 + 17_000):
        trace.add("qp", qpn=qpn, dest_qpn=qpn)
        trace.add("rdmatrace_traffic", qpn=qpn, requests=1, bytes=1 << 30 if qpn == 0x3000 else 8)
    trace.request(qpn=0x5000, status="RETRY_EXC_ERR")
    [table] = page_data("-", stdin=str(trace))["tables"]
    rows = {row[4]: row for row in table["rows"]}
    assert (table["count"], len(rows)) == (17_000, 4_000)
    assert 1 << 30 in rows[0x3000] and rows[0x5000][1] == [0]


@pytest.mark.parametrize("scene", [scenes.in_a_cycle, lambda: others(scenes.hung(), 13)])
def test_the_command_of_a_finding_with_no_object_prints_its_evidence(tmp_path, scene):
    hang = report(scenes.saved(tmp_path / "job", scene()))["findings"][0]
    assert "rdmatrace_pulse" in run(*shlex.split(hang["explain"])[1:]).stdout
