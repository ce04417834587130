"""Runs each test that takes `page` or `driver` in Chromium and in Firefox."""

import contextlib
import os

import pytest
from browser import Missing, chromium, firefox, show
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from tool import report


@pytest.fixture(scope="session", params=[chromium, firefox])
def driver(request):
    with contextlib.ExitStack() as stack:
        try:
            started = stack.enter_context(request.param())
        except Missing as missing:
            give_up = pytest.fail if os.environ.get("RDMATRACE_REQUIRE_FIREFOX") else pytest.skip
            give_up(str(missing))
        yield started


class Page:
    def __init__(self, driver, path):
        self.driver, self.path, self.js = driver, path, driver.execute_script
        self.expected = []

    def open(self, trace, args=(), **window):
        """`args` are more arguments for `report`, and `window` is width, height and dark."""
        self.result = report(trace, "--html", self.path, *args)
        self.load(**window)

    def load(self, **window):
        if self.expected:
            self.check()
        show(self.driver, self.path, **window)
        self.expected = [self.path.resolve().as_uri()]

    def check(self):
        """Nothing was logged or thrown, and nothing was asked for but the page."""
        expected, self.expected = self.expected, []
        # Both are emptied first, so that one test's fault does not fail the next.
        console, requests = self.driver.console(), self.driver.requests()
        assert not console, "\n".join(console)
        assert requests == expected, " ".join(requests)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.all(selector)[0]

    def texts(self, selector):
        return self.js(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)",
            selector,
        )

    def press(self, label, within="body"):
        self.one(within).find_element(By.XPATH, f'.//button[text()="{label}"]').click()

    def is_on_screen(self, selector):
        """Whether its first line is in the window, with nothing over it."""
        script = """
            const target = document.querySelector(arguments[0]);
            const { left, top } = target.getBoundingClientRect();
            return target.contains(document.elementFromPoint(left + 10, top + 10));
        """
        return self.js(script, selector)

    def point_at(self, canvas, x, y):
        """Actions that begin with the pointer there, on a canvas that is in the window."""
        box = self.js("return byId(arguments[0]).getBoundingClientRect().toJSON()", canvas)
        actions = ActionChains(self.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(box["left"] + x, box["top"] + y)
        actions.w3c_actions.key_action.pause()
        return actions

    def column(self, table, title):
        at = self.texts(f"#table-{table} th").index(title) + 1
        return [
            text.replace("\xa0", " ") for text in self.texts(f"#table-{table} td:nth-child({at})")
        ]

    def shown(self):
        return self.js("return view.to - view.from")


@pytest.fixture
def page(driver, tmp_path):
    opened = Page(driver, tmp_path / "page.html")
    yield opened
    ActionChains(driver).reset_actions()  # A test that fails may leave a button or a key down.
    opened.check()
