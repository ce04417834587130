"""The page's timeline of lives: choosing, searching and its charts. Most traces are built."""

import shlex

import pytest
from drivertrace import USER, DriverTrace
from selenium.webdriver import Keys
from storagetrace import Storage
from tool import FIXTURES, json_lines, run
from verbstrace import VerbsTrace

FAULT = FIXTURES / "nfs-unmap-fault.edited.txt"


def twenty_qps():
    """QP 0x11c loses most time."""
    t = DriverTrace()
    for qpn in range(0x110, 0x124):
        t.qp_event("insert", qpn)
        t.cycles(3, qpn, to=20480 if qpn == 0x11C else 1280)
    return t.dat()


def story(page):
    return page.one("#story").text


def middle_of(page, life):
    box = page.js(f"return timeline.box({life})")
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_finding_on_many_pins_leads_to_the_one_that_it_names(page):
    t = DriverTrace()
    for _ in range(60):
        for place in range(12):
            t.pins("pin2 evict2 pin evict", addr=USER + (place << 20))
    page.open(t.dat())
    [thrash] = page.result["findings"]
    page.one(".finding h2 + p").click()
    assert thrash["rule"] == "pin-thrash" and thrash["object"]["addr"] in story(page).split("\n")[0]
    assert f"{thrash['time']:.6f}" in story(page)


def test_with_twenty_qps_the_bar_and_its_story_are_both_in_view(page):
    page.open(twenty_qps(), height=600)
    bar_is_in_view = """
        const { x, y } = timeline.box(timeline.chosen), canvas = timeline.canvas;
        const { left, top } = canvas.getBoundingClientRect();
        return document.elementFromPoint(left + Math.max(x, 0) + 1, top + y + 2) === canvas;
    """
    for qpn in "0x123", "0x110":
        page.one("#search").clear()
        page.one("#search").send_keys(qpn)
        for _ in range(4):
            assert qpn in story(page) and page.is_on_screen("#story") and page.js(bar_is_in_view)
            page.one("#search").send_keys(Keys.ENTER)


@pytest.mark.parametrize("height", [120, 560])
def test_a_double_click_moves_nothing(page, height):
    page.open(twenty_qps(), height=600)
    life = "lives.find((life) => life.qpn === '0x11c' && life.title === 'RNR wait')"
    x, y = middle_of(page, life)
    page.js(f"scrollBy(0, timeline.canvas.getBoundingClientRect().top + {y} - {height})")
    place = "return [scrollY, document.documentElement.scrollHeight, view.from, view.to]"
    before = page.js(place)
    page.point_at("timeline", x, y).double_click().perform()
    assert page.js(place) == before and page.js(f"return timeline.chosen === {life}")
    assert page.is_on_screen("#story") and page.js("return getSelection().isCollapsed")


def test_of_thin_bars_the_one_under_the_pointer_is_picked(page):
    trace = VerbsTrace()
    for key in range(0x100, 0x100 + 300):
        trace.add("reg_mr", rkey=key).wait(0.002).add("dereg_mr").wait(0.001)
    page.open(str(trace))
    page.js("timeline.canvas.scrollIntoView({ block: 'center' })")
    for at in 7, 8, 9, 150, 151:
        page.point_at("timeline", *middle_of(page, f"lives[{at}]")).click().perform()
        assert f"key {0x100 + at:#x}," in story(page)


def test_the_table_has_the_qp_that_lost_most_time_first(page):
    page.open(twenty_qps())
    assert page.column("qps", "QP")[0] == "0x11c"
    assert page.column("qps", "Lost in RNR waits")[0] == "61.5 ms"
    page.one("#table-qps td").click()
    assert story(page).startswith("Queue pair (rdmavt): QP 0x11c") and page.is_on_screen("#story")


