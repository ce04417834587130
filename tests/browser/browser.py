"""Headless Chromium, for the page's tests, its benchmark and its screenshot."""

import contextlib
import json
import os
import shutil
import sys
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))

QUIET = "--disable-quic --no-first-run --disable-background-networking --disable-component-update"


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
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    try:
        yield driver
    finally:
        driver.quit()


def show(driver, path, width=1200, height=900, dark=False):
    size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})
    driver.get("about:blank")
    requests(driver)
    driver.get(Path(path).resolve().as_uri())


def requests(driver):
    """What was asked for since the last call, but for data: addresses."""
    events = [json.loads(entry["message"])["message"] for entry in driver.get_log("performance")]
    sent = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
    return [p["request"]["url"] for p in sent if not p["request"]["url"].startswith("data:")]
