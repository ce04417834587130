"""Usage: idle.py

How often `run` wakes while its program does nothing. The kernel counts the times that its threads
went to sleep. What a short run has in common with a long one is taken off.
"""

import os
import subprocess
import tempfile
import time

from read import PROGRAM, Command

SHORT_SECONDS, MORE_SECONDS, MOST = 3, 20, 5
PROGRAMS: dict[str, Command] = {
    "a program with a connected QP": [PROGRAM.parent / "tests" / "verbs" / "idle_cases", "idle"],
    "a program with no RDMA": ["head", "-n", "1"],
}


def start(folder: str, command: Command) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [PROGRAM, "run", "--quiet", "-o", f"{folder}/%p.dat", "--", *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
    )


def sleeps_in_all(run: subprocess.Popen[bytes]) -> int:
    """Ends the program. The count includes the threads that have ended."""
    assert run.stdin
    run.stdin.close()
    return os.wait4(run.pid, 0)[2].ru_nvcsw


def main(folder: str) -> None:
    short, long = ([start(folder, command) for command in PROGRAMS.values()] for _ in range(2))
    time.sleep(SHORT_SECONDS)
    common = [sleeps_in_all(run) for run in short]
    time.sleep(MORE_SECONDS)
    print(f"Wake-ups of run in a second, over {MORE_SECONDS} idle seconds (at most {MOST}):")
    for name, run, before in zip(PROGRAMS, long, common):
        print(f"  {name:32}{(sleeps_in_all(run) - before) / MORE_SECONDS:5.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
