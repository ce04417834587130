"""Builds trace.dat files for tests. It shares nothing with the reader. No kernel made these.

    dat = DatFile(version=7, compression="zstd")
    unmap = dat.event_type(
        "demo", "unmap", [("u32", "key"), ("char", "comm[16]"), ("__data_loc char[]", "peer")],
        '"key=%x %s %s", REC->key, REC->comm, __get_str(peer)',
    )
    dat.emit(unmap, time=1_000_000, cpu=1, pid=7, key=0x12, comm="dd", peer="server")
    dat.lose(cpu=1, count=3)  # before that CPU's next record
    data = dat.build()
"""

import ctypes
import re
import struct
import zlib
from collections import defaultdict, namedtuple

DATE, CPUSTAT, BUFFER, TRACECLOCK, UNAME, OFFSET, CPUCOUNT = 1, 2, 3, 4, 5, 7, 8
TIME_SHIFT, TSC2NSEC, BUFFER_TEXT = 12, 14, 22
PADDING, TIME_EXTEND, TIME_STAMP = 29, 30, 31
DELTA_BITS = 27

COMMON_FIELDS = [
    ("unsigned short", "common_type"),
    ("unsigned char", "common_flags"),
    ("unsigned char", "common_preempt_count"),
    ("int", "common_pid"),
]
HEADER_EVENT = (
    "# compressed entry header\n\ttype_len    :    5 bits\n\ttime_delta  :   27 bits\n"
    "\tarray       :   32 bits\n\n\tpadding     : type == 29\n\ttime_extend : type == 30\n"
    "\ttime_stamp : type == 31\n\tdata max type_len  == 28\n"
)

Field = namedtuple("Field", "declaration name offset size width signed place")
EventType = namedtuple("EventType", "system name id fields size format")
Record = namedtuple("Record", "time data absolute discarded")
Loss = namedtuple("Loss", "count")


def width_of(c_type, long_size):
    if "*" in c_type or re.search(r"size_t|uintptr_t", c_type):
        return long_size
    if "enum " in c_type:
        return 4
    if bits := re.search(r"(?:\b|_)(?:u|s|be|le|u?int)(8|16|32|64)(?:_t)?\b", c_type):
        return int(bits[1]) // 8
    sizes = {"long long": 8, "dma_addr_t": 8, "long": long_size, "short": 2, "char": 1, "bool": 1}
    return next((size for name, size in sizes.items() if name in c_type), 4)


def is_signed(c_type):
    names = r"\b(int|long|short|pid_t|ssize_t|(__)?s\d+|int\d+_t)\b"
    return bool(re.search(names, c_type)) and not re.search(r"unsigned|\*", c_type)


def pad(data, multiple):
    return data + bytes(-len(data) % multiple)


