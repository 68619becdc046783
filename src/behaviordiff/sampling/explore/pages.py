"""Explores a page toward a goal: generates scenarios on both sides at once, and turns what differs into witnesses."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from behaviordiff.capture.driver.visitor import with_device
from behaviordiff.capture.world.request_guard import RequestGuard
from behaviordiff.config.settings import Page, Viewport
from behaviordiff.model.steps.scenario import Control, PageControls
from behaviordiff.sampling.explore.divergences import ActionDivergence
from behaviordiff.sampling.explore.paired_play import PairedTraces, TabPair
from behaviordiff.sampling.explore.witnesses import WitnessFinder
from behaviordiff.sampling.notes import join_some
from behaviordiff.scenarios.actions.base import Scenario
from behaviordiff.scenarios.actions.waits import WAIT_MS
from behaviordiff.scenarios.explorer import Explorer
from behaviordiff.scenarios.log import ExplorationLog, StoredWitness, exploration_file
from behaviordiff.search.queue import Budget
from behaviordiff.workspace.workspace import Workspace

MAX_WITNESSES = 10
MAX_REFUSALS = 20
"""In one scenario: controls that turn out to be covered once they are scrolled to."""
MAX_FAILED_LOADS = 3
MAX_NAMED = 4
OTHER_VIEWPORT_SHARE = 0.25
"""Of the scenarios and the time that a page gets in its first viewport."""
SKIP_REASONS = {
    "avoid": "avoided by the config",
    "signOut": "sign-out",
    "download": "downloads",
    "upload": "file pickers",
    "elsewhere": "links to other sites",
    "tab": "links to a new tab",
    "frame": "the content of frames",
    "many": "more controls than are listed at a time",
    "base": "within reach only on base",
    "pr": "within reach only on pr",
    "options": "options in the middle of a long drop-down",
    "timer": "timers that were not waited for",
    "longTimer": f"timers of more than {WAIT_MS // 1000} s",
    "dialog": "dialogs that were only dismissed",
    "unread": "steps after which the page could not be read",
    "write": "writing requests, held back",
    "leave": "documents from other origins, not loaded",
    "unused": "controls that no scenario got to",
    "viewport": "other viewports",
}


@dataclass(frozen=True)
class Goal:
    """What an exploration is after: by default all that the page does, and for following some changed lines."""

    explorer: Explorer
    max_scenarios: int
    score_control: Callable[[Control], float | None] = lambda control: None
    """Says how near a control is to the goal."""
    is_reached: Callable[[bool], bool] = lambda has_witness: False
    """Asked before each scenario."""
    on_played: Callable[[PairedTraces], None] = lambda play: None


async def explore_in_full(
    workspace: Workspace, page: Page, loaded: set[tuple[str, str]], count: str = "", max_witnesses: int = MAX_WITNESSES
) -> list[StoredWitness]:
    """Explores all that a page does in each viewport, as `explore` asks. `count` ends each line of progress."""
    settings, viewports = workspace.config.explore, workspace.config.viewports
    assert settings
    if (page.name, viewports[0].name) not in loaded:
        log = ExplorationLog(viewport=viewports[0].name, skipped=["everything: the sides do not show the same page"])
        workspace.folder.save(exploration_file(workspace.folder, page.name), log)
    witnesses: list[StoredWitness] = []
    reported: list[ActionDivergence] = []
    for index, viewport in enumerate(viewports):
        if (page.name, viewport.name) not in loaded:
            continue
        name, title, share = "", page.name, 1.0
        if index:
            name, title, share = f"viewport-{index}", f"{page.name} ({viewport.name})", OTHER_VIEWPORT_SHARE
        workspace.progress(f"Exploring {title} {count}")
        explorer, seconds = (
            Explorer(f"{settings.seed} {page.name}{name}", settings.max_steps),
            settings.time_limit * share,
        )
        async with open_exploration(workspace, page, viewport, name, seconds, reported, max_witnesses) as exploration:
            await exploration.pursue(Goal(explorer, math.ceil(settings.scenario_budget * share)))
        exploration.save(log := exploration.summarize(explorer))
        workspace.progress(f"Explored {title}: {len(log.scenarios)} scenarios {count}")
        reported += exploration.finder.explained
        witnesses += log.cases
    return witnesses


@asynccontextmanager
async def open_exploration(
    workspace: Workspace,
    page: Page,
    viewport: Viewport,
    name: str,
    seconds: float,
    reported: Sequence[ActionDivergence] = (),
    max_witnesses: int = MAX_WITNESSES,
) -> AsyncIterator["PageExploration"]:
    """Opens guarded tabs on a page. `name` sets its files apart, and `reported` has witnesses in another viewport."""
    async with workspace.guarded(workspace.config.explore) as guard:
        budget = Budget(seconds)
        tabs = [TabPair(workspace, page, viewport, guard) for _ in range(workspace.plays_at_once(bool(guard.writable)))]
        finder = WitnessFinder(workspace, page, tabs, budget.deadline, max_witnesses, name, reported)
        exploration = PageExploration(workspace, page, viewport, name, guard, budget, tabs[0], finder)
        try:
            yield exploration
        except asyncio.CancelledError:
            # What was confirmed before Ctrl-C, or before a server died, is still reported.
            if finder.witnesses:
                exploration.save(exploration.log_scenarios())
            raise
        finally:
            await asyncio.gather(*(pair.close() for pair in tabs))


@dataclass
class PageExploration:
    """The scenarios that are played on one page in one viewport, and what they found."""

    workspace: Workspace
    page: Page
    viewport: Viewport
    name: str
    guard: RequestGuard
    budget: Budget
    tabs: TabPair
    finder: WitnessFinder

    def __post_init__(self) -> None:
        self._scenarios: list[Scenario] = []
        self._skipped: set[tuple[str, str]] = set()
        """Each a key of `SKIP_REASONS`, and what was skipped for it."""
        self._dropped: set[str] = set()
        self._problem = ""
        self._is_late = False
        self._has_touch = bool(with_device(self.workspace.sides["pr"].browser, self.viewport).has_touch)

    async def pursue(self, goal: Goal) -> None:
        """Generates and examines scenarios until the goal or a limit is reached, or they bring nothing new."""
        failed_loads = 0
        while len(self._scenarios) < goal.max_scenarios and not goal.explorer.exhausted and not self.finder.is_full:
            if self.budget.is_spent or failed_loads >= MAX_FAILED_LOADS or goal.is_reached(bool(self.finder.witnesses)):
                break
            play = await self._generate_scenario(goal)
            self._problem = play.problem
            failed_loads = failed_loads + 1 if play.problem else 0
            if not play.problem:
                goal.on_played(play)
                if step := await self.examine(play):
                    goal.explorer.deprioritize(step)
        self._is_late = self.budget.is_spent

    async def examine(self, play: PairedTraces) -> int | None:
        """Records a scenario and follows up what differs in it. Returns the first step at which the sides part."""
        self._scenarios.append(play.actions)
        self._dropped |= {remark.text for trace in (play.base, play.pr) for remark in trace.dropped}
        return await self.finder.examine(play, len(self._scenarios))

    def log_scenarios(self) -> ExplorationLog:
        """Returns a log of the scenarios so far and of what they found."""
        return ExplorationLog(
            viewport=self.viewport.name,
            extras=self.workspace.sides["pr"].extras,
            scenarios=self._scenarios,
            unstable=list(dict.fromkeys(self.finder.unstable.values())),
            cases=self.finder.witnesses,
        )

    def summarize(self, explorer: Explorer) -> ExplorationLog:
        """Returns the log, with how far the explorer got and what it left out."""
        problem = self._problem
        if problem and "write" in self.guard.held:
            problem += "; writing requests were held back, which explore.allowWrites can change"
        elif not problem and self._is_late and not any(self._scenarios):
            problem = "the time limit came before the first step"
        summary = {
            "states": len(explorer.states),
            "controls": len(explorer.tried.used),
            "skipped": self._describe_skipped(explorer),
            "dropped": sorted(self._dropped),
            "time_limit_hit": self._is_late,
            "problem": problem,
        }
        return self.log_scenarios().model_copy(update=summary)

    def save(self, log: ExplorationLog) -> None:
        self.workspace.folder.save(exploration_file(self.workspace.folder, self.page.name, self.name), log)

    async def _generate_scenario(self, goal: Goal) -> PairedTraces:
        """Plays one scenario, letting the explorer choose each step from what both sides offer."""
        explorer, refusals = goal.explorer, 0
        async with self.tabs.paired_play() as paired_play:
            if paired_play.page_controls:
                explorer.begin()
            while paired_play.page_controls and refusals < MAX_REFUSALS and not self.budget.is_spent:
                if not (action := explorer.choose(self._score_controls(paired_play.page_controls, goal))):
                    break
                if self._has_touch:
                    action = action.on_touch_screen()
                if await paired_play.step(action):
                    after = self._score_controls(paired_play.page_controls, goal) if paired_play.page_controls else None
                    explorer.learn(after, paired_play.effect)
                else:
                    explorer.refuse()
                    refusals += 1
            play = await paired_play.finish()
            self._skipped |= paired_play.skipped
            return play

    def _score_controls(self, listed: PageControls, goal: Goal) -> PageControls:
        """Returns the controls with their nearness to the goal, and without hovering on a touch screen."""
        controls = []
        for control in listed.controls:
            uses = [use for use in control.uses if not (self._has_touch and use == "hover")]
            controls.append(
                control.model_copy(update={"pull": control.pull or goal.score_control(control), "uses": uses})
            )
        return listed.model_copy(update={"controls": controls})

    def _describe_skipped(self, explorer: Explorer) -> list[str]:
        config = self.workspace.config
        skipped = self._skipped | explorer.follow_ups.skipped | {("unused", name) for name in explorer.unused}
        skipped |= {(reason, host) for reason, hosts in self.guard.held.items() for host in hosts}
        if not config.explore:
            skipped |= {("viewport", other.name) for other in config.viewports if other != self.viewport}
        lines = []
        for reason, words in SKIP_REASONS.items():
            if names := [name or "unnamed" for why, name in sorted(skipped) if why == reason]:
                lines.append(f"{words} ({join_some(names, MAX_NAMED)})")
        if self.finder.is_full:
            lines.append(f"the rest, after {len(self.finder.witnesses)} divergences")
        elif self.finder.passed_over:
            lines.append(f"further differences {'at the time limit' if self._is_late else 'behind a reported one'}")
        return lines
