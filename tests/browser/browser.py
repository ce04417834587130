"""Headless Chromium and Firefox, for the page's tests, its benchmark and its screenshot.

Both drivers have three methods besides Selenium's: emulate, console and requests.
"""

import contextlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.remote.command import Command

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "cli"))

QUIET = "--disable-quic --no-first-run --disable-background-networking --disable-component-update"

FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtab.preload": False,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.update.enabled": False,
    "browser.search.update": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "telemetry.fog.test.localhost_port": -1,
    # For whatever a later version adds: no name resolves, and no proxy helps.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    # A key or a wheel has scrolled by the time that a test looks.
    "general.smoothScroll": False,
    # Starting processes is most of what loading a page costs.
    "dom.ipc.keepProcessesAlive.file": 1,
    "dom.ipc.processPrelaunch.enabled": False,
}

# Firefox runs a driver's script apart from the page, where a top-level `const` is out of sight.
IN_THE_PAGE = """
    const [source, ...rest] = arguments;
    return (window.compileForTest ?? eval)(source).apply(window, rest);
"""


class Missing(Exception):
    """A browser or its driver is not installed. The text says how to get it."""


class Chromium(webdriver.Chrome):
    def emulate(self, width, height, scheme):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [feature]})

    def console(self):
        """Messages and uncaught exceptions since the last call."""
        return [entry["message"] for entry in self.get_log("browser")]

    def requests(self):
        """What was asked for since the last call, but for data: addresses."""
        events = [json.loads(entry["message"])["message"] for entry in self.get_log("performance")]
        sent = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
        return [p["request"]["url"] for p in sent if not p["request"]["url"].startswith("data:")]


class Firefox(webdriver.Firefox):
    def privileged(self, script, *args):
        """Runs a script in the browser's own window, around the page."""
        with self.context(self.CONTEXT_CHROME):
            return super().execute_script(script, *args)

    def execute_script(self, script, *args):
        return super().execute_script(IN_THE_PAGE, f"(async function () {{{script}\n}})", *args)

    def execute_async_script(self, script, *args):
        return super().execute_async_script(IN_THE_PAGE, f"(function () {{{script}\n}})", *args)

    def emulate(self, width, height, scheme):
        # A window cannot be as narrow as a phone, but the frame in it can.
        script = """
            const [width, height, scheme] = arguments;
            Object.assign(gBrowser.selectedBrowser.style, { width, height });
            gBrowser.selectedBrowser.getBoundingClientRect();
            Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override", scheme);
        """
        self.privileged(script, f"{width}px", f"{height}px", ["dark", "light"].index(scheme))
        wait = """
            const [width, height, scheme, done] = arguments;
            const query = matchMedia(`(prefers-color-scheme: ${scheme})`);
            const ready = () => innerWidth === width && innerHeight === height && query.matches;
            (function poll() { ready() ? done() : setTimeout(poll, 5); })();
        """
        super().execute_async_script(wait, width, height, scheme)

    def take(self, kind):
        super().execute_async_script("setTimeout(arguments[0])")  # Errors are reported a task late.
        return self.privileged("return window.watched[arguments[0]].splice(0)", kind)

    def console(self):
        return self.take("console")

    def requests(self):
        return [url for url in self.take("requests") if not url.startswith(("data:", "about:"))]

    def execute(self, command, params=None):
        # Chromium's driver scrolls to an element that the pointer is sent to. This one refuses.
        if command == Command.W3C_ACTIONS:
            for device in params["actions"]:
                for action in device["actions"]:
                    self.reveal(action.get("origin"))
        return super().execute(command, params)

    def reveal(self, origin):
        if isinstance(origin, dict):  # An element; otherwise "viewport" or "pointer".
            script = """
                const { top, bottom, left, right } = arguments[0].getBoundingClientRect();
                if (bottom <= 0 || top >= innerHeight || right <= 0 || left >= innerWidth)
                    arguments[0].scrollIntoView({ block: "end", behavior: "instant" });
            """
            super().execute_script(script, origin)


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or shutil.which("chromium-browser")
    for flag in ["--headless", "--disable-gpu", "--disable-sync", *QUIET.split()]:
        options.add_argument(flag)
    if os.geteuid() == 0:  # It does not start as root with its sandbox.
        options.add_argument("--no-sandbox")
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with Chromium(service=service, options=options) as driver:
        yield driver


def find_firefox():
    """The browser and its driver. Given both, Selenium downloads neither."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        raise Missing("Firefox is missing; 'scripts/deps.sh install browser' installs it")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rdmatrace"
    driver = shutil.which("geckodriver") or shutil.which(cache / "geckodriver/bin/geckodriver")
    if not driver:
        raise Missing(
            "geckodriver is missing; put version 0.36 or later on PATH, "
            "or install micromamba and run 'scripts/deps.sh install browser'"
        )
    return program, str(driver)


def firefox_environment(home):
    # It writes to its home, and as root refuses to start among another user's folders.
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "XAUTHORITY"))}
    return kept | {
        "HOME": home,
        "TMPDIR": home,
        "MOZ_CRASHREPORTER_DISABLE": "1",
        # It then obeys services.settings.server, and aborts rather than connect to another host.
        "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1",
        # The window has to hold the largest frame that a test asks for.
        "MOZ_HEADLESS_WIDTH": "2000",
        "MOZ_HEADLESS_HEIGHT": "1400",
    }


@contextlib.contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location, geckodriver = find_firefox()
    options.add_argument("-headless")
    options.ignore_local_proxy_environment_variables()
    for name, value in FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    with tempfile.TemporaryDirectory(prefix="rdmatrace-firefox-") as home:
        service = webdriver.firefox.service.Service(
            geckodriver,
            service_args=["--allow-system-access"],
            log_path=os.devnull,
            env=firefox_environment(home),
        )
        with Firefox(service=service, options=options) as driver:
            driver.privileged((HERE / "firefox_hooks.js").read_text())
            yield driver


def show(driver, path, width=1200, height=900, dark=False):
    driver.get("about:blank")
    driver.emulate(width, height, "dark" if dark else "light")
    driver.requests()
    driver.get(Path(path).resolve().as_uri())
