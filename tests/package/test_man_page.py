"""The installed man page says all that the program's help says."""

import pytest

from checkout import commands, output

PAGE = "share/man/man1/rdmatrace.1"


def words(text):
    return " ".join(text.split())


@pytest.fixture(scope="module")
def page(prefix):
    return words(output("groff", "-k", "-man", "-Tutf8", "-P-cbou", "-rLL=2000n", prefix / PAGE))


def test_markup_is_clean(prefix):
    assert output("sh", "-c", 'groff -k -man -Tutf8 -ww -z "$0" 2>&1', prefix / PAGE) == ""


def test_holds_every_commands_help(prefix, page):
    program = prefix / "bin" / "rdmatrace"
    assert "report" in commands(program)
    for command in commands(program):
        assert words(output(program, command, "--help").replace("Usage: ", "", 1)) in page


def test_holds_the_general_help_and_the_version(prefix, page):
    program = prefix / "bin" / "rdmatrace"
    for block in output(program, "--help").split("\n\n"):
        first, _, rest = block.partition("\n")
        if not first.startswith(("Usage:", "Commands:")):
            assert words(rest if first.endswith(":") else block) in page
    assert output(program, "--version").strip() in page


def test_holds_every_rule(prefix, page):
    assert "unmap-while-registered (error)" in page
    for line in output(prefix / "bin" / "rdmatrace", "rules").splitlines():
        name, level, summary = line.split(None, 2)
        assert words(f"{name} ({level}) {summary}") in page
