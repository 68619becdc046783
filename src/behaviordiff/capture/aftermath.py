"""Fires the timers that are too long to wait for, and notes the errors and text that they bring."""

from behaviordiff.capture.settle import settle
from behaviordiff.capture.visit import Visit
from behaviordiff.model.sample import Message

LONGEST_MS = 10_000
MOST_LINES = 20


async def fast_forward(visit: Visit, selector: str | None) -> tuple[list[Message], list[str]]:
    """Comes last in a capture, as it changes the page."""
    if not await visit.activity("late", {"withinMs": LONGEST_MS, "fire": False}):
        return [], []
    options = {"selector": selector, "ignore": visit.stage.config.ignore.selectors}
    await settle(visit, quiet=0.04, cap=3)
    before, known = set(await visit.inspect("lines", options)), len(visit.console.lines)
    await visit.activity("late", {"withinMs": LONGEST_MS, "fire": True})
    await settle(visit, cap=3)
    lines = [visit.scrubber.text(line)[:200] for line in await visit.inspect("lines", options) if line not in before]
    errors = [line for line in visit.console.lines[known:] if line.level in ("error", "exception")]
    return [visit.console.message(line) for line in errors], lines[:MOST_LINES]
