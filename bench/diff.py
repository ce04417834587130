"""Usage: diff.py FOLDER [RUNS]

Looks for false alarms of `rdmatrace diff`. It records healthy programs RUNS times each (10), on the
stand-in provider and on the software NIC, and compares every run with every other. Every third
run has two busy loops beside it, and every fourth is under `run --all`. Runs that FOLDER already
has are used again.
"""

import itertools
import json
import os
import socket
import subprocess
import sys
import uuid
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from read import PROGRAM, Command
from softnic import MPIRUN, PROGRAMS, await_listener, output_of, start

Recorder = Callable[[Command], None]  # Runs a program, given what goes before each process.


def finish(*processes: subprocess.Popen[str]) -> None:
    for process in processes:
        output_of(process)


def on_standin(tracer: Command) -> None:
    subprocess.run([*tracer, PROGRAMS.parent / "verbs" / "diff_cases", "work"], check=True)


def both_ends(command: Command, tracer: Command, **settings: str) -> None:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings["SOFTNIC_FABRIC"] = str(uuid.uuid4())
    server = start([*tracer, *command, "-p", str(port)], **settings)
    await_listener(server, port)
    finish(start([*tracer, *command, "-p", str(port), "127.0.0.1"], **settings), server)


def alone(command: Command, transport: str, tracer: Command) -> None:
    finish(start([*tracer, *command], UCX_TLS=transport))


def job(command: Command, transport: str, tracer: Command) -> None:
    finish(start([*MPIRUN, "-n", "4", *tracer, *command], UCX_TLS=f"{transport},self"))


WORKLOADS: dict[str, Recorder] = {
    "standin": on_standin,
    "pingpong": partial(both_ends, ["ibv_rc_pingpong", "-n", "200"]),
    "pingpong-events": partial(both_ends, ["ibv_rc_pingpong", "-e", "-n", "500"]),
    "write-bw": partial(both_ends, ["ib_write_bw", "-F", "-s", "4096", "-n", "1000"]),
    "read-lat": partial(both_ends, ["ib_read_lat", "-F", "-n", "200"]),
    "ucx-rc_v": partial(alone, [PROGRAMS / "ucx_faults", "clean"], "rc_v"),
    "ucx-dc_x": partial(alone, [PROGRAMS / "ucx_faults", "clean"], "dc_x"),
    "mpi-ring-rc_v": partial(job, [PROGRAMS / "mpi_ring"], "rc_v"),
    "mpi-ring-dc_x": partial(job, [PROGRAMS / "mpi_ring"], "dc_x"),
    "mpi-cost-rc_v": partial(job, [PROGRAMS / "mpi_cost", "100"], "rc_v"),
    "mpi-cost-rc_x": partial(job, [PROGRAMS / "mpi_cost", "100"], "rc_x"),
}


def record(folder: Path, recorder: Recorder, number: int) -> None:
    draft = folder.with_suffix(f".{os.getpid()}")
    draft.mkdir(parents=True)
    options = ["--all"] * (number % 4 == 3)
    spin = [sys.executable, "-c", "while True: pass"]
    loops = [subprocess.Popen(spin) for _ in range(2 * (number % 3 == 2))]
    try:
        recorder([PROGRAM, "run", "--quiet", *options, "-o", draft / "%p.dat", "--"])
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()
    draft.rename(folder)


def differences(good: Path, bad: Path) -> set[str]:
    done = subprocess.run([PROGRAM, "diff", "--json", good, bad], stdout=subprocess.PIPE)
    return {change["attribute"] for change in json.loads(done.stdout)["differences"]}


def main(folder: Path, runs: int) -> int:
    alarms = 0
    for name, recorder in WORKLOADS.items():
        folders = [folder / name / str(number) for number in range(runs)]
        for number, path in enumerate(folders):
            if not path.exists():
                record(path, recorder, number)
        results = [differences(*pair) for pair in itertools.permutations(folders, 2)]
        kinds = Counter(itertools.chain(*results))
        alarms += sum(map(bool, results))
        print(f"{name:16} {sum(map(bool, results))} of {len(results)} pairs differ", end="")
        print("".join(f", {count} in {kind}" for kind, count in kinds.items()), flush=True)
    return bool(alarms)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 10))
