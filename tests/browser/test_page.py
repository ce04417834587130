"""The HTML report as a whole, in a browser."""

import base64
import functools

import pytest
from selenium.webdriver import ActionChains, Keys
from tool import FIXTURES, run, shared
from verbstrace import VerbsTrace

FAULT = FIXTURES / "nfs-unmap-fault.edited.txt"


def with_loss():
    lines = FAULT.read_text().splitlines(keepends=True)
    return "".join(lines[:-20] + ["CPU:0 [LOST 5 EVENTS]\n"] + lines[-20:])


@pytest.mark.parametrize(
    "name, charts",
    [
        (None, ["Bytes registered", "Registrations a second"]),
        ("hfi1/hfi1_leak.dat", ["Bytes pinned", "Registrations a second"]),
        ("rdmavt/rnr_mixed.dat", ["RNR time lost so far"]),
    ],
)
def test_figures_findings_and_search(page, name, charts):
    page.open(shared(name) if name else FAULT)
    findings = page.result["findings"]
    assert len(page.all(".figure")) >= 3
    for figure in page.all(".figure"):
        path = figure.get_attribute("data-name").split(".")
        value = functools.reduce(lambda v, k: len(v) if k == "length" else v[k], path, page.result)
        assert float(figure.get_attribute("title")) == value
        if path[-1] in ("uses", "inserts", "waits"):
            assert figure.text.split()[0] == str(value)
    assert [title.text for title in page.all("#charts h3")] == charts
    assert [p.text for p in page.all(".finding h2 + p")] == [f["message"] for f in findings]

    named = findings[0]["object"]
    wanted = named.get("key") or named.get("qpn") or named["addr"]
    page.one(".finding h2 + p").click()
    assert wanted in page.one("#story").text.splitlines()[0]
    assert findings[0]["evidence"][0].split(": ", 1)[1] in page.one("#story").text or "qpn" in named

    page.one("#zoom-all").click()
    whole = page.shown()
    page.one("#zoom-in").click()
    assert page.shown() == pytest.approx(whole / 2)
    page.one("#search").send_keys(wanted, Keys.ENTER)
    # A QP's number finds its own life and each of its six RNR waits.
    assert page.one("#matches").text == ("7 matches" if "qpn" in named else "1 match")
    page.one("#search").send_keys("ffff")
    assert page.one("#matches").text == "0 matches"


def test_the_charts_add_up(page):
    page.open(shared("rdmavt/rnr_mixed.dat"))
    lost = page.js(
        "const [chart] = data.charts;"
        "return valuesInView(chart, CHART_KINDS[chart.kind]).values.pop()"
    )
    assert lost == pytest.approx(page.result["rnr"]["waited_us"], rel=1e-4)


def test_keyboard_and_pointer(page):
    page.open(FAULT)
    timeline, whole = page.one("#timeline"), page.shown()
    timeline.send_keys("++", Keys.RIGHT)
    assert page.js("return view.from") == pytest.approx(whole * (0.375 + 0.05))
    ActionChains(page.driver).drag_and_drop_by_offset(timeline, 100, 0).perform()
    assert page.js("return view.from") < whole * 0.42
    timeline.send_keys("0", Keys.DOWN)
    assert page.one("#story").text.startswith("Region (nfs)")
    timeline.send_keys(Keys.ESCAPE)
    assert not page.one("#story").is_displayed()

    page.js("view.frame(lives[3].start, lives[3].end); timeline.canvas.scrollIntoView()")
    box = page.js("return timeline.box(lives[3])")
    page.point_at("timeline", box["x"] + box["width"] / 2, box["y"] + 5).perform()
    assert page.js("return lives[3].key") in page.one("#tip").text
    ActionChains(page.driver).click().perform()
    assert page.js("return lives[3].key") in page.one("#story").text


