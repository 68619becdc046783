"""Loads a page on one side, only to learn what runs there. Nothing that it sees counts as compared."""

import asyncio
import re
from dataclasses import dataclass

from behaviordiff.capture.collectors.snapshot import take_snapshot
from behaviordiff.capture.driver.loading import load_page
from behaviordiff.capture.driver.page_visit import open_page_visit
from behaviordiff.capture.driver.visit import PAGE_ERRORS, BrowserSide, Visit, open_visit
from behaviordiff.capture.page import scroll_through
from behaviordiff.config.settings import Page
from behaviordiff.safety.policy import ENDS_SESSION, cleared_by
from behaviordiff.sampling.follow.candidates import place_of

MOST_SECONDS = 20
MOST_PAGES_TO_COMPARE = 3


@dataclass(frozen=True)
class Scouted:
    loads: bool = False
    status: int | None = None
    led_to: str | None = None
    """Where it redirects, if it does."""
    asks_for_password: bool = False


async def scout(side: BrowserSide, page: Page) -> Scouted:
    """On the pull request's side, what ran is kept in the meter's `looks`."""
    viewport = side.config.viewports[0]
    policy = side.router.policy
    if policy.may_open(page.url) and await _ends_the_session(side, page):
        policy.refuse(page.url, ENDS_SESSION)
    if not policy.may_open(page.url):
        return Scouted()
    async with open_page_visit(side, page, viewport, 1, sizes_scripts=False, measure=True) as visit:
        try:
            async with asyncio.timeout(MOST_SECONDS):
                loaded, snapshot = await load_page(visit, page), None
                if side.meter and loaded.outcome == "ok":
                    await scroll_through(visit, page)
                    snapshot = (
                        await take_snapshot(visit, page.selector, looks=False, styled=side.extras.styles)
                    ).snapshot
                if side.meter:
                    await side.meter.look(visit, snapshot, page.name)
        except PAGE_ERRORS:
            return Scouted(status=visit.status)
        url = visit.scrubber.url(visit.page.url)
        moved = place_of(_without_query(url)) != place_of(_without_query(page.url))
        return Scouted(
            loaded.outcome == "ok" and not loaded.stunted, visit.status, url if moved else None, loaded.password_form
        )


async def _ends_the_session(side: BrowserSide, page: Page) -> bool:
    """Asks without the session first, since a server that has ended it would not take it back."""
    if not page.signed_in or not side.session.storage:
        return False
    async with open_visit(side, side.config.viewports[0], 1, signed_in=False, sizes_scripts=False) as visit:
        if not (cleared := await _cleared_at(visit, page)):
            return False
        # Some servers clear the cookies of whoever comes to a private page without a session.
        private = [one for one in side.config.pages if one.signed_in and side.router.policy.is_listed(one.url)]
        for other in private[:MOST_PAGES_TO_COMPARE]:
            cleared -= await _cleared_at(visit, other)
        return bool(cleared)


async def _cleared_at(visit: Visit, page: Page) -> set[str]:
    headers = visit.browser_side.server.access.headers
    try:
        answer = await visit.context.request.get(
            visit.address(page.url), headers=headers, max_redirects=0, timeout=MOST_SECONDS * 1000
        )
    except PAGE_ERRORS:
        return set()
    return cleared_by((header["name"], header["value"]) for header in answer.headers_array)


def _without_query(url: str) -> str:
    return re.sub(r"\?[^#]*", "", url)
