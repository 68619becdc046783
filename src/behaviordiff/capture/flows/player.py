"""Plays one export of the interactions file on one side, and records it."""

import asyncio
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from playwright.async_api import Error

from behaviordiff.capture.actions.steps import StepRecorder
from behaviordiff.capture.driver.devtools import stop_script
from behaviordiff.capture.driver.loading import LoadResult, load_page
from behaviordiff.capture.driver.visit import PAGE_ERRORS, ScriptError, Visit
from behaviordiff.capture.flows.workers import Channel, WorkerLostError, WorkerMessage
from behaviordiff.capture.page import observe
from behaviordiff.config.settings import Page
from behaviordiff.model.findings.finding import Remark, Source
from behaviordiff.model.sample import Sample
from behaviordiff.model.signals import Signal
from behaviordiff.model.steps.trace import Step, Trace, TraceEnding
from behaviordiff.redaction.names import SECRET_NAME
from behaviordiff.redaction.redactor import without_words

ACTION_TIMEOUT_MS = 10_000
"""A flow that is broken waits this long in each confirming run."""
NAVIGATION_TIMEOUT_MS = 20_000
MOST_STEPS = 200
LAST_FRAME_SECONDS = 0.3
HURRIED = "The flow failed when it was paused between actions, so its steps were compared as one."


@dataclass(frozen=True)
class _FlowEnding:
    """How a flow ended, and where in the script if it failed."""

    ending: TraceEnding = "done"
    problem: str = ""
    source: Source | None = None


