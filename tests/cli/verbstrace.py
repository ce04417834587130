"""Builds the text of the verbs tracer's events. No program made these traces."""

from tool import only, report, rules

DEFAULTS = {
    "verbs_reg_mr": "proc=7 dev=rxe0 mr=0x1 pd=0xa lkey=0x101 rkey=0x201 addr=0x10000 iova=0x10000 "
    "length=8192 access=0x7 kind=0 duration=9000 stack=0x0",
    "verbs_reg_failed": "proc=7 dev=rxe0 addr=0x10000 length=8192 access=0x7 kind=0 error=12 "
    "range=0 memlock=-1 pinned=0 regions=0 max_mr=0 maps=0 max_map_count=0 stack=0x0",
    "verbs_dereg_mr": "proc=7 dev=rxe0 mr=0x1 error=0 stack=0x0",
    "verbs_unmap": "proc=7 addr=0x10000 length=4096 how=munmap shared=0 stack=0x0",
    "verbs_qp": "proc=7 dev=rxe0 qpn=0x11 pd=0xa srq=0x0 srq_pd=0x0 type=2 state=3 access=0x7 "
    "port=1 lid=0 gid=::1 psn=0x0 dest_qpn=0x12 dest_lid=0 dest_gid=::1 dest_psn=0x0 timeout=14 "
    "retry_cnt=7 rnr_retry=7 min_rnr_timer=12",
    "verbs_qp_destroy": "proc=7 dev=rxe0 qpn=0x12",
    "verbs_async": "proc=7 dev=rxe0 type=3 qpn=0x12",
    "verbs_request": "proc=7 dev=rxe0 qpn=0x11 reason=0 wr_id=0x1 opcode=0 status=10 "
    "vendor_err=0x0 posted=0 pending_until=0 lkey=0x101 addr=0x10000 length=64 total=64 sges=1 "
    "rkey=0x201 remote_addr=0x10000 rnr_naks=0",
    "verbs_refill": "proc=7 dev=rxe0 qpn=0x12 srq=0x0 empty_since=0",
    "verbs_null_mr": "proc=7 dev=rxe0 lkey=0x700",
    "rdmatrace_command": "proc=7 rank=-1 job=0x0 name=demo",
    "rdmatrace_seen": "proc=7 alive=1",
    "rdmatrace_exiting": "proc=7 status=0",
    "rdmatrace_ending": "proc=7 status=0 signal=0 alive_until=0 dead_by=0",
    "rdmatrace_unavailable": "what=x why=y",
    "rdmatrace_address": "stack=0x1 depth=0 offset=0x1 module=demo",
    "rdmatrace_exit": "proc=7 how=0",
    "rdmatrace_host": "host=a boot_id=a realtime_offset=0",
    "rdmatrace_frame": "stack=0x1 depth=0 line=1 offset=0x1 function=f module=demo file=demo.c",
}
SECOND = 10**9
SEND, READ, RECEIVE = 2, 4, 128
SLOW, UNMAPPED, OUTSTANDING, DONE, SUSPECT, ABANDONED = range(1, 7)


class VerbsTrace:
    def __init__(self, start=100):
        self.now, self.lines = start * SECOND, []

    def wait(self, seconds):
        self.now += int(seconds * SECOND)
        return self

    def add(self, event, **changes):
        event = event if event in DEFAULTS else "verbs_" + event
        fields = dict(pair.split("=") for pair in DEFAULTS[event].split())
        for name, value in changes.items():
            fields[name] = (
                hex(value) if fields.get(name, "").startswith("0x") or name == "iova" else value
            )
        self.now += 1000
        payload = " ".join(f"{name}={value}" for name, value in fields.items())
        time = f"{self.now // SECOND}.{self.now % SECOND:09}"
        self.lines.append(f"demo-7 [000] {time}: {event}: {payload}\n")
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
        return self.add("rdmatrace_exit", proc=proc, how=1)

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
