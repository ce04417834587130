"""Builds the text of a storage client's or server's recording. No kernel made these traces.

    t = Storage()
    queues = t.controller()
    t.command(seconds=0.001)
    t.close(*queues)
    t.findings()
"""

from dataclasses import dataclass

import schema
from tool import report

HOST, TARGET = "192.0.2.1", "192.0.2.2"
NVME, NFS, SRP = f"{TARGET}:4420", f"{TARGET}:20049", f"{TARGET}:5555"
EVENTS = "rdma_cma:cm_event_handler rdma_cma:cm_qp_create rdma_cma:cm_id_destroy"
EVENTS += " nvme:nvme_complete_rq rpcrdma:xprtrdma_reply rpcrdma:xprtrdma_post_send"
EVENTS += " sunrpc:rpc_stats_latency rpcrdma:svcrdma_sq_retry"
REAL_OFFSET = 1_800_000_000 * 10**9


@dataclass
class Id:
    local: str
    peer: str


class Storage:
    """With `sampled`, it begins as a recording by `rdmatrace record` does."""

    def __init__(self, sampled=True):
        self.lines, self.now, self.count, self.task = [], 100.0, 0, "kworker/0:1-9"
        self.is_listing, self.sampled = sampled, sampled
        if sampled:
            self.fact("host", realtime_offset=REAL_OFFSET)
            for event in EVENTS.split():
                self.fact("enabled", event=event)
            self.port("ACTIVE")

    def line(self, event, text):
        self.lines.append(f"{self.task} [000] ..... {self.now:.6f}: {event}: {text}\n")

    def emit(self, event, text):
        self.wait(0.0001).line(event, text)

    def wait(self, seconds):
        self.now += seconds
        return self

    def fact(self, event, /, **fields):
        """Facts that follow each other have one time, as those of one sample do."""
        self.line(f"rdmatrace_{event}", schema.payload(f"rdmatrace_{event}", **fields))

    def port(self, state, dev="mlx5_0", port=1):
        self.fact("port", dev=dev, port=port, state=state)

    def rise(self, *names, seconds=1, by=2, dev="mlx5_0"):
        for _ in range(seconds):
            self.wait(1)
            for name in names:
                self.fact("counter", dev=dev, name=name, rise=by)

    def client(self, state, kind="NVME", peer=NVME, number=0, listed=0):
        self.fact("client", kind=kind, id=number, state=state, listed=listed, peer=peer)

    def lose_events(self):
        self.lines.append("CPU:0 [LOST 7 EVENTS]\n")

    # Connections

    def new_id(self, peer, host=HOST):
        self.count += 1
        return Id(f"{host}:{40000 + self.count}", peer)

    def listed(self, peer=NVME, owner="nvme_rdma", state="UP", accepted=False, proc=-1):
        it = self.new_id(peer)
        it = Id(it.peer, it.local) if accepted else it
        ends = {"local": it.local, "peer": it.peer, "qpn": self.count}
        self.fact("connection", dev="mlx5_0", state=state, owner=owner, proc=proc, **ends)
        return it

    def controller(self):
        """One that is live when the recording begins. Gives its I/O and admin queues."""
        queues = self.listed(), self.listed()
        self.client("UP", listed=1)
        return queues

    def mount(self):
        it = self.listed(NFS, "rpcrdma")
        self.client("UP", "RPC", NFS, 3, listed=1)
        return it

    def cm(self, event, it, rest="tos=0"):
        self.emit(f"cm_{event}", f"cm.id=6 src={it.local} dst={it.peer} {rest}")

    def hear(self, it, event, status=0):
        number = schema.ENUMS["CM_EVENTS"][event]
        self.cm("event_handler", it, f"tos=0 {event} ({number}/{status})")

    def make_qp(self, it):
        self.cm("qp_create", it, "tos=0 pd.id=1 qp_type=RC send_wr=9 recv_wr=9 qp_num=17 rc=0")

    def request(self, peer=NVME, kernel=True, host=HOST):
        it = self.new_id(peer, host)
        self.cm("id_attach", it, "device=mlx5_0")
        self.hear(it, "ADDR_RESOLVED")
        if kernel:
            self.make_qp(it)
        self.hear(it, "ROUTE_RESOLVED")
        self.cm("send_req", it, "tos=0 qp_num=17")
        return it

    def connect(self, peer=NVME, seconds=0, kernel=True, host=HOST):
        it = self.request(peer, kernel, host)
        self.wait(seconds).hear(it, "ESTABLISHED" if kernel else "CONNECT_RESPONSE")
        return it

    def reject(self, peer=NVME, status=8, kernel=True):
        it = self.request(peer, kernel)
        self.hear(it, "REJECTED", status)
        self.cm("id_destroy", it)

    def accept(self, listener=NVME, host=HOST):
        it = Id(listener, self.new_id(listener, host).local)
        self.cm("id_attach", it, "device=mlx5_0")
        self.hear(it, "CONNECT_REQUEST")
        self.make_qp(it)
        self.cm("send_rep", it, "tos=0 qp_num=17")
        self.hear(it, "ESTABLISHED")
        return it

    def close(self, *ids, answered=False):
        """NVMe destroys an id without waiting for the answer."""
        for it in ids:
            self.cm("disconnect", it)
            if answered:
                self.hear(it, "DISCONNECTED")
            self.cm("id_destroy", it)

    def peer_closes(self, *ids):
        for it in ids:
            self.hear(it, "DISCONNECTED")
            self.cm("disconnect", it)
            self.cm("sent_drep", it)
            self.cm("id_destroy", it)

    # I/O

    def submit(self, name="nvme_cmd_read", queue=1, controller=0):
        self.count += 1
        about = f"nvme{controller}: {'disk=nvme0n1, ' * bool(queue)}qid={queue}"
        about += f", cmdid={self.count % 4096}"
        self.emit("nvme_setup_cmd", f"{about}, nsid=1, flags=0x0, meta=0x0, cmd=({name} slba=0)")
        return about

    def complete(self, about, status=0, result=0):
        text = f"{about}, res={result:#x}, retries=0, flags=0x0, status={status:#x}"
        self.emit("nvme_complete_rq", text)

    def command(self, seconds=0.001, status=0, **what):
        about = self.submit(**what)
        self.wait(seconds).complete(about, status)

    def call(self, name="WRITE", client=3, sent=True, queued=0):
        self.count += 1
        call = f"task:{self.count:08x}@{client:08x}", name, self.now, self.count
        self.emit("rpc_request", f"{call[0]} nfsv4 {name} (async)")
        if sent:
            self.wait(queued).send(call)
        return call

    def send(self, call):
        self.emit("xprtrdma_post_send", f"{call[0]} cq.id=5 cid={call[3]} (2 SGEs) signaled")

    def deliver(self, call):
        self.emit("xprtrdma_wc_send", f"cq.id=5 cid={call[3]} status=SUCCESS (0/0x0)")

    def account(self, call, answered=True):
        task, name, began, xid = call
        took = int((self.now - began) * 1e6)
        times = f"backlog=0 rtt={took * answered} execute={took}"
        self.emit("rpc_stats_latency", f"{task} xid={xid:#010x} nfsv4 {name} {times} xprt_id=3")

    def reply(self, call):
        self.emit("xprtrdma_reply", f"{call[0]} xid={call[3]:#010x} credits=64")
        self.account(call)

    def rpc(self, seconds=0.001, **what):
        call = self.call(**what)
        self.wait(seconds).reply(call)

    # Verdicts

    def text(self):
        """Its last line shows how long the recording went on."""
        self.fact("tally")
        return "".join(self.lines)

    def report(self, *options):
        return report(self.text(), *options)

    def findings(self, *options):
        """The errors and warnings."""
        return [f for f in self.report(*options)["findings"] if f["level"] != "note"]

    def rules(self, *options):
        return sorted(finding["rule"] for finding in self.findings(*options))

    def finding(self, rule):
        """Its only error or warning."""
        (found,) = self.findings()
        assert found["rule"] == rule, found
        return found
