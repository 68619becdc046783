"""Reads the page after a step, through the table of signals, in whichever tab is then in front."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error
from playwright.async_api import Page as BrowserTab

from behaviordiff.capture.collectors.snapshot import take_snapshot
from behaviordiff.capture.driver.settle import settle
from behaviordiff.capture.driver.visit import HORIZON_MS as LOAD_HORIZON_MS
from behaviordiff.capture.driver.visit import ScriptError, Visit
from behaviordiff.capture.page import observe_step
from behaviordiff.model.findings.finding import Remark
from behaviordiff.model.sample import Sample, Snapshot

HORIZON_MS = 800
"""Timers that are due so soon after an action are waited for: a debounce is, and a toast's end is not."""
QUIET_SECONDS = 0.04
MAX_SETTLE_SECONDS = 5.0
MAX_ATTEMPTS = 3


class StepObserver:
    """Keeps track of a visit's tabs, and reads the one that the last action was for or the popup that it opened."""

    def __init__(self, visit: Visit, selector: str | None, styled: bool) -> None:
        """With `styled`, snapshots have computed styles."""
        self.visit, self.selector, self.styled = visit, selector, styled
        self.tab = visit
        """The tab that was last read."""
        self.notes: dict[str, Remark] = {}
        self.dropped: dict[str, Remark] = {}
        self._tabs = {visit.page: visit}
        self._acted_on = self._in_front = visit.page

    async def expect_action(self, tab: BrowserTab) -> None:
        """Notes the tab that the next action is for, and starts its count of timers anew."""
        self._acted_on = self._in_front = tab
        if not tab.is_closed():
            # A mock API in a service worker delays its answers with the page's own timers.
            horizon_ms = LOAD_HORIZON_MS if self.visit.context.service_workers else HORIZON_MS
            await (await self._visit_of(tab)).begin(horizon_ms)

    async def read_front_tab(self, wait: bool) -> Sample:
        """Returns the snapshot and the signals' records, or an empty sample if no tab is left."""
        for attempt in range(1, MAX_ATTEMPTS + 1):
            if not (page := self._find_front_tab()):
                break
            try:
                self.tab = await self._visit_of(page)
                if wait:
                    await settle(self.tab, quiet=QUIET_SECONDS, cap=MAX_SETTLE_SECONDS)
                if any(other not in self._tabs for other in self.visit.context.pages) and attempt < MAX_ATTEMPTS:
                    continue
                seen = await observe_step(self.tab, self.selector, styled=self.styled)
            except (Error, ScriptError):
                if self.tab.crashed or attempt == MAX_ATTEMPTS:
                    raise
                # The tab closed, or a navigation took the document away.
                await asyncio.sleep(0.05)
            else:
                self.notes |= {note.text: note for note in seen.notes}
                self.dropped |= {remark.text: remark for remark in seen.dropped}
                return seen
        return Sample()

    async def read_tab_behind(self) -> Snapshot | None:
        """Returns a snapshot of the tab that the action was for, if a popup has come in front of it."""
        if self._acted_on is self.tab.page or self._acted_on.is_closed():
            return None
        with suppress(Error, ScriptError):
            tab = await self._visit_of(self._acted_on)
            await settle(tab, quiet=QUIET_SECONDS, cap=MAX_SETTLE_SECONDS)
            return (await take_snapshot(tab, self.selector, looks=False, styled=self.styled)).snapshot
        return None

    def _find_front_tab(self) -> BrowserTab | None:
        pages = self.visit.context.pages
        if opened := [page for page in pages if page not in self._tabs]:
            self._in_front = opened[-1]
        return self._in_front if self._in_front in pages else next(reversed(pages), None)

    async def _visit_of(self, page: BrowserTab) -> Visit:
        for other in self.visit.context.pages:
            if other not in self._tabs:
                self._tabs[other] = await self.visit.beside(other)
        return self._tabs.get(page, self.visit)
