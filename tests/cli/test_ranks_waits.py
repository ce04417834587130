"""Who waits for whom, and who is slow. These traces are built, not recorded."""

import itertools

import pytest
from ranks import Rank, judge, others, pass_round, ring, verdicts
from tool import only, rules
from verbstrace import SECOND

MS = SECOND // 1000


def hung(doing="SLEEPING", count=4, untaken_by=2, **options):
    """Rank 2 has done nothing for 41 s, and the job is dumped."""
    job = pass_round(ring(count, **options), untaken_by=untaken_by)
    for rank in job:
        rank.at(43).pulse(doing if rank.rank == 2 else "POLLING")
    return job


def test_a_hang_names_its_root(tmp_path):
    hang = only(judge(tmp_path, hung(count=64)), "hang")
    assert hang["level"] == "warning" and hang["object"]["rank"] == 2
    assert hang["message"].startswith(
        "63 ranks wait for rank 2 (process 102 on n2), which last posted 41 s ago and has not "
        "polled since."
    )


@pytest.mark.parametrize(
    "doing, untaken_by, level",
    [("SLEEPING", 2, "error"), ("SLEEPING", None, "warning"), ("RUNNING", 2, "warning")],
)
def test_it_is_proven_once_the_job_has_ended_so(tmp_path, doing, untaken_by, level):
    job = hung(doing, untaken_by=untaken_by)
    for rank in job:
        rank.register().at(50).stopped(doing if rank.rank == 2 else "POLLING")
    assert verdicts(tmp_path, job) == [(level, "hang", "2")]
    assert rules(judge(tmp_path, job)) == ["hang"]


@pytest.mark.parametrize(
    "first, said", [(3, " 4 processes ended badly."), (2, " Rank 2 (process 102) was killed")]
)
def test_the_verdict_names_no_rank_but_the_one_at_fault(tmp_path, first, said):
    job = hung()
    for rank in job:
        rank.at(50 if rank.rank == first else 50.01)
        rank.stopped("SLEEPING" if rank.rank == 2 else "POLLING")
    assert said in judge(tmp_path, job)["verdict"]["message"]


def test_a_waiter_that_gives_up_first_is_not_the_cause(tmp_path):
    job = hung()
    job[0].at(50).pulse("POLLING", "END").dies(6)
    for rank in others(job, 0):
        rank.at(51).stopped("SLEEPING" if rank.rank == 2 else "POLLING")
    assert verdicts(tmp_path, job) == [("error", "hang", "2")]


def test_a_root_that_crashes_after_a_long_computation_has_died(tmp_path):
    job = hung("RUNNING")
    job[2].at(50).dies(11)
    for rank in others(job, 2):
        rank.at(51).stopped()
    assert verdicts(tmp_path, job) == [("error", "process-died", "2")]


def test_the_files_of_a_job_that_hangs_are_saved_at_different_times(tmp_path):
    job = hung()
    job[0].at(70).pulse("POLLING", "QUIET")
    assert "3 ranks wait for rank 2" in only(judge(tmp_path, job), "hang")["message"]


def test_a_file_that_has_long_been_due_for_more_is_the_suspect(tmp_path):
    job = pass_round(ring())
    for rank in others(job, 2):
        rank.at(43).pulse("POLLING")
    job[2].pulse("POLLING", "PERIODIC", since=2.9)
    hang = only(judge(tmp_path, job), "hang")
    assert hang["object"]["rank"] == 2 and "is the suspect" in hang["message"]


def test_of_two_that_do_not_poll_the_one_with_mail_is_the_root(tmp_path):
    job = hung(count=8)
    job[5].pulse("RUNNING")
    assert verdicts(tmp_path, job) == [("warning", "hang", "2")]


@pytest.mark.parametrize(
    "states",
    [
        {rank: {"doing": "RUNNING"} for rank in range(4)},
        {rank: {"doing": "SLEEPING"} for rank in range(4)},
        {rank: {"doing": "RUNNING"} for rank in (1, 2, 3)},
        {2: {"doing": "RUNNING", "since": 42.9}},
        {rank: {"doing": "POLLING", "since": 42} for rank in (0, 1, 3)},
        {rank: {"doing": "POLLING", "usual_wait": 30 * SECOND} for rank in (0, 1, 3)},
    ],
    ids=["all compute", "all sleep", "most compute", "it moves", "short wait", "usual wait"],
)
def test_healthy_waits_stay_silent(tmp_path, states):
    job = hung()
    for rank, state in states.items():
        job[rank].pulse(**state)
    assert not verdicts(tmp_path, job)


