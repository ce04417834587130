"""Usage: direct.py

What tracing adds to the CPU time of a post over UCX's rc_x, on the software NIC. Runs take turns,
and a second untraced run in each turn shows how far two runs differ by themselves.
"""

import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from read import PROGRAM

PROGRAMS = PROGRAM.parent / "tests" / "softnic"
TURNS, BATCHES, MOST_PERCENT = 41, 300, 1


def post_ns(*tracer: str | Path) -> dict[str, float]:
    output = subprocess.check_output(
        [PROGRAMS / "with-softnic", *tracer, PROGRAMS / "post_cost", str(BATCHES)],
        env=os.environ | {"UCX_TLS": "rc_x"},
        text=True,
    )
    return {name: float(value) for name, value in re.findall(r"(\w+)=([\d.]+)", output)}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tracer: list[str | Path] = [PROGRAM, "run", "--quiet", "-o", f"{scratch}/trace.dat", "--"]
        turns = [(post_ns(), post_ns(*tracer), post_ns()) for _ in range(TURNS)]
    print(
        f"CPU time of a post on rc_x; the median of {TURNS} turns (at most {MOST_PERCENT}% more):"
    )
    for figure in "median", "mean":
        untraced = statistics.median(plain[figure] for plain, _, _ in turns)
        traced, again = (
            100 * (statistics.median(turn[run][figure] / turn[0][figure] for turn in turns) - 1)
            for run in (1, 2)
        )
        print(
            f"{figure:>7} batch: {untraced:.1f} ns untraced; traced {traced:+.2f}%;"
            f" untraced again {again:+.2f}%"
        )


if __name__ == "__main__":
    main()