def zstd_compress(data):
    library = ctypes.CDLL("libzstd.so.1")
    library.ZSTD_compress.restype = size_t = ctypes.c_size_t
    out = ctypes.create_string_buffer(len(data) + len(data) // 8 + 128)
    size = library.ZSTD_compress(out, size_t(len(out)), bytes(data), size_t(len(data)), 3)
    return out.raw[:size]


class DatFile:
    """`long_size` is the kernel's and `user_long_size` trace-cmd's. Buffer "" is the top one."""

    def __init__(
        self,
        version=7,
        compression="none",
        big_endian=False,
        long_size=8,
        user_long_size=None,
        page_size=4096,
        cpus=1,
        clock="local",
        kernel="6.12.0-built",
    ):
        self.version, self.compression = version, compression
        self.order = "big" if big_endian else "little"
        self.long_size, self.user_long_size = long_size, user_long_size or long_size
        self.page_size, self.cpus, self.clock, self.kernel = page_size, cpus, clock, kernel
        self.buffer_page_sizes = {}  # by buffer, where they are not `page_size`
        self.tasks = {}  # pid: name
        self.symbols = {}  # address: name
        self.strings = {}  # address: text
        self.options = []  # (id, bytes)
        self.stats = defaultdict(dict)  # (buffer, cpu): {"overrun": 3, ...}
        self.has_stats = True
        self.latency_text = None
        self.types = []
        self.entries = defaultdict(list)
        self.extents = {}  # after build(), (buffer, cpu): (offset, size)

    def pack(self, layout, *values):
        return struct.pack((">" if self.order == "big" else "<") + layout, *values)

    def number(self, value, size):
        return (value % (1 << 8 * size)).to_bytes(size, self.order)

    def event_type(self, system, name, fields, print_fmt):
        """`fields` are (C type, name) as in a format file. They are laid out as C would."""
        laid_out, end = [], 0
        for c_type, declarator in COMMON_FIELDS + list(fields):
            field_name, count = re.fullmatch(r"(\w+)(?:\[(\d+)\])?", declarator).groups()
            place = re.match(r"(__data_loc|__rel_loc)?", c_type)[0]
            width = width_of(c_type, self.long_size)
            offset = end + -end % (4 if place else width)
            size = 4 if place else width * int(count or 1)
            declaration = f"{c_type} {declarator}"
            laid_out.append(
                Field(declaration, field_name, offset, size, width, is_signed(c_type), place)
            )
            end = offset + size
        lines = [
            f"\tfield:{f.declaration};\toffset:{f.offset};\tsize:{f.size};\tsigned:{f.signed:d};\n"
            for f in laid_out
        ]
        lines.insert(len(COMMON_FIELDS), "\n")
        type_id = 100 + len(self.types)
        text = f"name: {name}\nID: {type_id}\nformat:\n{''.join(lines)}\nprint fmt: {print_fmt}\n"
        self.types.append(EventType(system, name, type_id, laid_out, end, text))
        return self.types[-1]

    def encode(self, field, value):
        if isinstance(value, int):
            return self.number(value, field.width)
        if isinstance(value, str):
            return value.encode() + b"\0"
        return b"".join(self.number(item, field.width) for item in value)

    def record_data(self, event_type, values):
        data = bytearray(event_type.size)
        values = {"common_type": event_type.id, **values}
        for field in event_type.fields:
            content = self.encode(field, values.pop(field.name, "" if field.place else 0))
            if field.place:
                start = len(data) - (field.offset + 4 if field.place == "__rel_loc" else 0)
                data += content
                content = self.number(len(content) << 16 | start, 4)
            struct.pack_into(f"{field.size}s", data, field.offset, content)
        assert not values, f"{event_type.name} has no field {list(values)}"
        return pad(bytes(data), 4)

    def emit(self, event_type, /, time, cpu=0, pid=1, buffer="", fields=(), **values):
        """Fields that are not given are 0. `fields` is for those named like an argument."""
        data = self.record_data(event_type, {"common_pid": pid, **dict(fields), **values})
        self.emit_raw(data, time, cpu, buffer)

    def emit_raw(self, data, time, cpu=0, buffer="", absolute=False, discarded=False):
        self.entries[buffer, cpu].append(Record(time, data, absolute, discarded))
        self.cpus = max(self.cpus, cpu + 1)

    def lose(self, cpu=0, count=None, buffer=""):
        """Starts a page that says events were missed, and how many unless that is None."""
        self.entries[buffer, cpu].append(Loss(count))

    def entry_word(self, kind, delta):
        word = kind << DELTA_BITS | delta if self.order == "big" else delta << 5 | kind
        return self.pack("I", word)

    def entry(self, record, previous_time):
        out, delta = b"", record.time - previous_time
        if record.absolute or not 0 <= delta < 1 << DELTA_BITS:
            kind = TIME_STAMP if record.absolute or delta < 0 else TIME_EXTEND
            high, low = divmod(record.time if kind == TIME_STAMP else delta, 1 << DELTA_BITS)
            out, delta = self.entry_word(kind, low) + self.number(high, 4), 0
        size = len(record.data)
        if record.discarded:
            return out + self.entry_word(PADDING, delta) + self.pack("I", size) + record.data[4:]
        if size > 28 * 4:
            return out + self.entry_word(0, delta) + self.pack("I", size + 4) + record.data
        return out + self.entry_word(size // 4, delta) + record.data

    def page(self, size, time, body, loss):
        commit = len(body)
        if loss:
            commit -= 1 << 31  # the kernel's flag is a negative int, so it fills a long
        if loss and loss.count is not None:
            commit |= 1 << 30
            body += self.number(loss.count, self.long_size)
        return pad(self.pack("Q", time) + self.number(commit, self.long_size) + body, size)

    def buffer_page_size(self, buffer):
        return self.buffer_page_sizes.get(buffer, self.page_size)

    def pages(self, buffer, cpu):
        size = self.buffer_page_size(buffer)
        room = size - 8 - 2 * self.long_size
        pages, body, loss, start, time = [], b"", None, 0, 0
        for item in self.entries.get((buffer, cpu), []):
            if body and (isinstance(item, Loss) or len(body + self.entry(item, time)) > room):
                pages.append(self.page(size, start, body, loss))
                body, loss = b"", None
            if isinstance(item, Loss):
                loss = item
                continue
            if not body:
                start = time = item.time
            body += self.entry(item, time)
            time = item.time
        return b"".join(pages) + (self.page(size, start, body, loss) if body else b"")

    def buffers(self):
        return list(dict.fromkeys(["", *(buffer for buffer, _ in self.entries)]))

    def sized(self, text, size_size):
        return self.number(len(text.encode()), size_size) + text.encode()

    def format_list(self, system):
        texts = [self.sized(t.format, 8) for t in self.types if t.system == system]
        return self.pack("I", len(texts)) + b"".join(texts)

    def metadata(self):
        """By version 7's section id, in version 6's order."""
        data_at = 8 + self.long_size
        header_page = (
            "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
            f"\tfield: local_t commit;\toffset:8;\tsize:{self.long_size};\tsigned:1;\n"
            "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
            f"\tfield: char data;\toffset:{data_at};"
            f"\tsize:{self.buffer_page_size('') - data_at};\tsigned:0;\n"
        )
        headers = [b"header_page\0", self.sized(header_page, 8)]
        headers += [b"header_event\0", self.sized(HEADER_EVENT, 8)]
        systems = dict.fromkeys(t.system for t in self.types if t.system != "ftrace")
        formats = [name.encode() + b"\0" + self.format_list(name) for name in systems]
        symbols = (f"{at:016x} T {name}\n" for at, name in sorted(self.symbols.items()))
        return {
            16: b"".join(headers),
            17: self.format_list("ftrace"),
            18: self.pack("I", len(systems)) + b"".join(formats),
            19: self.sized("".join(symbols), 4),
            20: self.sized("".join(f'0x{at:x} : "{s}"\n' for at, s in self.strings.items()), 4),
            21: self.sized("".join(f"{pid} {name}\n" for pid, name in self.tasks.items()), 8),
        }

    def stats_texts(self):
        for buffer in self.buffers() if self.has_stats else []:
            if buffer:
                yield f"\nBuffer: {buffer}\n\n"
            for cpu in range(self.cpus):
                stats = dict.fromkeys(["entries", "overrun", "commit overrun", "dropped events"], 0)
                stats["read events"] = len(self.entries.get((buffer, cpu), []))
                stats.update(self.stats[buffer, cpu])
                yield f"CPU: {cpu}\n" + "".join(f"{key}: {n}\n" for key, n in stats.items())

    def option(self, option_id, body):
        body = body.encode() + b"\0" if isinstance(body, str) else body
        return self.pack("HI", option_id, len(body)) + body

    def common_options(self):
        options = [(TRACECLOCK, f"[{self.clock}]\n"), (UNAME, f"Linux host {self.kernel} any")]
        options += [(CPUSTAT, text) for text in self.stats_texts()]
        options += [(CPUCOUNT, self.pack("I", self.cpus)), *self.options]
        return b"".join(self.option(*option) for option in options)

    def patch(self, out, offset, value):
        out[offset : offset + 8] = self.pack("Q", value)

    def add_cpu_data(self, out, buffer, cpu, data):
        out += bytes(-len(out) % self.page_size)
        self.extents[buffer, cpu] = len(out), len(data)
        out += data
        return self.extents[buffer, cpu]

    def build_v6(self, out):
        out += b"".join(self.metadata().values()) + self.pack("I", self.cpus)
        out += b"options  \0" + self.common_options()
        pointers = {}
        for buffer in self.buffers()[1:]:
            pointers[buffer] = len(out) + 6
            out += self.option(BUFFER, bytes(8) + buffer.encode() + b"\0")
        out += bytes(2)
        if self.latency_text:
            out += b"latency  \0" + self.latency_text.encode()
            return
        for buffer in self.buffers():
            if buffer:
                self.patch(out, pointers[buffer], len(out))
            out += b"flyrecord\0"
            table = len(out)
            out += bytes(16 * self.cpus) + self.sized(f"[{self.clock}]", 8)
            for cpu in range(self.cpus):
                offset, size = self.add_cpu_data(out, buffer, cpu, self.pages(buffer, cpu))
                self.patch(out, table + 16 * cpu, offset)
                self.patch(out, table + 16 * cpu + 8, size)

    def compressed(self, data):
        packed = zstd_compress(data) if self.compression == "zstd" else zlib.compress(data)
        return self.pack("II", len(packed), len(data)) + packed

    def add_section(self, out, section_id, body):
        compress = self.compression != "none" and section_id != 0
        body = self.compressed(body) if compress else body
        offset = len(out)
        out += self.pack("HHIQ", section_id, compress, 1, len(body)) + body
        return offset

    def add_options(self, out, link, options):
        """Points the word at `link` to a new options section, and returns that one's link."""
        self.patch(out, link, self.add_section(out, 0, options + self.option(0, bytes(8))))
        return len(out) - 8

    def add_buffer(self, out, buffer):
        """Returns the option that describes it."""
        compress, page_size = self.compression != "none", self.buffer_page_size(buffer)
        section, cpus = len(out), []
        out += self.pack("HHIQ", BUFFER, compress, 1, 0)
        for cpu in range(self.cpus):
            if not (data := self.pages(buffer, cpu)):
                continue
            if compress:
                chunks = re.findall(b"(?s).{1,%d}" % (10 * page_size), data)
                data = self.pack("I", len(chunks)) + b"".join(map(self.compressed, chunks))
            offset, size = self.add_cpu_data(out, buffer, cpu, data)
            cpus.append(self.pack("IQQ", cpu, offset, size - 4 * compress))
        self.patch(out, section + 8, len(out) - section - 16)
        head = self.pack("Q", section) + f"{buffer}\0{self.clock}\0".encode()
        return self.option(BUFFER, head + self.pack("II", page_size, len(cpus)) + b"".join(cpus))

    def build_v7(self, out):
        out += f"{self.compression}\0\0".encode() + bytes(8)
        link = len(out) - 8
        pointers = b"".join(
            self.option(section_id, self.pack("Q", self.add_section(out, section_id, body)))
            for section_id, body in self.metadata().items()
        )
        link = self.add_options(out, link, pointers + self.common_options())
        if self.latency_text:
            offset = self.add_section(out, BUFFER_TEXT, self.latency_text.encode())
            body = self.pack("Q", offset) + f"\0{self.clock}\0".encode()
            self.add_options(out, link, self.option(BUFFER_TEXT, body))
        else:
            for buffer in self.buffers():
                link = self.add_options(out, link, self.add_buffer(out, buffer))
        self.add_section(out, 15, b"\0section\0")

    def build(self):
        out = bytearray(b"\x17\x08\x44tracing%d\0" % self.version)
        out += self.pack("BBI", self.order == "big", self.user_long_size, self.page_size)
        (self.build_v6 if self.version == 6 else self.build_v7)(out)
        return bytes(out)

    def write(self, path):
        path.write_bytes(self.build())
        return path
