"""Characters that reorder or break a line unseen reach no output raw."""

import pytest
from tool import FIXTURES, json_lines, run
from verbstrace import VerbsTrace

UNSEEN = "".join(map(chr, [0x61C, 0x200E, 0x200F, *range(0x2028, 0x202F), *range(0x2066, 0x206A)]))
NEIGHBOURS = "\u061b\u05d0\u2010\u2027\u2030\u206a"
COMMANDS = [
    "print",
    "print --json",
    "report",
    "report --json",
    "report --html -",
    "explain --key 0x1234",
    "list regions",
    "list regions --csv",
    "list regions --json",
    "export -o -",
    "metrics",
    "top -b",
]


def output(folder, command, marks):
    """The marks are in the names of the task, the device and the file."""
    trace = VerbsTrace().add("reg_mr", rkey=0x1234, dev=f"d{marks}v")
    trace.add("reg_mr", mr=2, rkey=0x2345, dev=f"d{marks}v")
    if command.split()[0] not in ("metrics", "top"):
        trace.add("rdmatrace_exit")
    path = folder / f"a{marks}.txt"
    path.write_text(str(trace).replace("demo-7", f"de{marks}mo-7") + "stray words\n")
    done = run(*command.split(), path)
    assert done.returncode == 0 and done.stdout, done.stderr
    return done


@pytest.mark.parametrize("command", COMMANDS)
def test_they_are_escaped(tmp_path, command):
    done = output(tmp_path, command, UNSEEN)
    assert not set(UNSEEN) & set(done.stdout + done.stderr)
    assert "xd8" in done.stdout or "\\u061c" in done.stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_their_neighbours_are_not(tmp_path, command):
    assert NEIGHBOURS[:2] in output(tmp_path, command, NEIGHBOURS).stdout


def test_json_keeps_the_characters():
    name = f"a{UNSEEN}{NEIGHBOURS}b"
    assert json_lines("print", "-", stdin=f"{name}-1 [000] 1.5: demo: n=1\n")[0]["task"] == name


def test_an_error_has_none():
    assert "\\xe2\\x80\\xae" in run("report", FIXTURES / "missing\u202e").stderr
