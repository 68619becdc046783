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
from behaviordiff.sampling.follow.frontier import canonical_address

MAX_SECONDS = 20
MAX_PRIVATE_PAGES_ASKED = 3


@dataclass(frozen=True)
class ScoutedPage:
    loads: bool = False
    status: int | None = None
    redirect: str | None = None
    asks_for_password: bool = False

    @property
    def shows_itself(self) -> bool:
        return self.loads and not self.redirect


async def scout(side: BrowserSide, page: Page) -> ScoutedPage:
    """Loads the page once, if that is safe. On the pull request's side, what ran is kept in the meter's `looks`."""
    policy = side.router.policy
    if policy.may_open(page.url) and await _ends_the_session(side, page):
        policy.refuse(page.url, ENDS_SESSION)
    if not policy.may_open(page.url):
        return ScoutedPage()
    async with open_page_visit(side, page, side.config.viewports[0], 1, sizes_scripts=False, measure=True) as visit:
        try:
            async with asyncio.timeout(MAX_SECONDS):
                loaded, snapshot = await load_page(visit, page), None
                if side.meter and loaded.outcome == "ok":
                    await scroll_through(visit, page)
                    snapshot = (
                        await take_snapshot(visit, page.selector, looks=False, styled=side.extras.styles)
                    ).snapshot
                if side.meter:
                    await side.meter.look(visit, snapshot, page.name)
        except PAGE_ERRORS:
            return ScoutedPage(status=visit.status)
        url = visit.scrubber.url(visit.page.url)
        asked, shown = (canonical_address(re.sub(r"\?[^#]*", "", one)) for one in (page.url, url))
        loads = loaded.outcome == "ok" and not loaded.broken_by_script
        return ScoutedPage(loads, visit.status, url if shown != asked else None, loaded.password_form)


async def _ends_the_session(side: BrowserSide, page: Page) -> bool:
    """Whether the page's answer clears the session. It is asked signed out, since an ended session is lost for good."""
    if not page.signed_in or not side.session.storage:
        return False
    async with open_visit(side, side.config.viewports[0], 1, signed_in=False, sizes_scripts=False) as visit:
        if not (cleared := await _fetch_what_is_cleared(visit, page)):
            return False
        # Some servers clear the cookies of whoever comes to a private page without a session.
        private = [one for one in side.config.pages if one.signed_in and side.router.policy.is_listed(one.url)]
        for other in private[:MAX_PRIVATE_PAGES_ASKED]:
            cleared -= await _fetch_what_is_cleared(visit, other)
        return bool(cleared)


async def _fetch_what_is_cleared(visit: Visit, page: Page) -> set[str]:
    """Requests the page, and returns the cookies and site data that its answer clears."""
    headers = visit.browser_side.server.access.headers
    try:
        answer = await visit.context.request.get(
            visit.address(page.url), headers=headers, max_redirects=0, timeout=MAX_SECONDS * 1000
        )
    except PAGE_ERRORS:
        return set()
    return cleared_by((header["name"], header["value"]) for header in answer.headers_array)
