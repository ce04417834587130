"""Usage: run.py BUILD_FOLDER [--seconds N [TARGET...]]

Runs each fuzzer for that long, or else for a fixed, seeded number of inputs. The corpus grows in
BUILD_FOLDER/corpus, and an input that fails is left in BUILD_FOLDER.
"""

import argparse
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))

from seeds import seeds  # noqa: E402

TARGETS = ("dat", "perf", "text", "packed", "log", "format", "description")
LIMITS = ["-timeout=10", "-rss_limit_mb=2048", "-malloc_limit_mb=512", "-max_len=65536"]
SHORT_RUN = ["-seed=1", "-runs=2000"]


def fuzz(build, target, corpus, length):
    done = subprocess.run(
        [build / "tests/fuzz" / f"fuzz_{target}", *LIMITS, *length, "-close_fd_mask=3"]
        + [f"-artifact_prefix={build}/{target}-", corpus / target],
        stderr=subprocess.PIPE,
    )
    log = done.stderr.decode(errors="replace")
    ending = re.findall(r"(?m)^(?:#\d+\s+DONE.*|Done .*)", log)
    trouble = re.sub(r"(?m)^(#\d|INFO|\tNEW_FUNC).*\n", "", log)
    print(f"{target}: " + (trouble if done.returncode else "; ".join(ending)), flush=True)
    return done.returncode


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--seconds", type=int)
    parser.add_argument("targets", nargs="*", default=TARGETS)
    options = parser.parse_intermixed_args()
    length = [f"-max_total_time={options.seconds}"] if options.seconds else SHORT_RUN
    with tempfile.TemporaryDirectory() as scratch:
        corpus = options.build / "corpus" if options.seconds else Path(scratch)
        for target, data in seeds(Path(scratch)):
            (corpus / target).mkdir(parents=True, exist_ok=True)
            (corpus / target / hashlib.sha1(data).hexdigest()).write_bytes(data)
        with ThreadPoolExecutor(int(os.environ.get("JOBS") or os.cpu_count())) as pool:
            runs = pool.map(lambda t: fuzz(options.build, t, corpus, length), options.targets)
            sys.exit(any(list(runs)))


if __name__ == "__main__":
    main()
