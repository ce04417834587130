"""What real NICs and libraries do and Soft-RoCE does not. The traces are built."""

import pytest
import tool
from hosts import judged, link, summary, three_hosts
from tool import only, report, rules
from verbstrace import OUTSTANDING, SECOND, SEND, SUSPECT, VerbsTrace, found, silent

ELSEWHERE = {"mr": 2, "addr": 0x50000, "iova": 0x50000}
OWN, IMPORTED = {"pd_handle": 3, "pd_imported": 0}, {"pd_handle": 3, "pd_imported": 1}
GPU, DMA_BUF = 1, 2


def key_reused(**second):
    trace = VerbsTrace().pair().stack("first").add("reg_mr", stack=1).add("dereg_mr")
    return trace.wait(1).add("reg_mr", **second)


@pytest.mark.parametrize("status", [4, 10])
def test_a_stale_key_that_another_region_has_by_now(status):
    trace = key_reused(**ELSEWHERE).request(status=status)
    finding = found(trace, "stale-key", "1 s earlier", "another region, at 0x50000")
    assert finding["object"]["addr"] == "0x10000" and finding["registered_in"]


def test_the_region_that_was_meant_may_be_several_uses_back():
    trace = key_reused(**ELSEWHERE).add("dereg_mr", mr=2).add("reg_mr", mr=3, iova=0x90000)
    assert found(trace.request(), "stale-key")["object"]["addr"] == "0x10000"


@pytest.mark.parametrize("status", ["REM_ACCESS_ERR", "LOC_PROT_ERR"])
@pytest.mark.parametrize("address, rule", [(0x10000, "stale-key"), (0x8000, "out-of-range")])
def test_or_hundreds_back_in_a_job(tmp_path, status, address, rule):
    a, b, _ = three_hosts()
    link(a, b)
    owner = b if status == "REM_ACCESS_ERR" else a
    for use in range(1, 301):
        owner.at(1 + use / 100).register(addr=use << 16, iova=use << 16).deregister()
    owner.register(addr=1 << 40, iova=1 << 40)
    a.at(10).fail(status, lkey=0x202, addr=address, remote_addr=address)
    assert summary(judged(tmp_path, a, b)) == [(rule, 1)]


def test_the_same_buffer_registered_again_in_another_domain():
    found(key_reused(pd=0xB).request(), "stale-key")


@pytest.mark.parametrize(
    "second, address, rule",
    [
        (ELSEWHERE, 0x51FE0, "out-of-range"),
        (ELSEWHERE, 0x11FE0, "out-of-range"),
        ({"length": 4096}, 0x10FE0, "out-of-range"),
        ({"access": 1}, 0x10000, "access-denied"),
    ],
)
def test_a_mistake_on_the_new_region_is_not_put_down_to_the_old(second, address, rule):
    found(key_reused(**second).request(remote_addr=address), rule)


@pytest.mark.parametrize("process", [7, 8])
@pytest.mark.parametrize("region, qp", [(OWN, IMPORTED), (IMPORTED, OWN), (IMPORTED, IMPORTED)])
def test_an_imported_domain_is_the_same_domain(process, region, qp):
    trace = VerbsTrace().pair(**qp).add("reg_mr", proc=process, pd=0xB, **region)
    found(trace.request(remote_addr=0x11FE0), "out-of-range")


@pytest.mark.parametrize("qp", [OWN, IMPORTED | {"pd_handle": 4}])
def test_any_other_domain_is_wrong(qp):
    found(VerbsTrace().pair(**qp).add("reg_mr", proc=8, **OWN).request(), "wrong-pd")


def test_without_handles_another_processs_domain_proves_nothing():
    trace = VerbsTrace().pair().add("reg_mr", proc=8, pd=0xB).request()
    assert "platform" not in found(trace, "completion-error", "of process 8", "imported")["message"]


def test_the_null_key_is_never_blamed():
    def message(trace):
        return found(trace.request(status=4, lkey=0x700), "completion-error")["message"]

    assert "No region" in message(VerbsTrace().pair())
    assert "0x700" not in message(VerbsTrace().pair().add("null_mr"))


def on_efa(**failure):
    trace = VerbsTrace().add("qp", dev="rdmap16s27", type=255, dest_qpn=0, dest_gid="-")
    return trace.request(dev="rdmap16s27", opcode=SEND, **failure)


def test_rnr_on_efa_is_flow_control():
    result = report(str(on_efa(status=13, vendor_err=10).exited(7)))
    assert [(f["rule"], f["level"]) for f in result["findings"]] == [("completion-error", "note")]
    assert result["verdict"]["result"] == "clean"


@pytest.mark.parametrize("device, code", [("mlx5_0", 0), ("ibp3s0", 0x87)])
def test_rnr_on_a_dc_qp_is_not(device, code):
    trace = VerbsTrace().add("qp", dev=device, type=255)
    found(trace.request(dev=device, opcode=SEND, status=13, vendor_err=code), "rnr-exhausted")


@pytest.mark.parametrize("status, code", [(15, 9), (16, 8), (20, 13)])
def test_a_greeting_to_a_peer_that_left_counts_only_if_the_program_fails(status, code):
    silent(on_efa(status=status, vendor_err=code).exited(7))
    found(on_efa(status=status, vendor_err=code).exited(7, status=1), "completion-error")


def test_a_bad_key_on_efa_is_an_error_all_the_same():
    found(on_efa(status=4, vendor_err=5).exited(7), "completion-error")


def test_sound_keys_of_requests_that_share_a_wr_id_point_at_the_platform():
    trace = VerbsTrace().pair().add("reg_mr", kind=GPU)
    trace.request(reason=SUSPECT, status=4).request(reason=SUSPECT, status=4, addr=0x10040)
    assert "ACS" in found(trace.request(status=4, posted=0), "completion-error")["advice"]


