"""Takes each step on both sides at once, so that no scenario has to be played twice to be compared."""

import asyncio
from collections.abc import AsyncIterator, Hashable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from behaviordiff.capture.actions.controls import count_late_timers
from behaviordiff.capture.actions.player import Player
from behaviordiff.capture.actions.tab import Tab
from behaviordiff.capture.driver.visit import PAGE_ERRORS
from behaviordiff.capture.world.request_guard import RequestGuard
from behaviordiff.changes.coverage.functions import Reach
from behaviordiff.config.settings import Page, Viewport
from behaviordiff.diff.steps.trace import path_of
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.sample import MISSING
from behaviordiff.model.steps.scenario import Control, Effect, PageControls, Target
from behaviordiff.model.steps.trace import Trace
from behaviordiff.sampling.explore.pairing import ControlPairing, JointControls
from behaviordiff.sampling.features.audit import audit_step
from behaviordiff.sampling.features.excuses import Excuses, list_faults, list_violation_keys
from behaviordiff.scenarios.actions.base import Action, Scenario, list_typed
from behaviordiff.scenarios.actions.navigation import KeepUp, OpenPage
from behaviordiff.scenarios.moves import find_controls, list_moves
from behaviordiff.scenarios.suggestions import Suggestions
from behaviordiff.scenarios.targets import sort_of
from behaviordiff.scenarios.ways import Ways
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
    ways: Sequence[Scenario] = ()
    """For each action, the fewest of the steps that seem to be needed to take it."""
    new_controls: set[Hashable] = field(default_factory=set)
    """The sorts of control that only the pull request showed."""
    gone_controls: dict[Hashable, Scenario] = field(default_factory=dict)
    """For each sort of control that only the base showed, the steps that would use it."""
    controls: Sequence[Control | None] = ()
    """For each action, the control that it used, if it has one."""

    @property
    def problem(self) -> str:
        """Why nothing could be played, or an empty string if both sides loaded."""
        sides = zip(SIDES, (self.base, self.pr), strict=True)
        return next((f"on {side} the page {trace.problem}" for side, trace in sides if not trace.steps), "")