def test_a_usual_wait_is_a_note_that_still_names_the_rank(tmp_path):
    job = hung()
    for rank in others(job, 2):
        rank.pulse("POLLING", usual_wait=30 * SECOND)
    assert only(judge(tmp_path, job), "long-wait")["object"]["rank"] == 2


def test_the_threshold_is_an_option(tmp_path):
    assert not verdicts(tmp_path, hung(), "--stuck", "60")


@pytest.mark.parametrize("has_launcher", [True, False])
@pytest.mark.parametrize("doing", ["POLLING", "AWAITING"])
def test_a_server_that_idles_with_receives_posted(tmp_path, has_launcher, doing):
    server, client = ring(2, has_launcher)
    client.at(3).traffic(server, sent=5, received=5).at(60).stopped("SLEEPING")
    server.at(3).traffic(client, sent=5, received=5, sent_at=(1.05, 2.05), received_at=(1.02, 2.02))
    server.at(60).stopped(doing)
    assert not verdicts(tmp_path, [server, client])


def test_a_cycle(tmp_path):
    hang = only(judge(tmp_path, hung("POLLING", 3, untaken_by=None)), "hang")
    assert "rank 0 waits for rank 2, which waits for rank 1, which waits" in hang["message"]
    assert hang["ranks"] == "0-2"


def test_a_rank_that_polls_and_does_not_get_its_messages(tmp_path):
    hang = only(judge(tmp_path, hung("POLLING")), "hang")
    assert hang["object"]["rank"] == 2 and "may have no receive posted" in hang["message"]


def test_a_rank_with_no_recording_is_the_suspect(tmp_path):
    hang = only(judge(tmp_path, others(hung(), 2)), "hang")
    assert hang["object"] == {"rank": 2} and "perhaps for rank 2" in hang["message"]


def test_a_rank_that_has_left_while_the_others_wait(tmp_path):
    job = pass_round(ring())
    job[2].at(4).exits()
    for rank in others(job, 2):
        rank.at(60).stopped()
    assert verdicts(tmp_path, job) == [("error", "process-died", "2")]


def test_a_fault_that_the_wait_came_of_is_the_only_finding(tmp_path):
    job = pass_round(ring(), untaken_by=2)
    job[2].register().deregister().fail("LOC_PROT_ERR", qpn=0x103, lkey=0x202)
    for rank in job:
        rank.at(43).pulse("SLEEPING" if rank.rank == 2 else "POLLING")
    assert verdicts(tmp_path, job) == [("error", "stale-key", "2")]


@pytest.mark.parametrize("doing, expected", [("SLEEPING", ["hang"]), ("RUNNING", ["long-wait"])])
def test_a_stall_that_raised_the_alarm_and_ended(tmp_path, doing, expected):
    job = pass_round(ring(), untaken_by=2)
    for rank in job:
        rank.at(5).pulse(doing if rank.rank == 2 else "POLLING", "ALARM", limit=3 * SECOND)
        rank.at(10).pulse("UNKNOWN", "RESUMED", since=9.9)
    for rank in pass_round(job, at=11):
        rank.pulse("RUNNING", "END", since=10.9).exits()
    assert rules(judge(tmp_path, job)) == expected


def waited(job, seconds, waits=20, longest=1, lasts=21):
    """Each rank has waited that long for the one before it."""
    for rank, total in zip(job, seconds):
        rank.at(lasts + 1).traffic(job[(rank.rank + 1) % len(job)], sent=20)
        times = {"waited": int(total * SECOND), "longest_wait": int(min(longest, total) * SECOND)}
        rank.traffic(job[rank.rank - 1], received=20, waits=waits, **times)
        rank.pulse("RUNNING", "END", since=lasts, waited=times["waited"]).exits()
    return job


def test_a_rank_for_which_the_others_keep_waiting(tmp_path):
    assert verdicts(tmp_path, waited(ring(), [20, 20, 0.1, 20])) == [("warning", "slow-peer", "2")]


@pytest.mark.parametrize(
    "seconds, more",
    [
        ([20, 19, 12, 20], {}),
        ([20, 20, 0.1, 20], {"longest": 19}),
        ([20, 20, 0.1, 20], {"waits": 3}),
        ([2, 2, 0.1, 2], {"longest": 0.1}),
        ([20, 0.1, 0.1, 0.1], {}),
    ],
    ids=["all wait", "one pause", "few waits", "a small share", "one waits for the rest"],
)
def test_other_waiting_is_no_slow_peer(tmp_path, seconds, more):
    assert not verdicts(tmp_path, waited(ring(), seconds, **more))


