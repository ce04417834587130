"""RNR waits in built traces: each rule, and the legal paths nearest to it."""

import pytest
from drivertrace import DriverTrace, judged, verdict
from tool import only, report, rules

KERNELS = {
    "new": {},
    "raw": {"pointers": "raw"},
    "cancel before expiry": {"old": True},
    "hidden": {"pointers": "ptrval"},
    "no timers": {"timers": False},
}
DELAYS = [655360, 10, 20, 30, 40, 60, 80, 120, 160, 240, 320, 480, 640, 960, 1280, 1920, 2560]
DELAYS += [3840, 5120, 7680, 10240, 15360, 20480, 30720, 40960, 61440, 81920, 122880, 163840]
DELAYS += [245760, 327680, 491520]


@pytest.fixture(params=KERNELS)
def t(request):
    return DriverTrace(**KERNELS[request.param])


def outcomes(result):
    return sorted((qp["waits"], qp["outcome"]) for qp in result["rnr"]["qps"])


LEGAL = {
    "recovers": (lambda t: (t.cycles(3), t.cq()), [(3, "recovered")]),
    "unlimited": (lambda t: t.cycles(20), [(20, "unknown")]),
    "delay changes": (lambda t: (t.cycles(1), t.cycles(1, to=10), t.cq()), [(2, "recovered")]),
    "reset": (lambda t: (t.nak(), t.cancel(), t.qp_event("remove")), [(1, "cancelled")]),
    "second nak": (lambda t: (t.nak(), t.cancel(), t.cycles(1), t.cq()), [(2, "recovered")]),
    "error": (lambda t: (t.nak(), t.cq(5), t.expire(stop=False)), [(1, "cancelled")]),
    "begun earlier": (lambda t: (t.expire(), t.cq()), []),
    "stale callback": (
        lambda t: (t.nak(), t.enter(), t.nak(), t.callback(), t.expire(stop=False), t.cq()),
        [(2, "recovered")],
    ),
    "number reused": (
        lambda t: (t.cycles(1), t.cq(), t.qp_event("insert"), t.cycles(2), t.cq()),
        [(1, "recovered"), (2, "recovered")],
    ),
    "a receive says nothing": (lambda t: (t.cycles(1), t.cq(opcode=128)), [(1, "unknown")]),
}


@pytest.mark.parametrize("name", LEGAL)
def test_legal(t, name):
    build, expected = LEGAL[name]
    build(t)
    t.idle(5)
    assert outcomes(judged(t, "")) == outcomes(report(t.dat())) == expected


def test_the_trace_ends_in_a_wait(t):
    t.nak()
    assert outcomes(judged(t, "")) == [(1, "waiting")]


@pytest.mark.parametrize("events", [["enter"], ["poll"], ["enter", "poll"]])
@pytest.mark.parametrize("limit", [0, 6])
def test_exhausted(t, limit, events):
    t.cycles(limit)
    for name in events:
        t.cq(13, name=name)
        t.cq(5, name=name)
    result = judged(t, "rnr-exhausted")
    assert outcomes(result) == [(limit, "exhausted")]
    assert only(result, "rnr-exhausted")["object"]["qpn"] == "0x1a"


def test_another_failure_is_not_exhaustion(t):
    t.cycles(2)
    t.cq(12)
    judged(t, "completion-error")


@pytest.mark.parametrize("limit", [0, 2])
def test_a_failed_number_is_reused_unseen(t, limit):
    t.nak()
    t.cq(5)
    t.expire(stop=False)
    t.cycles(limit)
    t.cq(13)
    assert outcomes(judged(t, "rnr-exhausted")) == sorted([(1, "cancelled"), (limit, "exhausted")])


def test_a_stall_is_per_qp(t):
    t.cycles(1, 2, to=61440)
    t.cycles(1, 4, to=61440)
    judged(t, "")
    t.cycles(2, 4, to=61440)
    result = judged(t, "rnr-stall")
    assert "QP 0x4 lost 184" in only(result, "rnr-stall")["message"]
    assert result["rnr"]["qps"][0]["waited_us"] == pytest.approx(3 * 61440, abs=200)
    judged(t, "", "--rnr-stall", "200ms")


def test_delays(t):
    for qpn, delay in enumerate(DELAYS, 2):
        t.cycles(1, qpn, delay)
    judged(t, "", "--ignore", "rnr-stall")
    t.cycles(1, to=1000)
    judged(t, "rnr-bad-delay", "--ignore", "rnr-stall")


@pytest.mark.parametrize("late, found", [(0.009, ""), (0.011, "timer-late")])
def test_lateness(t, late, found):
    t.nak()
    t.expire(late=late)
    assert judged(t, found)["rnr"]["qps"][0]["max_late_us"] == pytest.approx(late * 1e6, abs=50)
    judged(t, "", "--timer-late", "20ms")


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("silence, found", [(0.1, []), (0.102, ["timer-lost"])])
def test_a_lost_timer_and_its_grace_period(old, silence, found):
    t = DriverTrace(old=old)
    t.nak()
    t.idle(silence)
    judged(t, " ".join(found), "--ignore", "rnr-stall")
    judged(t, "", "--ignore", "rnr-stall", "--timer-lost", "1s")


@pytest.mark.parametrize("kernel", ["hidden", "no timers"])
def test_a_lost_timer_cannot_be_seen(kernel):
    t = DriverTrace(**KERNELS[kernel])
    t.nak()
    t.idle(5)
    assert set(rules(report(t.text()))) == {"not-visible"}


def test_cancels_were_not_recorded():
    t = DriverTrace()
    t.cycles(1)
    t.nak()
    t.wait(5)
    t.cycles(1, 2)
    assert "not-visible" in rules(judged(t, ""))


def test_the_expiry_was_lost(t):
    t.cycles(1)
    t.wait(1)
    t.nak()
    t.lose(len(t.entries) - 1 - t.timers)
    t.expire()
    t.idle(5)
    assert "events-lost" in rules(judged(t, ""))


def test_the_timer_s_cpu_falls_silent_in_text_with_no_header():
    t = DriverTrace()
    t.nak()
    t.cpu = 1
    t.idle(5)
    assert set(rules(report(t.text(header=False)))) == {"not-visible"}
    t.cpu = 0
    t.idle(1)
    assert "timer-lost" in verdict(report(t.text(header=False)))
