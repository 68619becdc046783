"""Wipes a tab, so that it can be used again as if it were new."""

from behaviordiff.capture.driver import scripts
from behaviordiff.capture.driver.visit import Visit


async def wipe_tab(visit: Visit) -> None:
    """Leave the tab blank, with no storage, cookies or history of the app's."""
    # A blank page that the app itself goes to keeps its origin, and so can reach its session storage.
    async with visit.page.expect_event("load"):
        await visit.cdp.send("Runtime.evaluate", {"expression": "location.replace('about:blank')"})
    await visit.page.evaluate(scripts.source("forget"))
    everything = {"origin": visit.browser_side.server.origin, "storageTypes": "all"}
    await visit.cdp.send("Storage.clearDataForOrigin", everything)
    await visit.context.clear_cookies()
    await visit.cdp.send("Page.resetNavigationHistory")
