"""Registrations that come by ioctl: pinned dma-bufs on a stand-in device, and ibv_reg_mr_ex's."""

import errno
import json

import pytest
from tool import rules

KERNEL = "6.12"  # Debian's 6.1 has no udmabuf.

SCRIPT = r"""
rxe_up
node_of() {
    local name
    name=$(grep -lx "$1" /sys/class/infiniband_verbs/*/ibdev)
    echo "/dev/infiniband/$(basename "${name%/*}")"
}
# record_parts NAME DEVICE PART...
record_parts() {
    rdmatrace record --only probes -o "$1.dat" -- register_raw "$(node_of "$2")" "${@:3}" || true
    mv truth "$1.truth"
}
record_parts soft rxe0 dmabuf,0:4096 0:4096 ex,100:8192 ex,0:1073741824 ex-dmabuf,4096:12288
lab_module lab_dmabuf
record_parts pinned labbuf_0 dmabuf,4196:65536:7f0000000064 dmabuf,0:4194304:7e0000000000
rmmod lab_dmabuf
"""

ACCESS = "0x5"


def truth(run, name):
    return [json.loads(line) for line in run.text(f"{name}.truth").splitlines()]


def failures(run, name):
    findings = run.report(trace=f"{name}.dat")["findings"]
    return [(f["level"], f["message"]) for f in findings if f["rule"] == "registration-failed"]


def test_a_pinned_dma_buf_is_no_host_memory(run):
    (row,) = run.rows("regions", trace="pinned.dat")
    assert row["key"] == truth(run, "pinned")[0]["key"]
    assert (row["memory"], row["access"], row["pinned"]) == ("dma-buf", ACCESS, None)
    assert (row["addr"], row["len"]) == ("0x7f0000000064", 65536)


def test_one_that_is_longer_than_its_buffer_is_an_error(run):
    assert truth(run, "pinned")[1]["error"] == errno.EINVAL
    ((level, message),) = failures(run, "pinned")
    assert level == "error" and "4.0 MiB" in message and "EINVAL" in message


def test_a_device_without_dma_bufs_is_a_note(run):
    assert truth(run, "soft")[0]["error"] == errno.EOPNOTSUPP
    assert any(level == "note" and "4.0 KiB" in text for level, text in failures(run, "soft"))


def test_an_ioctl_that_the_kernel_lacks_costs_no_note(run):
    assert "not-visible" not in rules(run.report(trace="pinned.dat"))


def test_the_ioctl_of_ibv_reg_mr_ex(run):
    _, _, made, too_long, _ = truth(run, "soft")
    if made.get("error") == errno.EPROTONOSUPPORT:
        pytest.skip("needs Linux 6.17 or later")
    (row,) = [row for row in run.rows("regions", trace="soft.dat") if row["key"] == made["key"]]
    assert (row["addr"], row["len"], row["access"]) == (made["addr"], 8192, ACCESS)
    assert (row["memory"], row["pinned"]) == ("host", 12288)
    (message,) = [text for level, text in failures(run, "soft") if level == "error"]
    assert "1.0 GiB" in message and errno.errorcode[too_long["error"]] in message
