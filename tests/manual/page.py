"""Takes commands and their output from a page of the manual, runs the one and checks the other."""

import os
import re
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT = 600
# A reader's shell has none of the settings of the make or the tests that started us.
NOT_INHERITED = ("MAKE", "UCX_", "OMPI_", "SOFTNIC_")

# What differs from one run to the next. Any other number, such as a rank or a line, must match.
VARYING = {
    "DATE": r"\d{4}-\d\d-\d\d [\d:.]+ UTC",
    "TIME": r"\b\d+\.\d{6}\b",
    "DURATION": r"\b[\d.]+ (?:ns|us|ms|s)\b",
    "HEX": r"\b0x[0-9a-f]{4,}",
    "PID": r"(?:(?<=process )|(?<=proc=)|(?<=inbox-)|(?<=ring-)|(?<=mlx5_0 ))\d+\b",
    "JOB": r"(?<=Job )\d+",
    "HOST": r"(?:(?<=PID on )|(?<=rank \d on ))[\w.-]+",
}
OMISSION = r"(?<!\.)\.\.\.(?!\.)"


class Step(NamedTuple):
    commands: str
    shown: str


def steps(page):
    """Each `sh` block, with the `text` block that comes straight after it, if one does."""
    blocks = r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?"
    return [Step(*found) for found in re.findall(blocks, page.read_text(), re.M | re.S)]


def generalised(text):
    # A file that mpirun cuts short adds a note to the verdict's count.
    text = re.sub(r", \d+ notes?\)", ")", " ".join(text.split()))
    for name, pattern in VARYING.items():
        text = re.sub(pattern, name, text)
    return text


def first_mismatch(shown, printed):
    """The first stretch that was not printed in its place, or None. `...` stands for any text."""
    # The brackets tie the two texts together at their ends.
    rest = f"<{generalised(printed)}>"
    stretches = map(str.strip, re.split(OMISSION, f"<{generalised(shown)}>"))
    for stretch in filter(None, stretches):
        _, found, rest = rest.partition(stretch)
        if not found:
            return stretch
    return None


def assert_shows(shown, printed):
    mismatch = first_mismatch(shown, printed)
    assert mismatch is None, f"The page shows:\n{mismatch}\n\nThe commands printed:\n{printed}"


def shell(script):
    """Runs a script at the top of the checkout, and gives its status and all that it printed."""
    with subprocess.Popen(
        ["bash", "-c", script],
        cwd=ROOT,
        env={k: v for k, v in os.environ.items() if not k.startswith(NOT_INHERITED)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            printed, _ = process.communicate(timeout=TIME_LIMIT)
        except BaseException:
            os.killpg(process.pid, signal.SIGTERM)  # mpirun must live to end its ranks.
            raise
    return process.returncode, printed
