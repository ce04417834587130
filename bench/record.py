"""What `rdmatrace record` costs under NFS and NVMe-oF load, beside `trace-cmd`, in one boot."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = os.environ.get("RDMATRACE", ROOT / "build" / "rdmatrace")
RESULTS = ROOT / "build" / "lab" / "bench"
ROUNDS = 5
RECORDERS = {
    "nothing": "no recorder",
    "noio": "record --no-io",
    "regions": "record, less the I/O pairs",
    "rdmatrace": "record",
    "tracecmd": "trace-cmd record",
}


def seconds(recorder: str, load: str, kind: str) -> list[float]:
    files = RESULTS.glob(f"{recorder}-{load}-*.{kind}")
    return sorted(sum(map(float, path.read_text().split())) for path in files)


def describe_traces(recorder: str, load: str) -> str:
    traces = list(RESULTS.glob(f"{recorder}-{load}-*.dat"))
    if not traces:
        return ""
    reports = [
        subprocess.run([PROGRAM, "report", "--json", t], capture_output=True) for t in traces
    ]
    inputs = [json.loads(done.stdout)["input"] for done in reports]
    return (
        f"; {median(seen['events'] for seen in inputs)} events in"
        f" {median(trace.stat().st_size for trace in traces) // 1024} KiB,"
        f" {sum(seen['lost_events'] for seen in inputs)} lost"
    )


def summarise(load: str) -> None:
    print(f"{load}:")
    untraced = median(seconds("nothing", load, "load"))
    for recorder, title in RECORDERS.items():
        took, cpu = seconds(recorder, load, "load"), seconds(recorder, load, "cpu")
        print(
            f"  {title:27} load {median(took) / untraced:.2f} times as long"
            f" ({took[0] / untraced:.2f} to {took[-1] / untraced:.2f});"
            f" recorder's CPU {median(cpu):.2f} s,"
            f" or {median(seconds(recorder, 'idle', 'cpu')):.2f} s with no load"
            + describe_traces(recorder, load)
        )
    ours, theirs = (median(seconds(tool, load, "cpu")) for tool in ("rdmatrace", "tracecmd"))
    print(f"  rdmatrace used {ours / theirs:.2f} times the CPU time of trace-cmd.")


def main() -> None:
    shutil.rmtree(RESULTS, ignore_errors=True)
    guest: list[str | Path] = [ROOT / "tests" / "lab" / "guest", "--timeout", "1500"]
    script = [str(ROOT / "bench" / "record-guest.sh"), str(ROUNDS)]
    subprocess.run([*guest, "--results", RESULTS, "--", *script], check=True)
    summarise("nfs")
    summarise("nvme")


if __name__ == "__main__":
    main()
