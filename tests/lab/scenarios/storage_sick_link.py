"""A link that loses packets, so that each I/O succeeds late; and a port that goes down."""

from storage import SET_UP, grave
from tool import only

SCRIPT = f"""{SET_UP}
nvme_target_up
nvme_host_up keep_alive_tmo=60
modprobe sch_netem
record_start lossy.dat
# One packet in 20 is certain to hit a write of 64.
tc qdisc add dev wire_c root netem loss 5%
dd if=/dev/zero of="$DISK" bs=64k count=200 oflag=direct status=none &
sleep 6
tc qdisc del dev wire_c root
wait $!
record_stop lossy.dat

record_start down.dat
mark down
ip link set wire_c down
sleep 2
port_up
sleep 1
record_stop down.dat
"""


def test_the_counters_stand_beside_the_slow_io(run):
    result = run.report("--slow-io", "400ms", trace="lossy.dat")
    assert set(grave(result)) == {"link-trouble", "slow-io"}
    assert "went to the wire" in result["findings"][0]["message"]
    trouble = {f["object"]["device"]: f for f in result["findings"] if f["rule"] == "link-trouble"}
    assert "completer_retry_err" in trouble["rxe_s"]["message"]
    assert "duplicate_request" in trouble["rxe_c"]["message"]
    assert "slow" in trouble["rxe_c"]["message"]


def test_a_port_that_went_down_is_named(run):
    result = run.report(trace="down.dat")
    result["findings"] = [f for f in result["findings"] if f["object"].get("device") == "rxe_c"]
    down = only(result, "link-trouble")
    assert "Port 1 of rxe_c went down, and was back" in down["message"]
    assert 0 < down["time"] - run.marks()["down"] + 0.1 < 3
