"""Three refusals at three layers; a target that closes for good; a device that is deleted."""

from storage import NVME_TARGET, SET_UP, grave
from tool import only

NO_PATH = 0x370
SCRIPT = f"""{SET_UP}
nvme_target_up
record_start refused.dat
for option in trsvcid=4421 "nqn=$NQN-missing" "traddr=198.51.100.99,host_traddr=$CLIENT"; do
    if nvme_connect "$option"; then exit 1; fi
done
record_stop refused.dat

nvme_host_up ctrl_loss_tmo=3
record_start gone.dat
load_start if="$DISK" of=/dev/null iflag=direct
nvme_target_down
wait_for test ! -e "$CONTROLLER"
load_stop
record_stop gone.dat

nvme_target_up
nvme_host_up
record_start deleted.dat
load_start if="$DISK" of=/dev/null iflag=direct
rdma link delete rxe_c
load_stop
record_stop deleted.dat
"""


def test_each_refusal_has_its_reason(run):
    result = run.report(trace="refused.dat")
    assert grave(result) == ["connect-failed"] * 3
    expected = {
        "198.51.100.2:4421": "no listener",
        NVME_TARGET: "refused the subsystem",
        "198.51.100.99:4420": "address did not answer",
    }
    for finding in result["findings"][:3]:
        assert finding["level"] == "error"
        assert expected.pop(finding["object"]["peer"]) in finding["message"]


def test_a_target_that_closes_for_good(run):
    result = run.report(trace="gone.dat")
    assert grave(result) == ["connection-lost"] and result["verdict"]["result"] == "inconclusive"
    lost = only(result, "connection-lost")
    assert "outage_us" not in lost
    for words in "the peer closed it", "3 tries", "no listener", "gave up":
        assert words in lost["message"]
    # The kernel's multipath layer may fail the waiting I/O itself, which leaves no event.
    ends = [event["fields"] for event in run.events("nvme_complete_rq", "gone.dat")]
    has_failed = any(end["qid"] and end["status"] == NO_PATH for end in ends)
    assert ("failed for want" in lost["message"]) == has_failed


def test_a_deleted_device_is_the_cause(run):
    result = run.report(trace="deleted.dat")
    assert grave(result) == ["connection-lost", "link-trouble"]
    assert only(result, "link-trouble")["object"]["device"] == "rxe_c"
    assert NVME_TARGET in only(result, "link-trouble")["message"]
    assert "rxe_c went away" in only(result, "connection-lost")["message"]
