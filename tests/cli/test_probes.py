"""The probes' drivers, on built text in the kernel's own form. No kernel made it."""

import pytest
import tool
from tool import only, rules

PROCESS, THREAD = 500, 501
UNLIMITED = 2**64 - 1


class Text:
    def __init__(self, *enabled):
        self.lines = []
        for event in "rdmatrace_probe:probe_free_mr", *enabled:
            self.add("rdmatrace_enabled", f"event={event}")

    def add(self, name, payload, pid=THREAD):
        time = 10 + len(self.lines) / 1000
        self.lines.append(f"  job-{pid} [000] ..... {time:.6f}: {name}: {payload}\n")
        return self

    def probe(self, name, payload):
        return self.add(f"probe_{name}", f"(function+0x0/0x150 [module]) {payload}")

    def mr(self, name, id, more, dev="mlx5_0", iova=0x10064, length=4096):
        keys = f"lkey={id << 8:#x} rkey={id << 8:#x}"
        return self.probe(name, f'dev="{dev}" id={id} {keys} iova={iova:#x} length={length} {more}')

    def ask(self, dev="mlx5_0", access=7, memlock=UNLIMITED, caps=0, userns=0):
        return self.probe(
            "reg_mr",
            f'dev="{dev}" proc={PROCESS} addr=0x10064 iova=0x10064 length=4096 access={access:#x} '
            f"memlock={memlock:#x} mm=0xffff1000 pinned=15 caps={caps:#x} userns={userns}",
        )

    def ask_ex(self, is_dma_buf=False, access=7, memlock=UNLIMITED):
        """The slots of the attributes that are not given hold rubbish."""
        given, addr, offset = (0x155445, 0xBAD, 0x64) if is_dma_buf else (0x141545, 0x10064, 0xBAD)
        return self.probe(
            "reg_mr_ex",
            f'dev="mlx5_0" proc={PROCESS} given={given:#x} addr={addr:#x} offset={offset:#x} '
            f"iova=0x10064 length=4096 access={access:#x} memlock={memlock:#x} mm=0xffff1000 "
            "pinned=15 caps=0x0 userns=0",
        )

    def ask_dma_buf(self, iova=0x10064):
        more = f"offset=0x64 iova={iova:#x} length=4096 access=0x7"
        return self.probe("reg_dmabuf_mr", f'dev="mlx5_0" proc={PROCESS} {more}')

    def new(self, id, kind=7, **more):
        self.probe("own_mr", f"proc={PROCESS} kind=4 task=0xffff2000")
        return self.mr("new_mr", id, f"dm=0x0 opener=400 kind={kind}", **more)

    def free(self, id, why=0, code=0, **more):
        return self.mr("free_mr", id, f"proc={PROCESS} exit_code={code:#x} why={why}", **more)

    def listed(self, id):
        keys = f"lkey={id << 8:#x} rkey={id << 8:#x}"
        return self.add(
            "rdmatrace_region", f"dev=mlx5_0 id={id} {keys} length=4096 owner=- proc={PROCESS}", 9
        )

    def nak(self, syndrome=0x21, retries=7):
        return self.probe(
            "rxe_rnr_nak",
            f'dev="rxe0" qpn=0x11 user=0xffff2000 tgid={PROCESS} opcode=0x11 '
            f"syndrome={syndrome:#x} retries={retries}",
        )

    def complete(self, status, owner=None):
        return self.probe(
            "rxe_completion",
            f'dev="rxe0" qpn=0x11 user={int(not owner)} status={status} opcode=0 kernel_qpn=0x11 '
            f"kernel_status={status} owner=" + (f'"{owner}"' if owner else "(fault)"),
        )

    def report(self):
        return tool.report("".join(self.lines))

    def rows(self, *options, what="regions"):
        return tool.json_lines("list", what, "-", *options, stdin="".join(self.lines))


def test_a_region_belongs_to_the_process_and_pins_whole_pages():
    text = Text().add("rdmatrace_process", f"proc={PROCESS} memlock=-1 name=a b cgroup=/job 1")
    (row,) = text.ask().new(3).free(3).rows()
    assert (row["pid"], row["task"], row["cgroup"]) == (PROCESS, "a b", "/job 1")
    assert (row["mr"], row["len"], row["pinned"], row["access"]) == (3, 4096, 8192, "0x7")
    assert row["outcome"] == "deregistered" and not rules(text.report())


def test_other_kinds_of_memory_pin_nothing():
    text = Text().ask(access=0x41).new(1)
    text.probe("reg_dmabuf", "length=65536 access=0x1").new(2, iova=0, length=0)
    assert [(row["memory"], row["len"], row["pinned"]) for row in text.rows()] == [
        ("on-demand", 4096, None),
        ("dma-buf", 65536, None),
    ]


