"""Which rank began it. These traces are built, not recorded."""

import signal

import pytest
from ranks import Rank, judge, others, pass_round, ring, verdicts
from tool import only, rules, run

RANK_2_DIED = [("error", "process-died", "2")]


def killed_job(count=4, **options):
    job = pass_round(ring(count, **options))
    for rank in job:
        rank.register()
    job[2].at(5).dies()
    for rank in others(job, 2):
        rank.at(6).stopped(since=5)
    return job


def test_ranks_that_the_launcher_stops_are_echoes(tmp_path):
    result = judge(tmp_path, killed_job())
    assert rules(result) == ["process-died"]
    death = only(result, "process-died")
    assert death["object"]["rank"] == 2 and death["object"]["host"] == "n2"
    for words in "SIGKILL", "at 2027-01-15 08:00:05.000 UTC", "Ranks 0-1, 3 were told to stop":
        assert words in death["message"]
    assert {rank["rank"]: rank["signal"] for rank in result["job"]["ranks"]} == {
        0: 15,
        1: 15,
        2: 9,
        3: 15,
    }


def test_the_report_opens_with_the_job(tmp_path):
    judge(tmp_path, killed_job())
    opening = " ".join(run("report", tmp_path).stdout.split("error: ")[0].split())
    assert "Job 7 Ranks 4, on 4 hosts Ended rank 2: killed by SIGKILL" in opening
    assert "First fault process-died, rank 2 on n2, at 2027-01-15 08:00:05.000 UTC" in opening


@pytest.mark.parametrize("apart", [0, 0.3, 1.2])
def test_a_job_that_is_stopped_as_a_whole_has_no_culprit(tmp_path, apart):
    job = pass_round(ring())
    for rank in job:
        rank.at(6 + rank.rank * apart).stopped(since=5.99 + rank.rank * apart)
    assert not verdicts(tmp_path, job)
    assert judge(tmp_path, job)["verdict"]["result"] == "inconclusive"


def test_nor_has_one_that_is_killed_as_a_whole(tmp_path):
    job = pass_round(ring())
    for rank in job:
        rank.at(6 + rank.rank / 3).dies()
    assert not verdicts(tmp_path, job)


def test_time_outs_while_a_job_is_being_stopped_are_no_fault(tmp_path):
    job = pass_round(ring())
    for rank in others(job, 0):
        rank.at(6).stopped(since=5.99)
    job[0].at(6).add("rdmatrace_signal", sent=job[0].now).at(7).times_out_on(job[1]).exits(1)
    assert not verdicts(tmp_path, job)


def test_one_rank_that_gets_sigterm_alone_is_the_cause(tmp_path):
    job = pass_round(ring())
    job[2].at(5).dies(signal.SIGTERM)
    for rank in others(job, 2):
        rank.at(12).stopped(since=5)
    assert verdicts(tmp_path, job) == RANK_2_DIED


def test_a_failure_after_the_work_is_done_took_nobody_along(tmp_path):
    job = pass_round(ring())
    for rank in job:
        for peer in rank.rank - 1, rank.rank + 1:
            rank.at(4).does("qp_destroy", qpn=0x100 + peer % 4)
    job[2].at(5).exits(1)
    for rank in others(job, 2):
        rank.at(6).stopped("RUNNING")
    assert not verdicts(tmp_path, job)


def test_a_rank_that_dies_before_its_first_qp(tmp_path):
    job = [Rank(rank, 3) for rank in range(3)]
    job[0].join(job[1])
    job[2].at(1).exits(3)
    for rank in job[:2]:
        rank.at(2).stopped("SLEEPING", since=0.5)
    assert "exited with status 3" in only(judge(tmp_path, job), "process-died")["message"]


@pytest.mark.parametrize("doing, expected", [("POLLING", RANK_2_DIED), ("RUNNING", [])])
def test_a_rank_that_leaves_early_with_status_0(tmp_path, doing, expected):
    job = pass_round(ring())
    job[2].at(5).exits()
    for rank in others(job, 2):
        rank.at(6).stopped(doing, since=5)
    assert verdicts(tmp_path, job) == expected


@pytest.mark.parametrize("has_launcher", [True, False])
@pytest.mark.parametrize("cleans_up", [True, False])
def test_time_outs_that_follow_from_time_outs_fold_too(tmp_path, has_launcher, cleans_up):
    job = pass_round(ring(6, has_launcher))
    job[5].at(5).dies(signal.SIGSEGV)
    for rank in reversed(job[:5]):
        rank.at(10 - rank.rank).times_out_on(job[rank.rank + 1])
        if cleans_up:
            rank.does("qp_destroy", qpn=0x100 + (rank.rank - 1) % 6)
        rank.exits(1)
    result = judge(tmp_path, job)
    assert rules(result, "error", "warning") == ["process-died"]
    death = only(result, "process-died")
    assert death["object"]["pid"] == job[5].pid and death["count"] == 5


def test_a_rank_that_aborts_over_its_own_fault_is_not_a_second_cause(tmp_path):
    job = pass_round(ring())
    job[2].at(4).register().deregister()
    job[2].at(5).fail("LOC_PROT_ERR", qpn=0x103, lkey=0x202).dies(signal.SIGABRT)
    job[1].at(6).times_out_on(job[2]).exits(1)
    job[0].at(7).times_out_on(job[1]).exits(1)
    job[3].at(8).stopped(since=5)
    assert verdicts(tmp_path, job) == [("error", "stale-key", "2")]


def test_a_death_that_the_job_gets_over_hides_no_later_one(tmp_path):
    job = pass_round(ring())
    job[0].at(5).dies()
    job[2].at(500).pulse("RUNNING", "END", since=499).dies()
    for rank in job[1], job[3]:
        rank.at(501).stopped(since=500)
    assert verdicts(tmp_path, job) == RANK_2_DIED


def test_a_client_that_crashes_is_no_fault_of_an_idle_server(tmp_path):
    server, client = ring(2, has_launcher=False)
    client.at(3).traffic(server, sent=5, received=5).at(4).dies(signal.SIGSEGV)
    server.at(3).traffic(client, sent=5, received=5, sent_at=(1.05, 2.05), received_at=(1.02, 2.02))
    server.at(20).stopped()
    assert not verdicts(tmp_path, [server, client])


def test_a_client_that_waits_for_a_dead_server(tmp_path):
    server, client = ring(2, has_launcher=False)
    server.at(3).traffic(client, sent=4, received=5, sent_at=(1.05, 2), received_at=(1.02, 2.02))
    client.at(3).traffic(server, sent=5, received=4).at(20).pulse("POLLING")
    server.at(3.5).dies(signal.SIGSEGV)
    assert verdicts(tmp_path, [server, client]) == [("error", "process-died", None)]


def test_two_jobs_in_one_folder_are_judged_apart(tmp_path):
    healthy = pass_round(ring(job=8))
    for rank in healthy:
        rank.lines = [line.replace("::1", "::2") for line in rank.lines]
        rank.at(9).exits()
    result = judge(tmp_path, killed_job() + healthy)
    assert rules(result) == ["process-died", "not-visible"]
    assert "of 2 jobs" in only(result, "not-visible")["message"]
