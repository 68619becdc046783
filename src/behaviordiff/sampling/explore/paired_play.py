"""Takes each step on both sides at once, so that no scenario has to be played twice to be compared."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from behaviordiff.capture.actions.controls import count_late_timers
from behaviordiff.capture.actions.player import Player
from behaviordiff.capture.actions.scout import Scout
from behaviordiff.capture.actions.tab import Tab
from behaviordiff.capture.driver.visit import PAGE_ERRORS
from behaviordiff.capture.world.request_guard import RequestGuard
from behaviordiff.config.settings import Page, Viewport
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.steps.scenario import Effect, PageControls
from behaviordiff.model.steps.trace import Trace
from behaviordiff.scenarios.actions.base import Action, Scenario
from behaviordiff.scenarios.moves import find_controls
from behaviordiff.scenarios.targets import pair_controls
from behaviordiff.scenarios.values import has_untried_options
from behaviordiff.scenarios.wording import label
from behaviordiff.workspace.workspace import Workspace


@dataclass(frozen=True)
class PairedTraces:
    """What both sides did in one play of a scenario."""

    actions: Scenario
    """The actions that were carried out, each with its control as it was found."""
    base: Trace
    pr: Trace
    idle: frozenset[int]
    """The places in `actions` of those that changed nothing."""
    left_out: Action | None = None
    """The first action that could not be carried out on both sides."""

    @property
    def problem(self) -> str:
        """Why nothing could be played, or an empty string if both sides loaded."""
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
        self.actions: list[Action] = []
        self._idle: set[int] = set()
        self._left_out: dict[int, Action] = {}
        """By the place that each would have had among the actions."""
        self._pairs: list[tuple[int, int]] = []
        """For each control in `page_controls`, its index in the base's listing and in the pr's."""

    async def load(self, videos: Mapping[Side, Path]) -> None:
        await asyncio.gather(self.base.load(videos.get("base")), self.pr.load(videos.get("pr")))
        self._pair_controls()

    async def step(self, action: Action) -> bool:
        """Plays an action on both sides. Returns False, and plays it on neither, if a side cannot take it."""
        is_played = await self._try_step(action)
        if not is_played:
            self._left_out.setdefault(len(self.actions), action)
        return is_played

    async def _try_step(self, action: Action) -> bool:
        if not self.page_controls or not action.is_possible(self.page_controls):
            return False
        # A control's name may be noise, and the words must be the same in every play.
        words = action.describe()
        if not (found := find_controls(action, self.page_controls.controls)):
            return False
        action, paired = found
        indexes = [[self._pairs[index][side] for index in paired] for side in (0, 1)]
        old, new = await asyncio.gather(self.base.locate(indexes[0]), self.pr.locate(indexes[1]))
        if old is None or new is None:
            if action.target and (old or new):
                self.skipped.add(("base" if old else "pr", label(action.target)))
            return False
        await asyncio.gather(
            self.base.play(action, words, indexes[0], old), self.pr.play(action, words, indexes[1], new)
        )
        self.effect = max(self.base.effect, self.pr.effect)
        if not self.effect:
            self._idle.add(len(self.actions))
        self.actions.append(action)
        self._pair_controls()
        return True

    @property
    def ran_changed_lines(self) -> bool:
        return self.pr.ran_changed_lines

    async def has_late_timers(self) -> bool:
        """Tells whether either side has a timer that was too long to wait for."""
        with suppress(*PAGE_ERRORS):
            if self.page_controls:
                return any([await count_late_timers(player.visit, fire=False) for player in (self.base, self.pr)])
        return False

    async def finish(self) -> PairedTraces:
        """Returns both traces. A `failed` ending is removed: our reading failed, which says nothing of the page."""
        traces = list(await asyncio.gather(self.base.finish(), self.pr.finish()))
        if any(trace.ending == "failed" for trace in traces):
            self.skipped.add(("unread", self.actions[-1].describe()))
            # A step with no URL was never taken. One that was keeps its messages and requests.
            if any(not one.steps[-1].url for one in traces) and all(one.ending in ("done", "failed") for one in traces):
                self._left_out.setdefault(len(self.actions) - 1, self.actions.pop())
            for side, trace in enumerate(traces):
                ending = "done" if trace.ending == "failed" else trace.ending
                traces[side] = trace.model_copy(
                    update={"steps": trace.steps[: len(self.actions) + 1], "ending": ending}
                )
        left_out = self._left_out[min(self._left_out)] if self._left_out else None
        return PairedTraces(tuple(self.actions), traces[0], traces[1], frozenset(self._idle), left_out)

    def _pair_controls(self) -> None:
        """Sets `page_controls` to the controls that both sides have, and notes the others as skipped."""
        old, new = self.base.page_controls, self.pr.page_controls
        if not old or not new:
            self.page_controls = None
            return
        pairs = pair_controls(old.controls, new.controls)
        self._pairs = list(pairs.items())
        for side, listed, paired in zip(SIDES, (old, new), (set(pairs), set(pairs.values())), strict=True):
            lone = [control for index, control in enumerate(listed.controls) if index not in paired]
            self.skipped |= {(side, label(control.target)) for control in lone if control.uses and control.point}
            self.skipped |= set(listed.skipped)
        # The changed lines are the pull request's, so its code says how near a control is to them.
        twins = ((old.controls[own], new.controls[twin]) for own, twin in pairs.items())
        controls = [
            own.model_copy(
                update={"listeners": twin.listeners, "owners": twin.owners, "key_hints": own.key_hints + twin.key_hints}
            )
            for own, twin in twins
        ]
        self.skipped |= {
            ("options", label(one.target)) for one in controls if one.entry and has_untried_options(one.entry)
        }
        # A listener or a timer that only one side has is worth trying on both.
        joined = ("delays", "long_delays", "hears", "key_hints")
        self.page_controls = old.model_copy(
            update={
                **{name: getattr(old, name) + getattr(new, name) for name in joined},
                "controls": controls,
                "can_go_back": old.can_go_back and new.can_go_back,
                "asked": old.asked or new.asked,
            }
        )


class TabPair:
    """A tab on each side, for one scenario at a time."""

    def __init__(self, workspace: Workspace, page: Page, viewport: Viewport, guard: RequestGuard) -> None:
        self._server_data, self._guard = workspace.data, guard
        self._tabs = [Tab(workspace.sides[side], page, viewport, guard) for side in SIDES]

    @asynccontextmanager
    async def paired_play(
        self, fresh: int = 0, videos: Mapping[Side, Path] | None = None, watched: bool = False
    ) -> AsyncIterator[PairedPlay]:
        """Yields a play with the page loaded. With `fresh`, it is in new contexts with that round's clock and seed."""
        await self._server_data.begin_scenario(self._guard)
        async with AsyncExitStack() as stack:
            openings = (
                tab.fresh_play(fresh, watched or bool(videos)) if fresh else tab.play(Player) for tab in self._tabs
            )
            paired_play = PairedPlay(*await asyncio.gather(*map(stack.enter_async_context, openings)))
            await paired_play.load(videos or {})
            yield paired_play

    def scout(self) -> AbstractAsyncContextManager[Scout]:
        """Opens a play on the pull request alone."""
        return self._tabs[1].play(Scout)

    async def replay(
        self, scenario: Scenario, fresh: int = 0, videos: Mapping[Side, Path] | None = None, watched: bool = False
    ) -> PairedTraces:
        """Plays a whole scenario, without the actions whose control is not there."""
        async with self.paired_play(fresh, videos, watched) as paired_play:
            for action in scenario:
                await paired_play.step(action)
            return await paired_play.finish()

    async def close(self) -> None:
        await asyncio.gather(*(tab.close() for tab in self._tabs))
