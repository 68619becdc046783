"""What the sampling loops share."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TypeVar

import httpx
import psutil

from behaviordiff.capture.api.router import Router
from behaviordiff.capture.driver.visit import BrowserSide
from behaviordiff.capture.world.request_guard import RequestGuard
from behaviordiff.config.settings import Config, Explore
from behaviordiff.diff.pair import DiffContext
from behaviordiff.diff.result import Results
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.record import Side
from behaviordiff.sampling.state import ServerState

T = TypeVar("T")
R = TypeVar("R")


def count_workers(per_core: int = 2) -> int:
    """How many pages are open at once. A play waits about as long as it works, and memory bounds the rest."""
    return max(2, min(per_core * (psutil.cpu_count() or 1), 8, psutil.virtual_memory().available // 700_000_000))


@dataclass
class Session:
    """Both sides in the browser, with the run folder and the settings."""

    sides: dict[Side, BrowserSide]
    config: Config
    folder: RunFolder
    context: DiffContext
    progress: Callable[[str], None]
    clients: dict[Side, httpx.AsyncClient] = field(default_factory=dict)
    """For asking a server without the browser."""
    differing: set[str] = field(default_factory=set)
    """The names of the pages whose load has a finding."""
    confirmed: set[Hashable] = field(default_factory=set)
    """The differences that have been confirmed on some page, in some viewport."""
    results: Results = field(default_factory=dict)
    """Kept so that the report need not compare the samples again."""
    sign_in_pages: list[str] = field(default_factory=list)
    """The addresses that led to a password form."""
    fixed_answers: dict[str, None] = field(default_factory=dict)
    """The addresses of the live data of which both sides were given the same."""
    state: ServerState = field(default_factory=ServerState)

    @property
    def router(self) -> Router:
        return self.sides["pr"].router

    @asynccontextmanager
    async def guarded(self, explore: Explore | None) -> AsyncIterator[RequestGuard]:
        """Guards the requests of the whole browser, for scenarios."""
        guard = RequestGuard.of(self.router.servers, explore, self.router.policy)
        async with self.router.gate.guarding(guard):
            yield guard
        await self.state.restore()

    def plays_at_once(self, may_write: bool) -> int:
        """A reset for one play would pull the data from under another."""
        return 1 if may_write and self.state.reset else count_workers() // 2

    async def on_both(self, work: Callable[[BrowserSide], Awaitable[T]]) -> dict[Side, T]:
        return dict(zip(self.sides, await each(self.sides.values(), work, len(self.sides)), strict=True))

    async def for_each(self, items: Iterable[T], work: Callable[[T], Awaitable[R]], may_write: bool = False) -> list[R]:
        """Work through items a few at a time, each of which keeps a page open on both sides."""
        return await each(items, work, self.plays_at_once(may_write))

    async def for_each_alone(self, items: Iterable[T], work: Callable[[T], Awaitable[R]]) -> list[R]:
        """The same for items that keep a page open on one side only."""
        return await each(items, work, count_workers())


async def each(items: Iterable[T], work: Callable[[T], Awaitable[R]], at_once: int) -> list[R]:
    room = asyncio.Semaphore(at_once)

    async def run(item: T) -> R:
        async with room:
            return await work(item)

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(run(item)) for item in items]
    return [task.result() for task in tasks]
