"""The tutorial's commands, run in one shell, print what the page shows."""

import pytest

from page import ROOT, assert_shows, shell, steps

TUTORIAL = ROOT / "docs" / "guides" / "tutorial.md"
STEPS = steps(TUTORIAL)
SEPARATOR = "=== end of a step\n"


@pytest.fixture(scope="module")
def printed():
    """By each step. One that shows no output must succeed, since nothing else would tell."""
    script = "".join(
        f"set {'+e' if step.shown else '-e'}\n{step.commands}printf '{SEPARATOR}'\n"
        for step in STEPS
    )
    status, output = shell(script)
    assert status == 0, output
    return dict(zip(STEPS, output.split(SEPARATOR)))


def test_no_block_goes_unchecked():
    blocks = TUTORIAL.read_text().count("```") // 2
    assert STEPS and blocks == sum(1 + bool(step.shown) for step in STEPS)


@pytest.mark.parametrize(
    "step", [step for step in STEPS if step.shown], ids=lambda step: step.commands.splitlines()[-1]
)
def test_step(printed, step):
    assert_shows(step.shown, printed[step])


def test_the_page_for_the_browser_has_the_hang(printed):
    assert "3 ranks wait for rank 2" in (ROOT / "build" / "tutorial" / "hung.html").read_text()
