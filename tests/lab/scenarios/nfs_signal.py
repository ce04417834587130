"""A listing is killed while the server holds its call, so the client takes the keys back."""

from tool import only, rules

SCRIPT = """
nfs_up
mkdir "$EXPORT/signal"
touch "$EXPORT"/signal/{1..400}
work() {
    # With its exports forgotten and mountd stopped, the server waits before it answers.
    mountd=$(busybox pidof rpc.mountd)
    killed_listing "$NFS/signal" sh -c "kill -STOP $mountd; echo 1 >/proc/net/rpc/nfsd.fh/flush" ||
        kill -l $? >signal
    kill -CONT "$mountd"
    ls "$NFS/signal" | wc -l >listed
}
record_nfs -- work
nfs_down
"""


def test_an_abandoned_call_is_no_error(run):
    result, moved = run.report(), run.transport()
    assert (run.text("signal"), run.text("listed")) == ("ALRM\n", "400\n")
    assert run.count("xprtrdma_wc_li_wake") >= 1
    assert not rules(result, "error")
    assert 0 <= result["regions"]["uses"] - moved["segments"] <= moved["connects"]
    assert result["regions"]["live_at_end"] <= moved["connects"]
    if moved["connects"]:  # The late reply met a dead key.
        assert "A call was given up" in only(result, "connection-lost")["message"]
