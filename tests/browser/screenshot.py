"""Usage: screenshot.py PAGE OUT.png [WIDTH [dark]]. A job's page, down to the end of its map."""

import sys

from browser import chromium, show

page, out, width = sys.argv[1], sys.argv[2], int((sys.argv[3:] or [1100])[0])
is_dark = "dark" in sys.argv[4:]
with chromium() as driver:
    show(driver, page, width, dark=is_dark)
    height = driver.execute_script("return Math.ceil(byId('map').getBoundingClientRect().bottom)")
    driver.execute_script("document.documentElement.style.overflow = 'hidden'")
    driver.emulate(width, height + 10, "dark" if is_dark else "light")
    driver.save_screenshot(out)
