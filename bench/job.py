"""Usage: job.py

The time and memory of a report on 1,000 and on 10,000 generated ranks, with 1,024 descriptors.
It fails if the report does not name the rank that was planted as the cause, and that alone.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from read import PROGRAM, by_turns

SIZES = 1_000, 10_000
MOST_GROWTH = 12


def culprit_of(ranks: int) -> int:
    return ranks * 5 // 7


def generate(folder: Path, ranks: int) -> Path:
    folder.mkdir()
    generator = PROGRAM.with_name("bench_ranks")
    subprocess.run([generator, folder, str(ranks), str(culprit_of(ranks))], check=True)
    return folder


def check(folder: Path, ranks: int) -> int:
    """Gives the number of lines in the report."""
    result = json.loads(report(folder, "--json"))
    found = [(finding["rule"], finding["object"].get("rank")) for finding in result["findings"]]
    if found != [("process-died", culprit_of(ranks))]:
        sys.exit(f"With {ranks:,} ranks, the cause is rank {culprit_of(ranks)}, not {found[:5]}.")
    return len(report(folder).splitlines())


def report(folder: Path, *options: str) -> bytes:
    return subprocess.run([PROGRAM, "report", *options, folder], stdout=subprocess.PIPE).stdout


def main() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
    with tempfile.TemporaryDirectory() as scratch:
        folders = [generate(Path(scratch) / str(ranks), ranks) for ranks in SIZES]
        lines = [check(folder, ranks) for folder, ranks in zip(folders, SIZES)]
        costs = by_turns(*((str(PROGRAM), "report", str(folder)) for folder in folders))
    print(f"On {len(os.sched_getaffinity(0))} cores:")
    for ranks, cost, count in zip(SIZES, costs, lines):
        print(
            f"{ranks:>7,} ranks: {cost.seconds:5.2f} s, {cost.mebibytes:4.0f} MiB, {count} lines;"
            f" found process-died on rank {culprit_of(ranks)}"
        )
    growth = costs[1].seconds / costs[0].seconds
    print(f"Ten times the ranks took {growth:.1f} times the time (at most {MOST_GROWTH}).")


if __name__ == "__main__":
    main()
