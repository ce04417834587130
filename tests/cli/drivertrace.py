"""Builds traces of rdmavt, hns and hfi1 from the events' layouts. No kernel made them."""

import re

from datfile import DatFile
from nfstrace import C_TYPES, Lost, Trace
from tool import report

SYSTEMS = {
    "rvt_(mr|map|sge)": "rvt_mr",
    "rvt_cq": "rvt_cq",
    "rvt_": "rvt_qp",
    "hrtimer": "timer",
    "hns": "hns_roce",
    "hfi1_mmu": "hfi1_mmu",
    "hfi1_sdma": "hfi1_tx",
    "xprtrdma": "rpcrdma",
    "mr_": "rdma_core",
}
TYPES = C_TYPES | {"dev": "__data_loc char[]"}
TYPES |= dict.fromkeys(["hrtimer", "function", "vaddr", "page"], "void *")
TYPES |= dict.fromkeys(["iova", "ibmr_iova", "user_base", "length", "ibmr_length"], "u64")
TYPES |= dict.fromkeys(["addr", "len", "size", "ivaddr", "expires", "now"], "u64")
MEMORY, USER = 0xFFFF888000000000, 0x7F3A10000000
OWNER, OTHER, WORKER = 100, 101, 9  # pids


class Shown(int):
    """A field that prints as something other than its value."""

    def __new__(cls, value, text):
        self = super().__new__(cls, value)
        self.text = text
        return self

    def __format__(self, _):
        return self.text


