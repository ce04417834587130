"""Whole programs and jobs on ConnectX's direct path, on the software NIC."""

import re
import signal

import pytest

import softnic
from softnic import needs
from tool import only, report, rules, run
from traced import wait_until

pytestmark = needs("devx_faults")
needs_mpi = needs("mpirun", "mpi_ring")
DIRECT = pytest.mark.parametrize("transport", ["rc_x", "dc_x"])


def without_numbers(text):
    return sorted(
        re.sub(r"0x\w+|[\d.]+", "0", " ".join(line.split())) for line in text.splitlines()
    )


def mpi(folder, *arguments, ranks=4, options=()):
    traced = softnic.tracing(folder / "%r.dat", "mpi_ring", *arguments, options=options)
    return [*softnic.MPIRUN, "-n", ranks, *traced]


@needs("ucx_faults")
@DIRECT
@pytest.mark.parametrize("mode", ["clean", "stale-rkey get --handler"])
def test_ucx_does_the_same_when_traced(tmp_path, mode, transport):
    plain = softnic.run("ucx_faults", *mode.split(), transport=transport)
    traced = softnic.traced(
        tmp_path / "trace.dat", "ucx_faults", *mode.split(), transport=transport
    )
    assert (plain.returncode, plain.stderr) == (traced.returncode, traced.stderr) == (0, "")
    assert without_numbers(plain.stdout) == without_numbers(traced.stdout)


@needs_mpi
@pytest.mark.parametrize("transport", ["rc_x", "dc_x", "ud_x"])
def test_a_healthy_job(tmp_path, transport):
    how = {"transport": f"{transport},self"}
    plain = softnic.run(*softnic.MPIRUN, "-n", 3, softnic.program("mpi_ring"), **how)
    traced = softnic.run(*mpi(tmp_path, ranks=3), **how)
    assert (plain.returncode, traced.returncode) == (0, 0), traced.stderr
    assert sorted(plain.stdout.splitlines()) == sorted(traced.stdout.splitlines())
    result = report(tmp_path)
    assert not rules(result, "error", "warning") and result["verdict"]["result"] == "clean"
    assert {flow["rank"] for flow in result["traffic"]} == {0, 1, 2}


@needs_mpi
@DIRECT
def test_a_rank_that_is_killed(tmp_path, transport):
    softnic.run(*mpi(tmp_path, "kill"), transport=f"{transport},self")
    result = report(tmp_path)
    assert rules(result, "error", "warning") == ["process-died"], result["findings"]
    assert only(result, "process-died")["object"]["rank"] == 2


@needs_mpi
@DIRECT
def test_a_rank_that_stops_sending(tmp_path, transport):
    def hangs():
        found = run("report", tmp_path).stdout
        return re.search(r"warning: hang.*\n\s+3 ranks may be waiting for rank 2 ", found)

    job = softnic.start(*mpi(tmp_path, "nosend"), transport=f"{transport},self")
    try:
        wait_until(hangs)
    finally:
        job.send_signal(signal.SIGTERM)
        softnic.finish(job)
    assert only(report(tmp_path), "hang")["object"]["rank"] == 2


def both_traced(folder, *command, **how):
    ends = [softnic.tracing(folder / f"{end}.dat", *command) for end in ("server", "client")]
    done = softnic.pair(*ends, **how)
    assert [end.returncode for end in done] == [0, 0], done
    result = report(folder)
    assert not rules(result, "error", "warning"), result["findings"]
    return done[1].stdout, result


@needs("ib_write_bw")
def test_perftest(tmp_path):
    command = ["ib_write_bw", "--iters", 20, "--CPU-freq"]
    output, result = both_traced(tmp_path, *command)
    assert without_numbers(output) == without_numbers(softnic.pair(command, command)[1].stdout)
    assert result["verdict"]["result"] == "clean"


@needs("ib_send_bw")
def test_a_dc_target_from_libibverbs_has_its_completions(tmp_path):
    both_traced(tmp_path, "ib_send_bw", "--iters", 20, "--CPU-freq", "--connection", "DC")
    events = run("print", tmp_path / "server.dat").stdout
    qpn = re.search(r"qpn=(\w+) .* type=DCT state=RTR", events)[1]
    assert re.search(rf"rdmatrace_traffic: .* qpn={qpn} .* received=20 ", events)


@needs("ucx_perftest")
@DIRECT
def test_ucx_perftest_in_two_recordings(tmp_path, transport):
    command = ["ucx_perftest", "-t", "tag_bw", "-n", 500, "-w", 0, "-s", 64]
    _, result = both_traced(tmp_path, *command, transport=transport)
    busiest = result["traffic"][0]
    assert result["verdict"]["result"] == "clean" and "peer_pid" in busiest
    assert sum(flow["requests"] for flow in result["traffic"]) >= 450
