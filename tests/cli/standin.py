"""Runs the programs of tests/verbs, on the stand-in libibverbs, under the tracer."""

import os

import pytest

import tool

PROGRAMS = tool.PROGRAM.parent / "tests" / "verbs"
TRACER = tool.PROGRAM.parent / "librdmatrace-verbs.so"
PAGE = os.sysconf("SC_PAGESIZE")
MS = 1_000_000
FAILED, SLOW, UNMAPPED, OUTSTANDING, COMPLETED, SUSPECT, ABANDONED = range(7)
WRITE, SEND, RECEIVE = 0, 2, 128
NEVER = 1 << 55

needs_standin = pytest.mark.skipif(
    not (PROGRAMS / "traffic_cases").exists(),
    reason="needs a build with the libibverbs headers and RDMATRACE_TESTS=ON",
)


def number(value):
    return int(value, 16) if isinstance(value, str) and value.startswith("0x") else value


class Trace:
    """A traced run. Each program begins with one QP and one region of four pages."""

    def __init__(self, folder, program, *args, options=(), status=0):
        self.path = folder / "trace.dat"
        command = [program if program == "env" else PROGRAMS / program, *args]
        done = tool.run("run", "--quiet", "-o", self.path, *options, "--", *command, cwd=folder)
        assert done.returncode == status, done.stderr
        self.output = done.stdout
        self.lines = [line.split() for line in done.stdout.splitlines()]
        self.said = {words[0]: int(words[1]) for words in self.lines}
        self.events = [
            {"event": e["event"], "time": e["time_ns"]}
            | {name: number(value) for name, value in e["fields"].items()}
            for e in tool.json_lines("print", self.path)
        ]
        self.region = self.named("verbs_reg_mr")[0]

    def named(self, event):
        return [e for e in self.events if e["event"] == event]

    def columns(self, event, *fields):
        return [tuple(e[field] for field in fields) for e in self.named(event)]

    def requests(self, reason):
        return [e for e in self.named("verbs_request") if e["reason"] == reason]

    def offset(self, request):
        return request["addr"] - self.region["addr"]

    def notes(self):
        return [e["what"] for e in self.named("rdmatrace_unavailable")]

    def rules(self, *levels):
        return tool.rules(tool.report(self.path), *levels)
