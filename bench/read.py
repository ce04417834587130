"""Reading speed and peak memory beside trace-cmd and mawk, and how both grow with the trace."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("RDMATRACE", ROOT / "build" / "rdmatrace"))
BUNDLED = ROOT / "tests" / "fixtures" / "nfs-clean.dat"
ONE_RANK = ROOT / "tests" / "releases" / "1" / "run.dat"
EVENTS = 2_700_000
ROUNDS = 5
COUNT_A_COLUMN = ["mawk", "{ n[$4]++ } END { for (name in n) print name, n[name] }"]
# How many times as fast as its peer each must be.
TARGETS = {"report, uncompressed": 60, "report, zstd": 60, "report, text": 3}

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def cost_once(command: Command) -> Cost:
    """GNU time tells the memory: a child of Python would start with Python's own peak."""
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    seconds = time.perf_counter() - start
    if done.returncode > 1:
        sys.exit(done.stderr.decode())
    return Cost(seconds, int(done.stderr.split()[-1]) / 1024)


def by_turns(*commands: Command) -> list[Cost]:
    """The median time and the peak memory of each. Taking turns shares out a host's bad moments."""
    rounds = [[cost_once(command) for command in commands] for _ in range(ROUNDS)]
    return [
        Cost(median(run.seconds for run in runs), max(run.mebibytes for run in runs))
        for runs in zip(*rounds)
    ]


def totals(trace: Path) -> dict[str, Any]:
    done = subprocess.run([PROGRAM, "report", "--json", trace], stdout=subprocess.PIPE)
    if not done.stdout:
        sys.exit(done.returncode)
    return json.loads(done.stdout)["input"]


def stretch(source: Path, target: str, copies: int, lanes: int = 1) -> Path:
    tool = PROGRAM.with_name("bench_stretch")
    subprocess.run([tool, source, target, str(copies), str(lanes)], check=True)
    return Path(target)


def convert(source: Path, target: str, *options: str) -> str:
    command: Command = ["trace-cmd", "convert", *options, "-i", source, "-o", target]
    subprocess.run(command, check=True, capture_output=True)
    return target


def forms(trace: Path, name: str, printer: Command) -> tuple[str, str, str]:
    """The trace with zstd, uncompressed, and as text."""
    packed = convert(trace, f"{name}-zstd.dat", "--file-version", "7", "--compression", "zstd")
    plain = convert(trace, f"{name}-plain.dat", "--file-version", "6", "--compression", "none")
    with open(f"{name}.txt", "wb") as text:
        subprocess.run([*printer, plain], stdout=text, check=True)
    return packed, plain, f"{name}.txt"


def our_commands(packed: str, plain: str, text: str) -> dict[str, Command]:
    return {
        "report, uncompressed": [PROGRAM, "report", plain],
        "report, zstd": [PROGRAM, "report", packed],
        "print, uncompressed": [PROGRAM, "print", plain],
        "report, text": [PROGRAM, "report", text],
    }


def against_target(work: str, ratio: float) -> str:
    if work not in TARGETS:
        return ""
    return f"   target {TARGETS[work]}: {'met' if ratio >= TARGETS[work] else 'MISSED'}"


def beside_peers(long: Path, short: Path) -> None:
    paths = forms(long, "long", ["trace-cmd", "report", "-i"])
    print(f"{totals(long)['events']:,} events, {os.path.getsize(paths[2]) / 1e6:.0f} MB of text")
    commands = our_commands(*paths)
    commands["report, start-up"] = [PROGRAM, "report", short]
    for work, command in commands.items():
        tool = COUNT_A_COLUMN if work == "report, text" else ["trace-cmd", "report", "-i"]
        our, peer = by_turns(command, [*tool, command[-1]])
        ratio = peer.seconds / our.seconds
        print(
            f"  {work:21}{our.seconds:7.3f} s {our.mebibytes:4.0f} MiB   {tool[0]:10}"
            f"{peer.seconds:7.3f} s {peer.mebibytes:4.0f} MiB"
            f"{ratio:8.1f} times as fast{against_target(work, ratio)}"
        )


def show_growth(work: str, small: Command, large: Command) -> None:
    before, after = by_turns(small, large)
    print(
        f"  {work:21}{after.seconds:7.3f} s {after.mebibytes:4.0f} MiB"
        f"{after.seconds / before.seconds:8.1f} times the time"
    )


def ten_times_as_long(long: Path) -> None:
    print("Ten times as long")
    once, ten = (
        our_commands(*forms(stretch(long, "copies.dat", copies), str(copies), [PROGRAM, "print"]))
        for copies in (1, 10)
    )
    for work in once:
        show_growth(work, once[work], ten[work])


def many_cpus() -> None:
    print("256 busy CPUs against 2, and ten times as long on 256")
    copies = EVENTS // totals(BUNDLED)["events"] // 128
    commands: list[Command] = [
        [PROGRAM, "report", stretch(BUNDLED, f"{count}-{lanes}.dat", count, lanes)]
        for count, lanes in ((copies * 128, 1), (copies, 128), (copies * 10, 128))
    ]
    few, many, longer = commands
    show_growth("256 CPUs", few, many)
    show_growth("ten times as long", many, longer)


def with_live_regions(count: int) -> Command:
    with open(f"live-{count}.txt", "w") as text:
        for mr in range(1, count + 1):
            for step, event in enumerate(("map", "fastreg")):
                text.write(
                    f"a-1 [000] {mr}.00000{step}: xprtrdma_mr_{event}: task:{mr:08x}@00000001"
                    f" mr.id={mr} nents=1 4096@0x{mr:08x}00000000:0x{mr << 8:08x} (TO_DEVICE)\n"
                )
    return [PROGRAM, "report", text.name]


def many_files() -> None:
    print("10,000 files against 1,000")
    for number in range(10_000):
        os.symlink(ONE_RANK, f"rank-{number}.dat")
    few, many = (
        [str(PROGRAM), "report", *(f"rank-{number}.dat" for number in range(count))]
        for count in (1_000, 10_000)
    )
    show_growth("report", few, many)


def long_trace(given: Path | None) -> Path:
    if given:
        return given
    print("With no TRACE, this is a bundled recording, repeated.")
    return stretch(BUNDLED, "made.dat", EVENTS // totals(BUNDLED)["events"])


def optional_path(text: str) -> Path | None:
    """make passes an empty word for a variable that is not set."""
    return Path(text).resolve() if text else None


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        "peers": lambda: beside_peers(long, options.short or BUNDLED),
        "length": lambda: ten_times_as_long(long),
        "cpus": many_cpus,
        "files": many_files,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("long", nargs="?", type=optional_path, help="or a stretched recording")
    parser.add_argument("short", nargs="?", type=optional_path, help="for the time to start up")
    parser.add_argument("--only", choices=parts, help="run just this part")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=PROGRAM.parent, prefix="bench-") as folder:
        os.chdir(folder)
        long = long_trace(options.long)
        for name in [options.only] if options.only else parts:
            parts[name]()


if __name__ == "__main__":
    main()
