"""What one three-field event costs the thread that emits it, here and with LTTng-UST."""

import contextlib
import os
import re
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("RDMATRACE", ROOT / "build" / "rdmatrace"))
SOURCES = ROOT / "bench" / "tracepoint"
ROUNDS, BURSTS, EVENTS = 7, 100, 50_000


def output(*command: object) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed: {done.stderr}")
    return done


def build(folder: Path, name: str, package: str) -> Path:
    flags = shlex.split(output("pkg-config", "--cflags", "--libs", package).stdout)
    output("cc", "-O2", f"-D{name}", "-I", SOURCES, SOURCES / "loop.c", *flags, "-o", folder / name)
    return folder / name


def cost(done: subprocess.CompletedProcess[str]) -> float:
    """The mean over all bursts, so that first touches of the buffer count too."""
    return statistics.mean(map(float, done.stdout.split()))


@contextlib.contextmanager
def session_daemon() -> Iterator[None]:
    """One of our own. It signals when it is ready."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
    daemon = subprocess.Popen(["lttng-sessiond", "--no-kernel", "--sig-parent", "--quiet"])
    try:
        if not signal.sigtimedwait({signal.SIGUSR1}, 10):
            sys.exit("lttng-sessiond did not start. As root, stop the system's own first.")
        yield
    finally:
        daemon.terminate()
        daemon.wait()


def with_lttng(folder: Path, loop: Path) -> tuple[float, int]:
    lttng = ("lttng", "--no-sessiond")
    output(*lttng, "create", "bench", "--output", folder / "lttng-trace")
    output(*lttng, "enable-channel", "-u", "--subbuf-size=1M", "--num-subbuf=8", "channel")
    output(*lttng, "enable-event", "-u", "-c", "channel", "bench:post")
    output(*lttng, "start")
    done = output(loop, BURSTS, EVENTS)
    stopped = output(*lttng, "stop")
    output(*lttng, "destroy")
    written = sum(f.stat().st_size for f in (folder / "lttng-trace").rglob("channel_?*"))
    if written < BURSTS * EVENTS * 16:
        sys.exit(f"LTTng wrote only {written} bytes")
    lost = re.search(r"(\d+) events were discarded", stopped.stdout + stopped.stderr)
    return cost(done), int(lost[1]) if lost else 0


def with_run(folder: Path, loop: Path, *more: str) -> tuple[float, int]:
    done = output(PROGRAM, "run", "-o", folder / "trace.dat", "--", loop, BURSTS, EVENTS, *more)
    lost = re.findall(r"([\d,]+) lost", done.stderr)[0]
    return cost(done), int(lost.replace(",", ""))


def main(folder: Path) -> None:
    os.environ.update(LTTNG_HOME=str(folder), PKG_CONFIG_PATH=str(PROGRAM.parent))
    ours = build(folder, "OURS", "rdmatrace-tracepoint")
    clock = build(folder, "CLOCK", "rdmatrace-tracepoint")
    lttng = build(folder, "LTTNG", "lttng-ust")
    cases: dict[str, Callable[[], tuple[float, int]]] = {
        "rdmatrace run": lambda: with_run(folder, ours),
        "run, two threads": lambda: with_run(folder, ours, "shared"),
        "LTTng-UST": lambda: with_lttng(folder, lttng),
        "clock_gettime alone": lambda: (cost(output(clock, 20, EVENTS)), 0),
        "disabled": lambda: (cost(output(ours, 20, 100 * EVENTS)), 0),
    }
    with session_daemon():
        rounds = [{name: case() for name, case in cases.items()} for _ in range(ROUNDS)]
    print(f"{ROUNDS} rounds of {BURSTS * EVENTS:,} events; median ns an event (least, most)")
    for name in cases:
        costs, lost = zip(*(results[name] for results in rounds))
        figures = f"{statistics.median(costs):7.1f} ({min(costs):.1f}, {max(costs):.1f})"
        print(f"{name:20}{figures}  {sum(lost):,} lost")
    for name in "rdmatrace run", "run, two threads":
        ratio = statistics.median(r[name][0] / r["LTTng-UST"][0] for r in rounds)
        print(f"{name} / LTTng-UST: {ratio:.2f} (the target is at most 0.2)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
