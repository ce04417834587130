"""Usage: time_to_ready.py TRACE. How large its page is, and how soon it is drawn."""

import statistics
import sys
import tempfile
from pathlib import Path

from browser import chromium, show
from tool import FIXTURES, run

PAINTED = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"

with tempfile.TemporaryDirectory() as folder, chromium() as driver:
    medians = []
    for trace in (FIXTURES / "nfs-clean.dat", sys.argv[1]):
        page = Path(folder) / "page.html"
        run("report", trace, "--html", page)
        times = []
        for _ in range(5):
            show(driver, page)
            times.append(driver.execute_async_script(PAINTED))
        medians.append(statistics.median(times))
        print(f"{Path(trace).name}: {page.stat().st_size / 1e6:.2f} MB, {medians[-1]:.0f} ms")
    print(f"ratio: {medians[1] / medians[0]:.1f}")
