"""Plays a user's flow or test on one side. The script performs each action, and the player records it."""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from playwright.async_api import Error

from behaviordiff.capture.actions.player import Player
from behaviordiff.capture.driver.devtools import stop_script
from behaviordiff.capture.driver.loading import LoadResult, load_page
from behaviordiff.capture.driver.visit import PAGE_ERRORS, BrowserSide, ScriptError, Visit, open_visit
from behaviordiff.capture.flows.channel import Channel, ScriptLostError, ScriptMessage
from behaviordiff.capture.flows.workers import FlowWorkers
from behaviordiff.capture.page import observe
from behaviordiff.config.settings import Page, Viewport
from behaviordiff.model.findings.finding import Remark
from behaviordiff.model.sample import Sample
from behaviordiff.model.signals import Signal
from behaviordiff.model.steps.flow_runs import FlowRun
from behaviordiff.model.steps.trace import Step, Trace
from behaviordiff.redaction.names import SECRET_NAME
from behaviordiff.redaction.redactor import without_words

TIMEOUTS = {"timeoutMs": 10_000, "navigationTimeoutMs": 20_000}
"""They are short, since a broken flow waits that long in each confirming run."""
MAX_ACTIONS = 200
LAST_FRAME_SECONDS = 0.3
HURRIED = "The flow failed when it was paused between actions, so its steps were compared as one."


@asynccontextmanager
async def open_playback(
    workers: FlowWorkers,
    side: BrowserSide,
    page: Page,
    viewport: Viewport,
    number: int,
    *,
    signed_in: bool,
    measure: bool = False,
    hurried: bool = False,
) -> AsyncIterator["ScriptPlayback"]:
    """Yields a playback for one flow, in a new context with the clock and the random values of round `number`."""
    visiting = open_visit(side, viewport, number, signed_in=signed_in, hold=False, sizes_scripts=False, measure=measure)
    # The script's routes live in the worker, which is therefore kept until the page has closed.
    async with workers.borrow() as worker, visiting as visit:
        yield ScriptPlayback(visit, worker, page, hurried=hurried)


