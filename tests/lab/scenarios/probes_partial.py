"""What cannot be probed is named, and the rest goes on. Also, rdmavt's regions get their end."""

import tool

SCRIPT = r"""
rxe_up
rdmavt_up
device=$(ls /sys/class/infiniband/labvt_0/device/infiniband_verbs)
# A stand-in for a kernel whose BTF lacks a member: here it has another name.
mkdir btf
cp /sys/kernel/btf/{vmlinux,ib_core,ib_uverbs} btf
LC_ALL=C sed 's/\x00uibwc\x00/\x00uibwx\x00/' \
    /sys/kernel/btf/rdma_rxe >btf/rdma_rxe
rdma system set netns exclusive
unshare -m sh -c "mount --bind btf /sys/kernel/btf
    exec rdmatrace record --only rdmavt,probes -- register_raw /dev/infiniband/$device \
        0:16384 33059:10000"
rdma system set netns shared
rm -r btf
"""


def test_the_probe_that_lacks_a_member_is_off_and_says_why(run):
    messages = [f["message"] for f in run.report()["findings"] if f["rule"] == "not-visible"]
    assert any("rxe_cq_post" in message and "cqe.uibwc" in message for message in messages)
    enabled = tool.run("print", "-e", "rdmatrace_enabled", run / "trace.dat").stdout
    assert "probe_rxe_rnr_timer" in enabled and "probe_rxe_completion" not in enabled


def test_devices_that_a_namespace_may_hide_are_noted(run):
    assert any("network namespace" in f["message"] for f in run.report()["findings"])


def test_a_region_seen_twice_is_one_and_ends(run):
    rows, truth = run.rows("regions"), run.truth("region")
    assert sorted((r["key"], r["len"]) for r in rows) == sorted((t["key"], t["len"]) for t in truth)
    assert run.report()["regions"]["uses"] == 2
    for row in rows:
        assert row["family"] == "rdmavt" and row["pages"] and row["end"] and row["access"]
