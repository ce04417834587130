"""Builds the recordings of a job's ranks. No program made them."""

import signal

from hosts import Host, grave
from tool import report
from verbstrace import SECOND


class Rank(Host):
    """With no `size`, no launcher started it. Its QP to rank N has the number 0x100 + N."""

    def __init__(self, rank, size, job=7, clock_error=0, host_of=lambda rank: rank):
        host = host_of(rank)
        super().__init__(f"n{host}", 100 + rank, 500 + host * 37 % 400, clock_error=clock_error)
        self.rank, self.name = rank, f"{job}.{rank}"
        self.does("rdmatrace_command", rank=rank if size else -1, job=job)
        if size:
            self.does("rdmatrace_rank", rank=rank, size=size, job=job, name=str(job))

    def time(self, seconds):
        return self.start + int(seconds * SECOND) if seconds else 0

    def join(self, peer):
        self.connect(peer, 0x100 + peer.rank, 0x100 + self.rank)
        peer.connect(self, 0x100 + self.rank, 0x100 + peer.rank)

    def traffic(self, peer, sent=0, received=0, sent_at=(1, 2), received_at=(1.1, 2.1), **rest):
        """The pairs are the times of the first and the last message."""
        first, last = (self.time(at) * bool(sent) for at in sent_at)
        counts = {"requests": sent, "bytes": sent * 64, "messages": sent, "received": received}
        counts |= {"first_message": first, "last_message": last}
        first, last = (self.time(at) * bool(received) for at in received_at)
        counts |= {"first_received": first, "last_received": last}
        return self.does("rdmatrace_traffic", qpn=0x100 + peer.rank, **counts | rest)

    def pulse(self, doing, reason="ASKED", since=2, **rest):
        """Its last progress was at `since`."""
        times = dict.fromkeys(("progress_at", "posted_at", "polled_at"), self.time(since))
        if doing in ("POLLING", "AWAITING"):
            times |= {"waiting_since": self.time(since), "polled_at": self.now}
        return self.does("rdmatrace_pulse", reason=reason, doing=doing, **times | rest)

    def stopped(self, doing="POLLING", **pulse):
        """Its launcher ends it."""
        self.add("rdmatrace_signal", sent=self.now).pulse(doing, "SIGNAL", **pulse)
        return self.killed(self.pid, signal.SIGTERM)

    def dies(self, number=signal.SIGKILL):
        return self.killed(self.pid, number)

    def exits(self, status=0):
        return self.exited(self.pid, status)

    def times_out_on(self, peer):
        return self.time_out(qpn=0x100 + peer.rank, opcode="SEND", posted=self.now - SECOND // 2)


def ring(count=4, has_launcher=True, **options):
    job = [Rank(rank, count * has_launcher, **options) for rank in range(count)]
    for rank in job[: count - (count == 2)]:
        rank.join(job[(rank.rank + 1) % count])
    return job


def pass_round(job, at=3, untaken_by=None):
    """Each has sent ten messages to the next."""
    for rank in job:
        rank.at(at).traffic(job[(rank.rank + 1) % len(job)], sent=10)
        rank.traffic(job[rank.rank - 1], received=10 - (rank.rank == untaken_by))
    return job


def others(job, *ranks):
    return [rank for rank in job if rank.rank not in ranks]


def judge(folder, job, *options):
    for rank in job:
        rank.save(folder)
    return report(folder, *options)


def verdicts(folder, job, *options):
    """The level, rule and ranks of each error and warning."""
    return [(f["level"], f["rule"], f.get("ranks")) for f in grave(judge(folder, job, *options))]
