"""Waits, for a bounded time, until a page has nothing left to do."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from playwright.async_api import Error

from behaviordiff.capture.driver.visit import ScriptError, Visit

QUIET_SECONDS = 0.12
UNSEEN_WORK_SECONDS = 0.5
"""The quiet that is asked of a page with workers or sockets, whose work we cannot see coming."""
CAP_SECONDS = 15.0
CHANGING_DOM_SECONDS = 3.0
"""How long the DOM may keep changing, with nothing else going on, before it is taken as it is."""
MAX_DOCUMENTS = 6
AFTER_ANSWER_SECONDS = 0.05


@dataclass(frozen=True)
class Settled:
    """The result of waiting for a page to settle."""

    waiting_for: list[str]
    """What was still going on when the wait was given up."""
    parsing: bool = False
    missing: bool = False
    """Whether `wait_for` still matched nothing."""


async def settle(
    visit: Visit,
    *,
    quiet: float = QUIET_SECONDS,
    cap: float = CAP_SECONDS,
    wait_for: str | None = None,
    hurry: bool = True,
) -> Settled:
    """Waits until the page has no request, timer or animation left, and its DOM has been quiet.

    `hurry` jumps short CSS animations to their end, and the clock to the next timer.
    Raises TimeoutError if the page hangs.
    """
    start = busy_at = working_at = time.monotonic()
    documents, released = visit.documents, False
    settled = Settled(["the page kept navigating"])
    while time.monotonic() - start < cap and visit.documents - documents < MAX_DOCUMENTS:
        try:
            document = await visit.inspect("idle", {"hurry": hurry, "waitFor": wait_for, "horizonMs": visit.horizon_ms})
            page = await visit.activity("state") or {}
        except (Error, ScriptError):
            if visit.crashed or visit.page.is_closed():
                raise
            # A navigation took the document away from under the script.
            busy_at = working_at = time.monotonic()
            await asyncio.sleep(0.05)
            continue
        if document["missing"] and not (released or page.get("timers") or visit.traffic.pending()):
            # What the user waits for may be behind a timer that is being held back.
            released = True
            await visit.begin(cap * 1000)
        now = time.monotonic()
        work = [f"the request to {visit.scrubber.url(entry.request.url)}" for entry in visit.traffic.pending()[:3]]
        is_pending = {
            "the HTML": document["parsing"],
            f"{wait_for} to appear": document["missing"],
            "timers": page.get("timers"),
            "animations": document["animations"] or page.get("animating"),
            "the service worker": page.get("worker"),
        }
        work += [name for name in is_pending if is_pending[name]]
        working_at = now if work else max(working_at, visit.traffic.active_at)
        # What a script's last frame starts is seen at once, so a longer quiet may pass while it only draws.
        only_draws = work == ["animations"] and not document["animations"]
        busy_at = now if work and not only_draws else max(busy_at, visit.traffic.active_at)
        if not visit.dom_never_settles:
            busy_at = max(busy_at, now if document["busy"] else now - page.get("sinceChangeMs", 1e6) / 1000)
            visit.dom_never_settles = busy_at - working_at > (0 if page.get("looping") else CHANGING_DOM_SECONDS)
        unseen = UNSEEN_WORK_SECONDS if visit.has_sockets or visit.page.workers else 0
        after_drawing = quiet if page.get("looping") else min(quiet, QUIET_SECONDS)
        left = max(busy_at + max(quiet, unseen), working_at + max(after_drawing, unseen)) - now
        if not work and left <= 0:
            changing = visit.dom_never_settles and page.get("sinceChangeMs", 1e6) < 500
            endless = page.get("stopped") or (changing and page["changed"])
            overdue = [f"the request to {url}" for url in visit.traffic.overdue()[:3]]
            return Settled([*overdue, visit.scrubber.text(str(endless))[:100]] if endless else overdue)
        settled = Settled(list(dict.fromkeys(work)), document["parsing"], document["missing"])
        only_waits = work == ["timers"] and not (document["busy"] or unseen or page.get("looping"))
        if hurry and only_waits and await _fast_forward(visit):
            continue
        await asyncio.sleep(0.06 if work else min(0.06, max(0.005, left)))
    return settled


async def _fast_forward(visit: Visit) -> bool:
    """Skips the wait for the next timer, unless an answer has only just come. Returns whether it did."""
    if visit.in_real_time or time.monotonic() - visit.traffic.active_at < AFTER_ANSWER_SECONDS:
        return False
    with suppress(Error, ScriptError):
        return bool(await visit.activity("fastForward"))
    return False
