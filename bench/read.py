"""Usage: read.py [LONG.dat [SHORT.dat]]

Reading speed and peak memory beside trace-cmd and mawk, and how both grow with the trace.
With no trace it stretches a bundled recording. Each time is the least of several runs.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("RDMATRACE", ROOT / "build" / "rdmatrace"))
BUNDLED = ROOT / "tests" / "fixtures" / "nfs-clean.dat"
EVENTS = 2_700_000
COUNT_A_COLUMN = ["mawk", "{ n[$4]++ } END { for (name in n) print name, n[name] }"]


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def cost(*command, runs=7):
    """GNU time tells the memory: a child of Python would start with Python's own peak."""
    seconds, kibibytes = [], []
    for _ in range(runs):
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        seconds.append(time.perf_counter() - start)
        if done.returncode > 1:
            sys.exit(done.stderr.decode())
        kibibytes.append(int(done.stderr.split()[-1]))
    return Cost(min(seconds), max(kibibytes) / 1024)


def totals(trace):
    done = subprocess.run([PROGRAM, "report", "--json", trace], stdout=subprocess.PIPE)
    if not done.stdout:
        sys.exit(done.returncode)
    return json.loads(done.stdout)["input"]


def stretch(source, target, copies, lanes=1):
    tool = PROGRAM.with_name("bench_stretch")
    subprocess.run([tool, source, target, str(copies), str(lanes)], check=True)
    return target


def convert(source, target, *options):
    command = ["trace-cmd", "convert", *options, "-i", source, "-o", target]
    subprocess.run(command, check=True, capture_output=True)
    return target


def forms(trace, name, printer):
    """The trace with zstd, uncompressed, and as text."""
    packed = convert(trace, f"{name}-zstd.dat", "--file-version", "7", "--compression", "zstd")
    plain = convert(trace, f"{name}-plain.dat", "--file-version", "6", "--compression", "none")
    with open(f"{name}.txt", "wb") as text:
        subprocess.run([*printer, plain], stdout=text, check=True)
    return packed, plain, f"{name}.txt"


def our_rows(packed, plain, text, runs):
    return {
        "report, uncompressed": cost(PROGRAM, "report", plain, runs=runs),
        "report, zstd": cost(PROGRAM, "report", packed, runs=runs),
        "print, uncompressed": cost(PROGRAM, "print", plain, runs=runs),
        "report, text": cost(PROGRAM, "report", text, runs=runs),
    }


def beside_peers(long, short):
    packed, plain, text = forms(long, "long", ["trace-cmd", "report", "-i"])
    ours = our_rows(packed, plain, text, 7)
    ours["report, start-up"] = cost(PROGRAM, "report", short)
    on_plain = "trace-cmd", cost("trace-cmd", "report", "-i", plain, runs=2)
    peers = [
        on_plain,
        ("trace-cmd", cost("trace-cmd", "report", "-i", packed, runs=2)),
        on_plain,
        ("mawk", cost(*COUNT_A_COLUMN, text, runs=5)),
        ("trace-cmd", cost("trace-cmd", "report", "-i", short, runs=5)),
    ]
    print(f"{totals(long)['events']:,} events, {os.path.getsize(text) / 1e6:.0f} MB of text")
    for (work, our), (name, peer) in zip(ours.items(), peers):
        print(
            f"  {work:21}{our.seconds:7.3f} s {our.mebibytes:4.0f} MiB   {name:10}"
            f"{peer.seconds:7.3f} s {peer.mebibytes:4.0f} MiB"
            f"{peer.seconds / our.seconds:8.1f} times as fast"
        )
    return ours


def show_growth(work, before, after):
    print(
        f"  {work:21}{after.seconds:7.3f} s {after.mebibytes:4.0f} MiB"
        f"{after.seconds / before.seconds:8.1f} times the time"
    )


def ten_times_as_long(long, once):
    print("Ten times as long")
    paths = forms(stretch(long, "ten.dat", 10), "ten", [PROGRAM, "print"])
    for work, after in our_rows(*paths, 2).items():
        show_growth(work, once[work], after)


def many_cpus():
    print("256 busy CPUs against 2, and ten times as long on 256")
    copies = EVENTS // totals(BUNDLED)["events"] // 128
    few, many, longer = (
        cost(PROGRAM, "report", stretch(BUNDLED, "cpus.dat", *shape), runs=3)
        for shape in ((copies * 128, 1), (copies, 128), (copies * 10, 128))
    )
    show_growth("256 CPUs", few, many)
    show_growth("ten times as long", many, longer)


def live_regions(count):
    with open("live.txt", "w") as text:
        for mr in range(1, count + 1):
            for step, event in enumerate(("map", "fastreg")):
                text.write(
                    f"a-1 [000] {mr}.00000{step}: xprtrdma_mr_{event}: task:{mr:08x}@00000001"
                    f" mr.id={mr} nents=1 4096@0x{mr:08x}00000000:0x{mr << 8:08x} (TO_DEVICE)\n"
                )
    return cost(PROGRAM, "report", "live.txt", runs=3)


def main():
    long, short = (Path(path).resolve() if path else None for path in [*sys.argv, "", ""][1:3])
    with tempfile.TemporaryDirectory(dir=PROGRAM.parent, prefix="bench-") as folder:
        os.chdir(folder)
        if not long:
            print("With no TRACE, this is a bundled recording, repeated.")
            long = stretch(BUNDLED, "made.dat", EVENTS // totals(BUNDLED)["events"])
        once = beside_peers(long, short or BUNDLED)
        ten_times_as_long(long, once)
        many_cpus()
        print("A million live regions against 100,000")
        show_growth("report, text", live_regions(100_000), live_regions(1_000_000))


if __name__ == "__main__":
    main()
