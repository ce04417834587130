"""The macros, and the runtime behind them."""

import itertools
import re
import signal
import subprocess

import pytest

import tool
from traced import PROGRAMS, build, events, parse, record, start, steps, wait_until

STRICT = (
    "-std=c11 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Wcast-qual -Wformat=2 "
    "-Wmissing-prototypes -Wstrict-prototypes -Werror"
).split()
POINTER = "0x{:016x}".format
PRINTED = [
    ("numbers", f"7 7 0x00000007 7 7 7 7 7 4 {POINTER(0x1234)} odd:yes 100%"),
    ("numbers", f"254 65534 0xfffffffe {2**64 - 2} -2 -2 -2 -2 4 {POINTER(0)} odd:no 100%"),
    ("text_plain", '[mlx5_0] "two words" tag  |'),
    ("text_plain", '[(null)] "" tag  |'),
    ("text_if", '[a] "b" tag  |'),
    ("text_short", "b"),
    ("tables", "green GREEN no flags=READ|BIND."),
    ("tables", "blue other yes flags=WRITE|0x10."),
    ("tables", "unset other no flags=."),
    ("tables", "red (, other no flags=0x20."),
    ("tables", "0x9 other no flags=READ."),
    ("arrays", "{0x1,0xbeef,0x0} {0x1,0xbeef} first=1 ab ab"),
    ("bare", "nothing"),
    ("step", "who=1 n=2"),
]


def own(found):
    return [(e.name, e.text) for e in found if not e.name.startswith("rdmatrace_")]


def trace_cmd(folder):
    return subprocess.check_output(["trace-cmd", "report", "-i", folder / "trace.dat"], text=True)


def endings(folder):
    return [event.text.partition("how=")[2] for event in events(folder, "rdmatrace_exit")]


def counted(whos, count):
    return [(who, n) for who in whos for n in range(count)]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "flags", ["-O0", "-flto -ffunction-sections -fdata-sections -Wl,--gc-sections", "-static"]
)
def test_every_macro_prints_the_same_here_and_in_trace_cmd(tmp_path, compiler, flags):
    flags = [flag for flag in flags.split() if (compiler, flag) != ("clang", "-flto")]
    program = build("macros.c", *STRICT, *flags, compiler=compiler)
    assert subprocess.check_output(program) == b"off\n"
    assert record(tmp_path, program).stdout == "on\n"
    assert own(events(tmp_path)) == own(parse(trace_cmd(tmp_path))) == PRINTED


def test_a_program_needs_only_libc():
    needed = subprocess.check_output(["readelf", "-d", build("steps.c")], text=True)
    assert all(re.match(r"lib(c|dl|pthread)\.|ld", n) for n in re.findall(r"\[(.*)\]", needed))


def test_a_format_that_does_not_fit_its_fields_is_a_warning(tmp_path, capfd):
    (tmp_path / "step.h").write_text((PROGRAMS / "step.h").read_text().replace("n=%ld", "n=%s"))
    (tmp_path / "bad.c").write_text('#define CREATE_TRACE_POINTS\n#include "step.h"\n')
    build(tmp_path / "bad.c", "-c", "-Wformat", "-iquote", tmp_path)
    assert "-Wformat" in capfd.readouterr().err


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_library_that_is_loaded_and_unloaded(tmp_path, compiler):
    library = build("library.c", "-shared", "-fPIC", *STRICT, compiler=compiler)
    record(tmp_path, build("steps.c"), "load", library)
    words = [text.split()[name == "step"] for name, text in own(events(tmp_path))]
    assert words == ["n=0", "blue", "n=1", "green", "n=2"]
    assert endings(tmp_path) == ["EXITED"]


def test_a_program_may_call_the_tracepoints_of_a_library(tmp_path):
    (tmp_path / "user.c").write_text('#include "macros_trace.h"\nint main(void) { trace_bare(); }')
    record(tmp_path, build(tmp_path / "user.c", build("library.c", "-shared", "-fPIC")))
    assert own(events(tmp_path)) == [("bare", "nothing")]


def test_thousands_of_short_threads_share_a_few_rings(tmp_path):
    done = record(tmp_path, build("steps.c"), "threads", 500, 8, 3)
    assert sorted(steps(tmp_path)) == counted(range(4000), 3)
    assert int(done.stdout) < 100
    found = events(tmp_path, "step")
    assert {event.task for event in found} == {"worker"}
    assert len({(event.tid, event.text.split()[0]) for event in found}) == 4000


def test_threads_events_keep_the_order_of_their_lock(tmp_path):
    record(tmp_path, build("steps.c"), "turns")
    assert [n for _, n in steps(tmp_path)] == list(range(80000))


