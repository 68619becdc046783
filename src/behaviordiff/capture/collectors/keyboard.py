"""Presses Tab through a page's controls."""

from behaviordiff.capture.collectors.open_page import OpenPage
from behaviordiff.capture.driver import devtools
from behaviordiff.capture.driver.visit import HORIZON_MS, Visit
from behaviordiff.model.findings.finding import Remark
from behaviordiff.model.sample import KeyboardWalk, Sample

MAX_PRESSES = 300


async def collect_walk(page: OpenPage) -> Sample:
    await page.visit.begin(HORIZON_MS)
    walk = await page.attempt("The keyboard walk", "a11y", _walk(page.visit))
    cut = Remark(category="a11y", text=f"The keyboard walk stopped after {MAX_PRESSES} presses of Tab.")
    return Sample(walk=walk, notes=[cut] if walk and walk.end == "cut" else [])


async def _walk(visit: Visit) -> KeyboardWalk:
    """Needs the snapshot, whose elements the stops refer to."""
    batch = await visit.inspect("walk")
    presses = 0
    while True:
        batch = min(batch, MAX_PRESSES - presses)
        await devtools.press_tab(visit, batch)
        presses += batch
        walked = await visit.evaluate("bd.walked")
        if walked["end"] or presses >= MAX_PRESSES:
            return KeyboardWalk(stops=walked["stops"], end=walked["end"] or "cut")
        batch = 15
