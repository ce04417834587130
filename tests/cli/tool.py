"""Runs the built rdmatrace, and finds the recordings that tests read."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("RDMATRACE", ROOT / "build" / "rdmatrace"))
FIXTURES = ROOT / "tests" / "fixtures"
SHARED = ROOT.parent / "shared" / "traces"


def shared(name):
    """A recording from outside the project. The test skips if it is not there."""
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/traces/{name} is missing")
    return SHARED / name


def run(*args, stdin=b"", **options):
    done = subprocess.run(
        [PROGRAM, *map(str, args)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        timeout=120,
        **options,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode >= 0, done.stderr
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    return done


def json_lines(*args, **options):
    done = run(*args, "--json", **options)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def report(trace, *args):
    """`report --json` on a path, or on text or bytes piped in."""
    piped = not isinstance(trace, Path)
    done = run("report", "--json", "-" if piped else trace, *args, stdin=trace if piped else b"")
    assert done.returncode in (0, 1), done.stderr
    result = json.loads(done.stdout)
    if "--fail-on" not in args:
        assert done.returncode == int(bool(rules(result, "error")))
    return result


def page_data(*args, **options):
    """What `report --html` gives the page's scripts."""
    page = run("report", "--html", "-", *args, **options).stdout
    return json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page, re.S)[1])


def rules(result, *levels):
    """The rule of each finding at these levels, or at any."""
    return [f["rule"] for f in result["findings"] if not levels or f["level"] in levels]


def only(result, rule):
    """The one finding of a rule."""
    found = [f for f in result["findings"] if f["rule"] == rule]
    assert len(found) == 1, result["findings"]
    return found[0]