def test_but_not_if_one_of_them_is_unknown():
    trace = VerbsTrace().pair().add("reg_mr", kind=GPU)
    trace.request(reason=SUSPECT, status=4).request(reason=SUSPECT, status=4, lkey=0x999)
    assert "ACS" not in found(trace.request(status=4, posted=0), "completion-error")["advice"]


def dumped(*requests):
    trace = VerbsTrace().pair().wait(10)
    for seconds_ago, changes in requests:
        posted = trace.now - seconds_ago * SECOND
        trace.request(reason=OUTSTANDING, status=0, posted=posted, **changes)
    return report(str(trace))


def test_unsignalled_sends_are_not_outstanding():
    assert not rules(dumped((5, {"signalled": 0}), (4, {"signalled": 0, "opcode": SEND})))


def test_the_oldest_signalled_send_is_wherever_the_dump_has_it():
    result = dumped((2, {"signalled": 1}), (5, {"signalled": 0}), (3, {"signalled": 1}))
    finding = only(result, "request-outstanding")
    assert finding["count"] == 1 and "posted 3 s before" in finding["message"]


def test_a_write_may_wait_behind_an_unsignalled_send():
    result = dumped((5, {"signalled": 0, "opcode": SEND}), (3, {"signalled": 1}))
    assert "no receive posted" in only(result, "request-outstanding")["message"]


def level(trace):
    return only(report(str(trace)), "registration-failed")["level"]


@pytest.mark.parametrize("length, expected", [(1 << 20, "note"), (1 << 16, "error")])
def test_a_fall_back_from_a_dma_buf(length, expected):
    trace = VerbsTrace().add("reg_failed", kind=DMA_BUF, error=22, addr=0, length=1 << 20)
    assert level(trace.add("reg_mr", kind=GPU, length=length)) == expected


@pytest.mark.parametrize("iova, expected", [(0x10000, "note"), (0x90000, "error")])
def test_a_dma_bufs_iova_tells_which_memory_was_meant(iova, expected):
    trace = VerbsTrace().add("reg_failed", kind=DMA_BUF, addr=0, length=1 << 20, iova=iova)
    assert level(trace.add("reg_mr", kind=DMA_BUF, addr=0, length=1 << 20)) == expected


def test_a_fall_back_to_a_dma_buf():
    trace = VerbsTrace().add("reg_failed", kind=GPU, error=14, length=1 << 20)
    assert level(trace.add("reg_mr", kind=DMA_BUF, addr=0, length=1 << 20)) == "note"


def test_a_trial_of_two_gpu_pages_is_a_note():
    trial = {"kind": GPU, "error": 14, "addr": 0x7000000}
    assert level(VerbsTrace().add("reg_failed", **trial).wait(20).add("qp")) == "note"
    assert level(VerbsTrace().add("reg_failed", **trial).add("reg_mr", length=64)) == "note"
    in_libfabric = VerbsTrace().stack("/usr/lib/libfabric.so.1", "demo")
    assert level(in_libfabric.add("reg_failed", stack=1, **trial)) == "note"


def test_other_gpu_memory_that_is_refused_is_an_error():
    refused = {"kind": GPU, "error": 14}
    assert level(VerbsTrace().add("reg_failed", length=1 << 20, **refused).add("qp")) == "error"
    assert level(VerbsTrace().add("qp").add("reg_failed", **refused).add("qp", qpn=5)) == "error"


@pytest.mark.parametrize(
    "events, is_blamed",
    [([(10, 1)], True), ([(10, 2)], False), ([(10, 1), (9, 1)], False), ([(9, 1)], False)],
)
def test_a_time_out_on_a_port_that_went_down(events, is_blamed):
    trace = VerbsTrace().pair()
    for kind, port in events:
        trace.add("async", type=kind, qpn=0, port=port)
    finding = found(trace.wait(1).request(status=12), "completion-error")
    assert ("gone down" in finding["message"]) == is_blamed == ("GID" not in finding["advice"])


@pytest.mark.parametrize("library, notes", [("libucs.so.0", 0), ("libother.so", 1)])
def test_a_registration_cache_may_keep_an_unmapped_region(library, notes):
    trace = VerbsTrace().pair(proc=8).stack("libuct_ib.so", f"/lib/{library}", "demo")
    trace.add("reg_mr", stack=1).add("unmap").wait(1).add("dereg_mr")
    assert rules(report(str(trace))) == ["not-visible"] * notes


def test_a_stack_reaches_the_program_through_any_depth_of_libraries():
    trace = VerbsTrace().stack(*["libuct.so.0"] * 2, *["libmpi.so.40"] * 30, "demo", "demo")
    text = tool.run("report", "-", stdin=str(trace.add("reg_mr", stack=1).exited(7))).stdout
    shown = text.split("Registered in:")[1].split("Next:")[0].split("\n")[:-1]
    assert [line.split()[0] for line in shown] == "f0 f1 f2 f3 (27 f31 f32 f33".split()
    assert "in f0 (demo.c:0) under f32 (demo.c:32)" in " ".join(text.split())


def test_names_take_the_place_of_bare_addresses_and_never_the_reverse():
    def place(trace):
        return only(report(str(trace.add("reg_mr", stack=1).exited(7))), "region-leak")["message"]

    assert "in demo+0x1" in place(VerbsTrace().add("rdmatrace_address"))
    assert "in f0 (" in place(VerbsTrace().add("rdmatrace_address").stack("demo"))
    assert "in f0 (" in place(VerbsTrace().stack("demo").add("rdmatrace_address"))
