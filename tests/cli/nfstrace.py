"""Builds NFS/RDMA traces of any era in nfs.md, from the events' layouts. No kernel made them.

    t = Trace("E")
    region = t.region()
    t.send(region)
    t.reply(region)
    t.remote(region)
    text, data = t.text(), t.dat()
"""

import re
from collections import namedtuple
from dataclasses import dataclass

from datfile import DatFile

ERAS = ["4.16", "A", "4.20", "B", "C", "D", "E"]
STATUS = {0: "SUCCESS", 4: "LOC_PROT_ERR", 5: "WR_FLUSH_ERR", 6: "MW_BIND_ERR"}
STATUS |= {10: "REM_ACCESS_ERR", 12: "RETRY_EXC_ERR"}
C_TYPES = {"mr": "const void *", "sc": "const void *", "r_xprt": "const void *", "offset": "u64"}
C_TYPES |= {"addr": "__data_loc char[]", "port": "__data_loc char[]"}
C_TYPES |= dict.fromkeys(["rc", "ret", "connect_status"], "int")
WINDOW = "{length}@0x{offset:016x}:0x{handle:08x}"
PEER = "peer=[{addr}]:{port}"
SYSTEMS = {"mr": "rdma_core", "xprt": "sunrpc", "xprtrdma": "rpcrdma", "svcrdma": "rpcrdma"}
SENDER, HANDLER, CLOSER = 100, 200, 300  # pids

Event = namedtuple("Event", "time cpu pid name layout values")
Lost = namedtuple("Lost", "cpu count")  # stands before that CPU's next event


@dataclass
class Region:
    id: int
    handle: int
    client: int = 3
    length: int = 0
    offset: int = 0
    task: int = 0

    def window(self):
        """Zeroes until its first map."""
        handle = self.handle if self.length else 0
        return {"length": self.length, "offset": self.offset, "handle": handle}


