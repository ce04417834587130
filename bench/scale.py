"""Usage: scale.py [qps] [threads] [regions] [processes]

How the CPU time and the peak memory of a traced program, and of `run`, grow with ten times as many
objects. The program is on the do-nothing stand-in provider. Its processes' peaks are added up.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from read import PROGRAM, Command

LOAD = PROGRAM.parent / "tests" / "verbs" / "scale_load"
GROWTH = 10


class Size(NamedTuple):
    usual: int
    turns: int


SIZES = {
    "qps": Size(1000, 5),
    "threads": Size(100, 5),
    "regions": Size(100_000, 1),
    "processes": Size(100, 5),
}


class Cost(NamedTuple):
    untraced_s: float
    wall_s: float
    program_s: float
    program_mib: float
    run_s: float
    run_mib: float


def peak_mib(pid: int) -> float:
    """0 once the process has ended."""
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def cost_of(kind: str, count: int, trace: str) -> Cost:
    """`run` says so itself if events were lost."""
    command: Command = [LOAD, kind]
    environment = os.environ | {"COUNT": str(count)}
    untraced_s = float(subprocess.check_output(command, env=environment).split()[0])
    began, run_mib = time.perf_counter(), 0.0
    with subprocess.Popen(
        [PROGRAM, "run", "--quiet", "-o", trace, "--", *command],
        env=environment,
        stdout=subprocess.PIPE,
    ) as run:
        # The peak that waiting gives may be the program's.
        while peak := peak_mib(run.pid):
            run_mib = peak
            time.sleep(0.002)
        _, status, both = os.wait4(run.pid, 0)
        wall_s = time.perf_counter() - began
        if status:
            sys.exit(f"{count} {kind} failed.")
        program_s, program_mib = map(float, run.communicate()[0].split())
    run_s = both.ru_utime + both.ru_stime - program_s
    return Cost(untraced_s, wall_s, program_s, program_mib, run_s, run_mib)


def print_row(name: str, figures: list[float], decimals: int) -> None:
    print(f"{name:>20}" + "".join(f"{figure:13.{decimals}f}" for figure in figures))


def compare(kind: str, trace: str) -> None:
    counts = SIZES[kind].usual, GROWTH * SIZES[kind].usual
    turns = [[cost_of(kind, count, trace) for count in counts] for _ in range(SIZES[kind].turns)]
    few, many = ([median(column) for column in zip(*runs)] for runs in zip(*turns))
    for count, figures in zip(counts, (few, many)):
        print_row(f"{count:,} {kind}", figures, 3)
    print_row(f"times (at most {GROWTH})", [large / small for small, large in zip(few, many)], 1)


def main() -> None:
    if not set(sys.argv[1:]) <= set(SIZES):
        sys.exit(__doc__)
    columns = "untraced s", "wall s", "program s", "program MiB", "run s", "run MiB"
    print(" " * 20 + "".join(f"{column:>13}" for column in columns))
    with tempfile.TemporaryDirectory() as scratch:
        for kind in sys.argv[1:] or SIZES:
            compare(kind, f"{scratch}/trace.dat")


if __name__ == "__main__":
    main()
