"""Loads a page on one side, only to learn what runs there. Nothing that it sees counts as compared."""

import asyncio
import re
from dataclasses import dataclass

from behaviordiff.capture.collectors.snapshot import take_snapshot
from behaviordiff.capture.driver.loading import load_page
from behaviordiff.capture.driver.visit import PAGE_ERRORS, BrowserSide, open_visit
from behaviordiff.capture.page import scroll_through
from behaviordiff.config.settings import Page
from behaviordiff.sampling.follow.candidates import place_of

MOST_SECONDS = 20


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
    async with open_visit(side, viewport, 1, signed_in=page.signed_in, weigh=False, measure=True) as visit:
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


def _without_query(url: str) -> str:
    return re.sub(r"\?[^#]*", "", url)
