"""`make demo` shows the job and the verdict with which the README opens."""

import shlex

import pytest

from page import ROOT, assert_shows, shell, steps

OPENING = steps(ROOT / "README.md")[0]


@pytest.fixture(scope="module")
def printed():
    status, output = shell("make demo")
    assert status == 0, output
    return output


def test_the_readme_shows_its_commands_and_its_verdict(printed):
    assert OPENING.shown
    for command in OPENING.commands.splitlines():
        assert command in printed
    assert_shows(f"... {OPENING.shown} ...", printed)


def test_it_says_that_the_nic_is_a_stand_in(printed):
    assert "stand-in" in printed


def test_it_leaves_the_recordings_and_the_page(printed):
    folder = ROOT / "build" / "demo"
    assert len(list((folder / "traces").glob("*.dat"))) == 4
    assert "process-died" in (folder / "report.html").read_text()


def test_it_fails_on_a_wrong_verdict(printed, tmp_path):
    """This rdmatrace records as usual, but blames rank 1."""
    real = shlex.quote(str(ROOT / "build" / "rdmatrace"))
    (tmp_path / "tests").symlink_to(ROOT / "build" / "tests")
    (tmp_path / "rdmatrace").write_text(
        f'#!/bin/sh\n[ "$1" = run ] && exec {real} "$@"\n'
        f'{real} "$@" | sed "s/on rank 2/on rank 1/"\nexit 1\n'
    )
    (tmp_path / "rdmatrace").chmod(0o755)
    status, output = shell(f"scripts/demo.sh {shlex.quote(str(tmp_path))}")
    assert status == 1 and "The demo failed: the only fault" in output, output
