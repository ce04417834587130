"""The server stops and starts again under a stream of writes."""

from tool import rules

SCRIPT = """
nfs_up
work() {
    until [[ -e stop ]]; do
        dd if=/dev/zero of="$NFS/restart" bs=1M count=4 oflag=direct status=none
    done &
    wait_for test -s "$EXPORT/restart"
    nfs_server_stop
    nfs_server_start
    touch stop
    wait $!
}
record_nfs -- work
nfs_down
"""


def test_a_lost_connection_is_no_error(run):
    result, moved = run.report(), run.transport()
    assert moved["connects"] >= 1
    assert not rules(result, "error") and "connection-lost" in rules(result, "warning")
    # Each connection maps one region of its own, to pad writes, and keeps it.
    assert 0 <= result["regions"]["uses"] - moved["segments"] <= moved["connects"]
    assert result["regions"]["live_at_end"] <= 1