class PairedPlay:
    """A scenario that is under way on both sides. A control that the pull request adds is used there alone."""

    def __init__(self, workspace: Workspace, base: Player, pr: Player) -> None:
        self.base, self.pr, self._workspace = base, pr, workspace
        self._tracker = workspace.meter.tracker if workspace.meter else None
        self.skipped: set[tuple[str, str]] = set()
        self.effect = Effect.NONE
        self.actions: list[Action] = []
        self._used: list[Control | None] = []
        self._idle: set[int] = set()
        self._left_out: dict[int, Action] = {}
        """By the place that each would have had among the actions."""
        self._pairing = ControlPairing(base, pr)
        self._joint: JointControls | None = None
        self._ways = Ways()
        self._new: set[Hashable] = set()
        self._gone: dict[Hashable, Scenario] = {}
        self._is_new_page = False

    @property
    def page_controls(self) -> PageControls | None:
        """What can be done next. None once the scenario cannot go on."""
        return self._joint.listing if self._joint else None

    @property
    def is_in_feature(self) -> bool:
        """Whether the pull request has taken a step alone, or shows a page that the base lacks."""
        return any(step.taken_by == "pr" for step in self.pr.steps)

    @property
    def shows_something_new(self) -> bool:
        return self._is_new_page or bool(self._new)

    async def load(self, videos: Mapping[Side, Path]) -> None:
        await asyncio.gather(self.base.load(videos.get("base"), may_be_missing=True), self.pr.load(videos.get("pr")))
        self._is_new_page = self.base.visit.status in MISSING or self.pr.page.name in self._workspace.captured.new
        if self._is_new_page and self.base.steps and self.pr.steps:
            self._mark_step("pr", None)
        await self._pair_controls()

    async def step(self, action: Action) -> bool:
        """Plays an action. Returns False, and plays it on neither side, if a side that it is for cannot take it."""
        is_played = await self._try_step(action)
        if not is_played:
            self._left_out.setdefault(len(self.actions), action)
        return is_played

    async def return_to_change(self) -> None:
        """Takes the last step that ran changed lines again, if later steps have changed what those lines work on."""
        load, *steps = ({(one.path, one.first) for one in step.ran} for step in self.pr.steps)
        places = [place for place, ran in enumerate(steps[: len(self.actions)]) if ran - load - steps[-1]]
        if not places or self._idle.issuperset(range(places[-1] + 1, len(self.actions))):
            return
        if (action := self.actions[places[-1]]).target and not await self._try_step(action):
            for step in self._ways.by_step[places[-1]]:
                await self._try_step(step)

    async def step_on_base(self, action: Action) -> bool:
        """Uses a control that the pull request has taken away. That ends the scenario."""
        gone = self._joint.gone if self._joint else {}
        if not (found := find_controls(action, list(gone.values()))):
            return False
        action, indexes = found[0], [list(gone)[place] for place in found[1]]
        if (points := await self.base.locate(indexes)) is None:
            return False
        words = action.describe()
        await asyncio.gather(self.base.play(action, words, indexes, points), self.pr.play(KeepUp(), words, [], []))
        self._mark_step("base", action.target)
        self.actions.append(action)
        self._joint = None
        return True

    async def _try_step(self, action: Action) -> bool:
        if not self._joint or not action.is_possible(self._joint.listing):
            return False
        # A control's name may be noise, and the words must be the same in every play.
        words = action.describe()
        if not (found := find_controls(action, self._joint.listing.controls)):
            return False
        action, places = found[0], [self._joint.indexes[index] for index in found[1]]
        control = self._joint.listing.controls[found[1][0]] if found[1] else None
        opens_new_page = isinstance(action, OpenPage) and self._is_new_page
        is_alone = action.is_for_pr_alone or opens_new_page or any("base" not in place for place in places)
        if not await (self._play_on_pr if is_alone else self._play_on_both)(action, words, places):
            return False
        if not self.effect:
            self._idle.add(len(self.actions))
        self.actions.append(action)
        self._used.append(control)
        self._ways.note_action(action)
        known_controls = len(self._new)
        await self._pair_controls()
        await self._audit(action, has_new_controls=len(self._new) > known_controls)
        return True

    async def _play_on_both(self, action: Action, words: str, places: list[dict[Side, int]]) -> bool:
        on_base, on_pr = ([place[side] for place in places] for side in SIDES)
        old, new = await asyncio.gather(self.base.locate(on_base), self.pr.locate(on_pr))
        if old is None or new is None:
            if action.target and (old or new):
                self.skipped.add(("base" if old else "pr", label(action.target)))
            return False
        await asyncio.gather(self.base.play(action, words, on_base, old), self.pr.play(action, words, on_pr, new))
        self.effect = max(self.base.effect, self.pr.effect)
        return True

    async def _play_on_pr(self, action: Action, words: str, places: list[dict[Side, int]]) -> bool:
        """The base stands by. If the step leads to another page, the base goes there too, since it may have that."""
        indexes = [place["pr"] for place in places]
        if (points := await self.pr.locate(indexes)) is None:
            return False
        await self.pr.play(action, words, indexes, points)
        before, after = self.pr.steps[-2:]
        home, url = self.pr.visit.address(""), self.pr.observer.tab.page.url
        has_moved = after.url and path_of(after) != path_of(before) and url.startswith(home)
        follows = has_moved and self.pr.observer.tab is self.pr.visit
        keep_up = KeepUp(url=self.base.visit.address(url.removeprefix(home)) if follows else None)
        await self.base.play(keep_up, words, [], [])
        self._mark_step("pr", action.target)
        self.effect = self.pr.effect
        return True

    def _mark_step(self, side: Side, control: Target | None) -> None:
        for player in (self.base, self.pr):
            player.amend_step(taken_by=side, control=control)

    async def _pair_controls(self) -> None:
        self._joint = await self._pairing.join()
        if not self._joint:
            return
        controls = self._joint.listing.controls
        self.skipped |= self._joint.skipped
        # A new page has the app's old links too, and the base's error page does not.
        self._new |= {sort_of(one.target) for one in controls if one.is_new and not (one.leaves and self._is_new_page)}
        gone = list(self._joint.gone.values())
        revealed = self._ways.note_controls([*controls, *gone])
        # Where nothing else appeared with them, they are missing because the step failed, which is reported as such.
        if not self.is_in_feature and (not self.actions or any(one not in gone and not one.is_new for one in revealed)):
            for control in gone:
                for move in list_moves(PageControls(controls=[control], is_popup=True), Suggestions())[:1]:
                    self._gone.setdefault(sort_of(control.target), self._ways.to(move.action))

    async def _audit(self, action: Action, has_new_controls: bool) -> None:
        """Checks what the last step made appear, if that belongs to something new."""
        opens, is_alone = isinstance(action, OpenPage), self.pr.steps[-1].taken_by == "pr"
        if not self._joint or not (self.is_in_feature or has_new_controls or (opens and self._new)):
            return
        known = [] if opens and is_alone else [self.base.steps[-1].snapshot]
        known += [] if opens else [self.pr.steps[-2].snapshot]
        # What an old page shows as it loads has been through axe in its capture.
        with_axe = is_alone or has_new_controls or (self.is_in_feature and not action.target)
        await audit_step(self.pr, list(filter(None, known)), list_typed(self.actions), self._tracker, with_axe)
        if self.pr.steps[-1].violations and not is_alone:
            # A new item in an old menu may have only the fault of the items beside it.
            await self.note_base_violations()

    async def note_base_violations(self) -> None:
        """Runs axe on the base as it stands, so that the like is not laid on a new feature."""
        keys = list_violation_keys(self.base.steps[-1].snapshot, await self.base.find_violations())
        self._workspace.features.base_faults.update(keys)

    def take_reach(self) -> Reach:
        return self.pr.take_reach()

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
        self._workspace.features.base_faults.update(list_faults(traces[0].steps))
        play = PairedTraces(
            tuple(self.actions),
            traces[0],
            traces[1],
            frozenset(self._idle),
            left_out,
            self._ways.by_step,
            self._new,
            self._gone,
            self._used,
        )
        return with_excuses(play, self._workspace)


