"""Regions of rdmavt and hns, in built traces: each fault, and the legal paths nearest to it."""

import pytest
from drivertrace import MEMORY, OTHER, USER, DriverTrace, judged, verdict
from tool import json_lines, only, report, rules, run

PAGES = pytest.mark.parametrize("page", [4096, 65536])


def listed(trace, kind, *columns):
    return [tuple(row[c] for c in columns) for row in json_lines("list", kind, "-", stdin=trace)]


LEGAL = {
    "unaligned": (lambda t: t.user_mr(), 1),
    "own iova": (lambda t: t.user_mr(iova=512), 1),
    "second segment": (lambda t: t.user_mr(base=USER, length=(t.page // 16 + 1) * t.page), 1),
    "aborted": (lambda t: t.user_mr(length=9 * t.page, pages=[0, 1]), 1),
    "begun earlier": (lambda t: t.user_mr(length=9 * t.page, pages=[7, 8]), 0),
    "repeated page": (lambda t: t.user_mr(vaddr=MEMORY), 1),
    "key recurs": (lambda t: (t.user_mr(), t.user_mr(length=64)), 2),
    "overlap": (lambda t: (t.user_mr(), t.user_mr(0x60800)), 2),
    "fast": (lambda t: (t.fast_mr(), t.fast_mr(3, last_iova=MEMORY)), 2),
    "fast at an offset": (lambda t: t.fast_mr(2, t.page, MEMORY + 512), 1),
    "fast at capacity": (lambda t: t.fast_mr(3, 2 * t.page), 1),
    "refused map": (lambda t: (t.fast_mr(), t.map_sg(0x100000, 0)), 1),
    "interrupted": (
        lambda t: (t.fast_pages([0]), t.fast_mr(lkey=512), t.fast_pages([1]), t.map_sg(8192)),
        2,
    ),
    "fmr": (lambda t: (t.user_mr(kind="fmr"), t.user_mr(kind="fmr", len=512)), 2),
}


@PAGES
@pytest.mark.parametrize("name", LEGAL)
def test_legal_rdmavt(name, page):
    t = DriverTrace(page)
    build, uses = LEGAL[name]
    build(t)
    result = judged(t, "")
    assert (result["regions"]["uses"], result["regions"]["live_at_end"]) == (uses, 0)
    assert not rules(result)


FAULTS = {
    "goes from page 0 to page 2": lambda t: t.user_mr(length=3 * t.page, pages=[0, 2]),
    "of a segment that holds": lambda t: t.user_mr(pages=[0], n=t.page // 16),
    "not the kernel's page size": lambda t: t.user_mr(len=5000),
    "not page aligned": lambda t: t.user_mr(vaddr=MEMORY + 8),
    "has offset 0": lambda t: t.user_mr(offset=0),
    "different offsets": lambda t: t.user_mr(iova=0),
    "need only 1": lambda t: t.user_mr(length=64, pages=[0, 1]),
    "counts 1 bytes": lambda t: t.fast_pages([0], length=1),
    "the driver keeps iova": lambda t: (t.fast_pages([0]), t.map_sg(64, user_base=0)),
    "not in its first page": lambda t: t.fast_mr(2, 64, MEMORY + t.page),
    "need 3": lambda t: t.fast_mr(2, 2 * t.page, MEMORY + 1),
    "no page size gives": lambda t: t.hns_mr(1 << 20, 7),
    "has 4 hops": lambda t: t.hns_mr(1 << 20, 1, hops=4),
    "0 hops can reach only 1": lambda t: t.hns_mr(1 << 20, 2, hops=0),
    "1 hop can reach": lambda t: t.hns_mr(1 << 32, 1 << 16),
    "are not 3 kernel pages": lambda t: t.hns_mr(4 * t.page, 3, iova=0, type=1),
    "it has 0x7f": lambda t: t.hns_mr(t.page, 1, type=1),
    "0x0, 2 and 1": lambda t: t.hns_mr(t.page, 1, hops=2, iova=0, type=1),
    "0x0, 1 and 513": lambda t: t.hns_mr(513 * t.page, 513, iova=0, type=1),
}


@PAGES
@pytest.mark.parametrize("words", FAULTS)
def test_bad_geometry(words, page):
    t = DriverTrace(page)
    FAULTS[words](t)
    finding = only(judged(t, "bad-geometry"), "bad-geometry")
    assert words in finding["message"] and finding["count"] == 1
    assert finding["object"]["key"] in ("0x50700", "0x100", "0x200")


def test_pages_that_were_lost():
    t = DriverTrace()
    t.fast_pages(range(4))
    t.lose(2)
    t.fast_pages([4])
    t.map_sg(5 * 4096)
    t.fast_pages(range(4))
    t.lose(2)
    t.map_sg(4 * 4096)
    assert rules(judged(t, "")) == ["events-lost"]


def test_a_jump_in_text_with_no_header_is_taken_for_loss():
    t = DriverTrace()
    t.user_mr(length=20000, pages=[0, 3])
    assert rules(report(t.text(header=False))) == ["events-lost"]


def test_one_key_on_two_devices():
    t = DriverTrace()
    for index in range(3):
        for t.device in "hfi1_0", "qib0":
            t.user_mr(pages=[index])
    assert judged(t, "")["regions"]["uses"] == 2


@pytest.mark.parametrize("pointers", ["hashed", "raw", "ptrval"])
@pytest.mark.parametrize("kind", ["user", "page", "fmr"])
def test_before_5_3(kind, pointers):
    t = DriverTrace(old=True, pointers=pointers)
    t.user_mr(kind=kind, pages=range(300))
    t.user_mr(kind=kind, pages=range(2))
    judged(t, "")
    for form in t.text(), t.dat():
        assert listed(form, "regions", "key", "pages") == [(None, 300), (None, 2)]


@pytest.mark.parametrize("kind", ["new", "adjacent"])
@pytest.mark.parametrize(
    "start, lkey, noted", [(8128, 0x50700, 0), (8129, 0x50700, 1), (-1, 0x50700, 1), (-1, 0, 0)]
)
def test_a_local_buffer_outside_its_region_is_only_a_note(kind, start, lkey, noted):
    t = DriverTrace()
    t.user_mr()
    t.sge(USER + 512 + start, 64, lkey, kind)
    assert rules(judged(t, "")) == rules(report(t.dat())) == ["not-visible"] * noted


@pytest.mark.parametrize("old", [False, True])
def test_nfs_over_rdmavt_is_counted_once(old):
    t = DriverTrace(old=old)
    for region in [t.region(), t.region()] * 3:
        t.nfs_call(region)
    totals = judged(t, "")["regions"]
    assert (totals["uses"], totals["bytes"]) == (6, 6 * 8192)
    assert listed(t.dat(), "regions", "family", "device", "pages") == [("nfs", "hfi1_0", 2)] * 6


def test_the_driver_ignored_the_iova_that_nfs_chose():
    t = DriverTrace()
    region = t.region()
    t.nfs_call(region)
    t.nfs_call(region, last_iova=MEMORY)
    assert "its peer was told" in only(judged(t, "bad-geometry"), "bad-geometry")["message"]


def test_a_use_that_was_never_posted_leaves_the_key_but_not_the_iova():
    t = DriverTrace()
    region = t.region()
    t.nfs_call(region)
    posted = region.handle
    t.fast_mr(lkey=posted, last_iova=region.offset)
    t.map(region)
    t.marshal_failed(region)
    t.unmap(region)
    t.fast_mr(lkey=posted, last_iova=MEMORY)
    t.send(region)
    assert judged(t, "")["regions"]["uses"] == 3


def test_a_region_of_1_gib():
    t = DriverTrace()
    t.user_mr(base=USER, length=1 << 30)
    text = t.text()
    result = report(text)
    assert (result["regions"]["bytes"], rules(result)) == (1 << 30, [])
    story = run("explain", "-", "--key", 0x50700, "--addr", USER + (1 << 30) - 1, stdin=text).stdout
    assert "segment 1023, page 255" in story and hex(t.page_at(262143) + 4095) in story
    assert len(story.splitlines()) < 30


@PAGES
def test_hns_pairs_by_task_and_size(page):
    t = DriverTrace(page)
    t.buffer((32768, 2), (4096, 1), (16384, 255))
    t.buffer((5 << 30, 2))
    t.buffer((1 << 17, 255), pid=OTHER)
    t.hns_mr(5 << 30, (5 << 30) // page, hops=2)
    t.hns_mr(1 << 17, 1, hops=0, pid=OTHER)  # the same key: a new region
    t.buffer((4096, 1))  # pinning failed
    t.hns_mr(0, 0, hops=0, iova=0, type=3, key=0x300)
    t.hns_mr(1 << 17, 2, hops=2, key=0x400)  # more hops than it needs
    assert not rules(judged(t, ""))
    for form in t.text(), t.dat():
        regions = listed(form, "regions", "type", "asked_hops", "hops")
        assert regions == [("user", 2, 2), ("user", 0, 0), ("dma", None, 0), ("user", None, 2)]
        assert listed(form, "buffers", "parts", "size2", "hops2", "key") == [
            (3, 16384, 0, None),
            (1, 0, 0, "0x200"),
            (1, 0, 0, "0x200"),
            (1, 0, 0, None),
        ]


def test_an_hns_fast_region_ends_with_its_id():
    t = DriverTrace()
    t.buffer((1 << 18, 1), table_only=True, pid=300)
    t.hns_mr(1 << 18, 64, iova=0, type=1, pid=300)
    t.alloc(17)
    t.dereg(17)
    assert listed(t.text(), "regions", "mr", "outcome") == [(17, "deregistered")]


@pytest.mark.parametrize("page, option, found", [(4096, "4096", 1), (65536, "64K", 0)])
def test_the_reach_of_a_hop_depends_on_the_page_size(page, option, found):
    t = DriverTrace(page)
    t.hns_mr(1 << 28, 4096)
    assert not verdict(report(t.text()))
    assert len(verdict(report(t.text(), "--page-size", option))) == found
    assert len(verdict(report(t.dat()))) == found
    t.hns_mr(8 * page, 8, iova=0, type=1)  # gives the page size away
    t.hns_mr(1 << 28, 4096)
    assert len(verdict(report(t.text()))) == found
