"""Fires the timers that are too long to wait for, and notes the errors, requests, text and styles that they bring."""

from behaviordiff.capture.collectors.open_page import OpenPage
from behaviordiff.capture.driver.settle import settle
from behaviordiff.capture.driver.visit import HORIZON_MS, Visit
from behaviordiff.model.observations import StateStyle
from behaviordiff.model.sample import Sample

LONGEST_MS = 10_000
MAX_LINES = 20


async def collect_late_effects(page: OpenPage) -> Sample:
    """Fires the long timers, and returns what they bring. It comes last in a capture, as it changes the page."""
    visit, selector = page.visit, page.page.selector
    await visit.begin(HORIZON_MS)
    if not await has_late_timers(visit):
        return Sample()
    options = {"selector": selector, "ignore": visit.browser_side.config.ignore.selectors}
    await settle(visit, quiet=0.04, cap=3)
    before = dict.fromkeys(await visit.inspect("lines", options))
    await visit.inspect("restyled", {"second": False}, seconds=60)
    messages, requests = len(visit.console.lines), len(visit.traffic.entries)
    if meter := visit.browser_side.meter:
        # What the keyboard walk ran is compared with nothing.
        await meter.look(visit)
    await visit.activity("late", {"withinMs": LONGEST_MS, "fire": True})
    await visit.inspect("late", {"fire": True})
    await settle(visit, cap=5)
    after = dict.fromkeys(await visit.inspect("lines", options))
    lines = [f"+{line}" for line in after if line not in before][:MAX_LINES]
    lines += [f"-{line}" for line in before if line not in after][:MAX_LINES]
    styles = [
        StateStyle(
            element=element,
            state="a few seconds after the load",
            values={name: visit.scrubber.text(value) for name, value in values.items()},
            by_script=True,
        )
        for element, values in await visit.inspect("restyled", {"second": True}, seconds=60)
    ]
    errors = [line for line in visit.console.lines[messages:] if line.level in ("error", "exception")]
    return Sample(
        messages=[visit.console.message(line) for line in errors],
        requests=await visit.traffic.exchanges(requests),
        late_text=[visit.scrubber.text(line)[:200] for line in lines],
        late_styles=styles,
        ran=await visit.changed_lines(page=page.page.name),
    )


async def has_late_timers(visit: Visit) -> bool:
    options = {"withinMs": LONGEST_MS, "fire": False}
    return bool(await visit.activity("late", options) or await visit.inspect("late", options))
