"""`rdmatrace record` beside `trace-cmd record`, with the same events and NFS load, in one boot."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = os.environ.get("RDMATRACE", ROOT / "build" / "rdmatrace")
RESULTS = ROOT / "build" / "lab" / "bench"
ROUNDS = 3


def measured(cpu_file: Path) -> dict[str, Any]:
    trace = cpu_file.with_suffix(".dat")
    done = subprocess.run([PROGRAM, "report", "--json", trace], capture_output=True)
    seen = json.loads(done.stdout)["input"] if done.stdout else {}
    return {**seen, "cpu": sum(map(float, cpu_file.read_text().split())), "file": trace}


def summarise(tool: str) -> float:
    runs = {path: measured(path) for path in RESULTS.glob(f"{tool}-*.cpu")}
    idle = median(run["cpu"] for path, run in runs.items() if path.match("*-0-*"))
    loaded = [run for path, run in runs.items() if not path.match("*-0-*")]
    cpu = sorted(run["cpu"] for run in loaded)
    print(
        f"{tool:10} CPU {median(cpu):.2f} s ({cpu[0]:.2f} to {cpu[-1]:.2f}), {idle:.2f} s with no"
        f" load; {median(run['events'] for run in loaded)} events in"
        f" {median(run['file'].stat().st_size for run in loaded) // 1024} KiB;"
        f" {sum(run['lost_events'] for run in loaded)} events lost,"
        f" in {sum(run['lost'] for run in loaded)} of {len(loaded)} rounds"
    )
    return median(cpu)


def main() -> None:
    shutil.rmtree(RESULTS, ignore_errors=True)
    guest: list[str | Path] = [ROOT / "tests" / "lab" / "guest", "--results", RESULTS, "--"]
    subprocess.run([*guest, ROOT / "bench" / "record-guest.sh", str(ROUNDS)], check=True)
    ratio = summarise("rdmatrace") / summarise("tracecmd")
    print(f"rdmatrace used {ratio:.2f} times the CPU time of trace-cmd.")


if __name__ == "__main__":
    main()