def with_excuses(play: PairedTraces, workspace: Workspace) -> PairedTraces:
    """Returns the play without the faults that, by what is known now, are not a new feature's."""
    known, typed = workspace.features.base_faults, list_typed(play.actions)
    tracker = workspace.meter.tracker if workspace.meter else None
    excuses = Excuses(known, play.base, typed, tracker)
    return replace(play, base=excuses.apply(play.base), pr=excuses.apply(play.pr))


class TabPair:
    """A tab on each side, for one scenario at a time."""

    def __init__(
        self, workspace: Workspace, page: Page, viewport: Viewport, guard: RequestGuard, measures: bool = True
    ) -> None:
        self._workspace, self._guard = workspace, guard
        self._tabs = [Tab(workspace.sides[side], page, viewport, guard, measures) for side in SIDES]

    @asynccontextmanager
    async def paired_play(
        self, fresh: int = 0, videos: Mapping[Side, Path] | None = None, watched: bool = False
    ) -> AsyncIterator[PairedPlay]:
        """Yields a play with the page loaded. With `fresh`, it is in new contexts with that round's clock and seed."""
        await self._workspace.data.begin_scenario(self._guard)
        async with AsyncExitStack() as stack:
            openings = (
                tab.fresh_play(fresh, watched or bool(videos)) if fresh else tab.play(Player) for tab in self._tabs
            )
            paired_play = PairedPlay(self._workspace, *await asyncio.gather(*map(stack.enter_async_context, openings)))
            await paired_play.load(videos or {})
            yield paired_play

    async def replay(
        self,
        scenario: Scenario,
        fresh: int = 0,
        videos: Mapping[Side, Path] | None = None,
        watched: bool = False,
        pictures: Path | None = None,
    ) -> PairedTraces:
        """Plays a whole scenario, without the actions whose control is not there.

        The folder `pictures` gets base.png and pr.png, with what each window shows in the end.
        """
        async with self.paired_play(fresh, videos, watched) as paired_play:
            for action in scenario:
                await paired_play.step(action)
            if pictures:
                await paired_play.base.take_picture(pictures / "base.png")
                await paired_play.pr.take_picture(pictures / "pr.png")
            return await paired_play.finish()

    async def close(self) -> None:
        await asyncio.gather(*(tab.close() for tab in self._tabs))