def test_thread_sanitizer_finds_nothing(tmp_path):
    runtime = [path for path in (tool.ROOT / "src" / "tracepoint").glob("*.c")]
    for sources in ([], ["-D_GNU_SOURCE=", *runtime]):
        program = build("steps.c", "-fsanitize=thread", "-w", *sources)
        if subprocess.run([program, "plain", "0", "0"], capture_output=True).returncode:
            pytest.skip("ThreadSanitizer does not run on this kernel")
        record(tmp_path, program, "threads", 20, 4, 500, options=["-q", "--buffer", "32K"])
        assert steps(tmp_path)


def test_fork_and_exec(tmp_path):
    record(tmp_path, build("steps.c"), "family")
    assert steps(tmp_path) == counted(range(6), 2)
    by_task = {}
    for event in events(tmp_path, "step", "rdmatrace_exit"):
        by_task.setdefault(event.tid, []).append(event.text.split()[1])
    both = ["n=0", "n=1"]
    assert list(by_task.values()) == [
        [*both, *both, "how=REPLACED", *both, "how=EXITED"],
        [*both, "how=EXITED"],
        [*both, "how=EXITED"],
        [*both, "how=KILLED"],
    ]


def test_closing_every_descriptor_and_leaving_the_folder(tmp_path):
    assert tool.run("run", build("steps.c"), "detach", cwd=tmp_path).returncode == 0
    assert steps(tmp_path) == counted(range(2), 2)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV])
def test_death_loses_nothing(tmp_path, number):
    record(tmp_path, build("steps.c"), "die", int(number), status=128 + number, cwd=tmp_path)
    assert steps(tmp_path) == counted([0], 5000)
    assert endings(tmp_path) == ["KILLED"]


def test_a_full_buffer_counts_its_loss_and_never_blocks(tmp_path):
    with start(tmp_path, build("steps.c"), "flood", options=["-q", "--buffer", "64K"]) as running:
        running.send_signal(signal.SIGSTOP)
        running.stdin.write(b"\n")
        assert running.stdout.readline() == b"waiting\n"
        running.send_signal(signal.SIGCONT)
        wait_until(lambda: events(tmp_path, "rdmatrace_overflow"))
    kept = steps(tmp_path)
    lost = sum(map(int, re.findall(r"(\d+) EVENTS DROPPED", trace_cmd(tmp_path))))
    assert lost > 90000 and len(kept) + lost == 100020
    assert kept[:10] + kept[-10:] == counted([0, 2], 10)
    result = tool.report(tmp_path / "trace.dat")
    assert result["input"]["lost"] and f"{lost:,}" in tool.only(result, "events-lost")["message"]


def test_events_from_signal_handlers(tmp_path):
    done = record(tmp_path, build("steps.c"), "interrupted", options=["-q", "--buffer", "16M"])
    plain, alarms = map(int, done.stdout.split())
    in_order = sorted(steps(tmp_path), key=lambda step: step[0])
    assert alarms and in_order == counted([0], plain) + counted([1], alarms)


def test_a_damaged_ring_is_a_loss(tmp_path):
    with start(tmp_path, build("steps.c"), "scribble") as running:
        wait_until(lambda: events(tmp_path, "rdmatrace_overflow"))
    assert running.returncode == 0 and steps(tmp_path) == counted([0], 2)


@pytest.mark.parametrize(
    "compiler, flags", itertools.product(["gcc", "clang"], [(), ("-no-pie", "-O0")])
)
def test_stacks_have_names_and_lines_and_one_id(tmp_path, compiler, flags):
    program = build("steps.c", *flags, compiler=compiler)
    twice = ("sh", "-c", '"$0" stack; "$0" stack', program)
    assert record(tmp_path, *twice, options=["-q", "--all"]).stdout == "1 1\n" * 2
    (_, stack), again = steps(tmp_path)
    assert again == (0, stack)
    found = events(tmp_path, "rdmatrace_frame", "step")
    assert [event.name for event in found].index("step") == len(found) - 2
    frames = [dict(pair.split("=") for pair in event.text.split()) for event in found[:-2]]
    assert [int(frame["depth"]) for frame in frames] == list(range(len(frames)))
    assert [frame["function"] for frame in frames[:3]] == ["inlined", "stack", "main"]
    lines = (PROGRAMS / "steps.c").read_text().splitlines()
    for frame in frames[:2]:
        assert int(frame["stack"], 16) == stack % 2**64 and frame["module"] == str(program)
        assert frame["file"].endswith("steps.c")
        assert f"line of {frame['function']}" in lines[int(frame["line"]) - 1]


def test_a_stripped_program_has_offsets(tmp_path):
    assert record(tmp_path, build("steps.c", "-s"), "stack").stdout == "0 1\n"
    first = events(tmp_path, "rdmatrace_frame")[0].text
    assert re.search(r"line=0 offset=0x\w{3,5} function= module=\S+/steps file=$", first)
