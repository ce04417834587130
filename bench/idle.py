"""Usage: idle.py

How often `run` wakes while its program does nothing: the times that any of its threads went to
sleep, as the kernel counts them.
"""

import subprocess
import tempfile
import time
from pathlib import Path

from read import PROGRAM

SETTLING, SECONDS, MOST = 3, 10, 5
PROGRAMS: dict[str, list[str | Path]] = {
    "a program with a connected QP": [PROGRAM.parent / "tests" / "verbs" / "idle_cases", "idle"],
    "a program with no RDMA": ["head", "-n", "1"],
}


def sleeps(pid: int) -> int:
    return sum(
        int(line.split()[1])
        for task in Path(f"/proc/{pid}/task").iterdir()
        for line in (task / "status").read_text().splitlines()
        if line.startswith("voluntary_ctxt_switches")
    )


def main(folder: str) -> None:
    runs = {
        name: subprocess.Popen(
            [PROGRAM, "run", "--quiet", "-o", f"{folder}/%p.dat", "--", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
        )
        for name, command in PROGRAMS.items()
    }
    time.sleep(SETTLING)
    before = {name: sleeps(run.pid) for name, run in runs.items()}
    time.sleep(SECONDS)
    print(f"Wake-ups of run in a second, over {SECONDS} idle seconds (at most {MOST}):")
    for name, run in runs.items():
        print(f"  {name:32}{(sleeps(run.pid) - before[name]) / SECONDS:5.1f}")
        run.communicate(b"\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
