"""What the fuzzers start from: the bundled recordings, in every form that the tests build."""

import re
import subprocess

import logs
import test_pastes
import test_perf
from dat_ticks import CONTAINERS, Ticks
from tool import FIXTURES, run

FORMAT = re.compile(rb"name: \w+\nID: \d+\nformat:\n.*?\nprint fmt: [^\n]*\n", re.DOTALL)
DESCRIPTION = [
    "demo",
    "step",
    "n=%-4d %s %s %p",
    '__entry->n, __get_str(s), __print_symbolic(__entry->n, { ON, "on" }), __entry->p,',
    "\tfield:int n;\toffset:8;\tsize:4;\tsigned:1;\n",
    *("0ON", "1", "", ""),
]


def uncompressed(path, scratch):
    options = ["--file-version", "6", "--compression", "none", "-o", scratch / "plain.dat"]
    subprocess.run(["trace-cmd", "convert", "-i", path, *options], check=True, capture_output=True)
    return (scratch / "plain.dat").read_bytes()


def seeds(scratch):
    """Pairs of a target and an input."""
    for path in sorted(FIXTURES.glob("*.dat")):
        plain = uncompressed(path, scratch)
        lines = run("print", path).stdout.encode().splitlines(keepends=True)
        yield from (("dat", plain), ("dat", path.read_bytes()))
        yield from (("text", b"".join(lines[at : at + 60])) for at in range(0, len(lines), 60))
        yield from (("format", text + bytes(range(128))) for text in FORMAT.findall(plain))
    for container in CONTAINERS.values():
        yield "dat", Ticks(**container, page_size=512).fill(60, buffers=("", "other")).build()
    for form in test_perf.FORMS.values():
        yield "perf", test_perf.in_rounds(2, **form).build()
    for data in test_pastes.FORMS.values():
        yield ("text", data[:2500].encode()) if isinstance(data, str) else ("packed", data[:4000])
    yield "packed", test_pastes.zstd(test_pastes.EVENTS[:2500].encode())
    yield from (("log", text.encode()) for text in logs.samples())
    yield "description", "\0".join(DESCRIPTION).encode()
    yield "description", b"1.5GiB"
