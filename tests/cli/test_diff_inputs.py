"""diff on the kernel's recordings, logs and earlier releases, and as a user meets it."""

import json

import logs
import pytest
from diffs import between, brief, build, compare
from nfstrace import Trace
from storagetrace import Storage
from tool import FIXTURES, ROOT, run
from verbstrace import VerbsTrace

RELEASE = ROOT / "tests" / "releases" / "1"
HEALTHY = FIXTURES / "storage-healthy.dat"


def of_texts(folder, good, bad):
    (folder / "good").write_text(str(good))
    (folder / "bad").write_text(str(bad))
    return compare(folder / "good", folder / "bad")


def rules_of(result):
    return [(d["rule"], d["bad"] > d["good"]) for d in result["differences"] if "rule" in d]


def reads(count, latency=0.001, pause=0.05, port="ACTIVE"):
    trace = Storage()
    trace.port(port, dev="mlx5_1")
    trace.mount()
    for _ in range(count):
        trace.wait(pause).rpc(latency, name="READ")
    return trace.text()


@pytest.mark.parametrize(
    "path",
    [*sorted(FIXTURES.glob("*.dat")), *sorted(RELEASE.glob("*.dat"))],
    ids=lambda path: path.name,
)
def test_a_recording_is_like_its_own_text(tmp_path, path):
    (tmp_path / "text").write_text(run("print", path).stdout)
    assert not brief(compare(path, tmp_path / "text"))


@pytest.mark.parametrize(
    "good, bad, rule",
    [
        (HEALTHY, FIXTURES / "storage-nvme-cut.dat", "connection-lost"),
        (FIXTURES / "hfi1-clean.dat", FIXTURES / "hfi1-leak.dat", "pin-leak"),
        (FIXTURES / "rnr-recovered.dat", FIXTURES / "rnr-exhausted.dat", "rnr-exhausted"),
        (RELEASE / "run-all.dat", RELEASE / "run.dat", "stale-key"),
    ],
    ids=["nvme", "pins", "rnr", "release 1"],
)
def test_a_fault_in_a_real_recording(good, bad, rule):
    assert (rule, True) in rules_of(compare(good, bad))


@pytest.mark.parametrize(
    "bad, expected",
    [
        ({"count": 400}, []),
        ({"count": 400, "pause": 0.003}, ["ios"]),
        ({"count": 0}, []),
        ({"count": 40, "latency": 0.003}, []),
        ({"count": 40, "latency": 0.05}, ["io_latency_us"]),
        ({"count": 40, "port": "DOWN"}, ["active_ports"]),
    ],
    ids=["a longer look", "busier", "idle", "a little slower", "slow", "port"],
)
def test_storage(tmp_path, bad, expected):
    result = of_texts(tmp_path, reads(40), reads(**bad))
    assert [attribute for attribute, *_ in brief(result)] == expected


@pytest.mark.parametrize(
    "count, pause, is_told",
    [(30, 0.1, False), (30, 0.01, True), (10, 0.01, True), (5, 0.01, False)],
)
def test_the_kernels_registrations_count_by_their_rate(tmp_path, count, pause, is_told):
    def uses(count, pause):
        trace = Trace()
        for _ in range(count):
            region = trace.region()
            trace.send(region)
            trace.remote(region)
            trace.wait(pause)
        return trace.text()

    result = of_texts(tmp_path, uses(count, 0.1), uses(10 * count, pause))
    assert brief(result) == [("registrations", count, 10 * count)] * is_told


@pytest.mark.parametrize("is_sampled", [True, False])
def test_a_warning_counts_only_if_the_other_run_could_show_it(tmp_path, is_sampled):
    good, bad = Storage(is_sampled), Storage()
    for trace in good, bad:
        trace.connect()
    bad.wait(2).port("DOWN")
    bad.wait(5).port("ACTIVE")
    result = of_texts(tmp_path, good.text(), bad.text())
    assert rules_of(result) == [("link-trouble", True)] * is_sampled
    assert any("link-trouble" in words for words in result["not_compared"]) != is_sampled


def test_a_further_port_that_has_no_cable(tmp_path):
    spare = Storage()
    spare.port("DOWN", dev="mlx5_1")
    assert not brief(of_texts(tmp_path, Storage().text(), spare.text()))


def test_the_kernels_recordings_say_what_they_cannot_show():
    (words,) = compare(HEALTHY, HEALTHY)["not_compared"]
    assert "QP attributes" in words and "rdmatrace run" in words


def test_another_kernel(tmp_path):
    release = json.loads(run("report", "--json", HEALTHY).stdout)["files"][0]["kernel"]
    other = "9" + release[1:]
    (tmp_path / "other").write_bytes(HEALTHY.read_bytes().replace(release.encode(), other.encode()))
    assert brief(compare(HEALTHY, tmp_path / "other")) == [("kernel", release, other)]


