"""Usage: time_to_ready.py [TRACE]

How large the page of TRACE is, and how soon it is drawn, beside a small recording's. With no TRACE
it takes a generated job of 10,000 ranks.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from browser import Missing, chromium, firefox, show
from tool import FIXTURES, PROGRAM, run

PAINTED = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"


def generate(folder):
    folder.mkdir()
    subprocess.run([PROGRAM.with_name("bench_ranks"), folder, "10000", "7142"], check=True)
    return folder


def write_page(trace, page):
    began = time.monotonic()
    done = run("report", trace, "--html", page)
    if done.returncode > 1:
        sys.exit(done.stderr)
    size, took = page.stat().st_size / 1e6, time.monotonic() - began
    print(f"{Path(trace).name}: a page of {size:.2f} MB, written in {took:.1f} s")
    return page


def time_to_paint(driver, page):
    times = []
    for _ in range(5):
        show(driver, page)
        times.append(driver.execute_async_script(PAINTED))
    return statistics.median(times)


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    small = write_page(FIXTURES / "nfs-clean.dat", folder / "small.html")
    trace = sys.argv[1] if sys.argv[1:] else generate(folder / "10,000 ranks")
    large = write_page(trace, folder / "large.html")
    for browser in chromium, firefox:
        try:
            with browser() as driver:
                base, own = time_to_paint(driver, small), time_to_paint(driver, large)
            print(f"{browser.__name__}: {own:.0f} ms, {own / base:.1f} times the small page's")
        except Missing as missing:
            print(missing)
