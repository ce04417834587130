"""Three processes in plain verbs: each fault of a job, and the healthy runs that resemble them."""

import json

import pytest

import tool
from tool import only, rules

KERNEL = "6.1"
TIME_LIMIT = 400

CULPRIT = 1

SCRIPT = """
rxe_up
ulimit -l unlimited
# start FOLDER PATTERN [OPTION...]: a folder that ends in "-unranked" has no launcher.
start() {
    mkdir "$1"
    runs=()
    for rank in 0 1 2; do
        launcher=(SLURM_JOB_ID=7 SLURM_NTASKS=3 "SLURM_PROCID=$rank")
        [[ $1 != *-unranked ]] || launcher=()
        env -C "$1" "${launcher[@]}" rdmatrace run "${@:3}" -o "traces/%j.%r.%p.dat" -- \
            team "$2" "$rank" >>"$1/truth" 2>>"$1/said" &
        runs+=($!)
    done
}
finish() {
    wait "${runs[@]}" || true
}
# interrupt FOLDER SECONDS
interrupt() {
    for rank in 0 1 2; do wait_for test -e "$1/settled.$rank"; done
    sleep "$2"
    rdmatrace dump --json --fail-on never "${runs[@]}" >"$1/dump.json"
    kill "${runs[@]}"
    finish
}
for name in counts late crash crash-unranked; do
    start "$name" "${name%-*}"
    finish
done
for name in all_pause one_computes; do
    start "$name" "$name" --hang-after 2
    finish
done
for name in stuck stuck-unranked cycle idle_server idle_server-unranked; do
    start "$name" "${name%-*}"
    interrupt "$name" 3
done
start busy busy
interrupt busy 1
"""


def after(run, name):
    return tool.report(run / name / "traces")


def meanwhile(run, name):
    return json.loads(run.text(f"{name}/dump.json"))


def grave(result):
    return rules(result, "error", "warning")


def test_traffic_is_what_the_program_counted(run):
    result, keys = after(run, "counts"), ("rank", "peer_rank", "qpn", "requests", "bytes")
    counted = [[row[key] for key in keys] for row in run.truth("traffic", "counts/truth")]
    assert sorted([row[key] for key in keys] for row in result["traffic"]) == sorted(counted)
    assert len(counted) == 6 and result["verdict"]["result"] == "clean"


def test_only_the_first_rank_says_anything_and_only_one_line(run):
    assert run.text("counts/said").count("\n") == 1
    assert "'rdmatrace report traces'" in run.text("counts/said")


@pytest.mark.parametrize("name", ["all_pause", "one_computes"])
def test_a_long_computation_is_healthy(run, name):
    assert "no progress for 2 s" in run.text(f"{name}/said")
    result = after(run, name)
    assert not grave(result) and result["verdict"]["result"] == "clean"


@pytest.mark.parametrize("name", ["idle_server", "idle_server-unranked", "busy"])
def test_a_healthy_job_that_is_stopped_has_no_culprit(run, name):
    assert not grave(meanwhile(run, name)) and not grave(after(run, name))
    assert after(run, name)["verdict"]["result"] == "inconclusive"


@pytest.mark.parametrize("look, level", [(meanwhile, "warning"), (after, "error")])
def test_a_hang_names_the_rank_that_stopped(run, look, level):
    result = look(run, "stuck")
    hang = only(result, "hang")
    assert grave(result) == ["hang"] and hang["level"] == level
    assert hang["object"]["rank"] == CULPRIT and "2 ranks wait for rank 1" in hang["message"]


def test_a_hang_needs_no_launcher(run):
    assert "2 processes wait for process" in only(after(run, "stuck-unranked"), "hang")["message"]


@pytest.mark.parametrize("look", [meanwhile, after])
def test_a_cycle_is_named(run, look):
    message = only(look(run, "cycle"), "hang")["message"]
    assert "rank 0 waits for rank 2, which waits for rank 1, which waits for rank 0" in message


def test_a_late_rank_is_named(run):
    result = after(run, "late")
    assert grave(result) == ["slow-peer"]
    assert only(result, "slow-peer")["object"]["rank"] == CULPRIT


@pytest.mark.parametrize("name", ["crash", "crash-unranked"])
def test_time_outs_at_two_removes_fold_under_the_death(run, name):
    result = after(run, name)
    death = only(result, "process-died")
    assert grave(result) == ["process-died"] and death["count"] == 2
    assert "SIGSEGV" in death["message"]
