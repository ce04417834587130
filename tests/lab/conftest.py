"""Runs the files in scenarios/, all in one boot of each kernel.

NAME.sh is a script for the guest, and passes if it exits with 0. NAME.py holds such a script as
SCRIPT, and tests that judge on the host what it left: they take the fixture `run`, a Run.
Scripts run as root under `set -euo pipefail`, in an empty folder, with helpers.sh loaded.
A slow NAME.py may set KERNEL, to run on that one alone, and TIME_LIMIT, in seconds.

SCENARIOS (globs) and KERNELS narrow the run. Results stay in build/lab/KERNEL/NAME.
Nothing is downloaded here: `scripts/deps.sh install lab` fetches the kernels beforehand.
"""

import fnmatch
import functools
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

LAB = Path(__file__).resolve().parent
sys.path[:0] = [str(LAB), str(LAB.parent / "cli")]
pytest.register_assert_rewrite("tool", "lab", *(path.stem for path in LAB.glob("scenarios/*.py")))

from lab import KERNELS, RESULTS, Run  # noqa: E402


def scenarios():
    globs = os.environ.get("SCENARIOS", "").split() or ["*"]
    return [
        path
        for path in sorted((LAB / "scenarios").iterdir())
        if path.suffix in (".sh", ".py") and any(fnmatch.fnmatch(path.stem, g) for g in globs)
    ]


@functools.cache
def settings(path):
    own = {"SCRIPT": path.read_text()} if path.suffix == ".sh" else runpy.run_path(str(path))
    return {"KERNEL": None, "TIME_LIMIT": 180, **own}


def kernels_of(path):
    """A scenario whose own kernel is left out moves to another, so that it is never skipped."""
    own = settings(path)["KERNEL"]
    if not own:
        return KERNELS
    return [own] if own in KERNELS else KERNELS[:1]


def scenarios_on(kernel):
    return [path for path in scenarios() if kernel in kernels_of(path)]


def kernels_in_use():
    return [kernel for kernel in KERNELS if scenarios_on(kernel)]


@pytest.fixture(scope="session", autouse=True)
def offline():
    """Stops the run if a kernel is missing, and keeps every guest from fetching one."""
    check = [LAB.parents[1] / "scripts" / "fetch-lab.sh", "check", *KERNELS]
    done = subprocess.run(check, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        pytest.exit(done.stderr, 2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LAB_OFFLINE", "1")
        yield


def pytest_collect_file(file_path, parent):
    if file_path.suffix == ".py" and file_path in scenarios():
        return pytest.Module.from_parent(parent, path=file_path)
    return None


def pytest_generate_tests(metafunc):
    if "scenario" in metafunc.fixturenames:
        pairs = [(kernel, path.stem) for kernel in KERNELS for path in scenarios_on(kernel)]
        metafunc.parametrize("kernel, scenario", pairs)
    elif "run" in metafunc.fixturenames:
        metafunc.parametrize("kernel", kernels_of(metafunc.definition.path))
    elif "kernel" in metafunc.fixturenames:
        metafunc.parametrize("kernel", kernels_in_use())


def start_guest(kernel):
    results = RESULTS / kernel
    shutil.rmtree(results, ignore_errors=True)
    for path in scenarios_on(kernel):
        (results / path.stem).mkdir(parents=True)
        (results / path.stem / "script").write_text(settings(path)["SCRIPT"])
        (results / path.stem / "time-limit").write_text(str(settings(path)["TIME_LIMIT"]))
    options = ["--kernel", kernel, "--timeout", "1800", "--results", results]
    names = [path.stem for path in scenarios_on(kernel)]
    return subprocess.Popen([LAB / "guest", *options, "--", LAB / "run-scenarios.sh", *names])


@pytest.fixture(scope="session")
def guests(pytestconfig):
    """Boots the kernels side by side, and gives the exit status of each guest."""
    if not scenarios():
        pytest.exit(f"No scenario matches '{os.environ['SCENARIOS']}'.", 2)
    with pytestconfig.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        started = {kernel: start_guest(kernel) for kernel in kernels_in_use()}
        return {kernel: guest.wait() for kernel, guest in started.items()}


@pytest.fixture
def run(request, guests, kernel):
    result = Run(kernel, request.path.stem)
    result.check()
    return result
