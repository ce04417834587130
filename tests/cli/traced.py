"""Builds small programs with tracepoints, as a user would, and runs them under rdmatrace."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from collections import namedtuple
from pathlib import Path

import pytest

import tool

PROGRAMS = Path(__file__).parent / "programs"
SCRATCH = tempfile.TemporaryDirectory()
Event = namedtuple("Event", "task tid time name text")


@functools.cache
def build(source, *flags, compiler="cc"):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    package = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "rdmatrace-tracepoint"],
        env={**os.environ, "PKG_CONFIG_PATH": str(tool.PROGRAM.parent)},
        text=True,
    )
    program = Path(tempfile.mkdtemp(dir=SCRATCH.name)) / Path(source).stem
    folders = ["-I", PROGRAMS, "-I", tool.ROOT / "src"]
    command = [compiler, "-O2", "-g", *folders, PROGRAMS / source, *flags, *shlex.split(package)]
    subprocess.run([*command, "-o", program], check=True)
    return program


def record(folder, *command, options=("--quiet",), status=0, **rest):
    done = tool.run("run", "-o", folder / "trace.dat", *options, "--", *command, **rest)
    assert done.returncode == status, done.stderr
    return done


def start(folder, *command, options=("--quiet",), **rest):
    """Returns once the program says that it is waiting for a line."""
    running = subprocess.Popen(
        [tool.PROGRAM, "run", "-o", folder / "trace.dat", *options, "--", *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        **rest,
    )
    assert running.stdout.readline() == b"waiting\n"
    return running


def parse(text):
    pattern = r"^ *(.*)-(\d+) +\[\d+\][.a-z ]* (\d+\.\d+): (\w+): +(.*)$"
    return [
        Event(task, int(tid), float(at), name, rest)
        for task, tid, at, name, rest in re.findall(pattern, text, re.MULTILINE)
    ]


def events(folder, *names):
    found = parse(tool.run("print", folder / "trace.dat").stdout)
    return [event for event in found if not names or event.name in names]


def steps(folder):
    """(who, n) of each `step` event."""
    return [tuple(map(int, re.findall(r"-?\d+", e.text))) for e in events(folder, "step")]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
