"""Builds the text of the verbs tracer's events. No program made these traces."""

from schema import ENUMS, EVENTS, payload
from tool import only, report, rules

SECOND = 10**9
SEND, READ, RECEIVE = (ENUMS["OPCODES"][name] for name in ("SEND", "RDMA_READ", "RECV"))
SLOW, UNMAPPED, OUTSTANDING, DONE, SUSPECT, ABANDONED = (
    ENUMS["REQUEST_REASONS"][name]
    for name in ("SLOW", "UNMAPPED", "OUTSTANDING", "DONE", "SUSPECT", "ABANDONED")
)


class VerbsTrace:
    def __init__(self, start=100):
        self.now, self.lines = start * SECOND, []

    def wait(self, seconds):
        self.now += int(seconds * SECOND)
        return self

    def add(self, event, /, **changes):
        event = event if event in EVENTS else "verbs_" + event
        self.now += 1000
        time = f"{self.now // SECOND}.{self.now % SECOND:09}"
        self.lines.append(f"demo-7 [000] {time}: {event}: {payload(event, **changes)}\n")
        return self

    def pair(self, **target):
        """QP 0x11 sends to QP 0x12."""
        return self.add("qp").add("qp", qpn=0x12, dest_qpn=0x11, **target)

    def request(self, **changes):
        return self.add("request", **{"posted": self.now + 500, **changes})

    def killed(self, proc, signal=9, **times):
        """By default the recorder saw it alive, and then dying, just now."""
        times = {"alive_until": self.now, "dead_by": self.now + 1} | times
        self.add("rdmatrace_ending", proc=proc, status=-1, signal=signal, **times)
        return self.add("rdmatrace_exit", proc=proc, how="KILLED")

    def exited(self, proc, status=0):
        self.add("rdmatrace_exiting", proc=proc, status=status)
        self.add("rdmatrace_ending", proc=proc, status=status, dead_by=self.now)
        return self.add("rdmatrace_exit", proc=proc)

    def stack(self, *modules, stack=1):
        for depth, module in enumerate(modules):
            place = {"function": f"f{depth}", "module": module, "line": depth}
            self.add("rdmatrace_frame", stack=stack, depth=depth, **place)
        return self

    def __str__(self):
        return "".join(self.lines)


def found(trace, rule, *words):
    result = report(str(trace))
    assert rules(result, "error", "warning") == [rule]
    for word in words:
        assert word in only(result, rule)["message"]
    return only(result, rule)


def silent(trace):
    assert not rules(report(str(trace)), "error", "warning")
