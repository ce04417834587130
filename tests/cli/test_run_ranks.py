"""`run` as one rank of many, its counts, and `dump`. The programs run on the stand-in."""

import json
import os
import shlex
import signal
import subprocess

import pytest
from standin import PROGRAMS, Trace, needs_standin
from tool import PROGRAM, only, report, rules, run
from traced import build, start, wait_until

CASES = PROGRAMS / "job_cases"


def launched(folder, variables, *command, pattern="a/b/%j.%r.dat"):
    return run("run", "-o", pattern, "--", *command, cwd=folder, env=os.environ | variables)


@pytest.mark.parametrize(
    "variables, name",
    [
        ({}, "job.0"),
        ({"OMPI_COMM_WORLD_RANK": "3", "SLURM_PROCID": "0", "SLURM_JOB_ID": "77"}, "77.3"),
        ({"OMPI_COMM_WORLD_RANK": "3", "PMIX_NAMESPACE": "55", "PMI_RANK": "1"}, "55.3"),
        ({"PMI_RANK": "4", "PMIX_RANK": "5"}, "job.4"),
        ({"SLURM_PROCID": "12", "SLURM_JOB_ID": "77", "RANK": "1"}, "77.12"),
        ({"RANK": "6", "SLURM_PROCID": "1", "TORCHELASTIC_RUN_ID": "abc"}, "abc.6"),
        ({"RANK": "6", "TORCHELASTIC_RUN_ID": "../../x y"}, "_._.._x_y.6"),
        ({"RANK": "six"}, "job.0"),
    ],
)
def test_the_name_has_the_job_and_rank_and_its_folder_is_made(tmp_path, variables, name):
    assert launched(tmp_path, variables, "true").returncode == 0
    assert [path.name for path in (tmp_path / "a" / "b").iterdir()] == [f"{name}.dat"]


@pytest.mark.parametrize("rank, size, lines", [(0, 4, 1), (3, 4, 0)])
def test_ranks_print_no_report(tmp_path, rank, size, lines):
    done = launched(tmp_path, {"RANK": str(rank), "WORLD_SIZE": str(size)}, "false")
    assert done.returncode == 1 and done.stderr.count("\n") == lines


def test_the_only_rank_does(tmp_path):
    assert "Checked" in launched(tmp_path, {"RANK": "0", "WORLD_SIZE": "1"}, "true").stderr


def test_a_later_step_of_a_job_keeps_the_earlier_ones_files(tmp_path):
    for step in "01":
        launched(
            tmp_path, {"SLURM_JOB_ID": "7", "SLURM_PROCID": "0", "SLURM_STEP_ID": step}, "true"
        )
    assert len(list((tmp_path / "a" / "b").iterdir())) == 2


@needs_standin
def test_a_launcher_under_one_run_has_ranks_too(tmp_path):
    rank = f"WORLD_SIZE=3 {shlex.quote(str(CASES))} few_then_exit"
    launched(tmp_path, {}, "sh", "-c", f"for r in 0 1 2; do RANK=$r {rank}; done", pattern="t.dat")
    result = report(tmp_path / "t.dat")
    assert [row["rank"] for row in result["traffic"]] == [0, 1, 2]
    assert only(result, "region-leak")["ranks"] == "0-2"


def one_of_two(number):
    return {"RANK": str(number), "WORLD_SIZE": "2"}


@needs_standin
def test_a_file_that_is_cut_after_another_ranks_death_is_no_suspect(tmp_path):
    with start(tmp_path, CASES, "unanswered", env=os.environ | one_of_two(1)) as running:
        pid = said(running)[1]
        launched(tmp_path, one_of_two(0), CASES, "few_then_killed", pattern="0.dat")
        run("dump", pid)
        running.kill()
    result = report(tmp_path)
    assert only(result, "process-died")["ranks"] == "0" and "suspect_ranks" not in result["job"]


@needs_standin
def test_a_cut_file_is_a_note_and_a_suspect(tmp_path):
    with start(tmp_path, CASES, "unanswered", env=os.environ | one_of_two(1)) as running:
        run("dump", said(running)[1])
        running.kill()
    launched(tmp_path, one_of_two(0), CASES, "few_then_exit", pattern="0.dat")
    result = report(tmp_path)
    assert result["job"]["suspect_ranks"] == "1" and result["verdict"]["result"] == "inconclusive"


