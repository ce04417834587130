"""The recorder is stopped while I/O overruns a small buffer."""

from tool import rules

SCRIPT = """
nfs_up
work() {
    write() { dd if=/dev/zero of="$NFS/overrun" bs=16k count="$1" oflag=direct status=none; }
    write 10
    kill -STOP $PPID
    write 400 || true
    kill -CONT $PPID
    write 10
}
record_nfs --buffer 64K -- work
nfs_down
"""


def test_loss_is_told_and_raises_no_alarm(run):
    result = run.report()
    assert result["input"]["lost"] and "events-lost" in rules(result, "note")
    assert not rules(result, "error", "warning")
    assert 10 <= result["regions"]["uses"] < run.transport()["segments"]
