"""Jobs for the pictures to show. They are built, and no program made them."""

from ranks import others, pass_round, ring
from verbstrace import SECOND

MS = SECOND // 1000


def eight_a_host(rank):
    return rank // 8


def saved(folder, job):
    folder.mkdir()
    for rank in job:
        rank.save(folder)
    return folder


def killed(count=32, victim=13):
    """Its neighbours time out and abort, and the launcher stops the rest."""
    job = pass_round(ring(count, host_of=eight_a_host))
    job[victim].at(10).dies()
    for rank in job[victim - 1], job[victim + 1]:
        rank.at(10.6).times_out_on(job[victim]).dies(6)
    for rank in others(job, victim - 1, victim, victim + 1):
        rank.at(12).stopped(since=9.9)
    return job


def hung(count=32, root=13):
    """One rank has slept for 41 s with a message untaken, and the job is dumped."""
    job = pass_round(ring(count, host_of=eight_a_host), untaken_by=root)
    for rank in job:
        rank.at(43).pulse("SLEEPING" if rank.rank == root else "POLLING")
    return job


def in_a_cycle(count=5):
    job = pass_round(ring(count))
    for rank in job:
        rank.at(43).pulse("POLLING")
    return job


def with_latencies(job, pairs, slow):
    """Requests take about 12 us, and 12 ms on the `slow` ways."""
    quick = {"b4": 1000, "longest": 16_000, "busy": 12 * MS}
    late = {"b14": 1000, "longest": 16 * MS, "busy": 12 * SECOND, "watched": 990}
    for rank in job:
        rank.at(20)
    for rank, peer in pairs:
        rank.traffic(peer, sent=1000, received=1000)
        times = late if (rank.rank, peer.rank) in slow else quick
        rank.does("rdmatrace_latency", qpn=0x100 + peer.rank, **times)
    for rank in job:
        rank.at(21).pulse("RUNNING", "END", since=20).exits()
    return job


def slow_pair(count=1000, pair=(617, 618), host_of=eight_a_host):
    job = ring(count, host_of=host_of)
    pairs = [(rank, job[(rank.rank + by) % count]) for rank in job for by in (-1, 1)]
    return with_latencies(job, pairs, {pair, pair[::-1]} if pair else ())