class FlowPlayer:
    """Plays one flow on one side. Call `play`, then `end_state` if it is wanted."""

    def __init__(
        self, visit: Visit, worker: Channel, page: Page, *, hurried: bool = False, under_way: bool = False
    ) -> None:
        """A `hurried` script is not paused for the page to settle, and only its last step is observed.

        One that is `under_way` has its tab already, and loads its pages itself.
        """
        self.visit, self.worker, self.page, self.hurried, self.under_way = visit, worker, page, hurried, under_way
        self.recorder = StepRecorder(visit, page.selector)
        self._typed: set[str] = set()
        self._passwords: set[str] = set()
        self._emitted_first: list[str] = []
        self._action: WorkerMessage | None = None
        """The action under way. Its step is recorded when the script is about to take the next."""
        self._starts: list[float] = []

    async def play(self, name: str, video: Path | None, *, must_load: bool = True) -> Trace:
        began = time.monotonic()
        self.visit.name_play(f"flow {name}")
        try:
            message = WorkerMessage(kind="ready") if self.under_way else await self._attach(name)
            if video:
                video.parent.mkdir(parents=True, exist_ok=True)
                await self.visit.page.screencast.start(path=video, size=self.visit.page.viewport_size)
                began = time.monotonic()
            end = await self._follow(name, must_load) if message.kind == "ready" else _ending(message)
        except WorkerLostError as error:
            end = _FlowEnding(error.ending, str(error))
            with suppress(*PAGE_ERRORS):
                await self._record([], wait=False)
        except PAGE_ERRORS as error:
            loaded = LoadResult.after(error, self.recorder.tab)
            problem = "stopped responding" if isinstance(error, TimeoutError) else loaded.problem
            end = _FlowEnding("crashed" if loaded.outcome == "crashed" else "hung", f"the page {problem}")
            # The video cannot be finished while the page's script spins.
            with suppress(*PAGE_ERRORS):
                await stop_script(self.recorder.tab)
        if video:
            await asyncio.sleep(LAST_FRAME_SECONDS)
            with suppress(*PAGE_ERRORS):
                await asyncio.wait_for(self.visit.page.screencast.stop(), 30)
        trace = await self.recorder.trace(end.ending if self.recorder.steps else "unloaded", end.problem, end.source)
        seconds = [round(start - began, 2) for start in self._starts] if video else []
        steps = [step.model_copy(update={"emitted": self._emitted_first}) for step in trace.steps[:1]] + trace.steps[1:]
        steps = [_without_passwords(step, self._passwords) for step in steps]
        # Playwright's errors quote what was typed, even where no field was found for it.
        problem = without_words(trace.problem, self._typed)
        notes = trace.notes + [Remark(category="interaction", text=HURRIED)] * self.hurried
        return trace.model_copy(update={"steps": steps, "notes": notes, "problem": problem, "step_seconds": seconds})

    async def end_state(self, signals: Iterable[Signal] = ()) -> tuple[Sample, bytes | None]:
        """The page as the flow left it. Nothing scrolls or takes the focus, so hover and open menus stay."""
        if not self.recorder.steps or not self.recorder.steps[-1].snapshot:
            return Sample(outcome="failed", problem="could not be read"), None
        try:
            sample, png = await observe(self.recorder.tab, self.page, LoadResult(), signals)
        except PAGE_ERRORS as error:
            loaded = LoadResult.after(error, self.recorder.tab)
            return Sample(outcome=loaded.outcome, problem=self.visit.scrubber.text(loaded.problem)), None
        # The trace has these, step by step.
        return sample.model_copy(update={"messages": [], "requests": []}), png

    async def _attach(self, name: str) -> WorkerMessage:
        marker = f"about:blank#{uuid.uuid4().hex}"
        await self.visit.page.goto(marker)
        return await self.worker.ask(
            marker=marker,
            name=name,
            timeoutMs=ACTION_TIMEOUT_MS,
            navigationTimeoutMs=NAVIGATION_TIMEOUT_MS,
            secretName=SECRET_NAME,
        )

    async def _follow(self, name: str, must_load: bool) -> _FlowEnding:
        loaded = LoadResult() if self.under_way else await load_page(self.visit, self.page)
        if loaded.outcome != "ok" and must_load:
            return _FlowEnding("unloaded", f"the page {loaded.problem}")
        await self.recorder.observe(f"open {self.page.url}", wait=False)
        started = time.monotonic()
        while (message := await self.worker.ask()).kind == "pause":
            if self.hurried and self._action:
                self.recorder.skip(self._action.action, self._action.source, message.emitted)
                self._action = None
            else:
                await self._record(message.emitted)
            if len(self.recorder.steps) > MOST_STEPS:
                return _FlowEnding("hung", f"the script was ended after {MOST_STEPS} actions")
            await self._begin(await self.worker.ask())
        if not self._starts and not message.error:
            # A script may do all its work with `evaluate`.
            self._action, self._starts = WorkerMessage(kind="action", action=f"run {name}"), [started]
        await self._record(message.emitted)
        return _ending(message)

    async def _begin(self, action: WorkerMessage) -> None:
        self._action = action
        if action.typed:
            self._typed.add(action.typed)
            if action.password:
                self._passwords.add(action.typed)
                self.visit.scrubber.learn(action.typed)
        tabs = self.visit.context.pages
        # A navigation may be under way, which the action itself will wait for.
        with suppress(Error, ScriptError):
            await self.recorder.begin(tabs[action.tab] if 0 <= action.tab < len(tabs) else self.recorder.tab.page)
        self._starts.append(time.monotonic())

    async def _record(self, emitted: list[str], *, wait: bool = True) -> None:
        action, self._action = self._action, None
        if action:
            await self.recorder.observe(action.action, action.source, emitted, wait=wait)
        elif not self._starts:
            self._emitted_first += map(self.visit.scrubber.text, emitted)


def _ending(message: WorkerMessage) -> _FlowEnding:
    return _FlowEnding("failed", message.error, message.source) if message.error else _FlowEnding()


def _without_passwords(step: Step, passwords: set[str]) -> Step:
    """The scrubber leaves a short password alone, as it may be any word of the page. It is hidden where it travels."""
    if not passwords:
        return step
    requests = [
        one.model_copy(update={"body": one.body and without_words(one.body, passwords)}) for one in step.requests
    ]
    messages = [one.model_copy(update={"text": without_words(one.text, passwords)}) for one in step.messages]
    emitted = [without_words(value, passwords) for value in step.emitted]
    return step.model_copy(update={"requests": requests, "messages": messages, "emitted": emitted})
