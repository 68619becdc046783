"""Times one load of a page under a throttle, or counts its function calls."""

import asyncio
import hashlib
from dataclasses import dataclass, replace
from typing import TypeVar

from lxml import etree
from playwright.async_api import Error

from behaviordiff.capture.collectors.answers import Answered, Content, read_answers
from behaviordiff.capture.driver import devtools
from behaviordiff.capture.driver.page_visit import open_page_visit
from behaviordiff.capture.driver.settle import settle
from behaviordiff.capture.driver.visit import BrowserSide, ScriptError, Visit
from behaviordiff.config.settings import Page, Throttle, Timing, Viewport
from behaviordiff.model.sample import Load, Work

THROTTLES: dict[Throttle, tuple[float, int]] = {"broadband": (10, 40), "slow-4g": (1.6, 150)}
"""Megabits a second, and milliseconds of latency."""
QUIET_SECONDS = 0.5
CAP_SECONDS = 45
DEADLINE_SECONDS = 90
_OF_THE_SPEED = ("content-encoding", "cache-control", "link", "location")
T = TypeVar("T")


@dataclass(frozen=True)
class TimedLoad:
    load: Load
    answers: dict[tuple[str, str, Content | None], Answered]
    """By the request, and by as much of its answer as decides how the page loads."""
    moved_on: bool = False
    """Whether the page went on to another, whose times these are."""


async def time_load(
    browser_side: BrowserSide, page: Page, viewport: Viewport, number: int, paint_only: bool = False
) -> TimedLoad | None:
    """None if the page did not load this time."""
    async with open_page_visit(browser_side, page, viewport, number, weigh=False) as visit:
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                if throttle := THROTTLES.get((browser_side.config.timing or Timing()).throttle):
                    await devtools.throttle(visit, *throttle)
                # A file that came from memory would cost nothing under the throttle.
                visit.api.shares_files = False
                visit.name_play(f"page {page.name}")
                await devtools.start_script_timer(visit)
                await devtools.run_at_each_load(visit, "observe")
                await visit.goto(page.url)
                if paint_only:
                    load = Load(fcp=await visit.inspect("paint", seconds=CAP_SECONDS), paint_only=True)
                    return TimedLoad(load, {}) if (visit.status or 0) < 400 else None
                await settle(visit, quiet=QUIET_SECONDS, cap=CAP_SECONDS, wait_for=page.wait_for, hurry=False)
                script_time_ms, busy_ms = await devtools.thread_times_ms(visit)
                entries = await visit.inspect("timing")
                answers = await read_answers(visit)
        except (TimeoutError, Error, ScriptError):
            return None
        if (visit.status or 0) >= 400:
            return None
    loaded = entries["navigation"]["domContentLoadedEventEnd"] or None
    tti, tbt = interactivity(entries["fcp"], loaded, entries["longTasks"])
    cls, shifted = worst_shift_window(entries["shifts"])
    largest = entries["lcpElement"]
    load = Load(
        fcp=entries["fcp"],
        lcp=entries["lcp"],
        cls=cls,
        tbt=tbt,
        tti=tti,
        dom_content_loaded=loaded,
        script_time=script_time_ms,
        navigation=entries["navigation"],
        lcp_element=largest and visit.scrubber.text(largest[0]),
        shifted_element=shifted and visit.scrubber.text(shifted[0]),
        paths={name: element[1] for name, element in (("LCP", largest), ("CLS", shifted)) if element},
        work=Work(requests=len(answers), bytes=sum(one.content.size for one in answers if one.content), busy_ms=busy_ms)
        if answers
        else None,
    )
    return TimedLoad(load, {_key(visit, answer): answer for answer in answers or []}, visit.documents > 1)


def _key(visit: Visit, answer: Answered) -> tuple[str, str, Content | None]:
    request = answer.tracked.request
    return request.method, visit.scrubber.url(request.url), answer.content and _for_timing(answer.content, answer.html)


def _for_timing(content: Content, html: bytes) -> Content:
    """What decides how a page loads is its code and its markup, but not its words."""
    headers = frozenset(header for header in content.headers if header[0] in _OF_THE_SPEED)
    if html and (root := etree.HTML(html, etree.HTMLParser(remove_comments=True, huge_tree=True))) is not None:
        parts = [(one.tag, one.items(), len(one), one.tag in ("script", "style") and one.text) for one in root.iter()]
        return Content(content.status, headers, hashlib.sha256(repr(parts).encode()).digest(), 0)
    return replace(content, headers=headers)


async def count_calls(browser_side: BrowserSide, page: Page, viewport: Viewport) -> int | None:
    """In a load of its own, because counting keeps V8 from optimising."""
    async with open_page_visit(browser_side, page, viewport, 1, weigh=False) as visit:
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                await devtools.start_counting_calls(visit)
                await visit.goto(page.url)
                await settle(visit, wait_for=page.wait_for)
                return await devtools.counted_calls(visit)
        except (TimeoutError, Error, ScriptError):
            return None


def interactivity(
    fcp: float | None, loaded: float | None, tasks: list[tuple[float, float]]
) -> tuple[float | None, float]:
    """TTI and total blocking time, from the long tasks (start, duration) that ran before the page fell quiet."""
    if fcp is None:
        return None, 0
    tti = max(fcp, loaded or 0, *(start + duration for start, duration in tasks))
    # Lighthouse counts from FCP. A script that blocks before the first paint would then count only when it
    # loses the race against that paint, so here every long task counts.
    return tti, sum(max(0.0, duration - 50) for _, duration in tasks)


def worst_shift_window(shifts: list[tuple[float, float, T | None]]) -> tuple[float, T | None]:
    """CLS, and the element of the largest shift in it. A window ends after a gap of 1 s, or after 5 s."""
    windows: list[list[tuple[float, float, T | None]]] = []
    for shift in shifts:
        if windows and shift[0] - windows[-1][-1][0] < 1000 and shift[0] - windows[-1][0][0] < 5000:
            windows[-1].append(shift)
        else:
            windows.append([shift])
    worst = max(windows, key=lambda window: sum(shift[1] for shift in window), default=[(0.0, 0.0, None)])
    return sum(shift[1] for shift in worst), max(worst, key=lambda shift: shift[1])[2]
