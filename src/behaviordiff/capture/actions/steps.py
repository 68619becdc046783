"""Records what each action in a visit leads to."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from playwright.async_api import Error, Page

from behaviordiff.capture.collectors.ignore_rules import apply_rules
from behaviordiff.capture.collectors.open_page import OpenPage
from behaviordiff.capture.collectors.snapshot import take_snapshot
from behaviordiff.capture.driver.settle import settle
from behaviordiff.capture.driver.visit import HORIZON_MS as LOAD_HORIZON_MS
from behaviordiff.capture.driver.visit import ScriptError, Visit
from behaviordiff.capture.page import collect, dropped, messages, watch
from behaviordiff.config import settings
from behaviordiff.model import signals
from behaviordiff.model.findings.finding import Remark, Source
from behaviordiff.model.observations.streams import Streams
from behaviordiff.model.sample import Sample, Snapshot
from behaviordiff.model.steps.trace import Step, Trace, TraceEnding

HORIZON_MS = 800
"""Timers that are due so soon after an action are waited for: a debounce is, and a toast's end is not."""
QUIET_SECONDS = 0.04
CAP_SECONDS = 5.0
ATTEMPTS = 3


class StepRecorder:
    """Records what the page shows, sends and logs after each action.

    Call `observe` once the page has loaded, then `begin` before and `observe` after each action, then `trace`.
    """

    def __init__(self, visit: Visit, selector: str | None = None, styled: bool = False) -> None:
        """With `styled`, snapshots have computed styles."""
        self.visit, self.selector, self.styled = visit, selector, styled
        self.tab = visit
        """The tab that was last observed."""
        self.steps: list[Step] = []
        self._tabs = {visit.page: visit}
        self._acted_on = visit.page
        self._ends: list[tuple[int, int]] = []
        """How many messages and requests there were by the end of each step."""
        self._notes: dict[str, Remark] = {}
        self._dropped: dict[str, Remark] = {}

    async def begin(self, page: Page | None = None) -> None:
        """Restart the timers' horizon. `page` is the tab that the action is for, if not the visit's own."""
        self._acted_on = page or self.visit.page
        if not self._acted_on.is_closed():
            # A mock API in a service worker delays its answers with the page's own timers.
            horizon_ms = LOAD_HORIZON_MS if self.visit.context.service_workers else HORIZON_MS
            await (await self._tab_of(self._acted_on)).begin(horizon_ms)

    async def observe(
        self, action: str, source: Source | None = None, emitted: Sequence[str] = (), *, wait: bool = True
    ) -> Step:
        """Record the state of the tab that the action was for, or of a popup that it opened.

        If the page hangs or crashes, the step is recorded without a snapshot and the error is raised.
        """
        seen, behind, acted_on = Sample(), None, self._acted_on
        try:
            seen = await self._look(wait)
            behind = await self._look_behind(acted_on)
        finally:
            self.visit.traffic.loading = False
            self._ends.append((len(self.visit.console.lines), len(self.visit.traffic.entries)))
            url = self.visit.scrubber.url(self.tab.page.url)
            step = Step(action=action, source=source, url=url, emitted=list(emitted), behind=behind)
            self.steps.append(step.model_copy(update={"snapshot": seen.snapshot, "records": seen.records}))
        ran = await self.visit.changed_lines(seen.snapshot if self.tab is self.visit else None)
        self.steps[-1] = (await self._with_events(len(self.steps) - 1)).model_copy(
            update={
                "ran": ran,
                "streams": Streams(sent=self.visit.payloads.take().sent),
                "faulted": bool(self.visit.api.fault),
            }
        )
        return self.steps[-1]

    def skip(self, action: str, source: Source | None = None, emitted: Sequence[str] = ()) -> None:
        """Record an action without a look at the page. What it led to counts for the next step that is observed."""
        self._ends.append(self._ends[-1])
        self.steps.append(Step(action=action, source=source, emitted=list(emitted)))

    async def trace(self, ending: TraceEnding = "done", problem: str = "", source: Source | None = None) -> Trace:
        """The steps so far, with the answers that came late, and without the secrets that were learnt late."""
        scrubber = self.visit.scrubber
        scrub = cache(scrubber.text)
        steps = []
        for number in range(len(self.steps)):
            step = await self._with_events(number)
            scrubbed = {
                "action": scrubber.text(step.action),
                "url": scrubber.url(step.url),
                "records": _scrubbed(step.records, scrub),
                "emitted": [scrubber.text(value) for value in step.emitted],
                "snapshot": step.snapshot and step.snapshot.model_copy(update={"xml": scrubber.xml(step.snapshot.xml)}),
                "behind": step.behind and step.behind.model_copy(update={"xml": scrubber.xml(step.behind.xml)}),
            }
            steps.append(step.model_copy(update=scrubbed))
        return Trace(
            steps=steps,
            ending=ending,
            problem=scrubber.text(problem),
            problem_source=source,
            notes=list(self._notes.values()),
            dropped=[*self._dropped.values(), *dropped(self.visit)],
        )

    async def _look(self, wait: bool) -> Sample:
        """The snapshot and the signals' records, or neither if no tab is left."""
        observed = [signal for signal in signals.SIGNALS if signal.after_steps and signal.name != "streams"]
        for attempt in range(1, ATTEMPTS + 1):
            if not (page := self._in_front()):
                break
            try:
                self.tab = await self._tab_of(page)
                if wait:
                    await settle(self.tab, quiet=QUIET_SECONDS, cap=CAP_SECONDS)
                if any(other not in self._tabs for other in self.visit.context.pages) and attempt < ATTEMPTS:
                    continue
                await watch(self.tab, observed)
                taken = await take_snapshot(self.tab, self.selector, looks=False, styled=self.styled)
                compared = settings.Page(url="/", name="/", selector=self.selector)
                opened = OpenPage(self.tab, compared, taken, is_step=True)
                seen = await collect(opened, observed, Sample(snapshot=taken.snapshot))
            except (Error, ScriptError):
                # Otherwise the tab closed, or a navigation took the document away.
                if self.tab.crashed or attempt == ATTEMPTS:
                    raise
                await asyncio.sleep(0.05)
            else:
                self._notes |= {note.text: note for note in taken.notes}
                self._dropped |= {remark.text: remark for remark in taken.dropped + opened.dropped}
                return seen
        return Sample()

    async def _look_behind(self, acted_on: Page) -> Snapshot | None:
        """None unless a popup has come in front of that tab."""
        if acted_on is self.tab.page or acted_on.is_closed():
            return None
        with suppress(Error, ScriptError):
            tab = await self._tab_of(acted_on)
            await settle(tab, quiet=QUIET_SECONDS, cap=CAP_SECONDS)
            return (await take_snapshot(tab, self.selector, looks=False, styled=self.styled)).snapshot
        return None

    def _in_front(self) -> Page | None:
        pages = self.visit.context.pages
        if opened := [page for page in pages if page not in self._tabs]:
            self._acted_on = opened[-1]
        return self._acted_on if self._acted_on in pages else next(reversed(pages), None)

    async def _tab_of(self, page: Page) -> Visit:
        for other in self.visit.context.pages:
            if other not in self._tabs:
                self._tabs[other] = await self.visit.beside(other)
        return self._tabs.get(page, self.visit)

    async def _with_events(self, number: int) -> Step:
        (first_message, first_request), (end_message, end_request) = [(0, 0), *self._ends][number : number + 2]
        events = Sample(
            messages=(await messages(self.visit, first_message))[: end_message - first_message],
            requests=(await self.visit.traffic.exchanges(first_request))[: end_request - first_request],
        )
        events = apply_rules(events, self.visit.browser_side.config.ignore)
        return self.steps[number].model_copy(update={"messages": events.messages, "requests": events.requests})


def _scrubbed(value: Any, scrub: Callable[[str], str]) -> Any:
    """JSON, with each string in it scrubbed."""
    if isinstance(value, dict):
        return {key: _scrubbed(inner, scrub) for key, inner in value.items()}
    if isinstance(value, list):
        return [_scrubbed(inner, scrub) for inner in value]
    return scrub(value) if isinstance(value, str) else value