class Trace:
    """The era "4.16" has only the invalidation events, and "4.20" is B with A's lagging map."""

    def __init__(self, era="E"):
        self.era, self.entries = era, []
        self.time, self.cpu = 100 * 10**9, 0
        self.regions = self.calls = self.uses = self.bytes = 0
        self.first_names = era in ("4.16", "A")
        self.by_pointer = self.before("C")

    def before(self, era):
        return ERAS.index(self.era) < ERAS.index(era)

    def wait(self, seconds):
        self.time += int(seconds * 10**9)

    def emit(self, name, layout, pid=HANDLER, **values):
        self.time += 10_000
        used = {key: values[key] for key in re.findall(r"{(\w+)", layout)}
        self.entries.append(Event(self.time, self.cpu, pid, name, layout, used))

    def client(self, name, layout, pid=HANDLER, **values):
        if self.era != "4.16" or re.match(r"localinv|remoteinv|dma_unmap|wc_li|wc_fastreg", name):
            self.emit("xprtrdma_" + name, layout, pid, **values)

    def call_layout(self):
        width = ":08x" if self.era == "E" else ""
        return f"task:{{task_id{width}}}@{{client_id{width}}}"

    def name_layout(self):
        return "mr={mr}" if self.by_pointer else "mr.id={mr_id}"

    def about(self, region):
        names = {"mr": 0xFFFF888000000000 + region.id * 0x100, "mr_id": region.id, "nents": 2}
        call = {"task_id": region.task, "client_id": region.client, "xid": region.offset >> 32}
        return names | call | region.window()

    def region(self, mr_id=None, handle=None, client=3):
        self.regions += 1
        handle = handle or 0x10000 + self.regions * 0x100 + 0xFD  # the low byte soon wraps
        return Region(mr_id or 30 + self.regions, handle, client)

    def step(self, name, region, pid=HANDLER, tail="", **changes):
        layout = self.name_layout() + ("" if self.by_pointer else " nents={nents}") + " " + WINDOW
        if not self.before("D") and not re.search("unmap|recycle|dereg", name):
            layout = f"{self.call_layout()} {layout}"
        layout += "" if self.first_names else " (FROM_DEVICE)"
        self.client(name, layout + tail, pid, **self.about(region) | changes)

    def map(self, *regions, length=8192, turns=1):
        """Maps the regions of one new call, and places their keys in it."""
        self.calls += 1
        for region in regions:
            shown = region.window() if self.before("B") else {}
            region.handle = region.handle & ~0xFF | (region.handle + turns) & 0xFF
            region.task, region.length = self.calls, length
            region.offset = (8 if self.before("B") else 0x5C000000 + self.calls) << 32
            region.offset |= (self.calls * 16 + region.id % 16) << 12
            self.uses, self.bytes = self.uses + 1, self.bytes + length
            self.step("dma_map" if self.first_names else "mr_map", region, SENDER, **shown)
            name, mr = ("write_chunk", " mr={mr}") if self.before("B") else ("chunk_write", "")
            layout = f"{self.call_layout()}{mr} {WINDOW} (last)"
            self.client(name, layout, SENDER, **self.about(region))

    def post(self, *regions):
        for region in regions if self.era == "E" else []:
            self.step("mr_fastreg", region, SENDER)

    def send(self, *regions, **options):
        self.map(*regions, **options)
        self.post(*regions)

    def call_event(self, name, region, tail="", pid=HANDLER, **values):
        self.client(name, self.call_layout() + tail, pid, **self.about(region) | values)

    def reply(self, region):
        self.transport_completion("wc_receive")
        self.call_event("reply", region, " xid=0x{xid:08x} credits=128")

    def marshal_failed(self, region):
        self.call_event("marshal_failed", region, " xid=0x{xid:08x} ret={ret}", SENDER, ret=-11)

    def reminv(self, region, **changes):
        if self.era != "D":
            name = "mr_remoteinv" if self.by_pointer else "mr_reminv"
            self.step("remoteinv" if self.first_names else name, region, **changes)

    def localinv(self, region, **changes):
        self.step("localinv" if self.first_names else "mr_localinv", region, **changes)

    def unmap(self, region, pid=HANDLER, **changes):
        self.step("dma_unmap" if self.first_names else "mr_unmap", region, pid, **changes)

    def recycle(self, region):
        self.step("recover_mr" if self.first_names else "mr_recycle", region)

    def result(self, status):
        return STATUS[status] + " ({status}/0x{vendor_err:x})"

    def complete(self, region, name="wc_li_done", status=0):
        if self.before("B") and name == "wc_li_done":
            name = "wc_li_wake"
        if self.before("D"):
            start = self.name_layout() + (" state=INVALID: " if self.first_names else ": ")
        else:
            start = "cq.id={cq_id} " + ("cid" if self.era == "D" else "mr.id")
            start += "={completion_id} status="
        values = {"cq_id": 4, "completion_id": region.id, "status": status, "vendor_err": 0}
        self.client(name, start + self.result(status), **self.about(region) | values)

    def transport_completion(self, name, status=0):
        start = "sc={sc}: " if self.before("D") else "cq.id={cq_id} cid={completion_id} status="
        values = {"sc": 0xFFFF888100000000, "cq_id": 5, "completion_id": 31, "vendor_err": 0}
        self.client(name, start + self.result(status), status=status, **values)

    def remote(self, region):
        self.reminv(region)
        self.unmap(region)

    def local(self, *regions, last="wc_li_done"):
        for region in regions:
            self.localinv(region)
        for region in regions:
            if region is regions[-1] or not self.before("B"):
                self.complete(region, last if region is regions[-1] else "wc_li")
            if not self.before("B"):
                self.unmap(region)
        for region in regions if self.before("B") else []:
            self.unmap(region)

    def connection(self, name, rc=0, status=0, addr="192.0.2.7", pid=CLOSER):
        layout = PEER + " rc={rc} connection status={connect_status}"
        if self.by_pointer:
            layout = PEER + " r_xprt={r_xprt}: status={status} disconnected"
        values = {"addr": addr, "port": "20049", "r_xprt": 0xFFFF888200000000, "status": 0}
        self.client(name, layout, pid, rc=rc, connect_status=status, **values)

    def closing(self, why, pid=CLOSER, addr="192.0.2.7"):
        """What the RPC layer logs before it closes a transport."""
        name, state, names = {
            "unmount": ("destroy", 0x13, "LOCKED|CONNECTED|BOUND"),
            "idle": ("disconnect_auto", 0x13, "LOCKED|CONNECTED|BOUND"),
            "forced": ("disconnect_auto", 0x1B, "LOCKED|CONNECTED|CLOSE_WAIT|BOUND"),
        }[why]
        self.emit("xprt_" + name, f"{PEER} state={names}", pid, addr=addr, port="20049")
        self.entries[-1].values["state"] = state

    def alloc(self, mr_id, rc=0):
        layout = "pd.id={pd_id} mr.id={mr_id} type=MEM_REG max_num_sg={max_num_sg} rc={rc}"
        self.emit("mr_alloc", layout, CLOSER, pd_id=2, mr_id=mr_id, max_num_sg=30, rc=rc)

    def dereg(self, mr_id):
        if not self.by_pointer:
            self.emit("mr_dereg", "mr.id={id}", CLOSER, id=mr_id)

    def tear_down(self, *regions, status=0):
        self.connection("disconnect", status=status)
        for region in regions:
            self.unmap(region, CLOSER)
            self.dereg(region.id)

    def warm_up(self):
        """Legal calls that show each kind of event to be switched on. Returns three regions."""
        regions = self.region(), self.region(), self.region()
        self.send(*regions)
        self.reply(regions[0])
        self.remote(regions[0])
        self.local(*regions[1:])
        return regions

    def events(self):
        return [entry for entry in self.entries if isinstance(entry, Event)]

    def lines(self, pointers="hashed"):
        show = {
            "raw": lambda value: f"{value:016x}",
            "hashed": lambda value: f"{value * 0x9E3779B1 >> 8 & 0xFFFFFFFF:016x}",
            "ptrval": lambda value: "(____ptrval____)",
        }[pointers]
        for e in self.entries:
            if isinstance(e, Lost):
                yield f"CPU:{e.cpu} [LOST {e.count} EVENTS]\n"
                continue
            values = {k: show(v) if "*" in C_TYPES.get(k, "") else v for k, v in e.values.items()}
            time = f"{e.time // 10**9:5}.{e.time % 10**9 // 1000:06}"
            columns = f"{'built':>16}-{e.pid:<7} [{e.cpu:03}] ..... {time}"
            yield f"{columns}: {e.name}: {e.layout.format(**values)}\n"

    def text(self, pointers="hashed", header=True):
        count = len(self.events())
        counts = f"# entries-in-buffer/entries-written: {count}/{count}   #P:4\n" if header else ""
        return "# Built for a test, not recorded.\n" + counts + "".join(self.lines(pointers))

    def dat(self):
        dat, types = DatFile(), {}
        for e in self.entries:
            if isinstance(e, Lost):
                dat.lose(e.cpu, e.count)
                continue
            if e.name not in types:
                system = SYSTEMS[e.name.split("_")[0]]
                fields = [(C_TYPES.get(name, "u32"), name) for name in e.values]
                types[e.name] = dat.event_type(system, e.name, fields, '"built"')
            dat.emit(types[e.name], e.time, e.cpu, e.pid, fields=e.values)
        return dat.build()
