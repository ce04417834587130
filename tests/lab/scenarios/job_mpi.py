"""Four ranks of Open MPI over UCX: a healthy job has no finding, and each fault names its rank."""

import json

import pytest

import tool

KERNEL = "6.1"
TIME_LIMIT = 600

RANKS, ROUNDS, SIZE = 4, 3, 256 << 10
MODES = ["default", "all"]
RDMA_READ = 4

# Open MPI takes UCX only for Mellanox devices, unless it is told that any will do.
SCRIPT = f"""
ucx_up
job() {{
    mpirun --allow-run-as-root --oversubscribe --bind-to none -n {RANKS} \\
        --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any --mca mpi_yield_when_idle 1 \\
        --mca btl self --mca osc ucx --mca mtl ^ofi,psm,psm2 \\
        rdmatrace run --quiet "${{@:2}}" -o "$1/%j.%r.dat" -- mpi_ring "$1" >"$1.truth"
}}
job default
job all --all
job slow
job kill || true
job nosend &
PATIENCE=200 wait_for grep -q stops nosend.truth
sleep 4
children() {{ cat /proc/"$1"/task/*/children; }}
read -r launcher < <(children $!) || true
rdmatrace dump --json --fail-on never $(children "$launcher") >dump.json
kill "$launcher"
wait $! || true
"""


def recordings(run, mode):
    found = sorted(run.folder.glob(f"{mode}/*.dat"))
    assert len(found) == RANKS
    return found


@pytest.mark.parametrize("mode", MODES)
def test_every_byte_arrives(run, mode):
    arrived = {fact["rank"]: fact["arrived"] for fact in run.truth("rank", f"{mode}.truth")}
    assert arrived == dict.fromkeys(range(RANKS), RANKS * ROUNDS * SIZE)


def test_each_ranks_traffic_and_frees_are_seen(run):
    for path in recordings(run, "all"):
        requests = [event["fields"] for event in run.events("verbs_request", path)]
        reads = [r["total"] for r in requests if r["opcode"] == RDMA_READ and r["status"] == 0]
        assert sum(reads) == ROUNDS * SIZE
        assert len(run.events("verbs_unmap", path)) >= ROUNDS


@pytest.mark.parametrize("mode", MODES)
def test_there_is_no_finding(run, mode):
    result = tool.report(*recordings(run, mode))
    assert not tool.rules(result)
    assert result["verdict"]["result"] == "clean"


def test_a_buffers_stack_reaches_the_program(run):
    path = recordings(run, "default")[0]
    buffer = next(row for row in tool.json_lines("list", "regions", path) if row["len"] == SIZE)
    story = tool.run("explain", path, "--key", buffer["key"]).stdout
    stack = story.split("Registered in:")[1].split("Released in:")[0]
    assert "pass_buffer (mpi_ring.c:" in stack


def test_traffic_shows_each_rank_reading_from_the_one_before(run):
    busiest = tool.report(run / "default")["traffic"][:RANKS]
    assert {row["rank"]: row["peer_rank"] for row in busiest} == {0: 3, 1: 0, 2: 1, 3: 2}
    assert all(0 <= row["bytes"] - ROUNDS * SIZE < 4096 for row in busiest)


def test_registrations_are_summed_by_the_programs_line(run):
    sites = tool.report(run / "default")["registrations"]
    [site] = [site for site in sites if site["place"].startswith("pass_buffer (mpi_ring.c:")]
    assert site["ranks"] == "0-3" and site["count"] >= RANKS * ROUNDS


@pytest.mark.parametrize(
    "mode, rule", [("kill", "process-died"), ("nosend", "hang"), ("slow", "slow-peer")]
)
def test_each_fault_is_one_finding_on_its_rank(run, mode, rule):
    result = tool.report(run / mode)
    assert tool.rules(result, "error", "warning") == [rule]
    assert tool.only(result, rule)["object"]["rank"] == 2
    assert "region-leak" not in tool.rules(result)


def test_a_dump_names_the_rank_while_the_job_hangs(run):
    hang = tool.only(json.loads(run.text("dump.json")), "hang")
    assert hang["message"].startswith("3 ranks wait for rank 2 ")
