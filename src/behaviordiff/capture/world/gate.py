"""Knows which guard is in force. One holds for the whole browser, as a worker's request does not tell whose it is."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext

from behaviordiff.capture.driver.interception import PausedRequest
from behaviordiff.capture.world.request_guard import RequestGuard


class Gate:
    """Scenarios bring their own guard. Loads of pages that we found, and of popups, share `load_guard`."""

    def __init__(self, load_guard: RequestGuard) -> None:
        self.load_guard = load_guard
        self.pausing_files: Callable[[], AbstractAsyncContextManager[None]] = nullcontext
        """While it is entered, the app's own files come to the guard too. Otherwise they are spared the delay."""
        self._guard: RequestGuard | None = None
        self._guarded_frames: dict[str, RequestGuard] = {}
        """The guard under which each frame last asked for a document."""
        self._open_loads = 0
        self._loads_are_listed = True
        self._listed_tabs: set[str] = set()
        """Their main frames."""
        self._openers: set[str] = set()
        """Those of them that have opened a popup."""
        self._turn = asyncio.Condition()
        self._in_force = AsyncExitStack()

    def guard_for(self, frame: str, is_document: bool) -> RequestGuard | None:
        if frame in self._listed_tabs:
            return None
        if is_document and self._guard:
            self._guarded_frames[frame] = self._guard
        # A download outlives its tab, so its request may come when the tab's guard has been lifted.
        return self._guarded_frames.get(frame) if is_document else self._guard

    def holds_message(self, url: str) -> bool:
        """For a message that is about to leave on the socket at this address."""
        return bool(self._guard and self._guard.holds_message(url))

    @asynccontextmanager
    async def guarding(self, guard: RequestGuard) -> AsyncIterator[None]:
        """Puts a guard in force for the whole browser while the block runs."""
        earlier, self._guard = self._guard, guard
        try:
            async with self.pausing_files():
                yield
        finally:
            self._guard = earlier

    @asynccontextmanager
    async def loading(self, is_listed: bool) -> AsyncIterator[RequestGuard | None]:
        """Waits for a load's turn, and yields its guard. Listed pages and found ones are never open together."""
        async with self._turn:
            await self._turn.wait_for(lambda: not self._open_loads or self._loads_are_listed == is_listed)
            if not self._open_loads and not is_listed:
                await self._in_force.enter_async_context(self.guarding(self.load_guard))
            self._loads_are_listed = is_listed
            self._open_loads += 1
        try:
            yield None if is_listed else self.load_guard
        finally:
            async with self._turn:
                self._open_loads -= 1
                if not self._open_loads:
                    await self._in_force.aclose()
                    self._turn.notify_all()

    @asynccontextmanager
    async def watching_for_popups(self, frame: str) -> AsyncIterator[None]:
        """For the main frame of a listed page, until its popups are closed."""
        self._listed_tabs.add(frame)
        try:
            yield
        finally:
            async with self._turn:
                self._listed_tabs.discard(frame)
                self._openers.discard(frame)
                if not self._openers:
                    await self._in_force.aclose()

    async def notice_popup(self, request: PausedRequest) -> None:
        """Puts the load guard in force at a popup's first request, so that only listed pages' own tabs may write."""
        if request.resource_type != "Document" or not self._listed_tabs or request.frame in self._listed_tabs:
            return
        opener = await request.opener()
        async with self._turn:
            if opener in self._listed_tabs:
                self._openers.add(opener)
                if not self._guard:
                    await self._in_force.enter_async_context(self.guarding(self.load_guard))
