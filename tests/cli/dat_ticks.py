"""Built recordings of numbered events, and what `print --json` makes of them."""

import json
import random
from collections import namedtuple

import tool
from datfile import DatFile

START = 5_000_000_000
CONTAINERS = {
    "v6": dict(version=6),
    "v7": dict(version=7),
    "zstd": dict(compression="zstd"),
    "zlib": dict(compression="zlib"),
}

Tick = namedtuple("Tick", "time cpu n")
Gap = namedtuple("Gap", "cpu start end count cause")
Reading = namedtuple("Reading", "ticks gaps stream status stderr")


class Ticks(DatFile):
    def __init__(self, **options):
        super().__init__(**options)
        fields = [("unsigned long", "n"), ("short", "minus"), ("__data_loc char[]", "text")]
        print_fmt = '"n=%lu minus=%d text=%s", REC->n, REC->minus, __get_str(text)'
        self.type = self.event_type("demo", "tick", fields, print_fmt)
        self.tasks[1] = "ticker"
        self.ticks = []

    def tick(self, time, cpu=0, buffer="", text="x"):
        self.ticks.append(Tick(time, cpu, len(self.ticks)))
        self.emit(self.type, time, cpu, buffer=buffer, n=self.ticks[-1].n, minus=-2, text=text)

    def fill(self, count, cpus=(0, 1, 3), buffers=("",), longest=200):
        """Short and long records, with now and then a pause too long for a plain delta."""
        rng, time = random.Random(count), START
        for _ in range(count):
            time += rng.randrange(1, 1 << 29 if rng.random() < 0.02 else 5000)
            text = rng.randbytes(rng.randrange(longest // 2)).hex()
            self.tick(time, rng.choice(cpus), rng.choice(buffers), text)
        return self


def parse_line(line):
    if lost := line.get("lost"):
        cpu = -1 if lost["cpu"] is None else lost["cpu"]
        end = None if lost["to_ns"] in (None, 2**64 - 1) else lost["to_ns"]
        return Gap(cpu, lost["from_ns"] or 0, end, lost["count"] or 0, lost["cause"])
    return Tick(line["time_ns"], line["cpu"], line["fields"].get("n"))


def read(data, *args):
    """Pipes a recording in. A gap's `end` is None for good, and its `cpu` -1 for all."""
    done = tool.run("print", "--json", "-", *args, stdin=data)
    stream = [parse_line(json.loads(line)) for line in done.stdout.split("\n") if line]
    ticks = [item for item in stream if isinstance(item, Tick)]
    gaps = [item for item in stream if isinstance(item, Gap)]
    return Reading(ticks, gaps, stream, done.returncode, done.stderr)
