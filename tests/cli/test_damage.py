"""Any recording, cut or with bytes changed, under a memory cap; and the limits on text."""

import gzip
import random
import re
import resource
import subprocess

import pytest
from tool import FIXTURES, PROGRAM, run, shared

RECORDINGS = sorted(path.name for path in FIXTURES.glob("*.dat")) + [
    "nfs/restart-6.12.txt",
    "nfs/overrun-6.12.txt",
    "rdmavt/rnr_mixed.txt",
    "hfi1/hfi1_edge.txt",
    "forms/same.dat",
    "forms/perf.data",
]
IS_SANITIZED = b"__asan_init" in PROGRAM.read_bytes()  # ASan reserves terabytes of addresses.


def cap_memory():
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def capped(data):
    done = run("report", "-", stdin=data, preexec_fn=cap_memory)
    assert done.returncode in (0, 1) or (done.returncode == 2 and done.stderr)
    assert "out of memory" not in done.stderr
    return done


def errors(done):
    return set(re.findall(r"(?m)^error: ([\w-]+)", done.stdout))


def content(name):
    return (shared(name) if "/" in name else FIXTURES / name).read_bytes()


def counted_text(name):
    lines = run("print", FIXTURES / name).stdout
    count = lines.count("\n")
    return f"# entries-in-buffer/entries-written: {count}/{count}   #P:2\n{lines}".encode()


def check_cuts(data, start, end):
    whole = errors(capped(data))
    for cut in random.Random(1).sample(range(start, end), 20):
        done = capped(data[:cut])
        assert errors(done) <= whole, cut
        assert re.search("cut|byte", done.stderr), cut


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_cut_is_told_and_gives_no_new_error(name):
    data = content(name)
    if name.endswith(".txt"):
        check_cuts(data, data.index(b"#P:"), data.rindex(b"\n", 0, -1))
    else:
        check_cuts(data, 8, len(data))


@pytest.mark.parametrize("name", [name for name in RECORDINGS if "/" not in name])
def test_the_same_as_text(name):
    data = counted_text(name)
    check_cuts(data, data.index(b"\n"), data.rindex(b"\n", 0, -1))


def test_a_missing_end_withdraws_no_earlier_finding():
    lines = (FIXTURES / "nfs-unmap-fault.edited.txt").read_text().splitlines(keepends=True)[1:]
    header = f"# entries-in-buffer/entries-written: {len(lines)}/{len(lines)}   #P:2\n"
    fault = next(at for at, line in enumerate(lines) if re.search("mr_unmap.*15b4", line))
    for end in fault + 1, fault + 5, len(lines) - 1:
        done = capped(header + "".join(lines[:end]))
        assert errors(done) == {"unmap-while-registered"} and "cut short" in done.stderr


@pytest.mark.parametrize("name", RECORDINGS)
def test_changed_bytes_never_crash(name):
    rng = random.Random(2)
    for whole in (content(name),) + (() if "/" in name else (counted_text(name),)):
        for _ in range(8):
            data = bytearray(whole)
            for _ in range(rng.choice([1, 10, 100])):
                data[rng.randrange(len(data))] = rng.choice([rng.randrange(256), *b"09f"])
            assert not re.search("[\0-\x08\x0b-\x1f]", capped(bytes(data)).stdout)


def scrambled(text, rng, count):
    """Well-formed events that no kernel would give: any order, any task, mixed values."""
    events = re.findall(r"(?m)^.* \d+\.\d+: (?!rdmatrace_enabled)(\w+): (.*)$", text)
    by_name = {}
    for name, payload in events:
        by_name.setdefault(name, []).append(payload.split(" "))
    time, lines, at = 1.0, [], 0
    for _ in range(count):
        at = rng.randrange(len(events)) if rng.random() < 0.3 else (at + 1) % len(events)
        name = rng.choice(list(by_name)) if rng.random() < 0.1 else events[at][0]
        words = events[at][1].split(" ") if name == events[at][0] else rng.choice(by_name[name])
        other = rng.choice(by_name[name])
        if len(other) == len(words):
            words = [b if rng.random() < 0.1 else a for a, b in zip(words, other)]
        time += rng.choice([0, 1e-6, 1e-4, 1e-4, 0.01, 0.01, 0.01, 3])
        cpu = rng.randrange(2)
        lines.append(f"a-{rng.randrange(1, 4)} [00{cpu}] {time:.6f}: {name}: {' '.join(words)}\n")
        if rng.random() < 0.003:
            lines.append(f"CPU:{cpu} [LOST 1 EVENTS]\n")
    return "".join(lines)


@pytest.mark.parametrize("name", RECORDINGS)
def test_impossible_sequences_never_crash(name):
    text = run("print", "-", stdin=content(name)).stdout
    for seed in range(3):
        capped(scrambled(text, random.Random(seed), 3000))


def test_a_pin_that_one_task_evicts_and_another_releases():
    line = "a-{} [000] 1.5: hfi1_mmu_{}: MMU node addr 0x1000, len 4096, refcount {}\n".format
    steps = [(1, "rb_insert", 2), (1, "rb_evict", 1), (2, "release_node", 0), (1, "rb_insert", 2)]
    assert "No faults found" in capped("".join(line(*step) for step in steps)).stdout


def test_a_line_past_the_limit():
    done = capped(gzip.compress(b"a-1 [000] 1.5: x: y\n" + b"z" * (17 << 20), 1))
    assert done.returncode == 2 and "line 2 is longer than the limit of 16 MiB" in done.stderr


def test_event_names_past_the_limit():
    done = capped("".join(f"a-1 [000] 1.5: name{n}: y\n" for n in range(66000)))
    assert done.returncode == 2 and "line 65537: more than the limit of 65536" in done.stderr


@pytest.mark.parametrize("filler", ["", "a-1 [000] 1.5: x: y"])
def test_expansion_past_the_limit(filler):
    bomb = subprocess.check_output(f"yes '{filler}' | head -c 1G | zstd -1", shell=True)
    done = capped(bomb)
    assert done.returncode == 2 and "expands more than the limit" in done.stderr
