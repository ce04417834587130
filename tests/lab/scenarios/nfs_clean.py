"""Direct I/O, whose keys the server invalidates, and a long listing, whose keys the client does."""

from tool import rules

SCRIPT = """
nfs_up
mkdir "$EXPORT/clean"
touch "$EXPORT"/clean/{1..400}
work() {
    dd if=/dev/zero of="$NFS/clean.data" bs=64k count=8 oflag=direct
    dd if="$NFS/clean.data" of=/dev/null bs=64k count=8 iflag=direct
    ls "$NFS/clean" >/dev/null
}
record_nfs -- work
nfs_down
"""


def test_the_report_agrees_with_the_clients_counters(run):
    result, moved = run.report(), run.transport()
    regions = result["regions"]
    assert moved["read_segments"] == 8 and moved["local_invalidations"] > 0
    assert regions["uses"] == moved["segments"]
    assert regions["bytes"] == 8 * 65536 + moved["offered_bytes"]
    assert regions["ended"]["remote"] >= 16
    assert regions["ended"]["local"] >= moved["local_invalidations"]
    assert regions["live_at_end"] == 0
    assert not result["input"]["lost"] and not rules(result)
