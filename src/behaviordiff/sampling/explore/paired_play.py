"""Takes each step on both sides at once, so that no scenario has to be played twice to be compared."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from behaviordiff.capture.actions.controls import count_late_timers
from behaviordiff.capture.actions.player import Player
from behaviordiff.capture.actions.tab import Tab
from behaviordiff.capture.driver.visit import PAGE_ERRORS
from behaviordiff.capture.world.request_guard import RequestGuard
from behaviordiff.config.settings import Page, Viewport
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.steps.scenario import Effect, PageControls
from behaviordiff.model.steps.trace import Trace
from behaviordiff.scenarios.actions.base import Action, Scenario
from behaviordiff.scenarios.targets import find_control, pair_controls
from behaviordiff.scenarios.values import has_untried_options
from behaviordiff.scenarios.wording import label
from behaviordiff.workspace.workspace import Workspace


@dataclass(frozen=True)
class PairedTraces:
    """What both sides did in one play of a scenario."""

    actions: Scenario
    """Those that were carried out, each with its control as it was found."""
    base: Trace
    pr: Trace
    idle: frozenset[int]
    """The places in `actions` of those that changed nothing."""

    @property
    def problem(self) -> str:
        """Why nothing could be played."""
        sides = zip(SIDES, (self.base, self.pr), strict=True)
        return next((f"on {side} the page {trace.problem}" for side, trace in sides if not trace.steps), "")


class PairedPlay:
    """A scenario that is under way on both sides."""

    def __init__(self, base: Player, pr: Player) -> None:
        self.base, self.pr = base, pr
        self.page_controls: PageControls | None = None
        """What can be done on both sides, in base's terms. None once the scenario cannot go on."""
        self.skipped: set[tuple[str, str]] = set()
        self.effect = Effect.NONE
        self._actions: list[Action] = []
        self._idle: set[int] = set()
        self._pairs: list[tuple[int, int]] = []

    async def load(self, videos: Mapping[Side, Path]) -> None:
        await asyncio.gather(self.base.load(videos.get("base")), self.pr.load(videos.get("pr")))
        self._pair()

    async def step(self, action: Action) -> bool:
        """False if one side or both have no such control within reach. Then nothing is done on either."""
        if not self.page_controls:
            return False
        # A control's name may be noise, and the words must be the same in every play.
        words = action.describe()
        places, points = (0, 0), [(0.0, 0.0), (0.0, 0.0)]
        if action.target:
            if not (control := find_control(action.target, action.use, self.page_controls.controls)):
                return False
            action = action.model_copy(update={"target": control.target})
            places = self._pairs[self.page_controls.controls.index(control)]
            old, new = await asyncio.gather(self.base.aim(places[0]), self.pr.aim(places[1]))
            if not old or not new:
                self.skipped |= {("base" if old else "pr", label(control.target))} if old or new else set()
                return False
            points = [old, new]
        elif not action.is_possible(self.page_controls):
            return False
        plays = zip((self.base, self.pr), places, points, strict=True)
        await asyncio.gather(*(play.play(action, words, place, point) for play, place, point in plays))
        self.effect = max(self.base.effect, self.pr.effect)
        if not self.effect:
            self._idle.add(len(self._actions))
        self._actions.append(action)
        self._pair()
        return True

    async def has_late_timers(self) -> bool:
        with suppress(*PAGE_ERRORS):
            return bool(self.page_controls) and any(
                [await count_late_timers(play.visit, fire=False) for play in (self.base, self.pr)]
            )
        return False

    async def finish(self) -> PairedTraces:
        traces = await asyncio.gather(self.base.finish(), self.pr.finish())
        if any(trace.ending == "failed" for trace in traces):
            # It was our look at the page that failed, which says nothing of the page.
            self.skipped.add(("unread", self._actions[-1].describe()))
            # A step with no URL was never taken. One that was keeps its messages and requests.
            if any(not one.steps[-1].url for one in traces) and all(one.ending in ("done", "failed") for one in traces):
                self._actions.pop()
            kept = len(self._actions) + 1
            base, pr = (
                one.model_copy(update={"steps": one.steps[:kept], "ending": one.ending.replace("failed", "done")})
                for one in traces
            )
            traces = base, pr
        return PairedTraces(tuple(self._actions), *traces, frozenset(self._idle))

    def _pair(self) -> None:
        old, new = self.base.page_controls, self.pr.page_controls
        if not old or not new:
            self.page_controls = None
            return
        pairs = pair_controls(old.controls, new.controls)
        self._pairs = list(pairs.items())
        for side, offer, paired in zip(SIDES, (old, new), (set(pairs), set(pairs.values())), strict=True):
            lone = [control for index, control in enumerate(offer.controls) if index not in paired]
            self.skipped |= {(side, label(control.target)) for control in lone if control.uses and control.point}
            self.skipped |= set(offer.skipped)
        # The changed lines are the pull request's, so its code says how near a control is to them.
        twins = ((old.controls[own], new.controls[twin]) for own, twin in pairs.items())
        controls = [own.model_copy(update={"listeners": twin.listeners, "owners": twin.owners}) for own, twin in twins]
        self.skipped |= {
            ("options", label(one.target)) for one in controls if one.entry and has_untried_options(one.entry)
        }
        both = {"controls": controls, "can_go_back": old.can_go_back and new.can_go_back}
        self.page_controls = old.model_copy(
            update=both | {"delays": old.delays + new.delays, "asked": old.asked or new.asked}
        )


class TabPair:
    """A tab on each side, for one scenario at a time."""

    def __init__(self, workspace: Workspace, page: Page, viewport: Viewport, guard: RequestGuard) -> None:
        self._state, self._may_write = workspace.data, bool(guard.writable)
        self._tabs = [Tab(workspace.sides[side], page, viewport, guard) for side in SIDES]

    @asynccontextmanager
    async def paired_play(
        self, fresh: int = 0, videos: Mapping[Side, Path] | None = None, watched: bool = False
    ) -> AsyncIterator[PairedPlay]:
        """With `fresh`, it takes place in new contexts, in the world of that number."""
        if self._may_write:
            await self._state.begin_play()
        async with AsyncExitStack() as stack:
            openings = (tab.fresh_play(fresh, watched or bool(videos)) if fresh else tab.play() for tab in self._tabs)
            paired_play = PairedPlay(*await asyncio.gather(*map(stack.enter_async_context, openings)))
            await paired_play.load(videos or {})
            yield paired_play

    async def replay(
        self, scenario: Scenario, fresh: int = 0, videos: Mapping[Side, Path] | None = None, watched: bool = False
    ) -> PairedTraces:
        """An action whose control is not there is left out."""
        async with self.paired_play(fresh, videos, watched) as paired_play:
            for action in scenario:
                await paired_play.step(action)
            return await paired_play.finish()

    async def close(self) -> None:
        await asyncio.gather(*(tab.close() for tab in self._tabs))
