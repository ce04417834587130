"""SRP, of which only the connection manager tells: a logout, and a target that is restarted."""

from storage import SET_UP, grave
from tool import only

KERNEL = "6.1"
SCRIPT = f"""{SET_UP}
wire_up
disks_up
modprobe -a target_core_mod target_core_iblock ib_srpt ib_srp sd_mod
disk=/sys/kernel/config/target/core/iblock_0/disk
mkdir -p $disk /sys/kernel/config/target/srpt
echo udev_path=/dev/ram2 >$disk/control
echo 1 >$disk/enable
echo 5555 >/sys/kernel/config/target/srpt/discovery_auth/rdma_cm_port
guid=$(</sys/class/infiniband/rxe_s/node_guid)
group=/sys/kernel/config/target/srpt/$guid/$guid
# srpt names an initiator by the address that it came to.
acl=$group/acls/$SERVER
mkdir -p "$group/lun/lun_0" "$acl/lun_0"
ln -s $disk "$group/lun/lun_0/disk"
ln -s "$group/lun/lun_0" "$acl/lun_0/disk"
echo 1 >"$group/enable"
id=$(</sys/module/ib_srpt/parameters/srpt_service_guid)

log_in() {{
    echo -n "id_ext=${{id#0x}},ioc_guid=${{id#0x}},dest=$SERVER:5555,src=$CLIENT,ch_count=1" \\
        >/sys/class/infiniband_srp/srp-rxe_c-1/add_target
    remote=$(echo /sys/class/srp_remote_ports/port-*)
    echo 1 >"$remote/reconnect_delay"
}}
log_out() {{
    echo 1 >"$remote/delete"
    wait_for test ! -e "$remote"
    wait_for client_is_unconnected
}}
is_running() {{ [[ $(<"$remote/state") == running ]] && ! client_is_unconnected; }}

record_start healthy.dat
log_in
log_out
log_in
record_stop healthy.dat

record_start trace.dat
mark cut
echo 0 >"$group/enable"
mark noticed
sleep 3
mark mended
echo 1 >"$group/enable"
wait_for is_running
mark back
record_stop trace.dat
log_out
echo 0 >"$group/enable"
"""


def test_a_logout_is_no_fault(run):
    assert not grave(run.report(trace="healthy.dat"))
    rows = [row for row in run.rows("connections", "healthy.dat") if row["role"] == "client"]
    assert [row["outcome"] for row in rows] == ["closed", "up"]


def test_a_target_that_was_away_is_one_outage(run):
    result, marks = run.report(), run.marks()
    assert grave(result) == ["connection-lost"]
    lost = only(result, "connection-lost")
    assert "SRP connection to 198.51.100.2:5555 was lost: the peer closed it" in lost["message"]
    assert marks["mended"] < lost["time"] + lost["outage_us"] / 1e6 < marks["back"] + 0.1
