"""Builds perf.data files of numbered events for tests. No perf or kernel made these."""

from dat_ticks import Tick, Ticks
from datfile import HEADER_EVENT, pad, zstd_compress

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM, RAW = (1 << n for n in range(11))
IDENTIFIER = 1 << 16
USUAL = IP | TID | TIME | ID | CPU | PERIOD | RAW
SOFTWARE, TRACEPOINT = 1, 2
CPUS = 2


class PerfFile(Ticks):
    """The attrs are a software event and a tracepoint. Each has an id on each CPU."""

    def __init__(self, pipe=False, zstd=None, parts=USUAL, group=False, **options):
        super().__init__(**options)
        self.pipe, self.zstd, self.parts, self.group = pipe, zstd, parts, group
        self.kinds = [SOFTWARE, TRACEPOINT]
        self.traced_cpus, self.traced_task = range(CPUS), -1
        self.records = []

    def record(self, kind, body=b""):
        return self.pack("IHH", kind, 0, 8 + len(pad(body, 8))) + pad(body, 8)

    def add(self, kind, body=b""):
        self.records.append(self.record(kind, body))

    def layout(self, kind):
        """Only an identifier lets attrs differ before their id."""
        return IDENTIFIER | TIME if self.parts & IDENTIFIER and kind == SOFTWARE else self.parts

    def lay_out(self, order, time, cpu, pid=1, kind=TRACEPOINT, raw=b""):
        number = self.pack("Q", kind * 10 + cpu)
        values = {
            IDENTIFIER: number,
            ID: number,
            TID: self.pack("II", 999, pid),
            TIME: self.pack("Q", time),
            CPU: self.pack("II", cpu if time else 0, 0),
            READ: self.pack("8Q", 2, *range(7)) if self.group else self.pack("4Q", *range(4)),
            CALLCHAIN: self.pack("4Q", 3, 7, 8, 9),
            RAW: self.sized_raw(raw),
        }
        return b"".join(values.get(part, b"\xee" * 8) for part in order if part & self.layout(kind))

    def sized_raw(self, raw):
        raw += bytes(-(len(raw) + 4) % 8)
        return self.pack("I", len(raw)) + raw

    def trailer(self, time, cpu):
        return self.lay_out([TID, TIME, ID, STREAM, CPU, IDENTIFIER], time, cpu)

    def sample(self, time, cpu=0, pid=1, kind=TRACEPOINT):
        raw = self.record_data(self.type, {"common_pid": pid, "n": len(self.ticks)})
        order = [IDENTIFIER, IP, TID, TIME, ADDR, ID, STREAM, CPU, PERIOD, READ, CALLCHAIN, RAW]
        self.add(9, self.lay_out(order, time, cpu, pid, kind, raw))
        if kind == TRACEPOINT:
            self.ticks.append(Tick(time, cpu, len(self.ticks)))

    def end_round(self):
        self.add(68)

    def lost(self, time, cpu, count):
        self.add(2, self.pack("QQ", TRACEPOINT * 10 + cpu, count) + self.trailer(time, cpu))

    def lost_samples(self, time, cpu, count):
        """With a time of 0 it is one of perf's closing totals."""
        self.add(13, self.pack("Q", count) + self.trailer(time, cpu))

    def comm(self, time, pid, name):
        self.add(3, self.pack("II", pid, pid) + pad(name + b"\0", 8) + self.trailer(time, 0))

    def fork(self, time, pid, parent):
        self.add(7, self.pack("IIIIQ", pid, parent, pid, parent, time) + self.trailer(time, 0))

    def attr(self, kind):
        flags = 1 << (63 - 18 if self.order == "big" else 18)
        read_format = 1 | 4 | 16 | 8 * self.group
        return self.pack(
            "II5Q16x", kind, 64, self.type.id, 1, self.layout(kind), read_format, flags
        )

    def ids(self, kind):
        return b"".join(self.pack("Q", kind * 10 + cpu) for cpu in range(CPUS))

    def tracing_data(self):
        text = self.type.format.encode()
        out = b"\x17\x08Dtracing0.6\0" + self.pack("BBI", self.order == "big", 8, self.page_size)
        out += b"header_page\0" + self.pack("Q", 0)
        out += b"header_event\0" + self.pack("Q", len(HEADER_EVENT)) + HEADER_EVENT.encode()
        out += self.pack("II", 0, 1) + b"demo\0" + self.pack("IQ", 1, len(text)) + text
        return pad(out + self.pack("IIQ", 0, 0, 0), 8)

    def data(self):
        index = [
            self.pack("QQQq", TRACEPOINT * 10 + cpu, cpu, cpu, self.traced_task)
            for cpu in self.traced_cpus
        ]
        out = self.record(69, self.pack("Q", len(index)) + b"".join(index))
        records = b"".join(self.records)
        if not self.zstd:
            return out + records
        packed = zstd_compress(records)
        for at in range(0, len(packed), 333):
            piece = packed[at : at + 333]
            if self.zstd == "padded":
                out += self.record(83, self.pack("Q", len(piece)) + piece)
            else:
                out += self.pack("IHH", 81, 0, 8 + len(piece)) + piece
        return out

    def build(self):
        magic, cpus = self.pack("Q", 0x32454C4946524550), self.pack("II", CPUS, CPUS)
        tracing, data = self.tracing_data(), self.data()
        if self.pipe:
            out = magic + self.pack("Q", 16)
            out += b"".join(self.record(64, self.attr(k) + self.ids(k)) for k in self.kinds)
            out += self.record(80, self.pack("Q", 7) + cpus)
            return out + self.record(66, self.pack("I", len(tracing))) + tracing + data
        ids = b"".join(map(self.ids, self.kinds))
        attrs = b"".join(
            self.attr(kind) + self.pack("QQ", 104 + 8 * CPUS * n, 8 * CPUS)
            for n, kind in enumerate(self.kinds)
        )
        start = 104 + len(ids) + len(attrs)
        end = start + len(data) + 32
        header = self.pack("6Q16x", 104, 80, 104 + len(ids), len(attrs), start, len(data))
        header += self.pack("Q24x", 1 << 1 | 1 << 7)
        table = self.pack("4Q", end, len(tracing), end + len(tracing), len(cpus))
        return magic + header + ids + attrs + data + table + tracing + cpus