@pytest.mark.parametrize("window", [(0, 1), (0.3, 0.7), (0.5, 0.5001), (0.01, 0.03)])
def test_the_rnr_chart_counts_the_waits_in_view(page, window):
    trace = twenty_qps()
    page.open(trace)
    page.js("view.show(view.whole * arguments[0], view.whole * arguments[1])", *window)
    start, end = page.js("return [view.from, view.to].map((time) => time + data.start * 1e6)")
    waits = [
        (w["start"] * 1e6, w["waited_us"]) for w in json_lines("list", "waits", "-", stdin=trace)
    ]
    lost = sum(max(0, min(end, at + length) - max(start, at)) for at, length in waits)
    value, unit = page.texts("#charts .quiet")[0].removeprefix("in view: ").split()
    assert float(value) * {"µs": 1, "ms": 1000}[unit] == pytest.approx(lost, rel=0.01)


def test_a_chart_counts_the_lives_that_are_not_drawn_too(page):
    t = DriverTrace(timers=False)
    t.cycles(12_000)
    page.open(t.dat())
    lost = page.js("return duration(arguments[0])", page.result["rnr"]["waited_us"])
    assert page.js("return lives.length") < 11_000
    assert page.texts("#charts .quiet") == [f"in view: {lost}"]


@pytest.mark.parametrize("name, is_open", [("hns-standin.dat", True), ("hfi1-clean.dat", False)])
def test_a_life_with_no_traced_end_is_drawn_open(page, name, is_open):
    page.open(FIXTURES / name)
    painted_after_the_bar = """
        view.frame(lives[0].start, lives[0].end);
        const pen = penFor(element("canvas"), timeline.width, timeline.height);
        const { x, y, width, height } = timeline.box(lives[0]);
        timeline.drawLife(pen, palette(), lives[0]);
        return pen.getImageData(x + width + 2, y, 14, height).data.some(Boolean);
    """
    assert page.js(painted_after_the_bar) == is_open
    assert ("no event marks its end" in page.js("return describe(lives[0])")) == is_open


def test_a_search_finds_an_xid_and_one_for_nothing_clears_it(page):
    page.open(FAULT)
    named, search = page.result["findings"][0]["object"], page.one("#search")
    for text in named["xid"], f"xid={named['xid'][2:]}", str(int(named["xid"], 16)):
        search.send_keys(Keys.CONTROL, "a")
        search.send_keys(text)
        assert named["key"] in story(page)
    search.send_keys("77")
    assert page.one("#matches").text == "0 matches" and page.js("return timeline.chosen") is None
    assert not page.one("#story").is_displayed()


def test_a_search_finds_a_verbs_qp_and_the_xid_of_a_slow_call(page):
    page.open(str(VerbsTrace().pair()))
    page.one("#search").send_keys("QP 17")
    assert story(page).startswith("Queue pair (verbs): QP 0x11")

    t = Storage()
    t.mount()
    t.rpc(seconds=40)
    page.open(t.text())
    page.one("#search").send_keys(page.result["findings"][0]["object"]["xid"])
    assert story(page).startswith("slow-io: ")


def test_what_has_no_story_gets_a_command_that_tells_it(page, tmp_path):
    trace, path = VerbsTrace(), tmp_path / "it's a trace.txt"
    for key in range(1, 1600):
        trace.add("reg_mr", rkey=key).wait(0 if key == 777 else 0.001).add("dereg_mr")
    path.write_text(str(trace))
    page.open(path, ["--pin-thrash", 3])
    page.one("#search").send_keys(hex(777))
    command = shlex.split(story(page).splitlines()[-1])
    assert command == ["rdmatrace", "explain", str(path), "--key", hex(777), "--pin-thrash", "3"]
    assert run(*command[1:]).stdout.startswith(f"Region (verbs): key {777:#x}")


def test_a_finding_with_no_story_shows_its_own_command(page):
    page.open(FIXTURES / "storage-nfs-cut.dat")
    assert page.texts(".finding code") == [f["explain"] for f in page.result["findings"]]

    t = Storage()
    t.mount()
    t.rpc(seconds=40)
    page.open(t.text())
    page.press("Lives at that time")
    assert story(page).splitlines()[-1] == page.result["findings"][0]["explain"]
