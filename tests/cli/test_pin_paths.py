"""The hfi1 pin cache in built traces: each rule, and the legal paths nearest to it."""

import pytest
from drivertrace import USER, WORKER, DriverTrace, judged
from tool import only, report, rules

ELSEWHERE = USER + (1 << 24)


def built(script, **options):
    t = DriverTrace(**options)
    t.pins("pin evict", addr=ELSEWHERE)  # shows that inserts and releases are recorded
    t.pins(script)
    return t


def later(t, seconds=60):
    t.wait(seconds)
    t.pins("search2", addr=ELSEWHERE)


@pytest.mark.parametrize(
    "script, live",
    [
        ("pin", 1),
        ("pin evict", 0),
        ("pin invalidate work", 0),
        ("pin invalidate2 work", 0),
        ("pin busy search work", 0),
        ("pin close release", 0),
        ("pin release2", 0),
        ("pin busy pin work", 1),
        ("pin busy close work", 0),
        ("pin insert invalidate work", 0),
        ("pin pin invalidate invalidate work work", 0),
        ("pin pin2", 2),
        ("pin pin2 invalidate invalidate2 work work", 0),
        ("pin pin2 busy close2 release2 work", 0),
        ("pin pin2 busy evict2 work", 0),
        ("pin pin2 invalidate2 work close release", 0),
        ("work invalidate work evict release", 0),
        ("pin evict work", 0),
    ],
)
def test_legal(script, live):
    t = built(script)
    later(t)
    result = judged(t, "")
    assert not rules(result)
    assert (result["pins"]["live_at_end"], result["pins"]["bytes_at_end"]) == (live, live * 65536)


def test_totals():
    t = DriverTrace()
    t.pins("pin search search search")
    t.pins("pin busy", addr=USER + 4096, length=8192)  # overlaps
    t.wait(0.002)
    t.pins("work", addr=USER + 4096, length=8192)
    result = judged(t, "")
    pins, timing = result["pins"], result["timing"]
    assert (pins["lookups"], pins["inserts"], pins["estimated_hit_rate"]) == (5, 2, 0.6)
    assert pins["peak_bytes"] == max(timing["pinned_bytes"]["peaks"]) == 65536 + 8192
    assert timing["pin_release_delay"]["max_us"] == 2010


@pytest.mark.parametrize(
    "name, refcount",
    [
        ("rb_insert", 1),
        ("rb_insert", 3),
        ("rb_evict", 0),
        ("rb_evict", 2),
        ("release_node", 1),
        ("mem_invalidate", 0),
        ("mem_invalidate", 0xC0000000),
    ],
)
def test_refcount(name, refcount):
    t = built("")
    t.node(name, refcount)
    assert only(judged(t, "pin-refcount"), "pin-refcount")["object"]["addr"] == hex(USER)


@pytest.mark.parametrize("where", [{"addr": USER + 1}, {"length": 100}, {"length": 0}])
@pytest.mark.parametrize("old", [False, True])
def test_whole_pages(where, old):
    t = DriverTrace(old=old)
    t.pins("pin", **where)
    judged(t, "" if old else "bad-geometry")


def test_whole_pages_of_64_kib():
    t = DriverTrace()
    t.pins("pin", length=4096)
    judged(t, "")
    judged(t, "bad-geometry", "--page-size", "64K")


@pytest.mark.parametrize("seconds, found", [(9, ""), (11, "pin-leak")])
def test_a_leak_by_age(seconds, found):
    t = built("pin busy")
    later(t, seconds)
    judged(t, found)
    judged(t, "", "--pin-leak", "20s")


@pytest.mark.parametrize("rank, found", [("", "pin-leak"), ("2", "")])
def test_a_leak_once_its_own_cache_has_closed(rank, found):
    t = built("pin busy")
    t.pins(f"pin{rank} release{rank}", addr=ELSEWHERE)
    judged(t, found)


def test_a_close_first_waits_for_sends():
    t = built("pin busy close")
    judged(t, "")
    later(t, 1)
    judged(t, "pin-leak")


def test_evicted_and_kept():
    judged(built("pin unlink search2"), "")
    judged(built("pin unlink search"), "pin-leak")


def test_releases_were_not_recorded():
    t = DriverTrace()
    t.pins("pin invalidate")
    later(t)
    assert rules(judged(t, "")) == ["not-visible"]


@pytest.mark.parametrize("ending", ["invalidate work", "evict"])
def test_a_lost_release_is_not_charged_to_the_next_pin(ending):
    t = built("pin " + ending)
    t.lose(1)
    t.pins("search search pin invalidate work")
    later(t)
    assert rules(judged(t, "")) == ["events-lost"]


def test_thrash():
    judged(built("pin evict " * 8), "")
    judged(built("pin invalidate work " * 20), "")
    judged(built("pin evict pin2 evict2 " * 8), "")
    judged(built("pin evict " * 9), "pin-thrash")
    judged(built("pin evict " * 9), "", "--pin-thrash", 9)


@pytest.mark.parametrize(
    "script, found",
    [
        ("pin invalidate search invalidate", "pin-stale"),
        ("pin pin invalidate invalidate invalidate", "pin-stale"),
        ("pin invalidate pin invalidate", ""),
        ("pin pin2 invalidate invalidate2", ""),
        ("pin pin invalidate invalidate", ""),  # one task, two caches
        ("invalidate invalidate", ""),
        ("pin remove pin invalidate", ""),
        ("pin evict pin evict pin busy", ""),  # as in 6.1.195, where eviction is silent
    ],
)
def test_before_6_5(script, found):
    t = built(script, old=True)
    later(t)
    result = judged(t, found)
    assert "not-visible" in rules(result) and result["pins"]["live_at_end"] == 0


def test_an_old_pin_is_extended():
    t = built("pin", old=True)
    t.pins("pin invalidate", length=1 << 17)
    judged(t, "")


def test_an_unaligned_release_is_not_judged():
    t = built("")
    t.node("release_node", 0, WORKER, length=100)
    assert not rules(report(t.dat()))
