"""Plays scenarios on the pull request alone, several at once, until one is worth comparing."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from behaviordiff.capture.actions.scout import Scout
from behaviordiff.capture.actions.tab import Tab
from behaviordiff.changes.coverage.functions import Reach
from behaviordiff.model.steps.scenario import Control
from behaviordiff.sampling.explore.generating import Goal, extend_scenario
from behaviordiff.scenarios.actions.base import Scenario
from behaviordiff.scenarios.walk import Walk
from behaviordiff.search.queue import Budget
from behaviordiff.workspace.workspace import Workspace

SCOUTING_SHARE, GRACE_SECONDS = 0.6, 5
"""Of the time after those seconds, while changed lines are left. The rest goes to comparing those that have run."""
MAX_TRIES_OF_A_PLACE = 3
STEPS_FOR_A_TAB = 8
UNSTEERED_EVERY = 4
"""The data that changed lines need may come from a control that is far from them."""
SHORT_STEPS, MAX_QUICK_FINDS = 3, 2
"""After so many finds in so few steps, scouts would save no time on the way to those lines."""


@dataclass(frozen=True)
class Find:
    """The steps that a comparison starts with."""

    steps: Scenario
    goes_on: bool = True
    """False if they only make a request, which is compared so that it can then be made to fail."""


class Scouts:
    def __init__(self, workspace: Workspace, tabs: list[Tab], budget: Budget) -> None:
        self._workspace, self._tabs, self._budget = workspace, tabs, budget
        self.scenarios = 0
        """How many ended with nothing worth comparing."""
        self._walks = self._steps = 0
        self._walking: list[asyncio.Task[None]] = []
        self._news = asyncio.Condition()
        self._busy, self._under_way = len(tabs), 0
        """How many scouts are not resting, and how many are within a scenario."""
        self._failure: Exception | None = None
        self.skipped: set[tuple[str, str]] = set()
        self._finds: list[Find] = []
        self._quick_finds = 0
        self._requests: set[str] = set()
        self._tries: Counter[Hashable] = Counter()
        """How often each changed place was handed on for comparing before it counted as run."""
        self._began = time.monotonic()
        self._seconds = 0.0
        """Spent on scouting, without the search that is under way."""
        self._search_began: float | None = None

    @property
    def have_had_their_share(self) -> bool:
        now = time.monotonic()
        seconds = self._seconds + (now - self._search_began if self._search_began else 0)
        return seconds >= SCOUTING_SHARE * (now - self._began) - GRACE_SECONDS

    @property
    def are_under_way(self) -> bool:
        return bool(self._finds or self._under_way)

    def are_needed(self, goal: Goal) -> bool:
        if self._finds or goal.explorer.exhausted:
            return True
        return self._quick_finds < MAX_QUICK_FINDS or not self._wants_repeats(goal)

    async def search(self, goal: Goal) -> Find | None:
        """Returns steps to compare, or None once the time is up or nothing new is left to try."""
        if not self._finds:
            self._search_began = time.monotonic()
            if not self._walking:
                self._walking = [asyncio.create_task(self._keep_scouting(*one, goal)) for one in enumerate(self._tabs)]
            async with self._news:
                self._news.notify_all()
                while self._busy or (not self._finds and self._can_go_on(goal)):
                    # Nobody announces that the time is up.
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._news.wait(), 1)
            self._seconds += time.monotonic() - self._search_began
            self._search_began = None
        if self._failure:
            raise self._failure
        return self._finds.pop(0) if self._finds else None

    async def close(self) -> None:
        for task in self._walking:
            task.cancel()
        await asyncio.gather(*self._walking, return_exceptions=True)
        await asyncio.gather(*(tab.close() for tab in self._tabs))

    def _can_go_on(self, goal: Goal) -> bool:
        return not (self._failure or self._budget.is_spent or (goal.explorer.exhausted and not self._under_way))

    async def _keep_scouting(self, number: int, tab: Tab, goal: Goal) -> None:
        try:
            while True:
                # Most changes are near, and further tabs would only cost their loads.
                await self._wait_until(lambda: not goal.explorer.exhausted and self._steps >= number * STEPS_FOR_A_TAB)
                async with tab.play(Scout) as scout:
                    await self._take_steps(scout, goal)
        except Exception as error:
            self._failure = error
            await self._wait_until(lambda: False)

    async def _wait_until(self, is_ready: Callable[[], bool]) -> None:
        """Rests a scout while a find is compared. It then goes on where it was, which spares it a load."""
        async with self._news:
            self._busy -= 1
            self._news.notify_all()
            await self._news.wait_for(
                lambda: self._search_began is not None and not self._finds and not self._budget.is_spent and is_ready()
            )
            self._busy += 1

    async def _take_steps(self, scout: Scout, goal: Goal) -> None:
        walk, has_found = Walk(goal.explorer), False
        self._walks += 1
        if self._walks % UNSTEERED_EVERY == 0:
            goal = replace(goal, score_control=partial(_score_links_alone, goal))

        async def after_step(actions: Scenario, reach: Reach) -> bool:
            nonlocal has_found
            self._steps += 1
            self._workspace.corpus.add(scout.page.url, actions, reach.advanced)
            if find := self._judge(scout, walk, reach, goal):
                self._finds.append(find)
                has_found = True
            elif scout.page_controls:
                self.skipped.update(scout.page_controls.skipped)
            await self._wait_until(lambda: True)
            return False

        self._under_way += 1
        await scout.load()
        await extend_scenario(scout, walk, goal, self._budget, after_step)
        self._under_way -= 1
        self.scenarios += not has_found

    def _judge(self, scout: Scout, walk: Walk, reach: Reach, goal: Goal) -> Find | None:
        """Returns what is worth comparing of a scout's steps so far."""
        steps, meter = tuple(scout.actions), self._workspace.meter
        assert meter
        counted = meter.tracker.total.ran
        fresh = [one for one in reach.changed if one[1] not in counted.get(one[0], ())]
        if fresh := [one for one in fresh if self._tries[one] < MAX_TRIES_OF_A_PLACE]:
            is_first = any(not self._tries[one] for one in fresh)
            self._tries.update(fresh)
            return Find(walk.shortest if is_first else steps)
        if not scout.page_controls:
            return Find(steps)
        if self._finds or not self._wants_repeats(goal):
            return None
        if any(place < len(file.changed) for file, place in reach.changed):
            # What changed lines do at the load may show at any step.
            self._quick_finds = self._quick_finds + 1 if len(steps) <= SHORT_STEPS else 0
            self._quick_finds = self._quick_finds if steps else MAX_QUICK_FINDS
            return Find(steps)
        requests, self._requests = scout.data_requests - self._requests, self._requests | scout.data_requests
        return Find(walk.shortest, goes_on=False) if requests and steps else None

    def _wants_repeats(self, goal: Goal) -> bool:
        """Whether it is time to compare lines that have run already."""
        return goal.wants_variations() or self.have_had_their_share


def _score_links_alone(goal: Goal, control: Control) -> float | None:
    return goal.score_control(control) if control.leaves else None