@pytest.mark.parametrize("kept", [{}, {"iova": 0, "length": 0}])
def test_regions_that_come_by_ioctl_whether_or_not_the_driver_keeps_their_range(kept):
    text = Text().ask_ex().new(1, **kept).ask_ex(access=0x41).new(2, **kept)
    rows = text.ask_ex(is_dma_buf=True).new(3, **kept).ask_dma_buf().new(4, **kept).rows()
    assert {(row["addr"], row["len"]) for row in rows} == {("0x10064", 4096)}
    assert [(row["memory"], row["access"], row["pinned"]) for row in rows] == [
        ("host", "0x7", 8192),
        ("on-demand", "0x41", None),
        ("dma-buf", "0x7", None),
        ("dma-buf", "0x7", None),
    ]


def test_such_a_region_leaks_the_bytes_that_were_asked_for():
    text = Text().ask_dma_buf().new(1, iova=0, length=0).free(1, why=1, iova=0, length=0)
    assert "4.0 KiB" in only(text.report(), "region-leak")["message"]


@pytest.mark.parametrize("is_dma_buf", [False, True])
def test_a_refused_ibv_reg_mr_ex_meets_memlock_only_with_host_memory(is_dma_buf):
    text = Text().ask_ex(is_dma_buf, memlock=65536).probe("reg_ex_failed", "ret=-12")
    finding = only(text.report(), "registration-failed")
    assert finding["level"] == "error" and ("memlock" in finding["message"]) != is_dma_buf


@pytest.mark.parametrize(
    "error, iova, level",
    [(22, 0x10064, "note"), (22, 0x90064, "error"), (9, 0x90064, "note"), (95, 0x90064, "note")],
)
def test_a_refused_dma_buf_is_a_note_if_it_was_a_probe_or_has_a_fall_back(error, iova, level):
    text = Text().ask_dma_buf(iova).probe("reg_dmabuf_failed", f"ret=-{error}").ask().new(1)
    assert only(text.report(), "registration-failed")["level"] == level
    assert [row["memory"] for row in text.rows()] == ["host"]


def test_other_objects_are_no_regions_and_unseen_access_is_unknown():
    (row,) = Text().new(1, kind=4).new(2).rows()
    assert (row["mr"], row["access"]) == (2, None)


def test_the_queues_that_irdma_registers_with_no_key_are_no_regions():
    text = Text().listed(0).ask().new(0).ask().new(2).free(2).free(0, why=1)
    assert [row["mr"] for row in text.rows()] == [2] and not rules(text.report())


def test_devices_have_ids_of_their_own():
    text = Text().new(1).new(1, dev="mlx5_1").free(1)
    assert [row["device"] for row in text.rows("--live")] == ["mlx5_1"]


@pytest.mark.parametrize("code, level", [(0, "warning"), (0x100, "warning"), (9, "note")])
def test_what_the_kernel_reclaims_is_one_leak(code, level):
    text = Text().listed(1).ask().new(2).ask().new(3).free(3).free(2, 1, code).free(1, 1, code)
    leak = only(text.report(), "region-leak")
    assert (leak["level"], leak["count"]) == (level, 2) and "2 regions" in leak["message"]
    assert not text.rows("--live")


@pytest.mark.parametrize("why", [0, 2, 3])
def test_no_other_end_is_a_leak(why):
    text = Text().ask().new(1).free(1, why)
    assert not rules(text.report()) and not text.rows("--live")


def test_a_region_that_could_not_be_deregistered_lives_on():
    text = Text().ask().new(1).free(1).probe("free_failed", "ret=-16")
    assert "EBUSY" in text.report()["findings"][0]["message"]
    assert [row["mr"] for row in text.rows("--live")] == [1]


@pytest.mark.parametrize(
    "limits, is_the_cause",
    [
        ({"memlock": 65536}, True),
        ({"memlock": 69632}, False),
        ({}, False),
        ({"memlock": 65536, "caps": 1 << 14}, False),
        ({"memlock": 65536, "caps": 1 << 14, "userns": 1}, True),
    ],
)
def test_memlock_is_blamed_only_where_it_applies(limits, is_the_cause):
    result = Text().ask(**limits).probe("reg_failed", "ret=-12").report()
    assert ("memlock" in only(result, "registration-failed")["message"]) == is_the_cause


def test_a_list_neither_doubles_nor_revives_a_region():
    text = Text().listed(1).listed(2).ask().new(2).ask().new(3).free(3)
    text.listed(1).listed(2).listed(3)
    assert sorted((row["mr"], row["start_seen"]) for row in text.rows("--live")) == [
        (1, False),
        (2, True),
    ]
    assert text.report()["regions"]["uses"] == 2


def test_a_region_that_hns_traces_too_is_one_and_ends():
    text = Text().ask("hns_0")
    text.add("hns_mr", "iova:0x10064, size:4096, key:256, pd:5, pbl_hop:1, npages:2, type:0, s:0")
    (row,) = text.new(1, dev="hns_0").free(1, dev="hns_0").rows()
    assert (row["family"], row["pages"], row["pd"], row["outcome"]) == ("hns", 2, 5, "deregistered")
    assert text.report()["regions"]["bytes"] == 4096


