"""User regions: unaligned, at an iova of their own, of more than 256 pages, and repeated."""

SCRIPT = """
rdmavt_up
device=$(ls /sys/class/infiniband/labvt_0/device/infiniband_verbs)
rdmatrace record --only rdmavt -- register_raw "/dev/infiniband/$device" \\
    0:16384 33059:10000 65536:8192:0x10000 131072:1064960 0:16384
"""


def test_regions(run):
    run.check_regions()
