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

    def shown(self):
        return self.js("return view.to - view.from")


@pytest.fixture
def page(driver, tmp_path):
    opened = Page(driver, tmp_path / "page.html")
    yield opened
    ActionChains(driver).reset_actions()  # A test that fails may leave a button or a key down.
    opened.check()
