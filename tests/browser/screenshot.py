"""Usage: screenshot.py PAGE OUT.png [WIDTH [dark]]. The whole page, with a finding clicked."""

import sys

from browser import chromium, show

page, out, width = sys.argv[1], sys.argv[2], int((sys.argv[3:] or [1100])[0])
with chromium() as driver:
    show(driver, page, width, dark="dark" in sys.argv[4:])
    driver.execute_script(
        "document.querySelector('.finding button')?.click(); byId('zoom-all').click();"
        "document.activeElement.blur(); scrollTo(0, 0);"
    )
    height = driver.execute_script("return document.documentElement.scrollHeight")
    size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    driver.save_screenshot(out)
