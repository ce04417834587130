"""`print` against the kernel's own text, and against trace-cmd."""

import re
import shutil
import subprocess

import pytest

from tool import json_lines, run, shared

NFS = ["clean-6.1", "clean-6.12", "overrun-6.12", "restart-6.12", "window-6.1"]
RDMAVT = ["mr_fastreg", "mr_user"] + [
    f"rnr_{name}" for name in ("destroy", "error", "exhaust", "mixed", "recover")
]
RECORDINGS = (
    [(f"nfs/{name}.dat", f"nfs/{name}.txt") for name in NFS]
    + [(f"rdmavt/{name}.dat", f"rdmavt/{name}.raw.txt") for name in RDMAVT]
    + [(f"hfi1/hfi1_{n}.dat", f"hfi1/hfi1_{n}.txt") for n in ("clean", "edge", "leak", "leak_6.1")]
    + [("hns/hns_standin.dat", "hns/hns_standin.txt"), ("forms/same.dat", "forms/same-plain.txt")]
)


def event_lines(text):
    return [line for line in text.splitlines() if re.search(r"\[\d+\] .*\d: ", line)]


def printed(path):
    done = run("print", path)
    assert done.returncode == 0, done.stderr
    return event_lines(done.stdout)


@pytest.mark.parametrize("recording, text", RECORDINGS)
def test_a_recording_prints_as_the_kernel_printed_it(recording, text):
    expected = event_lines(shared(text).read_text())
    assert expected
    assert printed(shared(recording)) == expected


@pytest.mark.parametrize("form", ["plain", "noirq", "fields"])
def test_the_kernels_text_prints_unchanged(form):
    path = shared(f"forms/same-{form}.txt")
    assert printed(path) == event_lines(path.read_text())


def comparable(line):
    """Pid, CPU, time and payload, without the differences that docs/reference/print.md lists."""
    pid, cpu, time, rest = re.search(r"-(\d+) +\[(\d+)\] .*?(\d+\.\d+): (.*)", line).groups()
    rest = re.sub(r"^bprint: +", "", rest)
    rest = re.sub(r"^(\w+): +", r"\1: ", rest)
    return pid, cpu, time, re.sub(r"0x(?=[0-9a-f]{16}\b)", "", rest).rstrip()


def in_seconds(text):
    """trace-cmd 3.1.6 reads past an empty clock name, and so now and then prints nanoseconds."""

    def rounded(match):
        seconds, microseconds = divmod((int(match[2]) + 500) // 1000, 1_000_000)
        return f"{match[1]} {seconds}.{microseconds:06}: "

    return re.sub(r"(?m)^(.*?-\d+ +\[\d+\]) *(\d+): ", rounded, text)


@pytest.mark.skipif(not shutil.which("trace-cmd"), reason="trace-cmd is not installed")
@pytest.mark.parametrize("name", ["v6-32bit", "v6-64bit-bprint", "v6-64bit-old-nooptions"])
def test_other_subsystems_print_as_in_trace_cmd(name):
    path = shared(f"public/{name}.dat")
    peer = subprocess.run(["trace-cmd", "report", "-N", path], capture_output=True, check=True)
    expected = event_lines(in_seconds(peer.stdout.decode()))
    assert expected
    assert list(map(comparable, printed(path))) == list(map(comparable, expected))


def test_json_fields_agree_with_the_kernels_text():
    events = json_lines("print", shared("forms/same.dat"), "-e", "xprtrdma_mr_map")
    text = shared("forms/same-plain.txt").read_text()
    maps = re.findall(r"xprtrdma_mr_map: .* (\d+)@0x(\w+):0x(\w+)", text)
    assert maps
    assert [tuple(e["fields"][k] for k in ("length", "offset", "handle")) for e in events] == [
        (int(length), hex(int(offset, 16)), int(handle, 16)) for length, offset, handle in maps
    ]
