"""Plays actions on one side, and records its trace."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, cast

from playwright.async_api import BrowserContext, Dialog, Error

from behaviordiff.capture.actions import controls
from behaviordiff.capture.actions.steps import CAP_SECONDS, QUIET_SECONDS, StepRecorder
from behaviordiff.capture.collectors.links import read_links
from behaviordiff.capture.driver.input import Point
from behaviordiff.capture.driver.loading import LoadResult, load_page
from behaviordiff.capture.driver.settle import settle
from behaviordiff.capture.driver.visit import PAGE_ERRORS, BrowserSide, Visit, open_visit
from behaviordiff.capture.driver.wiping import wipe_tab
from behaviordiff.capture.world.request_guard import RequestGuard, without_held_errors
from behaviordiff.config.settings import Page, Viewport
from behaviordiff.model.steps.scenario import PROMPT_ANSWER, Action, Effect, PageControls
from behaviordiff.model.steps.trace import Step, Trace, TraceEnding

WATCHING_SECONDS = 0.7
"""The pause after each step of a scenario that somebody will watch."""


class ScenarioPlayer:
    """Plays one scenario on one side. Whatever goes wrong with the page becomes the trace's ending."""

    def __init__(self, visit: Visit, page: Page, guard: RequestGuard, watched: bool = False) -> None:
        self.visit, self.page, self.guard, self.watched = visit, page, guard, watched
        self.recorder = StepRecorder(visit, page.selector, styled=visit.browser_side.extras.styles)
        self.offer: PageControls | None = None
        """What can be done next. None once the scenario cannot go on."""
        self.ending: TraceEnding = "done"
        self.problem = ""
        self._video_start = 0.0
        self._step_seconds: list[float] = []
        self._step_points: list[Point | None] = []
        self._reach: dict[int, dict[str, bool]] = {}
        """By step."""
        self._unseen: Step | None = None
        """A last action that went wrong before the recorder could look."""
        self._accepts = self._asked = False
        visit.context.on("dialog", self._answer)

    async def load(self, video: Path | None = None) -> None:
        try:
            async with self._loading():
                loaded = await load_page(self.visit, self.page)
            if loaded.outcome == "ok":
                await self.recorder.observe("Load the page", wait=False)
                if video:
                    video.parent.mkdir(parents=True, exist_ok=True)
                    await self.visit.page.screencast.start(path=video, size=self.visit.page.viewport_size)
                    self._video_start = time.monotonic()
                await self._list_controls()
                return
        except PAGE_ERRORS as error:
            loaded = LoadResult.after(error, self.visit)
        self.recorder.steps.clear()
        self.ending, self.problem = "unloaded", loaded.problem

    async def aim(self, index: int) -> Point | None:
        with suppress(*PAGE_ERRORS):
            if self.offer:
                point = self.offer.controls[index].point
                if not point and self._video_start and await controls.aim(self.visit, index):
                    # The report marks the control on a frame from just before the step, which must show the scroll.
                    await asyncio.sleep(WATCHING_SECONDS)
                return point or await controls.aim(self.visit, index)
        return None

    async def act(self, action: Action, words: str, index: int, point: Point) -> None:
        steps, requests = len(self.recorder.steps), len(self.visit.traffic.entries)
        self.offer, self._accepts, self._asked = None, action.accepts, False
        self._step_seconds.append(round(time.monotonic() - self._video_start, 2))
        self._step_points.append(point if action.target else None)
        try:
            await self.recorder.begin()
            async with self._loading() if action.fault else nullcontext():
                await controls.perform(self.visit, action, index, point)
                # Most steps are over at once, and sleeping through the quiet is cheaper than asking twice.
                await asyncio.sleep(QUIET_SECONDS)
                await settle(self.visit, quiet=0, cap=CAP_SECONDS)
            await controls.end_stale_hover(self.visit)
            await self.recorder.observe(words, wait=len(self.visit.traffic.entries) > requests)
            await self._list_controls()
        except PAGE_ERRORS as error:
            hung = isinstance(error, TimeoutError)
            self.ending = "crashed" if self.visit.crashed else "hung" if hung else "failed"
            self.problem = "" if self.visit.crashed or hung else str(error)
            if len(self.recorder.steps) == steps:
                self._unseen = Step(action=words)

    @property
    def effect(self) -> Effect:
        """What the last action did. To move the focus is to do nothing."""
        before, after = [self.recorder.steps[0], *self.recorder.steps][-2:]
        if len({(step.url, step.snapshot and step.snapshot.xml) for step in (before, after)}) > 1:
            return Effect.SEEN
        if after.records.get("effects", {}).get("effects"):
            return Effect.UNSEEN
        return Effect.UNSEEN if after.messages or any(not call.polled for call in after.requests) else Effect.NONE

    async def finish(self) -> Trace:
        if self._video_start:
            with suppress(*PAGE_ERRORS):
                await asyncio.wait_for(self.visit.page.screencast.stop(), 30)
        trace = await self.recorder.trace(self.ending, self.problem)
        # A made-up password is no secret, and one side alone may have taken it for one.
        steps = [
            self._without_guard_errors(step).model_copy(
                update={"action": own.action, "reach": self._reach.get(number, {})}
            )
            for number, (step, own) in enumerate(zip(trace.steps, self.recorder.steps, strict=True))
        ]
        steps += filter(None, [self._unseen])
        filmed = {"step_seconds": self._step_seconds, "step_points": self._step_points} if self._video_start else {}
        return trace.model_copy(update={"steps": steps, **filmed})

    @asynccontextmanager
    async def _loading(self) -> AsyncIterator[None]:
        """Only a page that the user listed may write as it loads."""
        self.guard.policy.keep_open(self.page.url)
        if not self.guard.policy.is_listed(self.page.url):
            yield
            return
        with self.guard.loading(await self.visit.frame_id()):
            yield
        await asyncio.gather(*map(self.guard.mute_worker, self.visit.page.workers + self.visit.context.service_workers))

    async def _list_controls(self) -> None:
        if self.watched:
            await asyncio.sleep(WATCHING_SECONDS)
        # A popup is recorded, and then the scenario is over, as it is on the browser's own error page.
        if self.recorder.tab is self.visit and self.visit.page.url.startswith("http"):
            await read_links(self.visit)
            listed = await controls.list_controls(self.visit, self.page.selector)
            self.offer = listed.model_copy(update={"asked": self._asked})
            self._reach[len(self.recorder.steps) - 1] = self.offer.reach

    async def _answer(self, dialog: Dialog) -> None:
        asks = dialog.type in ("confirm", "prompt")
        self._asked |= asks
        with suppress(Error):
            await (dialog.dismiss() if asks and not self._accepts else dialog.accept(PROMPT_ANSWER))

    def _without_guard_errors(self, step: Step) -> Step:
        if step.faulted:
            return step
        return step.model_copy(update={"messages": without_held_errors(step.messages, step.requests)})


