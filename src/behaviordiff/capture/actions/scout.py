"""Plays a scenario on one side as quickly as it can, only to learn what runs. Nothing that it sees is compared."""

from collections.abc import Sequence
from contextlib import suppress

from playwright.async_api import Error

from behaviordiff.capture.actions.observer import MAX_SETTLE_SECONDS
from behaviordiff.capture.actions.player import Player
from behaviordiff.capture.driver.settle import settle
from behaviordiff.capture.driver.visit import Visit
from behaviordiff.capture.world.request_guard import RequestGuard
from behaviordiff.config.settings import Page
from behaviordiff.model.findings.finding import Source
from behaviordiff.model.observations import BrowserEffects
from behaviordiff.model.steps.scenario import Effect, PageControls
from behaviordiff.model.steps.trace import Step
from behaviordiff.scenarios.actions.base import Action
from behaviordiff.scenarios.moves import find_controls


class Scout(Player):
    """A player that takes no snapshot, runs short timers at once, and leaves the lines that ran uncounted."""

    def __init__(self, visit: Visit, page: Page, guard: RequestGuard | None = None) -> None:
        super().__init__(visit, page, guard)
        self.actions: list[Action] = []
        self._before: PageControls | None = None
        self._events_before = (0, 0)

    async def step(self, action: Action) -> bool:
        """Plays an action. Returns False if it cannot be taken."""
        if not self.page_controls or not action.is_possible(self.page_controls):
            return False
        if not (found := find_controls(action, self.page_controls.controls)):
            return False
        action, indexes = found
        if (points := await self.locate(indexes)) is None:
            return False
        self._before, self._events_before = self.page_controls, self.visit.event_counts
        await self.play(action, action.describe(), indexes, points)
        self.actions.append(action)
        return True

    @property
    def data_requests(self) -> set[str]:
        """The method and the path of each request for data that the last step made."""
        requests = [entry.request for entry in self.visit.traffic.entries.values()][self._events_before[1] :]
        return {
            f"{one.method} {one.url.partition('?')[0]}" for one in requests if one.resource_type in ("fetch", "xhr")
        }

    @property
    def effect(self) -> Effect:
        if len({one and (one.path, one.outline, one.digest) for one in (self._before, self.page_controls)}) > 1:
            return Effect.SEEN
        has_events = self.visit.event_counts != self._events_before or self.steps[-1].records["effects"]["effects"]
        return Effect.UNSEEN if has_events else Effect.NONE

    async def end_step(
        self, words: str, source: Source | None = None, emitted: Sequence[str] = (), *, wait: bool = True
    ) -> None:
        meter, (effects, _) = self.visit.browser_side.meter, await self.visit.effects.take()
        self.visit.traffic.loading = False
        if meter:
            await meter.look(self.visit)
        records = {"effects": BrowserEffects(effects=effects).model_dump()}
        self.steps.append(Step(action=words, records=records))

    def skip_step(self, words: str, source: Source | None = None, emitted: Sequence[str] = ()) -> None:
        self.steps.append(Step(action=words, records={"effects": {"effects": []}}))

    async def _let_settle(self, tab: Visit) -> None:
        # A navigation may take the document away.
        with suppress(Error):
            await tab.activity("skip")
        await settle(tab, quiet=0, cap=MAX_SETTLE_SECONDS)
