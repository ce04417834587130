"""Builds the recordings of several hosts in one job. No program made these traces."""

from tool import report, rules
from verbstrace import SECOND, VerbsTrace

REAL_START = 1_800_000_000 * SECOND


class Host(VerbsTrace):
    """Its clock shows `uptime` when the job starts. Hosts of one `boot` share that clock."""

    def __init__(self, name, number, uptime, boot=None, clock_error=0):
        super().__init__(uptime)
        self.name, self.pid, self.gid, self.start = name, number, f"::{number}", self.now
        offset = REAL_START - self.start + int(clock_error * SECOND)
        self.add("rdmatrace_host", host=name, boot_id=boot or name, realtime_offset=offset)

    def at(self, seconds):
        """Goes on at this time of the job."""
        self.now = self.start + int(seconds * SECOND)
        return self

    def does(self, event, /, **changes):
        return self.add(event, proc=self.pid, **changes)

    def connect(self, peer, qpn=0x11, peer_qpn=0x11, **changes):
        """Creates the QP, or resets it, and takes it to RTS."""
        unconnected = {"gid": "-", "dest_gid": "-", "dest_qpn": 0}
        path = {"gid": self.gid, "dest_gid": peer.gid, "dest_qpn": peer_qpn} | changes
        self.does("qp", qpn=qpn, state="RESET", **unconnected)
        return self.does("qp", qpn=qpn, state="RTS", **path)

    def register(self, key=0x201, **changes):
        return self.does("reg_mr", mr=key, rkey=key, lkey=key + 1, **changes)

    def deregister(self, key=0x201):
        return self.does("dereg_mr", mr=key)

    def fail(self, status="REM_ACCESS_ERR", **changes):
        return self.request(proc=self.pid, status=status, **changes)

    def time_out(self, **changes):
        return self.fail("RETRY_EXC_ERR", **changes)

    def save(self, folder):
        path = folder / f"{self.name}.txt"
        path.write_text(str(self))
        return path


def three_hosts():
    """Their uptimes are in no order."""
    return Host("a", 1, 70_000), Host("b", 2, 300), Host("c", 3, 4_000)


def link(one, other, qpn=0x11, **at_other):
    one.connect(other, qpn, qpn)
    other.connect(one, qpn, qpn, **at_other)


def grave(result):
    return [f for f in result["findings"] if f["level"] != "note"]


def judged(folder, *hosts):
    """The errors and warnings, which the order of the files must not change."""
    files = [host.save(folder) for host in hosts]
    result = report(*files)
    if len(files) > 1:
        again = report(*reversed(files))
        assert rules(again) == rules(result)
        assert [f["message"] for f in grave(again)] == [f["message"] for f in grave(result)]
    return grave(result)


def summary(findings):
    return [(finding["rule"], finding["count"]) for finding in findings]
