"""Failures whose completions say little: a lone flush, and requests after a port's events."""

from tool import only, rules

KERNEL = "6.12"  # Soft-RoCE in 6.1 answers a link that is down with status 2.

SCRIPT = """
rxe_up
traced() { rdmatrace run --quiet -o "$1.dat" -- unexplained "$2" >"$1"; }
traced refused refused
traced routine "ip address add 198.51.100.1/24 dev lab0"
ip address delete 198.51.100.1/24 dev lab0
traced down "ip link set lab0 down" || true
ip link set lab0 up
wait_for grep -q ACTIVE /sys/class/infiniband/rxe0/ports/1/state
"""

FLUSH, RETRIES_EXCEEDED = 5, 12
PORT_ERR, GID_CHANGE = 10, 18


def test_the_target_of_a_refused_write_gets_a_note(run):
    assert run.told("refused") == {"status": FLUSH}
    result = run.report(trace="refused.dat")
    assert rules(result) == ["not-visible"]
    assert only(result, "not-visible")["message"].startswith("A receive")


def test_a_further_address_is_not_blamed_for_a_time_out(run):
    assert run.told("routine") == {"event": GID_CHANGE, "status": RETRIES_EXCEEDED}
    finding = only(run.report(trace="routine.dat"), "completion-error")
    assert "GID_CHANGE" not in finding["message"]


def test_a_port_that_went_down_is_named(run):
    assert run.told("down")["event"] == PORT_ERR
    (finding,) = run.report(trace="down.dat")["findings"]
    assert "port 1 of rxe0 had gone down" in finding["message"]
