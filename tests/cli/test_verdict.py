"""The report's first line and its JSON form: a run that failed, or was not seen, is not clean."""

import os
import signal
import sys

import pytest

import tool
from standin import PROGRAMS, needs_standin
from traced import build, record, start, wait_until
from verbstrace import VerbsTrace

TRAFFIC = PROGRAMS / "traffic_cases"


def judged(folder, *command, status=0, **rest):
    """The first line that `run` printed, and the JSON."""
    said = record(folder, *command, options=[], status=status, cwd=folder, **rest).stderr
    line = next(line for line in said.splitlines() if "Checked" in line)
    result = tool.report(folder / "trace.dat")
    assert result["verdict"]["message"] == line
    return line, result


def endings(result):
    keys = "exit_status", "signal"
    return [{key: rank[key] for key in keys if key in rank} for rank in result["job"]["ranks"]]


@pytest.mark.parametrize(
    "command, status, words, ending",
    [
        (["false"], 1, "exited with status 1", {"exit_status": 1}),
        (["sh", "-c", "kill -SEGV $$"], 139, "killed by SIGSEGV (signal 11)", {"signal": 11}),
        (["sh", "-c", "exec sh -c 'exit 139'"], 139, "status 139", {"exit_status": 139}),
    ],
)
def test_a_failure_that_nothing_explains(tmp_path, command, status, words, ending):
    line, result = judged(tmp_path, *command, status=status)
    assert line.startswith("Inconclusive") and words in line
    assert result["verdict"]["result"] == "inconclusive" and endings(result) == [ending]
    assert "rdmatrace record" in result["verdict"]["advice"]
    assert "Next: It had registered no memory" in tool.run("report", tmp_path / "trace.dat").stdout


def test_a_program_that_succeeds_whatever_its_helpers_do(tmp_path):
    line, result = judged(tmp_path, "sh", "-c", "/bin/false; sh -c 'kill $$'; true")
    assert "The program exited with status 0" in line
    assert result["verdict"]["result"] == "clean" and "advice" not in result["verdict"]
    assert result["job"] == {"processes": 1, "ranks": []}


def test_the_rank_is_the_innermost_launchers(tmp_path):
    outer = {**os.environ, "SLURM_PROCID": "1", "RANK": "2"}
    for environment, rank in (outer, 1), (outer | {"TORCHELASTIC_RUN_ID": "x"}, 2):
        record(tmp_path, "false", status=1, env=environment)
        assert tool.report(tmp_path / "trace.dat")["job"]["ranks"][0]["rank"] == rank


@needs_standin
def test_what_was_checked(tmp_path):
    line, result = judged(tmp_path, TRAFFIC, "steady")
    assert line.endswith("Checked 1 process, 1 region, 1 QP and 15,000 requests.")
    assert result["verdict"]["checked"] == dict(processes=1, regions=1, qps=1, requests=15000)
    assert (result["verdict"]["result"], result["verdict"]["not_seen"]) == ("clean", [])


@needs_standin
def test_the_requests_of_a_killed_process_are_counted(tmp_path):
    _, result = judged(tmp_path, TRAFFIC, "killed", status=137)
    assert result["verdict"]["checked"]["requests"] == 4
    assert endings(result) == [{"signal": 9}]


@needs_standin
@pytest.mark.parametrize(
    "case, words", [("exit_3", "exited with status 3"), ("just_killed", "killed by SIGKILL")]
)
def test_a_wrapper_that_succeeds_hides_no_failure(tmp_path, case, words):
    line, result = judged(tmp_path, "sh", "-c", f"{TRAFFIC} {case}; true")
    assert result["verdict"]["result"] == "inconclusive" and len(endings(result)) == 1
    assert f"Process {result['job']['ranks'][0]['pid']} " in line and words in line


@needs_standin
@pytest.mark.parametrize("case", ["quick_exit_0", "exec_true"])
def test_other_ways_to_end_well_are_no_kills(tmp_path, case):
    _, result = judged(tmp_path, "sh", "-c", f"for i in 1 2 3 4 5; do {TRAFFIC} {case}; done")
    assert result["verdict"]["result"] == "clean" and result["job"]["processes"] == 5