@pytest.mark.parametrize("owner, uses", [("nvme_rdma", 2), ("rpcrdma", 0)])
def test_kernel_maps_count_unless_their_user_is_traced(owner, uses):
    text = Text("rpcrdma:xprtrdma_mr_map")
    text.mr("map_mr", 1, f'owner="{owner}"', length=0)
    text.mr("map_mr", 1, f'owner="{owner}"', length=512)
    text.mr("dereg_mr", 1, "task=0x0", length=1024)
    expected = [(owner, 512, "untraced"), (owner, 1024, "deregistered")][:uses]
    assert [(row["family"], row["len"], row["outcome"]) for row in text.rows()] == expected


def test_the_last_nak_begins_no_wait():
    text = Text().nak(retries=1).probe("rxe_rnr_timer", 'dev="rxe0" qpn=0x11').nak(retries=0)
    assert "waited 1 time" in only(text.complete(13).report(), "rnr-exhausted")["message"]
    assert [row["pid"] for row in text.rows(what="waits")] == [PROCESS]


def test_nor_does_one_that_was_queued_behind_the_last_retry():
    text = Text().nak(retries=2).nak(retries=2).nak(retries=2).complete(13)
    assert text.report()["rnr"]["waits"] == 2


def test_a_short_wait_and_other_naks_are_no_fault():
    text = Text().nak(0x60).nak().probe("rxe_rnr_timer", 'dev="rxe0" qpn=0x11').complete(0)
    result = text.report()
    assert result["rnr"]["waits"] == 1 and not rules(result)


@pytest.mark.parametrize("owner, found", [(None, 1), ("nvme_rdma", 1), ("rpcrdma", 0)])
def test_a_failed_completion_is_left_to_the_family_that_traces_it(owner, found):
    result = Text("rpcrdma:xprtrdma_mr_map").complete(10, owner).report()
    assert rules(result) == ["completion-error"] * found


def test_a_counter_is_one_note_with_its_whole_rise():
    text = Text().new(1)
    for value in 10, 13:
        text.add("rdmatrace_counter", f"dev=mlx5_0 port=1 name=out_of_buffer value={value} rise=3")
    assert (
        "out_of_buffer of mlx5_0 port 1 rose by 6" in only(text.report(), "not-visible")["message"]
    )


def register_bare(text, result, address=0x10000):
    """With no address, the call ends before it pins anything."""
    text.probe("bare_reg", "attrs=0xffff3000")
    if address:
        text.probe("bare_pin", f"addr={address:#x} length=8192 access=0x7")
    if address and result:
        text.probe("bare_pin_failed", f"ret={result % 2**64:#x}")
    return text.probe("bare_reg_done", f"ret={result}")


def test_without_types_a_failure_has_its_range_and_its_likely_cause():
    found = only(register_bare(Text(), -12).report(), "registration-failed")
    assert found["level"] == "error" and "memlock" in found["message"]
    assert (found["object"]["addr"], found["object"]["len"]) == ("0x10000", 8192)


def test_without_types_a_retry_is_no_fault():
    result = register_bare(register_bare(Text(), -12), 0).report()
    assert only(result, "registration-failed")["level"] == "note"


def test_without_types_the_memory_of_a_queue_is_not_blamed():
    text = Text().probe("bare_pin", "addr=0x20000 length=4096 access=0x0")
    found = only(register_bare(text, -22, address=0).report(), "registration-failed")
    assert found["level"] == "note" and "addr" not in found["object"]


def test_a_region_that_is_no_longer_listed_has_not_leaked():
    text = Text().listed(1).listed(2).add("rdmatrace_unlisted", "dev=mlx5_0 id=1")
    assert [row["mr"] for row in text.rows("--live")] == [2]
    assert not rules(text.report(), "error", "warning")


def leave_a_pin(*between, release="rdmatrace_enabled"):
    """A pin whose memory is unmapped, and whose release does not come."""
    node = "MMU node addr 0x7e0000000000, len 16384, refcount 2"
    text = Text().add(release, "event=hfi1_mmu:hfi1_mmu_release_node")
    text.add("hfi1_mmu_rb_insert", node).add("hfi1_mmu_mem_invalidate", node)
    for change in between:
        text.add("rdmatrace_modules", change)
    text.lines.append(text.lines[0].replace(" 10.0", " 99.0"))
    return text.report()


def test_an_end_that_a_module_may_have_hidden_is_no_leak():
    assert rules(leave_a_pin(), "warning") == ["pin-leak"]
    span = "since=10003000000 until=10005000000"
    unloaded = leave_a_pin(f"came=- went=hfi1 emptied=1 {span}")
    assert rules(unloaded) == ["not-visible"] and "hfi1" in unloaded["findings"][0]["message"]
    assert not rules(leave_a_pin(f"came=rpcrdma went=- emptied=0 {span}"))


def test_a_module_that_was_taken_up_late_is_noted():
    late = leave_a_pin("came=rpcrdma went=- emptied=0 since=4000000000 until=10005000000")
    assert "up to 6" in only(late, "not-visible")["message"]


def test_the_silence_of_a_filtered_event_proves_nothing():
    assert not rules(leave_a_pin(release="rdmatrace_filtered"), "error", "warning")