def all_to_all(count=8, **for_rank_2):
    """In 10 s, each of the others waits 4 s for its like, and 3 s for rank 2, which never waits."""
    job = [Rank(rank, count) for rank in range(count)]
    for rank, peer in itertools.combinations(job, 2):
        rank.join(peer)
    for rank, peer in itertools.permutations(job, 2):
        times = {"waits": 20, "waited": 4 * SECOND // (count - 2), "longest_wait": 50 * MS}
        if peer.rank == 2:
            times = {"waited": 3 * SECOND} | for_rank_2
        rank.at(11).traffic(peer, sent=20, received=20, **({} if rank.rank == 2 else times))
    for rank in job:
        rank.pulse("RUNNING", "END", since=10, waited=7 * SECOND * (rank.rank != 2)).exits()
    return job


def test_a_rank_that_is_late_for_all_again_and_again(tmp_path):
    job = all_to_all(waits=10, longest_wait=400 * MS)
    assert verdicts(tmp_path, job) == [("warning", "slow-peer", "2")]


@pytest.mark.parametrize("waits, longest", [(1, 3 * SECOND), (5, 2950 * MS)])
def test_one_late_start_that_all_wait_for_is_no_slow_peer(tmp_path, waits, longest):
    assert not verdicts(tmp_path, all_to_all(waits=waits, longest_wait=longest))


@pytest.mark.parametrize(
    "longest, expected", [(0.1, [("warning", "slow-peer", "2")]), (0.7, [])], ids=["even", "set-up"]
)
def test_the_wait_for_a_connections_set_up_makes_no_rank_look_late(tmp_path, longest, expected):
    job = waited(ring(), [1.5, 1.5, 0.3, 1.5], longest=longest, lasts=3)
    assert verdicts(tmp_path, job) == expected


@pytest.mark.parametrize(
    "own, expected",
    [(0.02, [("warning", "slow-peer", "2")]), (0.18, [])],
    ids=["it never waits", "all share CPUs"],
)
def test_short_waits_need_a_clearer_contrast(tmp_path, own, expected):
    job = waited(ring(), [1.2, 1.2, own, 1.2], waits=50, longest=0.1, lasts=3)
    assert verdicts(tmp_path, job) == expected


def links(slow, **changes):
    """Requests take about 12 us in a ring of eight, and 12 ms on the `slow` ways round it."""
    job = ring(8)
    for rank in job:
        for peer in job[rank.rank - 1], job[(rank.rank + 1) % 8]:
            is_slow = (rank.rank, peer.rank) in slow
            times = {"b4": 1000, "longest": 16_000, "busy": 12 * MS}
            if is_slow:
                times = {"b14": 1000, "longest": 16 * MS, "busy": 12 * SECOND, "watched": 990}
                times |= changes
            rank.at(20).traffic(peer, sent=1000, received=1000, bytes=times.pop("bytes", 64_000))
            rank.does("rdmatrace_latency", qpn=0x100 + peer.rank, **times)
    return job


def test_a_link_that_is_far_slower_than_its_like(tmp_path):
    slow = only(judge(tmp_path, links({(2, 3), (3, 2)})), "slow-peer")
    assert slow["ranks"] == "2-3" and "from rank 2 (process 102 on n2) to rank 3" in slow["message"]


def test_slow_links_with_one_end_in_common_name_it(tmp_path):
    assert verdicts(tmp_path, links({(1, 2), (3, 2)})) == [("warning", "slow-peer", "2")]


@pytest.mark.parametrize(
    "changes",
    [{"watched": 0}, {"busy": 20 * MS}, {"bytes": 1 << 36}],
    ids=["polled late", "a deeper queue", "larger requests"],
)
def test_a_link_that_only_looks_slow(tmp_path, changes):
    assert not verdicts(tmp_path, links({(2, 3)}, **changes))


def test_one_rank_alone_blames_nobody(tmp_path):
    rank, peer = Rank(0, 64), Rank(1, 64)
    rank.join(peer)
    rank.at(3).traffic(peer, sent=5).at(43).pulse("POLLING")
    assert not verdicts(tmp_path, [rank])