@needs_standin
def test_a_crash_in_a_destructor_is_a_kill_though_no_one_tells_the_signal(tmp_path):
    script = f"import os; os.system('exec {TRAFFIC} crash_in_a_library')"
    line, result = judged(tmp_path, sys.executable, "-c", script)
    assert result["verdict"]["result"] == "inconclusive" and "was killed" in line


def test_joined_texts_keep_the_first_failure():
    trace = VerbsTrace().add("rdmatrace_command").exited(7, 1)
    trace.add("rdmatrace_command", proc=8).add("qp", proc=8).exited(8)
    assert tool.report(str(trace))["verdict"]["result"] == "inconclusive"


@needs_standin
def test_an_error_decides_however_the_program_ends(tmp_path):
    line, result = judged(tmp_path, TRAFFIC, "failures")
    assert line.startswith("Faults found") and result["verdict"]["result"] == "faults"


@needs_standin
def test_traffic_that_was_not_seen_cannot_be_ignored_away(tmp_path):
    line, _ = judged(tmp_path, TRAFFIC.with_name("memory_cases"), "direct")
    assert line.startswith("Inconclusive") and "Not seen: " in line and "direct queues" in line
    verdict = tool.report(tmp_path / "trace.dat", "--ignore", "not-visible")["verdict"]
    assert verdict["result"] == "inconclusive" and "direct queues" in verdict["not_seen"][0]


def test_a_static_program_has_its_status_and_is_not_seen(tmp_path):
    line, result = judged(tmp_path, build("macros.c", "-static"))
    assert result["verdict"]["result"] == "inconclusive" and "status 0" in line
    assert "registered no memory" not in str(result["findings"])


def test_a_program_that_has_not_ended(tmp_path):
    def verdict():
        return tool.report(tmp_path / "trace.dat")["verdict"]

    with start(tmp_path, "sh", "-c", "echo waiting; read x; true") as running:
        wait_until((tmp_path / "trace.dat").exists)
        running.send_signal(signal.SIGUSR1)
        assert verdict()["result"] == "inconclusive" and "had not ended" in verdict()["message"]
    assert verdict()["result"] == "clean"


def test_a_job_names_the_rank_that_failed_first(tmp_path):
    for pid, seconds, status in (7, 3, 1), (8, 1, 2), (9, 2, 0):
        trace = VerbsTrace().add("rdmatrace_host").add("rdmatrace_command", proc=pid, rank=pid - 7)
        trace.add("qp", proc=pid, qpn=pid).wait(seconds).exited(pid, status)
        (tmp_path / f"r{pid}").write_text(str(trace))
    result = tool.report(*sorted(tmp_path.iterdir()))
    assert "Rank 1 (process 8) exited with status 2, and 1 other" in result["verdict"]["message"]
    assert result["verdict"]["result"] == "inconclusive"
    assert result["job"] == {
        "processes": 3,
        "hosts": 1,
        "recorded_ranks": "0-2",
        "ranks": [
            {"rank": 0, "pid": 7, "host": "a", "exit_status": 1},
            {"rank": 1, "pid": 8, "host": "a", "exit_status": 2},
        ],
    }


@pytest.mark.parametrize("how, expected", [(0, "clean"), (1, "inconclusive"), (2, "clean")])
def test_a_recording_of_the_first_release_tells_only_a_kill(how, expected):
    verdict = tool.report(str(VerbsTrace().pair().add("rdmatrace_exit", how=how)))["verdict"]
    assert verdict["result"] == expected and "exit status" in verdict["not_seen"][0]


def test_the_kernels_recordings():
    clean = tool.report(tool.FIXTURES / "nfs-clean.dat")
    assert clean["verdict"]["result"] == "clean"
    assert clean["verdict"]["message"].startswith("No faults found. Checked ")
    assert tool.report(tool.FIXTURES / "rnr-exhausted.dat")["verdict"]["result"] == "faults"
    unrelated = "a-1 [000] 1.5: sched_wakeup: comm=b pid=2\n"
    assert tool.report(unrelated)["verdict"]["result"] == "inconclusive"
