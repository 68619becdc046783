"""Gives each scenario a clean tab on one side."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar

from behaviordiff.capture.actions.observer import MAX_SETTLE_SECONDS
from behaviordiff.capture.actions.player import Player
from behaviordiff.capture.driver.visit import PAGE_ERRORS, BrowserSide, Visit, open_visit
from behaviordiff.capture.driver.wiping import wipe_tab
from behaviordiff.capture.world.request_guard import RequestGuard
from behaviordiff.config.settings import Page, Viewport

P = TypeVar("P", bound=Player)


class Tab:
    """A side's tab that is wiped and used again, which costs less than half of what a new context does."""

    def __init__(
        self, browser_side: BrowserSide, page: Page, viewport: Viewport, guard: RequestGuard, measures: bool = True
    ) -> None:
        """Without `measures`, the reused tab counts no lines, which makes a large app load three times as fast."""
        self.browser_side, self.page, self.viewport, self.guard = browser_side, page, viewport, guard
        self._measures = measures
        self._stack = AsyncExitStack()
        self._first: Visit | None = None
        self._size: object = None

    @asynccontextmanager
    async def play(self, kind: type[P]) -> AsyncIterator[P]:
        """Yields a player in the reused tab, and wipes the tab afterwards."""
        if not self._first:
            self._first = await self._stack.enter_async_context(self._open(1, self._measures))
            self._size = self._first.page.viewport_size
        async with self._first.reuse_tab() as visit:
            player = kind(visit, self.page, self.guard)
            yield player
        if not await self._wipe(player):
            await self.close()

    @asynccontextmanager
    async def fresh_play(self, number: int, watched: bool = False) -> AsyncIterator[Player]:
        """Yields a player in a new context, with the clock and the random values of that number."""
        async with self._open(number, number == 1) as visit:
            yield Player(visit, self.page, self.guard, watched)

    async def close(self) -> None:
        self._first = None
        await self._stack.aclose()

    @asynccontextmanager
    async def _open(self, number: int, measure: bool) -> AsyncIterator[Visit]:
        async with open_visit(
            self.browser_side,
            self.viewport,
            number,
            signed_in=self.page.signed_in,
            sizes_scripts=False,
            measure=measure,
        ) as visit:
            await self.guard.guard_sockets(visit.context, await visit.frame_id())
            # With a listener, no file picker opens.
            visit.page.on("filechooser", lambda _: None)
            yield visit

    async def _wipe(self, player: Player) -> bool:
        """Wipes the tab. Returns False if it may hold something that cannot be wiped, or a session to be kept."""
        visit = player.visit
        signed_in = self.page.signed_in and (self.browser_side.session.storage or self.browser_side.session.restore)
        others = len(visit.context.pages) > 1 or len(visit.page.frames) > 1 or visit.context.service_workers
        is_resized = visit.page.viewport_size != self._size
        if signed_in or others or is_resized or not player.page_controls:
            return False
        try:
            async with asyncio.timeout(MAX_SETTLE_SECONDS):
                await wipe_tab(visit)
                if meter := self.browser_side.meter:
                    # Discard the lines that ran as the page was left, since nothing compares their effect.
                    await meter.look(visit)
                    meter.take_reach(visit)
        except PAGE_ERRORS:
            return False
        return True
