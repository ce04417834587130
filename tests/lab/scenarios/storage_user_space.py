"""A program's connections, as the kernel's events and as its own calls show them."""

from storage import SET_UP, grave
from tool import only

KERNEL = "6.1"
SCRIPT = f"""{SET_UP}
wire_up
listens() {{ rdma resource show cm_id | grep -q ":7174"; }}
record_start trace.dat
rping -s -a $SERVER -p 7174 -C 2 &
server=$!
wait_for listens
rdmatrace run --quiet -o own.dat -- rping -c -I $CLIENT -a $SERVER -p 7174 -C 2
wait $server
if rping -c -I $CLIENT -a $SERVER -p 7175 -C 1; then exit 1; fi
record_stop trace.dat

rping -s -a $SERVER -p 7174 &
server=$!
wait_for listens
rping -c -I $CLIENT -a $SERVER -p 7174 &
client=$!
is_connected() {{ ! client_is_unconnected; }}
wait_for is_connected
rdmatrace record --only cm -o earlier.dat --duration 1
kill $client $server
wait
"""


def test_a_port_with_no_listener_is_the_only_fault(run):
    result = run.report("--ignore", "region-leak")  # rping does leave its regions behind
    assert grave(result) == ["connect-failed"]
    assert only(result, "connect-failed")["object"]["peer"] == "198.51.100.2:7175"


def test_both_recorders_list_the_connection(run):
    (own,) = run.rows("connections", "own.dat")
    (seen,) = [row for row in run.rows("connections") if row["local"] == own["local"]]
    for row in own, seen:
        assert (row["family"], row["peer"]) == ("user", "198.51.100.2:7174")
        assert (row["role"], row["outcome"]) == ("client", "closed")


def test_a_program_that_ran_before_has_its_connection_and_its_qp_listed(run):
    assert not grave(run.report(trace="earlier.dat"))
    (connection,) = [r for r in run.rows("connections", "earlier.dat") if r["role"] == "client"]
    (qp,) = [row for row in run.rows("qps", "earlier.dat") if row["device"] == "rxe_c"]
    assert (connection["outcome"], qp["state"]) == ("up", "rts")
    assert (connection["qpn"], connection["pid"]) == (qp["qpn"], qp["pid"])
