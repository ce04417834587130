"""The installed completion, tried by typing into an interactive bash."""

import os
import pty
import shlex
import subprocess

import pytest

from checkout import commands, help_section, rules

# Tab inserts every match, and the line is then handed to a function that writes it down.
SETUP = """
source {prefix}/share/bash-completion/completions/rdmatrace
bind 'TAB: insert-completions'
bind '"\\C-a": beginning-of-line'
note() {{ printf '%s\\n' "$@" >{result}; exit; }}
"""


@pytest.fixture
def complete(prefix, tmp_path):
    """Types `rdmatrace LINE` and Tab, and gives what the last word became."""
    folder, result, setup = tmp_path / "folder", tmp_path / "result", tmp_path / "bashrc"
    folder.mkdir()
    (folder / "my trace.dat").touch()
    setup.write_text(SETUP.format(prefix=shlex.quote(str(prefix)), result=shlex.quote(str(result))))

    def type_in(line):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, f"rdmatrace {line}\t\x01note \n".encode())
        subprocess.run(
            ["bash", "--rcfile", setup, "-i"],
            stdin=terminal,
            capture_output=True,
            cwd=folder,
            env={"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(folder), "TERM": "dumb"},
            start_new_session=True,
            timeout=30,
        )
        os.close(keyboard)
        os.close(terminal)
        return sorted(result.read_text().splitlines()[1 + line.count(" ") :])

    return type_in


@pytest.mark.parametrize(
    "line, expected",
    [
        ("rep", ["report"]),
        ("--vers", ["--version"]),
        ("report --fail", ["--fail-on"]),
        ("report --fail-on ", ["error", "never", "warning"]),
        ("report --fail-on=w", ["--fail-on=warning"]),
        ("report --ignore stale-k", ["stale-key"]),
        ("report ", ["my trace.dat"]),
        ("report --json m", ["my trace.dat"]),
        ("report --fail-on=never first.dat m", ["my trace.dat"]),
        ("diff ", ["my trace.dat"]),
        ("diff good m", ["my trace.dat"]),
        ("diff good bad ", []),
        ("print -e ", []),
        ("print --event ", []),
        ("rules stale-key ", []),
        ("nonsense --", ["--"]),
    ],
)
def test_completes(complete, line, expected):
    assert complete(line) == expected


def test_offers_every_command_and_rule(complete, prefix):
    program = prefix / "bin" / "rdmatrace"
    assert complete("") == sorted(commands(program))
    assert complete("rules ") == sorted(rules(program))


def test_offers_every_option(complete, prefix):
    program = prefix / "bin" / "rdmatrace"
    for command in commands(program):
        terms = [line.strip().split("  ")[0] for line in help_section(program, "Options", command)]
        options = [word.rstrip(",") for term in terms for word in term.split() if word[0] == "-"]
        assert complete(f"{command} -") == sorted(options)