@pytest.mark.parametrize("timeout, expected", [(14, []), (20, [("timeout", 14, 20)])])
def test_an_earlier_release_is_compared_in_what_it_has(tmp_path, timeout, expected):
    old = VerbsTrace().pair()
    for key in range(10):
        old.add("reg_mr", mr=key + 1).add("dereg_mr", mr=key + 1)
    (tmp_path / "old").write_text(str(old))
    settings = {"has_ranks": False, "qp": {"timeout": timeout}, "more": lambda it: it.refused()}
    result = compare(tmp_path / "old", build(tmp_path / "new", 1, size=1, **settings))
    assert brief(result) == expected and "earlier release" in result["not_compared"][0]


def test_logs_differ_in_their_failures_and_not_in_their_hosts(tmp_path):
    timed_out = logs.completion(1, 2)
    assert not brief(of_texts(tmp_path, timed_out, logs.completion(7, 8)))
    assert not brief(of_texts(tmp_path, logs.hello(1), logs.hello(2)))
    assert rules_of(of_texts(tmp_path, logs.hello(1), timed_out)) == [("completion-error", True)]
    result = of_texts(tmp_path, timed_out, logs.completion(1, 2, status=10, vendor=136))
    assert [d["subject"].split()[-1] for d in result["differences"]] == [
        "REM_ACCESS_ERR",
        "RETRY_EXC_ERR",
    ]
    assert "only findings" in result["not_compared"][0]


def test_inputs_of_different_sorts_say_what_was_not_compared(tmp_path):
    job = build(tmp_path / "job", 1)
    (tmp_path / "log").write_text(logs.hello(1))
    for other, words in (HEALTHY, "of the kernel"), (tmp_path / "log", "is a log"):
        result = compare(job, other)
        assert not brief(result) and words in result["not_compared"][0]
        assert "in what could be compared" in run("diff", job, other).stdout


def test_the_text_gives_values_ranks_and_the_place(tmp_path):
    between(tmp_path, qp={"timeout": 18}, only=[1, 2])
    done = run("diff", "good", "bad", cwd=tmp_path)
    assert done.returncode == 1 and done.stdout.startswith("1 difference.")
    assert "timeout: 14 (67.1 ms) -> 18 (1.07 s), on 4 QPs of ranks 1-2" in done.stdout
    assert "in start (app.c:13) under main (app.c:13)" in done.stdout
    done = run("diff", "good", "good", cwd=tmp_path)
    assert done.returncode == 0 and done.stdout.startswith("No differences.")


def test_the_text_says_which_run_has_a_refusal(tmp_path):
    def refusals(count):
        return lambda it: [it.refused() for _ in range(count)]

    for seed, count in enumerate((0, 1, 30), 1):
        build(tmp_path / str(count), seed, only=[0], more=refusals(count))
    for good, bad, words in (
        (0, 1, ": only in the bad run, on rank 0"),
        (30, 0, ": only in the good run, 30 times, on rank 0"),
        (1, 30, ": 1 -> 30 times, on rank 0"),
    ):
        assert words in run("diff", tmp_path / str(good), tmp_path / str(bad)).stdout


def test_the_text_does_not_put_traffic_where_its_qp_was_created(tmp_path):
    between(tmp_path, traffic={"requests": 10_000})
    assert "on QPs created in create (" in run("diff", "good", "bad", cwd=tmp_path).stdout


def test_output_is_bounded(tmp_path):
    def more(it):
        for stack in range(100, 250):
            it.call(stack, f"f{stack}", "main").registers(8, stack)

    result = between(tmp_path, more=more, only=[0])
    assert (len(result["differences"]), result["differences_left_out"]) == (100, 50)
    short, full = (
        run("diff", *how, "good", "bad", cwd=tmp_path).stdout for how in ([], ["--full"])
    )
    assert short.count("->") == 8 and "and 142 more; see --full" in short
    assert full.count("->") == 100 and "and 50 more\n" in full


def test_text_from_a_trace_stays_text(tmp_path):
    evil = "\x1b[2J\x07"

    def more(it):
        it.call(7, f"f{evil}", "main").registers(50, 7).refused(f"call{evil}")

    bad = build(tmp_path / f"bad{evil}\n", 2, device={"fw_ver": evil}, more=more)
    good = build(tmp_path / "good", 1)
    text = run("diff", good, bad).stdout
    assert text.count("\\x1b[2J\\x07") == 4 and not set(text) & set("\x1b\x07")
    assert ("firmware", "20.1", evil) in brief(compare(good, bad))


def test_one_run_may_be_standard_input():
    assert run("diff", HEALTHY, "-", stdin=HEALTHY.read_bytes()).returncode == 0


@pytest.mark.parametrize(
    "operands, words",
    [
        ([], "two files"),
        ([HEALTHY], "two files"),
        ([HEALTHY] * 3, "two files"),
        (["-", "-"], "standard input"),
        (["absent", HEALTHY], "absent: cannot open"),
        ([HEALTHY, "."], "no recordings"),
        ([HEALTHY, ROOT / "LICENSE"], "no trace events"),
    ],
    ids=["none", "one", "three", "stdin twice", "missing", "empty folder", "prose"],
)
def test_unusable_input(tmp_path, operands, words):
    done = run("diff", "--json", *operands, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr
