"""Usage: memory.py

The reader's memory with a million live regions and with `list -n`, and how its time and memory
grow with ten times as many QPs, regions, processes, threads and files. No program made these
traces. Times are the processor's. It fails if a target is missed.
"""

import os
import resource
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from read import ONE_RANK, PROGRAM, Command, Cost, cost_once, with_live_regions

MILLION = 1_000_000
MOST_MEBIBYTES = 300
MOST_GROWTH_OF_LIST = 1.2
# Ten, and some for the processor's caches, which hold the smaller trace's objects alone.
MOST_GROWTH = 12
ROUNDS = 3

# Each is the thread, and the event.
Events = Iterator[tuple[int, str]]


def registration(process: int, number: int) -> str:
    address = 0x7F0000000000 + number * 0x3000
    return (
        f"verbs_reg_mr: proc={process} dev=mlx5_0 mr={0x55500000 + number * 0x90:#x} pd=0xa"
        f" lkey={number << 8:#x} rkey={number << 8:#x} addr={address:#x} iova={address:#x}"
        f" length=8192 access=0x7 kind=HOST duration={9000 + number * 7919 % 5000} stack=0x0"
    )


def connection(process: int, qpn: int) -> Events:
    for state in "RESET", "INIT", "RTR", "RTS":
        yield process, (
            f"verbs_qp: proc={process} dev=mlx5_0 qpn={qpn:#x} pd=0xa srq=0x0 srq_pd=0x0 type=RC"
            f" state={state} access=0x7 port=1 lid=0 gid=::1 psn=0x0 dest_qpn={qpn ^ 1:#x}"
            " dest_lid=0 dest_gid=::1 dest_psn=0x0 timeout=14 retry_cnt=7 rnr_retry=7"
            " min_rnr_timer=12"
        )


def qps(count: int) -> Events:
    for qpn in range(2, count + 2):
        yield from connection(7, qpn)


def regions(count: int) -> Events:
    for number in range(1, count + 1):
        yield 7, registration(7, number)


def processes(count: int) -> Events:
    """All are live at once, each with a region and a QP. Then each calls exec, and exits."""
    pids = range(2, count + 2)
    for pid in pids:
        yield pid, registration(pid, pid)
        yield from connection(pid, pid)
    for how in "REPLACED", "EXITED":
        for pid in pids:
            yield pid, f"rdmatrace_exit: proc={pid} how={how}"


def threads(count: int) -> Events:
    """Those of an NFS server, which all wait for room in a send queue, and are woken."""
    for news in "full", "retry":
        for thread in range(1, count + 1):
            yield thread, f"svcrdma_sq_{news}: addr=192.0.2.1:900 sc_sq_avail=-1/128"


def waits(count: int) -> Events:
    for number in range(count):
        qpn = number % 16 + 2
        for step in "add", "timeout":
            yield 7, (
                f"rvt_rnrnak_{step}: [hfi1_0] qpn {qpn:#x} hrtimer {qpn << 12:#018x}"
                " s_flags 0x80 timeout 1 us"
            )


def write(events: Callable[[int], Events], count: int) -> str:
    with open(f"{events.__name__}-{count}.txt", "w") as text:
        for time, (thread, event) in enumerate(events(count), 100 * MILLION):
            text.write(f"a-{thread} [000] {time // MILLION}.{time % MILLION:06}: {event}\n")
    return text.name


def files(count: int) -> str:
    folder = Path(f"files-{count}")
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.dat").symlink_to(ONE_RANK)
    return str(folder)


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def processor_cost(command: Command) -> Cost:
    before = processor_time()
    mebibytes = cost_once(command).mebibytes
    return Cost(processor_time() - before, mebibytes)


def least_costs(*commands: Command) -> list[Cost]:
    """Of a few runs by turns: other work on the host only ever adds time."""
    rounds = [[processor_cost(command) for command in commands] for _ in range(ROUNDS)]
    return [min(runs) for runs in zip(*rounds)]


def show(work: str, cost: Cost, growth: str, target: str, is_met: bool) -> bool:
    print(
        f"  {work:28}{cost.seconds:6.2f} s{cost.mebibytes:6.0f} MiB   {growth:37}"
        f"{'meets' if is_met else 'MISSES'} {target}",
        flush=True,
    )
    return is_met


def show_peak(work: str, command: Command) -> bool:
    (cost,) = least_costs(command)
    return show(work, cost, "", f"{MOST_MEBIBYTES} MiB", cost.mebibytes <= MOST_MEBIBYTES)


def show_growth(work: str, small: Command, large: Command, most_memory: float = 10) -> bool:
    before, after = least_costs(small, large)
    time, memory = after.seconds / before.seconds, after.mebibytes / before.mebibytes
    return show(
        work,
        after,
        f"{time:4.1f} times the time, {memory:3.1f} the memory",
        f"{MOST_GROWTH} and {most_memory}",
        time <= MOST_GROWTH and memory <= most_memory,
    )


def rows() -> Iterator[bool]:
    report: Command = [PROGRAM, "report"]
    print("A million live regions")
    yield show_peak("the kernel's", with_live_regions(MILLION))
    yield show_peak("a program's", [*report, write(regions, MILLION)])
    print("list waits -n 5, ten times as long")
    short, long = (
        [str(PROGRAM), "list", "waits", "-n", "5", write(waits, n)] for n in (100_000, MILLION)
    )
    yield show_growth(f"{MILLION:,} waits", short, long, MOST_GROWTH_OF_LIST)
    print("report, with ten times as many")
    for events, count in (qps, 10_000), (regions, 50_000), (processes, 10_000), (threads, 20_000):
        few, many = ([*report, write(events, n)] for n in (count, 10 * count))
        yield show_growth(f"{10 * count:,} {events.__name__}", few, many)
    yield show_growth("10,000 files", [*report, files(1_000)], [*report, files(10_000)])


def main() -> None:
    with tempfile.TemporaryDirectory(dir=PROGRAM.parent, prefix="bench-") as folder:
        os.chdir(folder)
        met = list(rows())
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
