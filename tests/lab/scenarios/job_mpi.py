"""A healthy four-rank Open MPI job over UCX works under `run`, and has no finding."""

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
        rdmatrace run --quiet "${{@:2}}" -o "$1.%p.dat" -- mpi_ring >"$1.truth"
}}
job default
job all --all
"""


def recordings(run, mode):
    found = sorted(run.folder.glob(f"{mode}.*.dat"))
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