class DriverTrace(Trace):
    """`old` is rdmavt before 5.3, hfi1 before 6.5, and a cancel before each timer's expiry."""

    def __init__(self, page=4096, old=False, pointers="hashed", timers=True):
        super().__init__("E")
        self.page, self.old, self.pointers, self.timers = page, old, pointers, timers
        self.device, self.deadlines, self.tasks = "hfi1_0", {}, {}

    def pointer(self, value):
        number = value if self.pointers == "raw" else value * 0x9E3779B1 >> 8 & 0xFFFFFFFF
        return Shown(value, "(____ptrval____)" if self.pointers == "ptrval" else f"{number:016x}")

    def rvt(self, name, layout, pid=OWNER, **values):
        self.emit("rvt_" + name, "[{dev}] " + layout, pid, dev=self.device, **values)

    def lose(self, count):
        """Replaces the last events with a marker."""
        self.entries[-count:] = [Lost(self.cpu, count)]

    def segment(self, kind, index, **values):
        m, n = divmod(index, self.page // 16)
        values = {"m": m, "n": n, "len": self.page, "vaddr": self.page_at(index)} | values
        layout = "lkey {lkey:x} iova {iova:x} user_base {user_base:x} mr_len {length} "
        layout += "vaddr {vaddr:x} page {page} m {m} n {n} len {len} off {offset}"
        if self.old:
            layout = "vaddr {vaddr} page {page} m {m} n {n} len {len}"
            values["vaddr"] = self.pointer(values["vaddr"])
        self.rvt(f"mr_{kind}_seg", layout, page=self.pointer(0xFFFFEA00 + index), **values)

    def page_at(self, index):
        return MEMORY + 2 * index * self.page

    def user_mr(self, lkey=0x50700, base=USER + 512, length=8192, pages=None, kind="user", **odd):
        values = {"iova": base, "user_base": base, "offset": base % self.page} | odd
        for index in pages or range(-(-(base % self.page + length) // self.page)):
            self.segment(kind, index, lkey=lkey, length=length, **values)

    def fast_pages(self, pages, lkey=0x100, last_iova=0, **odd):
        for index in pages:
            values = {"iova": last_iova, "user_base": last_iova, "offset": 0}
            values["length"] = (index + 1) * self.page
            self.segment("page", index, lkey=lkey, **values | odd)

    def map_sg(self, length, start=MEMORY, **odd):
        layout = "ibmr_iova {ibmr_iova:x} iova {iova:x} user_base {user_base:x} "
        layout += "length {ibmr_length:x} sg_nents 3 sg_offset 0"
        values = dict.fromkeys(["ibmr_iova", "iova", "user_base"], start) | odd
        if not self.old:
            self.rvt("map_mr_sg", layout, ibmr_length=length, **values)

    def fast_mr(self, pages=2, length=None, start=MEMORY, **options):
        self.fast_pages(range(pages), **options)
        self.map_sg(length or pages * self.page, start)

    def nfs_call(self, region, last_iova=None):
        last_iova = region.offset if last_iova is None else last_iova
        self.fast_mr(lkey=region.handle, last_iova=last_iova)
        self.send(region)
        self.reply(region)
        self.remote(region)

    def sge(self, address, length, lkey=0x50700, kind="new"):
        layout = "mr 00000000aa sge 00000000bb isge 00000000cc vaddr 00000000dd ivaddr {ivaddr:x} "
        layout += "lkey {lkey:x} sge_length 64 length 3584 ilength {ilength} m 0 n 0 user 1"
        self.rvt("sge_" + kind, layout, ivaddr=address, lkey=lkey, ilength=length)

    def buffer(self, *parts, table_only=False, pid=OWNER):
        layout = "rg cnt:{region_count}, pg_sft:0x{page_shift:x}, mtt_only:{mtt_only}"
        values = {"region_count": len(parts), "page_shift": self.page.bit_length() - 1}
        values["mtt_only"] = Shown(table_only, "yes" if table_only else "no")
        for i, (size, hops) in enumerate([*parts, (0, 0), (0, 0)][:3]):
            layout += f", rg {i} (sz:{{region{i}_size}}, hop:{{region{i}_hopnum}})"
            values |= {f"region{i}_size": size % 2**32, f"region{i}_hopnum": hops}
        self.emit("hns_buf_attr", layout, pid, **values)

    def hns_mr(self, size, npages, hops=1, iova=USER, type=0, key=0x200, pid=OWNER):
        layout = "iova:0x{iova:x}, size:{size}, key:{key}, pd:{pd}, pbl_hop:{pbl_hop_num}, "
        layout += "npages:{npages}, type:{type}, status:0"
        values = {"iova": iova, "size": size, "key": key, "pd": 2, "npages": npages, "type": type}
        self.emit("hns_mr", layout, pid, pbl_hop_num=hops, **values)

    def timer_of(self, qpn):
        return self.pointer(MEMORY + qpn * 0x800)

    def rnr(self, name, qpn, to=0):
        layout = "qpn 0x{qpn:x} hrtimer 0x{hrtimer} s_flags 0x80 timeout {to} us"
        self.rvt("rnrnak_" + name, layout, qpn=qpn, hrtimer=self.timer_of(qpn), to=to)

    def timer(self, name, qpn, tail="", **values):
        values["function"] = Shown(1, "rvt_rc_rnr_retry [rdmavt]" if qpn else "tick_sched_timer")
        layout = "hrtimer={hrtimer}" + tail
        if self.timers:
            self.emit("hrtimer_" + name, layout, 0, hrtimer=self.timer_of(qpn), **values)

    def nak(self, qpn=0x1A, to=1280):
        self.rnr("add", qpn, to)
        self.deadlines[qpn] = self.time + to * 1000
        tail = " function={function} expires={expires} softexpires={expires} mode=REL"
        tail += "" if self.old else "|PINNED was_armed=0"
        self.timer("start", qpn, tail, expires=self.deadlines[qpn])

    def cancel(self, qpn=0x1A):
        self.timer("cancel", qpn)

    def enter(self, qpn=0x1A, late=0):
        self.time = max(self.time, self.deadlines.get(qpn, 0) + int(late * 10**9))
        if self.old:
            self.cancel(qpn)
        self.timer("expire_entry", qpn, " function={function} now={now}", now=self.time)

    def callback(self, qpn=0x1A, stop=True):
        if stop:
            self.rnr("stop", qpn)
        self.rnr("timeout", qpn)
        self.timer("expire_exit", qpn)

    def expire(self, qpn=0x1A, late=0, stop=True):
        self.enter(qpn, late)
        self.callback(qpn, stop)

    def cycles(self, count, qpn=0x1A, to=1280):
        for _ in range(count):
            self.nak(qpn, to)
            self.expire(qpn)

    def idle(self, seconds):
        """Time passes, and other timers show that their events are switched on."""
        self.wait(seconds)
        self.enter(0)
        self.cancel(0)
        self.qp_event("insert", 0x999)

    def qp_event(self, name, qpn=0x1A):
        self.rvt("qp" + name, "qpn 0x{qpn:x} bucket 13", qpn=qpn)

    def cq(self, status=0, qpn=0x1A, name="enter", opcode=0):
        layout = "idx 0 wr_id 0 status {status} opcode {opcode},SEND length 64 qpn {qpn:x} flags 0"
        self.rvt("cq_" + name, layout, status=status, opcode=opcode, qpn=qpn)

    def node(self, name, refcount=None, pid=OWNER, addr=USER, length=65536):
        layout = "MMU node addr 0x{addr:x}, len {len}"
        layout += "" if self.old or refcount is None else ", refcount {refcount}"
        if not self.old or name not in ("rb_evict", "release_node"):
            self.emit("hfi1_mmu_" + name, layout, pid, addr=addr, len=length, refcount=refcount)

    def pins(self, script, **where):
        """Words such as "pin invalidate work". A trailing 2 is the other rank's."""
        steps = {
            "search": [("rb_search", None)],
            "pin": [("rb_search", None), ("rb_insert", 2), ("rb_search", None)],
            "insert": [("rb_insert", 2)],
            "invalidate": [("mem_invalidate", 1)],
            "busy": [("mem_invalidate", 3)],
            "unlink": [("rb_evict", 1)],
            "evict": [("rb_evict", 1), ("release_node", 0)],
            "release": [("release_node", 0)],
            "work": [("release_node", 0)],
            "remove": [("rb_remove", None)],
            "close": [],
        }
        for word in script.split():
            pid = WORKER if word == "work" else OTHER if word[-1] == "2" else OWNER
            if word.startswith("close"):
                self.emit("hfi1_sdma_user_free_queues", "[0000:81:00.0] ctxt 3 subctxt 0", pid)
            for name, refcount in steps[word.rstrip("2")]:
                self.node(name, refcount, pid, **where)

    def dat(self):
        dat, types = DatFile(page_size=self.page), {}
        dat.tasks = self.tasks
        for e in self.entries:
            if isinstance(e, Lost):
                dat.lose(e.cpu, e.count)
                continue
            if e.name not in types:
                system = next(s for start, s in SYSTEMS.items() if re.match(start, e.name))
                fields = [(TYPES.get(name, "u32"), name) for name in e.values]
                types[e.name] = dat.event_type(system, e.name, fields, '"built"')
            dat.emit(types[e.name], e.time, e.cpu, e.pid, fields=e.values)
        return dat.build()


def verdict(result):
    return sorted(f["rule"] for f in result["findings"] if f["level"] != "note")


def judged(trace, expected, *args):
    """Checks the errors and warnings from both forms, and returns the report on the text."""
    from_text, from_dat = report(trace.text(), *args), report(trace.dat(), *args)
    assert verdict(from_text) == verdict(from_dat) == sorted(expected.split())
    for family, key in ("regions", "uses"), ("regions", "bytes"), ("rnr", "waits"):
        assert from_text[family][key] == from_dat[family][key]
    assert not any("could not be read" in f["message"] for f in from_text["findings"])
    return from_text