class ScriptPlayback:
    """Pauses a script before each of its actions, so that the player can record the one before."""

    def __init__(
        self, visit: Visit, channel: Channel, page: Page, *, hurried: bool = False, is_test: bool = False
    ) -> None:
        """A `hurried` script is not kept waiting, and only its last step is read. A test loads its own pages."""
        self._player = Player(visit, page)
        self.visit, self._channel, self._page, self._hurried, self._is_test = visit, channel, page, hurried, is_test
        self._typed: set[str] = set()
        self._passwords: set[str] = set()
        self._emitted_first: list[str] = []
        self._action: ScriptMessage | None = None
        """The action under way, which is recorded when the script is about to take the next."""

    async def play(self, name: str, video: Path | None = None, *, must_load: bool = True) -> Trace:
        """Runs the script to its end, and returns its trace."""
        player = self._player
        self.visit.name_play(f"flow {name}")
        try:
            message = ScriptMessage(kind="ready") if self._is_test else await self._hand_tab_over(name)
            await player.start_video(video)
            if message.kind == "ready":
                await self._record_actions(name, must_load)
            elif message.error:
                player.fail("failed", message.error, message.source)
        except ScriptLostError as error:
            player.fail(error.ending, str(error))
            with suppress(*PAGE_ERRORS):
                if self._action:
                    await player.end_step(self._action.action, self._action.source, wait=False)
        except PAGE_ERRORS as error:
            loaded = LoadResult.after(error, player.observer.tab)
            problem = "stopped responding" if isinstance(error, TimeoutError) else loaded.problem
            player.fail("crashed" if loaded.outcome == "crashed" else "hung", f"the page {problem}")
            # The video cannot be finished while the page's script spins.
            with suppress(*PAGE_ERRORS):
                await stop_script(player.observer.tab)
        if video:
            await asyncio.sleep(LAST_FRAME_SECONDS)
        if player.steps:
            player.steps[0] = player.steps[0].model_copy(update={"emitted": self._emitted_first})
        trace = await player.finish()
        steps = [_without_passwords(step, self._passwords) for step in trace.steps]
        notes = [*trace.notes, Remark(category="interaction", text=HURRIED)] if self._hurried else trace.notes
        # Playwright's errors quote what was typed, even where no field was found for it.
        problem = without_words(trace.problem, self._typed)
        return trace.model_copy(update={"steps": steps, "notes": notes, "problem": problem})

    async def capture_end(self, trace: Trace, signals: Iterable[Signal] = ()) -> FlowRun:
        """Adds to a trace the page as the script left it, hover and focus too. A failed script gets no `signals`."""
        tab = self._player.observer.tab
        if not trace.steps or not trace.steps[-1].snapshot:
            return FlowRun(trace, Sample(outcome="failed", problem="could not be read"))
        try:
            sample, png = await observe(tab, self._page, LoadResult(), signals if trace.ending == "done" else ())
        except PAGE_ERRORS as error:
            loaded = LoadResult.after(error, tab)
            return FlowRun(trace, Sample(outcome=loaded.outcome, problem=self.visit.scrubber.text(loaded.problem)))
        # The trace has the messages and requests, step by step.
        return FlowRun(trace, sample.model_copy(update={"messages": [], "requests": []}), png)

    async def _hand_tab_over(self, name: str) -> ScriptMessage:
        """Tells the worker which flow to run, and in which tab. It finds the tab by a unique address."""
        marker = f"about:blank#{uuid.uuid4().hex}"
        await self.visit.page.goto(marker)
        return await self._channel.ask(marker=marker, name=name, secretName=SECRET_NAME, **TIMEOUTS)

    async def _record_actions(self, name: str, must_load: bool) -> None:
        player = self._player
        loaded = LoadResult() if self._is_test else await load_page(self.visit, self._page)
        if loaded.outcome != "ok" and must_load:
            player.fail("unloaded", f"the page {loaded.problem}")
            return
        await player.end_step(f"open {self._page.url}", wait=False)
        started = time.monotonic()
        message = await self._channel.ask()
        if message.kind != "pause" and not message.error:
            # A script may do all its work with `evaluate`.
            player.mark_video(started)
            await player.end_step(f"run {name}", emitted=message.emitted)
            return
        self._emitted_first = message.emitted
        while message.kind == "pause":
            if len(player.steps) > MAX_ACTIONS:
                player.fail("hung", f"the script was ended after {MAX_ACTIONS} actions")
                return
            action = self._action = await self._channel.ask()
            await self._begin_action(action)
            message = await self._channel.ask()
            self._action = None
            if self._hurried and message.kind == "pause":
                player.skip_step(action.action, action.source, message.emitted)
            else:
                await player.end_step(action.action, action.source, message.emitted)
        if message.error:
            player.fail("failed", message.error, message.source)

    async def _begin_action(self, action: ScriptMessage) -> None:
        if action.typed:
            self._typed.add(action.typed)
            if action.password:
                self._passwords.add(action.typed)
                self.visit.scrubber.learn(action.typed)
        tabs = dict(enumerate(self.visit.context.pages))
        # A navigation may be under way, which the action itself will wait for.
        with suppress(Error, ScriptError):
            await self._player.begin_step(tabs.get(action.tab, self._player.observer.tab.page))


def _without_passwords(step: Step, passwords: set[str]) -> Step:
    """Hides passwords in what a step sent and logged. The scrubber leaves short ones, which may be any word."""
    if not passwords:
        return step
    requests = [
        one.model_copy(update={"body": one.body and without_words(one.body, passwords)}) for one in step.requests
    ]
    messages = [one.model_copy(update={"text": without_words(one.text, passwords)}) for one in step.messages]
    emitted = [without_words(value, passwords) for value in step.emitted]
    return step.model_copy(update={"requests": requests, "messages": messages, "emitted": emitted})
