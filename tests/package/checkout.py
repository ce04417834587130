"""Runs commands, make among them, and reads the program's help."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# What the make that started the tests was given must not steer the ones that they start.
INHERITED = ("MAKEFLAGS", "MAKELEVEL", "DESTDIR", "PREFIX")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in INHERITED}

needs_debian = pytest.mark.skipif(
    not Path("/etc/debian_version").exists(), reason="the .deb is made on Debian and Ubuntu only"
)


def package(suffix):
    found = list((ROOT / "build" / "packages").glob(f"*{suffix}"))
    assert len(found) == 1, "run `make package` first"
    return found[0]


def output(*command, env=ENVIRONMENT, status=0, **options):
    """What a command prints. It must end with this status."""
    done = subprocess.run(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
        env=env,
        **options,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def make(*args, cwd=ROOT, **options):
    return output("make", *args, cwd=cwd, **options)


def help_section(program, heading, *command):
    text = output(program, *command, "--help")
    return re.search(rf"^{heading}:\n((?: .*\n)+)", text, re.M)[1].splitlines()


def commands(program):
    return [line.split()[0] for line in help_section(program, "Commands")]


def rules(program):
    return [line.split()[0] for line in output(program, "rules").splitlines()]
