"""Unmodified verbs programs on Soft-RoCE, not as root, work when traced and give no warning."""

import pytest

import tool

TIME_LIMIT = 400
SCRIPT = r"""
rxe_up
ulimit -l unlimited

rping_listens() { rdma resource show cm_id | grep -q "LISTEN.*comm rping"; }

# pair NAME READY 'SERVER...' 'WHAT THE CLIENT ADDS...'
pair() {
    as_nobody rdmatrace run --quiet --all -o "$1-server.dat" -- $3 >"$1-server" &
    wait_for $2
    as_nobody rdmatrace run --quiet -o "$1-client.dat" -- ${3/ -s -a/ -c -a} $4 >"$1-client"
    wait $!
}

pingpong="ibv_rc_pingpong -d rxe0 -g 1 -n 10 -c"
pair pingpong "tcp_listens 18515" "$pingpong" 127.0.0.1
pair builders "tcp_listens 18516" "$pingpong -p 18516 -N -e" 127.0.0.1
pair rping rping_listens "rping -s -a $ADDRESS -C 10 -v -V" ""
perftest="-d rxe0 -x 1 -n 10 -s 1024 -F"
pair write_bw "tcp_listens 18517" "ib_write_bw $perftest -p 18517" 127.0.0.1
pair send_bw "tcp_listens 18518" "ib_send_bw $perftest -p 18518" 127.0.0.1
pair fabric "tcp_listens 47592" "fi_pingpong -p verbs -e msg -d rxe0 -I 10 -S 1024 -c" 127.0.0.1
"""

LAST_WORDS = {
    "pingpong": "10 iters",
    "builders": "10 iters",
    "rping": "rdma-ping-9",
    "write_bw": " 1024       10 ",
    "send_bw": " 1024       10 ",
    "fabric": "1k      10 ",
}


@pytest.mark.parametrize("name", LAST_WORDS)
def test_it_works_and_gives_no_warning(run, name):
    assert LAST_WORDS[name] in run.text(f"{name}-client")
    joined = run.report(run / f"{name}-client.dat", trace=f"{name}-server.dat")
    for report in run.report(trace=f"{name}-server.dat"), run.report(trace=f"{name}-client.dat"):
        assert not tool.rules(report, "error", "warning")
        assert report["regions"]["uses"] >= 1
    assert not tool.rules(joined, "error", "warning")


@pytest.mark.parametrize("name", LAST_WORDS)
def test_set_up_and_traffic_are_seen(run, name):
    events = tool.json_lines("print", run / f"{name}-server.dat")
    states = [e["fields"]["state"] for e in events if e["event"] == "verbs_qp"]
    requests = [e["fields"] for e in events if e["event"] == "verbs_request"]
    assert {1, 2} <= set(states)  # perftest's servers never go on to RTS.
    assert not [e for e in events if e["event"] == "rdmatrace_unavailable"]
    # The target of RDMA Writes posts nothing.
    assert name == "write_bw" or len([r for r in requests if r["posted"] and not r["status"]]) >= 10