@needs_standin
@pytest.mark.parametrize("ending", ["exit", "destroy", "reset", "killed"])
def test_traffic_is_what_the_program_counted(tmp_path, ending):
    trace = Trace(tmp_path, "job_cases", f"few_then_{ending}", status=137 * (ending == "killed"))
    result = report(trace.path)
    [row] = result["traffic"]
    assert {key: row[key] for key in trace.said} == trace.said
    assert row["qpn"] == "0x101" and result["traffic_left_out"] == 0
    latencies = trace.named("rdmatrace_latency")[-1]
    assert sum(latencies[f"b{n}"] for n in range(24)) == 100


@needs_standin
def test_the_file_does_not_grow_with_the_traffic(tmp_path):
    few, many = (Trace(tmp_path, "job_cases", f"{n}_then_exit") for n in ("few", "many"))
    assert report(many.path)["traffic"][0]["bytes"] == many.said["bytes"]
    assert len(many.events) < len(few.events) + 50


@needs_standin
def test_a_slow_link(tmp_path):
    trace = Trace(tmp_path, "job_cases", "slow_link")
    assert only(report(trace.path), "slow-peer")["object"]["qpn"] == hex(trace.said["slow"])


@needs_standin
def test_a_program_that_polls_late_has_no_slow_link(tmp_path):
    assert "slow-peer" not in Trace(tmp_path, "job_cases", "late_poller").rules()


def said(running):
    return [int(running.stdout.readline().split()[1]) for _ in range(2)]


def dumped(pid):
    done = run("dump", "--json", "--stuck", "300ms", pid)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


@needs_standin
@pytest.mark.parametrize("whom", ["run", "parent", "child"])
def test_dump_reports_and_the_program_goes_on(tmp_path, whom):
    with start(tmp_path, CASES, "unanswered") as running:
        child, parent = said(running)
        pid = {"run": running.pid, "parent": parent, "child": child}[whom]
        wait_until(lambda: "hang" in rules(dumped(pid)))
        assert only(dumped(pid), "hang")["object"]["pid"] == child
        running.stdin.close()
        assert running.wait(30) == 0


@needs_standin
def test_dump_waits_for_a_recorder_that_is_still_making_its_file(tmp_path):
    slow_disk = build("slow_disk.c", "-shared", "-fPIC")
    variables = {"LD_PRELOAD": slow_disk, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    with start(tmp_path, CASES, "unanswered", env=os.environ | variables) as running:
        assert dumped(said(running)[0])["job"]["processes"] == 2
        running.stdin.close()
        assert running.wait(30) == 0


@needs_standin
def test_a_stopped_process_is_named_as_such(tmp_path):
    with start(tmp_path, CASES, "unanswered") as running:
        child, _ = said(running)
        os.kill(child, signal.SIGSTOP)
        try:
            wait_until(lambda: "It is stopped" in json.dumps(dumped(child)))
        finally:
            os.kill(child, signal.SIGCONT)


@needs_standin
def test_hang_after_saves_and_prints_unasked(tmp_path):
    options = {"options": ["--quiet", "--hang-after", "1"], "stderr": subprocess.PIPE}
    with start(tmp_path, CASES, "unanswered", **options) as running:
        assert b"no progress for 1 s" in running.stderr.readline()
        wait_until(lambda: "hang" in rules(report(tmp_path / "trace.dat")))
        running.stdin.close()
        assert running.wait(30) == 0


def test_dump_sends_nothing_to_a_process_that_is_not_traced():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        done = run("dump", other.pid)
        assert done.returncode == 2 and "does not run under it" in done.stderr
        assert other.poll() is None


@pytest.mark.parametrize(
    "words, said",
    [
        (["dump"], "name a process"),
        (["dump", "x"], "not the id of a process"),
        (["dump", 2**31 - 1], "there is no process"),
        (["run", "--hang-after", "0", PROGRAM], "above 0"),
    ],
)
def test_bad_arguments(tmp_path, words, said):
    done = run(*words, cwd=tmp_path)
    assert done.returncode == 2 and said in done.stderr
