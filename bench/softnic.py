"""Usage: softnic.py [calls] [rate] [job]

What tracing adds through the real libmlx5 on the software NIC, which is a stand-in and not
hardware: to each call, to ib_write_bw's message rate, and to an MPI job's time. Runs take turns,
and a second untraced run in each turn shows how far two runs differ by themselves.
"""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from read import PROGRAM, Command

PROGRAMS = PROGRAM.parent / "tests" / "softnic"
CALL_SECONDS, CALL_ROUNDS = 20, 101
RATE_SECONDS, MESSAGES = 30, 4000
JOB_SECONDS, JOB_ROUNDS, RANKS = 25, (400, 4000), 2
TIME_LIMIT = 60
MPIRUN = (
    f"mpirun -n {RANKS} --allow-run-as-root --oversubscribe --bind-to none --mca pml ucx"
    " --mca btl self --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1"
).split()

Figures = dict[str, float]
Tracer = Callable[[str], Command]  # What goes before a command, given a name for its trace.


class Turn(NamedTuple):
    untraced: Figures
    traced: Figures
    again: Figures


def start(command: Command, **settings: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [PROGRAMS / "with-softnic", *command],
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        text=True,
    )


def output_of(process: subprocess.Popen[str]) -> str:
    try:
        output = process.communicate(timeout=TIME_LIMIT)[0]
    finally:
        process.terminate()
    if process.returncode:
        sys.exit(f"{process.args!r} ended with status {process.returncode}\n{output}")
    return output


def figures_in(output: str) -> Figures:
    return {name: float(value) for name, value in re.findall(r"^(.+)=([\d.]+)$", output, re.M)}


def check_traces(folder: str) -> None:
    """A tracer that saw nothing would cost nothing."""
    report = subprocess.run([PROGRAM, "report", "--json", folder], stdout=subprocess.PIPE)
    if not any(flow["requests"] for flow in json.loads(report.stdout)["traffic"]):
        sys.exit("The traces have no requests.")


def one_turn(measure: Callable[[Tracer], Figures], first: int) -> Turn:
    with tempfile.TemporaryDirectory() as folder:

        def tracer(name: str) -> Command:
            return [PROGRAM, "run", "--quiet", "-o", f"{folder}/{name}.dat", "--"]

        ways: list[Tracer] = [lambda _: [], tracer, lambda _: []]
        order = [(first + step) % len(ways) for step in range(len(ways))]
        runs = {way: measure(ways[way]) for way in order}
        check_traces(folder)
    return Turn(runs[0], runs[1], runs[2])


def by_turns(measure: Callable[[Tracer], Figures], seconds: float) -> list[Turn]:
    """Another kind of run goes first in each turn."""
    turns: list[Turn] = []
    deadline = time.monotonic() + seconds
    while len(turns) < len(Turn._fields) or time.monotonic() < deadline:
        turns.append(one_turn(measure, first=len(turns)))
    return turns


def print_changes(turns: list[Turn], unit: str) -> None:
    def change(runs: list[Figures], name: str) -> str:
        percents = [100 * (run[name] / turn.untraced[name] - 1) for run, turn in zip(runs, turns)]
        low, middle, high = quantiles(percents, method="inclusive")
        return f"{middle:+.1f}% ({low:+.1f} to {high:+.1f})"

    for name in turns[0].untraced:
        print(
            f"  {name}: {median(turn.untraced[name] for turn in turns):,.5g} {unit} untraced;"
            f" traced {change([turn.traced for turn in turns], name)};"
            f" untraced again {change([turn.again for turn in turns], name)}; {len(turns)} turns"
        )


def calls() -> None:
    def measure(tracer: Tracer) -> Figures:
        command = [*tracer("calls"), PROGRAMS / "mlx5_cost", str(CALL_ROUNDS)]
        return figures_in(output_of(start(command)))

    turns = by_turns(measure, CALL_SECONDS)
    clock = median(run["clock_gettime"] for turn in turns for run in turn)
    print(f"A call, in ns; the median of {len(turns)} turns. clock_gettime took {clock:.1f}.")
    print(f"  {'':20} untraced    added  in clock_gettimes  untraced again")
    for name in (name for name in turns[0].untraced if name != "clock_gettime"):
        untraced = median(turn.untraced[name] for turn in turns)
        added = median(turn.traced[name] - turn.untraced[name] for turn in turns)
        noise = median(turn.again[name] - turn.untraced[name] for turn in turns)
        print(f"  {name:20} {untraced:8.1f} {added:+8.1f} {added / clock:18.2f} {noise:+15.1f}")


def await_listener(server: subprocess.Popen[str], port: int) -> None:
    listening = re.compile(rf":{port:04X} 0+:0000 0A ")
    while server.poll() is None and not listening.search(Path("/proc/net/tcp").read_text()):
        time.sleep(0.01)


def rate() -> None:
    def measure(tracer: Tracer) -> Figures:
        fabric = str(uuid.uuid4())
        # A port that is bound but not listened on is free for the server alone.
        with socket.socket() as reservation:
            reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            reservation.bind(("127.0.0.1", 0))
            port = reservation.getsockname()[1]
            test = f"ib_write_bw --CPU-freq -s 8 -n {MESSAGES} -p {port} --output=message_rate"
            server = start([*tracer("server"), *test.split()], SOFTNIC_FABRIC=fabric)
            try:
                await_listener(server, port)
                client = [*tracer("client"), *test.split(), "127.0.0.1"]
                millions = output_of(start(client, SOFTNIC_FABRIC=fabric))
                output_of(server)
            finally:
                server.terminate()
        return {"8-byte Writes": float(millions) * 1e6}

    print("ib_write_bw's message rate: medians, with the quartiles.")
    print_changes(by_turns(measure, RATE_SECONDS), "a second")


def job_on(transport: str, rounds: int) -> None:
    def measure(tracer: Tracer) -> Figures:
        command = [*MPIRUN, *tracer("%r"), PROGRAMS / "mpi_cost", str(rounds)]
        began = time.perf_counter()
        figures = figures_in(output_of(start(command, UCX_TLS=f"{transport},self")))
        figures["all of mpirun"] = time.perf_counter() - began
        return {
            f"{transport}, {rounds} rounds, {name}": seconds for name, seconds in figures.items()
        }

    print_changes(by_turns(measure, JOB_SECONDS), "s")


def job() -> None:
    print(f"{RANKS} ranks of Open MPI over UCX: medians, with the quartiles.")
    for transport in "rc_v", "rc_x":
        for rounds in JOB_ROUNDS:
            job_on(transport, rounds)


def main() -> None:
    parts = {"calls": calls, "rate": rate, "job": job}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    print("On the software NIC, a stand-in whose own speed bounds the rate and the job.")
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