class Tab:
    """A side's tab that is wiped and used again, which costs less than half of what a new context does."""

    def __init__(self, browser_side: BrowserSide, page: Page, viewport: Viewport, guard: RequestGuard) -> None:
        self.browser_side, self.page, self.viewport, self.guard = browser_side, page, viewport, guard
        self._stack = AsyncExitStack()
        self._first: Visit | None = None

    @asynccontextmanager
    async def play(self) -> AsyncIterator[ScenarioPlayer]:
        if not self._first:
            self._first = await self._stack.enter_async_context(self._open(1))
        context = _ScenarioContext(self._first.context)
        player = ScenarioPlayer(
            Visit(self.browser_side, cast(BrowserContext, context), self._first.page, self._first.cdp, False),
            self.page,
            self.guard,
        )
        player.visit.api.place = self._first.api.place
        await player.visit.route_api()
        try:
            yield player
        finally:
            context.end()
            player.visit.api.released.set()
        if not await self._wipe(player):
            await self.close()

    @asynccontextmanager
    async def fresh_play(self, number: int, watched: bool = False) -> AsyncIterator[ScenarioPlayer]:
        """In a context of its own, with the clock and the random values of that number."""
        async with self._open(number) as visit:
            yield ScenarioPlayer(visit, self.page, self.guard, watched)

    async def close(self) -> None:
        self._first = None
        await self._stack.aclose()

    @asynccontextmanager
    async def _open(self, number: int) -> AsyncIterator[Visit]:
        async with open_visit(
            self.browser_side,
            self.viewport,
            number,
            signed_in=self.page.signed_in,
            sizes_scripts=False,
            measure=number == 1,
        ) as visit:
            await self.guard.guard_sockets(visit.context, await visit.frame_id())
            # With a listener, no file picker opens.
            visit.page.on("filechooser", lambda _: None)
            yield visit

    async def _wipe(self, player: ScenarioPlayer) -> bool:
        """False if the tab may hold something that cannot be wiped, or a session that would be lost."""
        visit = player.visit
        signed_in = self.page.signed_in and (self.browser_side.session.storage or self.browser_side.session.restore)
        others = len(visit.context.pages) > 1 or len(visit.page.frames) > 1 or visit.context.service_workers
        if signed_in or others or not player.offer:
            return False
        try:
            async with asyncio.timeout(CAP_SECONDS):
                await wipe_tab(visit)
                if meter := self.browser_side.meter:
                    # What ran as the page was left is compared with nothing.
                    await meter.look(visit)
        except PAGE_ERRORS:
            return False
        return True


class _ScenarioContext:
    """A context as one scenario sees it, so that the scenario's listeners end with it."""

    def __init__(self, context: BrowserContext) -> None:
        self._context = context
        self._listeners: list[tuple[str, Callable[..., None]]] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def on(self, event: Any, listener: Callable[..., None]) -> None:
        self._listeners.append((event, listener))
        self._context.on(event, listener)

    def end(self) -> None:
        for event, listener in self._listeners:
            self._context.remove_listener(event, listener)
