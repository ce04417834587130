"""What the storage scenarios share on the host. storage.sh is their side in the guest."""

import tool

SET_UP = '. "$LAB/storage.sh"\n'
NVME_TARGET = "198.51.100.2:4420"


def grave(result):
    return sorted(tool.rules(result, "error", "warning"))


def check_outage(finding, marks):
    """It begins with the first I/O after the cut, and ends between the mending and `back`."""
    start = finding["time"]
    end = start + finding["outage_us"] / 1e6
    assert marks["cut"] - 1 < start < min(marks["cut"] + 3, marks["noticed"] + 0.1)
    assert marks["mended"] < end < marks["back"] + 0.1
