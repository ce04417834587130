"""A Write that fails because its peer was killed is blamed on that death."""

import pytest
from tool import only, rules

KERNEL = "6.1"

SCRIPT = """
rxe_up
ulimit -l unlimited
rdmatrace run --quiet -o dying.dat -- lost_peer dying >dying

# These servers die while the debug file cannot be opened.
for name in dead restarted; do
    stall_debug_file lost_peer
    rdmatrace run --quiet -o "$name.dat" -- ./lost_peer "$name" >"$name" &
    wait_for grep -q status "$name"
    sleep 2
    cut -d ' ' -f 1 /proc/uptime >"$name.released"
    release_debug_file lost_peer
    wait $!
done
"""

REMOTE_ACCESS_ERROR, RETRIES_EXCEEDED = 10, 12
# A dying server may lose its region or its QP first.
STATUSES = {"dead": [RETRIES_EXCEEDED], "dying": [REMOTE_ACCESS_ERROR, RETRIES_EXCEEDED]}


@pytest.mark.parametrize("name", STATUSES)
def test_the_death_is_the_one_error(run, name):
    told, result = run.told(name), run.report(trace=f"{name}.dat")
    assert told["status"] in STATUSES[name]
    assert rules(result, "error") == ["process-died"]
    finding = only(result, "process-died")
    assert finding["object"]["pid"] == told["server"]
    assert str(told["server"]) in finding["message"]


def test_a_dead_servers_key_is_not_of_the_wrong_pd(run):
    result = run.report(trace="restarted.dat")
    assert run.told("restarted")["status"] == REMOTE_ACCESS_ERROR
    assert rules(result, "error") in (["stale-key"], ["process-died"])
    assert "wrong-pd" not in rules(result)


@pytest.mark.parametrize("name", ["dead", "restarted"])
def test_the_exit_is_not_stamped_late(run, name):
    exits = run.events("rdmatrace_exit", f"{name}.dat")
    [time] = [e["time_ns"] for e in exits if e["fields"]["proc"] == run.told(name)["server"]]
    assert time / 1e9 < float(run.text(f"{name}.released"))
