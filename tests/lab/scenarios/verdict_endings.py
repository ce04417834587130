"""A program that failed, or that could not be followed, is never called clean."""

import signal

import pytest
from tool import rules

import tool

SCRIPT = """
rxe_up
ulimit -c 0
for name in exit-0 exit-3 crash; do
    status_to "$name.status" rdmatrace run -o "$name.dat" -- endings "$name" >"$name" 2>"$name.said"
done

rdmatrace run --quiet -o preload.dat -- env LD_PRELOAD=libm.so.6 verbs_mistakes stale-key >preload

status_to recorded.status rdmatrace record --only probes -o recorded.dat -- endings crash >recorded
chmod a+r recorded.dat

# The limit on a file's size leaves no room for a thread's buffer.
ulimit -f 10240
rdmatrace run -o cramped.dat -- verbs_mistakes stale-key >cramped 2>cramped.said
"""

# The status of `run`, words of the report's first line, and the entry in job.ranks.
FAILURES = {
    "exit-3": (3, "exited with status 3", {"exit_status": 3}),
    "crash": (128 + signal.SIGABRT, "SIGABRT", {"signal": signal.SIGABRT}),
}


def test_a_healthy_program_is_clean(run):
    result = run.report(trace="exit-0.dat")
    assert run.status("exit-0") == 0
    assert result["verdict"]["result"] == "clean"
    assert not result["job"]["ranks"] and not rules(result)


@pytest.mark.parametrize("name", FAILURES)
def test_a_failed_program_is_inconclusive(run, name):
    status, words, ending = FAILURES[name]
    result = run.report(trace=f"{name}.dat")
    assert run.status(name) == status and run.told(name)["status"] == 0
    assert result["verdict"]["result"] == "inconclusive"
    assert not rules(result, "error")
    [rank] = result["job"]["ranks"]
    assert rank.items() >= {"pid": run.told(name)["pid"], **ending}.items()
    assert words in tool.run("report", run / f"{name}.dat").stdout.splitlines()[0]
    assert words in run.text(f"{name}.said")


def test_so_is_a_command_that_fails_under_record(run):
    result = run.report(trace="recorded.dat")
    assert run.status("recorded") == 128 + signal.SIGABRT
    assert result["verdict"]["result"] == "inconclusive"
    assert [rank["signal"] for rank in result["job"]["ranks"]] == [signal.SIGABRT]
    assert "The program was killed by SIGABRT" in run.text("recorded")


def test_a_wrapper_that_sets_ld_preload_hides_nothing(run):
    result = run.report(trace="preload.dat")
    assert run.told("preload")["status"] == 10
    assert rules(result) == ["stale-key"]
    assert result["verdict"]["result"] == "faults"


def test_a_buffer_that_could_not_be_made_did_not_overflow(run):
    assert run.told("cramped")["status"] == 10
    for text in run.text("cramped.said"), tool.run("report", run / "cramped.dat").stdout:
        assert text and "overflowed" not in text and "--buffer" not in text
    verdict = run.report(trace="cramped.dat")["verdict"]
    assert verdict["result"] == "faults" or (
        verdict["result"] == "inconclusive" and verdict["not_seen"]
    )
