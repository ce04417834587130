"""Builds the text of the verbs tracer's events. No program made these traces."""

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
    "rdmatrace_exit": "proc=7 how=0",
    "rdmatrace_host": "host=a boot_id=a realtime_offset=0",
    "rdmatrace_frame": "stack=0x1 depth=0 line=1 offset=0x1 function=f module=demo file=demo.c",
}
SECOND = 10**9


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
            fields[name] = hex(value) if fields[name].startswith("0x") else value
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

    def __str__(self):
        return "".join(self.lines)