def test_themes_a_narrow_window_and_printing(page):
    page.open(FAULT, width=380, dark=True)
    assert page.js("return document.documentElement.scrollWidth") <= 380
    background = "return getComputedStyle(document.body).backgroundColor"
    dark = page.js(background)
    assert base64.b64decode(page.driver.print_page()).startswith(b"%PDF")
    page.one("#theme").click()
    assert page.js(background) != dark


def test_evidence_wraps_on_a_phone(page):
    page.open(FAULT, width=380)
    page.press("Its story")
    cut = (
        "return [...document.querySelectorAll('pre')].filter((e) => e.scrollWidth > e.clientWidth)"
    )
    assert not page.js(cut) and page.is_on_screen("#story")
    assert page.result["findings"][0]["evidence"][-1].strip() in page.texts(".finding pre")[0]


@pytest.mark.parametrize("is_lossy", [False, True])
def test_the_totals_have_the_terminals_caveats(page, is_lossy):
    text = with_loss() if is_lossy else FAULT.read_text()
    page.open(text)
    terminal = " ".join(run("report", "-", stdin=text).stdout.split())
    rows = page.texts("#summary dd")
    assert len(rows) > 4 and all(row in terminal for row in rows)
    for said in terminal, "".join(rows), page.one("[data-name='regions.peak_bytes']").text:
        assert ("(uncertain: events were lost)" in said) == is_lossy


def test_lost_stretches_are_shaded(page):
    page.open(with_loss())
    assert page.all("#charts rect") and "events lost" in page.one("#legend").text


def test_a_mark_is_whole_at_either_edge_and_gone_beyond_it(page):
    page.open(FAULT)
    painted = """
        const time = (data.report.findings[0].time - data.start) * 1e6;
        Object.assign(view, { from: time - arguments[0], to: time - arguments[0] + 1000 });
        const pen = penFor(element("canvas"), timeline.width, AXIS_HEIGHT + 5);
        timeline.drawMarks(pen, palette());
        const pixels = pen.getImageData(0, 0, pen.canvas.width, pen.canvas.height).data;
        return pixels.reduce((sum, value, at) => sum + (at % 4 === 3 ? value / 255 : 0), 0);
    """
    whole = page.js(painted, 500)
    assert whole > 30
    assert [page.js(painted, at) for at in (0, 1000)] == pytest.approx([whole] * 2, rel=0.1)
    assert [page.js(painted, at) for at in (-20, 1020)] == [0, 0]


def test_text_from_the_trace_stays_text(page):
    evil = "</script><img src=x>"
    trace = VerbsTrace().add("rdmatrace_frame", function="</noscript><!--<script>[data]")
    trace.add("reg_mr", stack=1, dev="<b>").add("rdmatrace_exit")
    page.open(str(trace).replace("demo-7", evil + "-7"))
    page.one(".finding button").click()
    assert evil in page.one("#story").text and evil in page.one(".finding pre").text
    assert not page.all("img, b") and "<img" not in page.path.read_text()


def test_a_long_trace_keeps_the_longest_and_the_accused(page):
    trace = VerbsTrace().pair().add("reg_mr", mr=0, rkey=0xAAAAAA)
    for key in range(1, 12000):
        trace.add("reg_mr", rkey=key).wait(0 if key == 7777 else 0.001).add("dereg_mr")
    page.open(str(trace.request(rkey=7777)))
    # The two QPs are among the 10,000 longest, and the accused region is drawn besides.
    assert "2,001 of 12,002 lives are left out" in page.one("#left-out").text
    page.one(".finding button").click()
    assert hex(7777) in page.one("#story").text and "deregistered" in page.one("#story").text
    page.one("#search").send_keys("aaaaaa", Keys.ENTER)
    assert "still live" in page.one("#story").text


def test_the_long_recording_fits(page):
    page.open(shared("nfs/long-6.12.dat"))
    assert page.path.stat().st_size < 3e6


def test_a_trace_with_no_lives_takes_no_room(page):
    page.open("dd-1 [000] 1.000000: sched_waking: pid=1\n")
    assert not page.one("#over-time").is_displayed() and not page.one("#figures").is_displayed()
