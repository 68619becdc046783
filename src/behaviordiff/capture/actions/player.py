"""Plays actions on one side, and records the trace of what each leads to."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from playwright.async_api import Dialog, Error
from playwright.async_api import Page as BrowserTab

from behaviordiff.capture.actions.controls import ControlInput, adopt_elements, end_stale_hover, list_controls
from behaviordiff.capture.actions.observer import MAX_SETTLE_SECONDS, QUIET_SECONDS, StepObserver
from behaviordiff.capture.collectors.a11y import find_step_violations
from behaviordiff.capture.collectors.links import read_links
from behaviordiff.capture.driver.input import Point
from behaviordiff.capture.driver.loading import LoadResult, load_page
from behaviordiff.capture.driver.settle import settle
from behaviordiff.capture.driver.visit import ANSWER_SECONDS, PAGE_ERRORS, Visit
from behaviordiff.capture.page import list_dropped, read_events
from behaviordiff.capture.world.request_guard import RequestGuard, without_held_errors
from behaviordiff.changes.coverage.functions import Reach
from behaviordiff.config.settings import Page
from behaviordiff.model.findings.finding import Remark, Source
from behaviordiff.model.observations import BrowserEffects
from behaviordiff.model.sample import MISSING, Sample, Violation
from behaviordiff.model.steps.scenario import Control, Effect, File, PageControls
from behaviordiff.model.steps.trace import Step, Trace, TraceEnding
from behaviordiff.scenarios.actions.base import Action
from behaviordiff.scenarios.actions.faults import InjectFault

WATCHING_SECONDS = 0.7
"""The pause after each step of a scenario that somebody will watch."""
MAX_VIDEO_SAVE_SECONDS = 30
CLOSING_MS = 2000
MAX_UPLOAD_CHARACTERS = 50_000


class Player:
    """Plays one scenario, flow or test on one side. Whatever goes wrong with the page becomes the trace's ending.

    For a scenario, call `load` and then `play` for each action. A user's script performs its own actions, so
    flows/playback.py calls `begin_step` and `end_step` around each, as `play` does. `finish` returns the trace.
    """

    def __init__(self, visit: Visit, page: Page, guard: RequestGuard | None = None, watched: bool = False) -> None:
        """A scenario has a `guard`, since nobody has checked its actions. A script has none, and answers dialogs."""
        self.visit, self.page, self._guard, self._watched = visit, page, guard, watched
        self.observer = StepObserver(visit, page.selector, styled=bool(guard) and visit.browser_side.extras.styles)
        self.steps: list[Step] = []
        self.page_controls: PageControls | None = None
        """What can be done next. None once the scenario cannot go on."""
        self._failure = Trace()
        """A trace without steps, which says how this one ended."""
        self._step_seconds: list[float] = []
        self._step_points: list[Point | None] = []
        self._event_counts = [(0, 0)]
        """How many messages and requests there were at the start, and by the end of each step."""
        self._video_start = 0.0
        self._answer: str | None = None
        """To a dialog of the step that is under way. None dismisses it."""
        self._asked = ""
        if guard:
            # Every witness is filmed, so that is its round in real time.
            visit.in_real_time = watched
            visit.listen("dialog", self._answer_dialog)

    async def load(self, video: Path | None = None, may_be_missing: bool = False) -> None:
        """Loads the page as the first step, and lists its controls. With `may_be_missing`, a 404 page will do."""
        try:
            loaded = await self._load_page()
            if loaded.outcome == "ok" or (may_be_missing and self.visit.status in MISSING):
                await self.end_step("Load the page", wait=False)
                await self.start_video(video)
                await self._list_controls()
                return
        except PAGE_ERRORS as error:
            loaded = LoadResult.after(error, self.visit)
        self.steps.clear()
        self.fail("unloaded", loaded.problem)

    async def _load_page(self) -> LoadResult:
        try:
            async with self._allowing_writes(True):
                return await load_page(self.visit, self.page)
        except Error as error:
            if self.visit.status not in MISSING:
                raise
            # For a 404 with no body the navigation fails, and the browser shows a page of its own.
            await settle(self.visit, cap=MAX_SETTLE_SECONDS)
            return LoadResult.after(error, self.visit)

    async def adopt(self, controls: list[Control]) -> list[int | None]:
        """Lists the other side's controls here too, where this page has their elements. See `adopt_elements`."""
        if not controls or not self.page_controls:
            return [None] * len(controls)
        try:
            indexes = await adopt_elements(self.observer.tab, [control.target for control in controls])
        except PAGE_ERRORS:
            return [-1] * len(controls)
        pairs = zip(controls, indexes, strict=True)
        adopted = [one.model_copy(update={"point": None}) for one, index in pairs if index is not None and index >= 0]
        self.page_controls = self.page_controls.model_copy(update={"controls": self.page_controls.controls + adopted})
        return indexes

    def amend_step(self, **fields: object) -> None:
        """Sets fields of the last step."""
        self.steps[-1] = self.steps[-1].model_copy(update=fields)

    async def find_violations(self) -> list[Violation]:
        """Runs axe on the page as the last step left it. If that fails, the trace says so."""
        tab, snapshot = self.observer.tab, self.steps[-1].snapshot
        try:
            selector = self.page.selector if tab is self.visit else None
            return await find_step_violations(tab, selector, snapshot) if snapshot else []
        except PAGE_ERRORS:
            text = f"axe failed after: {self.steps[-1].action}"
            self.observer.dropped[text] = Remark(category="a11y", text=text)
            return []

    async def take_picture(self, file: Path) -> None:
        """Saves what the window shows, without what the config hides. If that fails, there is no file."""
        tab, config = self.observer.tab.page, self.visit.browser_side.config
        with suppress(*PAGE_ERRORS):
            masks = [tab.locator(selector) for selector in (*config.ignore.selectors, *config.mask)]
            await tab.screenshot(path=file, mask=masks, scale="css", timeout=ANSWER_SECONDS * 1000)

    async def locate(self, indexes: Sequence[int]) -> list[Point] | None:
        """Returns where the mouse reaches these listed controls, scrolling to the first if need be.

        None if one of them is covered or out of view then.
        """
        if not self.page_controls:
            return None
        points = [self.page_controls.controls[index].point for index in indexes]
        if not all(points):
            with suppress(*PAGE_ERRORS):
                first, *others = (ControlInput(self.observer.tab, index) for index in indexes)
                if self._video_start and await first.locate(scrolls=True):
                    # The report marks the control on a frame from just before the step, which must show the scroll.
                    await asyncio.sleep(WATCHING_SECONDS)
                points = [await first.locate(scrolls=True), *[await other.locate(scrolls=False) for other in others]]
        return [point for point in points if point] if all(points) else None

    async def play(self, action: Action, words: str, indexes: Sequence[int], points: Sequence[Point]) -> None:
        """Performs an action and records it as a step. `indexes` and `points` are those of its controls."""
        steps, requests = len(self.steps), len(self.visit.traffic.entries)
        self.page_controls, self._answer, self._asked = None, action.answer if action.accepts else None, ""
        if self._video_start:
            self._step_points.append(points[0] if points and self.observer.tab is self.visit else None)
        try:
            tab = self.observer.tab
            await self.begin_step(tab.page)
            try:
                async with self._allowing_writes(isinstance(action, InjectFault)):
                    await action.perform(ControlInput(tab, indexes[0] if indexes else 0, *points))
                    await self._let_settle(tab)
            except Error:
                if tab is self.visit or not await _wait_if_closing(tab):
                    raise
            if tab is not self.visit:
                await _wait_if_closing(tab)
            await self.end_step(words, wait=len(self.visit.traffic.entries) > requests)
            await self._list_controls()
        except PAGE_ERRORS as error:
            if self.visit.crashed or isinstance(error, TimeoutError):
                self.fail("crashed" if self.visit.crashed else "hung")
            else:
                self.fail("failed", str(error))
            if len(self.steps) == steps:
                self.skip_step(words)

    async def _let_settle(self, tab: Visit) -> None:
        # Most steps are over at once, and sleeping through the quiet is cheaper than asking twice.
        await asyncio.sleep(QUIET_SECONDS)
        await settle(tab, quiet=0, cap=MAX_SETTLE_SECONDS)
        await end_stale_hover(tab)

    def take_reach(self) -> Reach:
        """Returns what the last step ran, or the load if there was none."""
        return meter.take_reach(self.visit) if (meter := self.visit.browser_side.meter) else Reach()

    @property
    def effect(self) -> Effect:
        """What the last action did. Moving the focus counts as nothing."""
        before, after = [self.steps[0], *self.steps][-2:]
        if not after.url:
            return Effect.NONE
        if len({(step.url, step.snapshot and step.snapshot.xml) for step in (before, after)}) > 1:
            return Effect.SEEN
        if len({str(step.records.get("motion", {}).get("canvases")) for step in (before, after)}) > 1:
            return Effect.SEEN
        if after.records.get("effects", {}).get("effects"):
            return Effect.UNSEEN
        return Effect.UNSEEN if after.messages or any(not call.polled for call in after.requests) else Effect.NONE

    async def start_video(self, file: Path | None) -> None:
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)
            await self.visit.page.screencast.start(path=file, size=self.visit.page.viewport_size)
            self._video_start = time.monotonic()

    def mark_video(self, moment: float) -> None:
        """Notes that a step began at this moment of the monotonic clock."""
        if self._video_start:
            self._step_seconds.append(round(moment - self._video_start, 2))

    async def begin_step(self, tab: BrowserTab) -> None:
        self.mark_video(time.monotonic())
        await self.observer.expect_action(tab)

    async def end_step(
        self, words: str, source: Source | None = None, emitted: Sequence[str] = (), *, wait: bool = True
    ) -> None:
        """Records what the action led to. If the page hangs or crashes, that is recorded and the error is raised."""
        visit, seen, behind = self.visit, Sample(), None
        try:
            seen = await self.observer.read_front_tab(wait)
            behind = await self.observer.read_tab_behind()
        finally:
            visit.traffic.loading = False
            self._event_counts.append(visit.event_counts)
            url = visit.scrubber.url(self.observer.tab.page.url)
            step = Step(action=words, source=source, url=url, emitted=list(emitted), behind=behind)
            self.steps.append(step.model_copy(update={"snapshot": seen.snapshot, "records": seen.records}))
        ran = await visit.changed_lines(seen.snapshot if self.observer.tab is visit else None)
        step = await self._with_events(len(self.steps) - 1)
        self.steps[-1] = step.model_copy(update={"ran": ran, "faulted": bool(visit.api.fault)})

    def skip_step(self, words: str, source: Source | None = None, emitted: Sequence[str] = ()) -> None:
        """Records an action without reading the page. What it led to counts for the next step that is read."""
        self._event_counts.append(self._event_counts[-1])
        self.steps.append(Step(action=words, source=source, emitted=list(emitted)))

    def fail(self, ending: TraceEnding, problem: str = "", source: Source | None = None) -> None:
        self._failure = Trace(ending=ending, problem=problem, problem_source=source)

    async def finish(self) -> Trace:
        """Ends the video and returns the trace, with the answers that came late and without the secrets learnt late."""
        if self._video_start:
            with suppress(*PAGE_ERRORS):
                await asyncio.wait_for(self.visit.page.screencast.stop(), MAX_VIDEO_SAVE_SECONDS)
        scrub = cache(self.visit.scrubber.text)
        steps = [self._cleaned(await self._with_events(number), scrub) for number in range(len(self.steps))]
        return Trace(
            steps=steps,
            ending=self._failure.ending if steps else "unloaded",
            problem=scrub(self._failure.problem),
            problem_source=self._failure.problem_source,
            notes=list(self.observer.notes.values()),
            dropped=[*self.observer.dropped.values(), *list_dropped(self.visit)],
            step_seconds=self._step_seconds,
            step_points=self._step_points,
        )

    async def _with_events(self, number: int) -> Step:
        """Returns a step with its console messages and requests, as they stand now."""
        events = await read_events(self.visit, *self._event_counts[number : number + 2])
        return self.steps[number].model_copy(update={"messages": events.messages, "requests": events.requests})

    def _cleaned(self, step: Step, scrub: Callable[[str], str]) -> Step:
        """Returns a step without secrets, and without the errors that came of our holding a request back."""
        scrubber = self.visit.scrubber
        cleaned: dict[str, object] = {
            # A scenario's made-up password is no secret, and one side alone may have taken it for one.
            "action": step.action if self._guard else scrub(step.action),
            "url": step.url and scrubber.url(step.url),
            "records": _scrub_strings(step.records, scrub),
            "emitted": _scrub_strings(step.emitted, scrub),
            "snapshot": step.snapshot and step.snapshot.model_copy(update={"xml": scrubber.xml(step.snapshot.xml)}),
            "behind": step.behind and step.behind.model_copy(update={"xml": scrubber.xml(step.behind.xml)}),
        }
        cleaned["broken_texts"] = [one.model_copy(update={"text": scrub(one.text)}) for one in step.broken_texts]
        if self._guard and not step.faulted:
            cleaned["messages"] = without_held_errors(step.messages, step.requests)
        return step.model_copy(update=cleaned)

    @asynccontextmanager
    async def _allowing_writes(self, is_load: bool) -> AsyncIterator[None]:
        """Lets the page write while it loads, if it is one that the user listed."""
        guard = self._guard if is_load else None
        if guard:
            guard.policy.keep_open(self.page.url)
        if not guard or not guard.policy.is_listed(self.page.url):
            yield
            return
        with guard.loading(await self.visit.frame_id()):
            yield
        await asyncio.gather(*map(guard.mute_worker, self.visit.page.workers + self.visit.context.service_workers))

    async def _list_controls(self) -> None:
        if self._watched:
            await asyncio.sleep(WATCHING_SECONDS)
        tab, is_popup = self.observer.tab, self.observer.tab is not self.visit
        if tab.page.url.startswith("chrome-error:") and tab.status in MISSING:
            # The other side may have this page.
            self.page_controls = PageControls()
        # A scenario ends at an error page, whose controls are the browser's or a debugger's.
        if tab.page.is_closed() or not tab.page.url.startswith("http") or (tab.status or 0) >= 500:
            return
        await read_links(tab)
        listed = await list_controls(tab, None if is_popup else self.page.selector, is_popup)
        effects = BrowserEffects.model_validate(self.steps[-1].records.get("effects", {})).effects
        downloads = (one for one in effects if one.kind == "download" and len(one.content) <= MAX_UPLOAD_CHARACTERS)
        self.page_controls = listed.model_copy(
            update={
                "asked": self._asked,
                "file_picker": next((one.content for one in effects if one.kind == "file picker"), None),
                # Of a file that is not text, only a checksum was kept.
                "downloads": [File(name=one.name, content=one.content) for one in downloads if one.is_text],
            }
        )
        self.amend_step(reach=listed.reach)

    async def _answer_dialog(self, dialog: Dialog) -> None:
        asks = dialog.type in ("confirm", "prompt")
        self._asked = dialog.type if asks else self._asked
        with suppress(Error):
            await (dialog.dismiss() if asks and self._answer is None else dialog.accept(self._answer))


async def _wait_if_closing(popup: Visit) -> bool:
    """Waits for the end of a popup that the last action has closed. Returns whether it has."""
    with suppress(Error):
        if not await popup.evaluate("window.closed"):
            return False
    with suppress(Error):
        if not popup.page.is_closed():
            await popup.page.wait_for_event("close", timeout=CLOSING_MS)
    return popup.page.is_closed()


def _scrub_strings(value: Any, scrub: Callable[[str], str]) -> Any:
    """Returns JSON data with each string in it scrubbed."""
    if isinstance(value, dict):
        return {key: _scrub_strings(inner, scrub) for key, inner in value.items()}
    if isinstance(value, list):
        return [_scrub_strings(inner, scrub) for inner in value]
    return scrub(value) if isinstance(value, str) else value
