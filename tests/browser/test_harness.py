"""The checks that every test of the page relies on do fire, in each browser."""

import pytest
from selenium.common import JavascriptException
from selenium.webdriver import ActionChains
from tool import FIXTURES

POLICY = """<meta http-equiv="Content-Security-Policy" content="default-src 'none'">"""


def load(page, html, **window):
    page.path.write_text(f'<!doctype html><meta charset="utf-8">{html}')
    page.load(**window)


@pytest.mark.parametrize(
    "html, said",
    [
        ("<script>console.error('oops')</script>", "oops"),
        ("<script>console.warn('oops')</script>", "oops"),
        ("<script>throw Error('oops')</script>", "oops"),
        ("<script>Promise.reject(Error('oops'))</script>", "oops"),
        ("<script>(</script>", "SyntaxError"),
        ("<svg><rect width='NaN'/></svg>", "NaN"),
        (POLICY + "<p style='color: red'>", "default-src"),
        ("<img src='other.svg'>", "other.svg"),
        ("<iframe src='other.svg'></iframe>", "other.svg"),
        ("<script>fetch('other.svg').catch(() => {})</script>", "other.svg"),
    ],
)
def test_a_fault_is_noticed_once(page, html, said):
    page.path.with_name("other.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    load(page, html)
    with pytest.raises(AssertionError, match=said):
        page.check()


def test_an_exception_in_the_last_click_is_noticed_before_the_next_page(page):
    load(page, "<button onclick='oops()'>x</button>")
    page.one("button").click()
    with pytest.raises(AssertionError, match="oops"):
        page.load()


@pytest.mark.parametrize("width, height, dark", [(380, 700, True), (1920, 1200, False)])
def test_the_window_is_as_asked_from_the_first_script(page, width, height, dark):
    seen = "[innerWidth, innerHeight, matchMedia('(prefers-color-scheme: dark)').matches]"
    load(page, f"<script>window.seen = {seen}</script>", width=width, height=height, dark=dark)
    assert page.js("return window.seen") == [width, height, dark]


def test_a_script_sees_the_pages_names_whatever_its_policy(page):
    policy = POLICY.replace("'none'", "'none'; script-src 'unsafe-inline'")
    load(page, policy + "<p>x</p><script>let kept = { n: 1 }</script>")
    script = "kept.n += await arguments[0].by; return [kept, arguments[1]]"
    assert page.js(script, {"by": 2}, page.one("p")) == [{"n": 3}, page.one("p")]
    assert page.driver.execute_async_script("setTimeout(arguments[0], 0, kept.n)") == 3
    for wrong in ("absent()", "("):
        with pytest.raises(JavascriptException):
            page.js(wrong)


def test_the_pointer_reaches_what_is_out_of_view(page):
    button = "<button style='margin: 3000px' onclick='window.real = event.isTrusted'>x</button>"
    load(page, button, width=1920, height=1200)
    ActionChains(page.driver).click(page.one("button")).perform()
    assert page.js("return window.real")


def test_arguments_reach_report(page):
    with pytest.raises(AssertionError, match="no-such-option"):
        page.open(FIXTURES / "nfs-clean.dat", ["--no-such-option"])
