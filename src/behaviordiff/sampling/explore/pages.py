"""Explores a page toward a goal: generates scenarios on both sides at once, and turns what differs into witnesses."""

import asyncio
import math
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from itertools import dropwhile

from behaviordiff.capture.actions.tab import Tab
from behaviordiff.capture.driver.visitor import with_device
from behaviordiff.capture.world.request_guard import RequestGuard
from behaviordiff.changes.coverage.functions import Reach
from behaviordiff.config.settings import Page, Viewport
from behaviordiff.diff.steps.trace import path_of
from behaviordiff.diff.steps.uses import reports_arrival
from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.steps.trace import Step
from behaviordiff.model.wording import format_count
from behaviordiff.sampling.explore.divergences import ActionDivergence
from behaviordiff.sampling.explore.generating import Goal, extend_scenario
from behaviordiff.sampling.explore.paired_play import PairedTraces, TabPair, with_excuses
from behaviordiff.sampling.explore.scouts import Scouts
from behaviordiff.sampling.explore.witnesses import WitnessFinder
from behaviordiff.sampling.features.survey import survey_base
from behaviordiff.sampling.features.uses import UseRecorder
from behaviordiff.sampling.notes import join_some
from behaviordiff.scenarios.actions.base import Scenario
from behaviordiff.scenarios.actions.navigation import OpenPage, Reload
from behaviordiff.scenarios.actions.uploading import Upload
from behaviordiff.scenarios.explorer import Explorer
from behaviordiff.scenarios.log import ExplorationLog, StoredUse, StoredWitness, exploration_file, save_upload
from behaviordiff.scenarios.suggestions import suggest_for_project
from behaviordiff.scenarios.variations import Variations
from behaviordiff.scenarios.walk import Walk
from behaviordiff.search.queue import Budget
from behaviordiff.workspace.workspace import Workspace

MAX_WITNESSES = 10
MAX_FAILED_LOADS = 3
MAX_NAMED = 4
OTHER_VIEWPORT_SHARE = 0.25
"""Of the scenarios and the time that a page gets in its first viewport."""
SKIP_REASONS = {
    "avoid": "avoided by the config",
    "signOut": "sign-out",
    "download": "downloads",
    "elsewhere": "links to other sites",
    "tab": "links to a new tab",
    "frame": "the content of frames from other origins",
    "many": "more controls than are listed at a time",
    "base": "within reach only on base",
    "pr": "within reach only on pr",
    "options": "options in the middle of a long drop-down",
    "timer": "timers that were not waited for",
    "clock": "long timers that were not waited for",
    "days": "timers of over a day",
    "dialog": "dialogs that were only dismissed",
    "unread": "steps after which the page could not be read",
    "write": "writing requests, held back",
    "leave": "documents from other origins, not loaded",
    "unused": "controls that no scenario got to",
    "viewport": "other viewports",
}


async def explore_in_full(
    workspace: Workspace, page: Page, loaded: set[tuple[str, str]], count: str = "", max_witnesses: int = MAX_WITNESSES
) -> list[StoredWitness]:
    """Explores all that a page does in each viewport, as `explore` asks. `count` ends each line of progress."""
    settings, viewports = workspace.config.explore, workspace.config.viewports
    assert settings
    if page.name in workspace.captured.new:
        loaded = loaded | {(page.name, viewport.name) for viewport in viewports}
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
        explorer = make_explorer(workspace, f"{settings.seed} {page.name}{name}", settings.max_steps, viewport)
        seconds = settings.time_limit * share
        async with open_exploration(workspace, page, viewport, name, seconds, reported, max_witnesses) as exploration:
            await exploration.pursue(Goal(explorer, math.ceil(settings.scenario_budget * share)))
        exploration.save(log := exploration.summarize(explorer))
        workspace.progress(f"Explored {title}: {format_count(len(log.scenarios), 'scenario')} {count}")
        reported += exploration.finder.explained
        witnesses += log.cases
    return witnesses


def make_explorer(workspace: Workspace, seed: str, max_steps: int, viewport: Viewport) -> Explorer:
    """Returns an explorer that knows the viewport's device, and the project's sample files and shortcuts."""
    explorer = Explorer(seed, max_steps, bool(with_device(workspace.sides["pr"].browser, viewport).has_touch))
    if workspace.meter:
        explorer.suggestions = suggest_for_project(workspace.meter.tracker.project)
    return explorer


def list_arrivals(workspace: Workspace, page: Page) -> set[str]:
    """Returns the keys of the findings by which this page is new, or has elements that came or went."""
    return {page.name if one.category == "page" else one.key for one in _find_arrivals(workspace, page)}


def _find_arrivals(workspace: Workspace, page: Page) -> list[Finding]:
    result = workspace.captured.results.get((page.name, workspace.config.viewports[0].name))
    return [one for one in result.findings if reports_arrival(one)] if result else []


def _has_stored_after_change(steps: list[Step]) -> bool:
    """Tells whether changed lines ran, and the storage or the address holds something for a reload to read."""
    if not any(step.ran for step in steps):
        return False
    first, last = steps[0], steps[-1]
    has_state_in_address = first.url != last.url and path_of(first) == path_of(last)
    return has_state_in_address or first.records.get("storage") != last.records.get("storage")


def _may_fault_a_feature(play: PairedTraces) -> bool:
    """Tells whether something went wrong in what only the pull request has."""
    steps = play.pr.steps
    in_feature = list(dropwhile(lambda step: step.taken_by != "pr", steps))
    has_error = any(one.level in ("error", "exception") for step in in_feature for one in step.messages)
    has_failure = any(request.failed for step in in_feature for request in step.requests)
    return has_error or has_failure or any(step.violations or step.broken_texts for step in steps)


@asynccontextmanager
async def open_exploration(
    workspace: Workspace,
    page: Page,
    viewport: Viewport,
    name: str,
    seconds: float,
    reported: Sequence[ActionDivergence] = (),
    max_witnesses: int = MAX_WITNESSES,
    grace_seconds: float = 0,
) -> AsyncIterator["PageExploration"]:
    """Opens guarded tabs on a page. `name` sets its files apart, and `reported` has witnesses in another viewport.

    Shrinking may go on for `grace_seconds` after the time is up.
    """
    async with workspace.guarded(workspace.config.explore) as guard:
        budget = Budget(seconds)
        tabs = TabPair(workspace, page, viewport, guard)
        # Shrinking needs no coverage. But what a server runs unmeasured would be counted for the next load.
        measures = bool(workspace.meter and workspace.meter.tracker.sees_server)
        at_once = workspace.plays_at_once(bool(guard.writable))
        probing = [TabPair(workspace, page, viewport, guard, measures) for _ in range(at_once)]
        if measures or not workspace.meter:
            probing[0] = tabs
        finder = WitnessFinder(workspace, page, probing, budget.deadline + grace_seconds, max_witnesses, name, reported)
        # What a server ran cannot be told apart by tab.
        scouting = [Tab(workspace.sides["pr"], page, viewport, guard) for _ in range(1 if measures else at_once + 1)]
        scouts = Scouts(workspace, scouting, budget)
        exploration = PageExploration(workspace, page, viewport, name, guard, budget, tabs, finder, scouts)
        try:
            yield exploration
        except asyncio.CancelledError:
            # What was confirmed before Ctrl-C, or before a server died, is still reported.
            if finder.witnesses:
                exploration.save(exploration.log_scenarios())
            raise
        finally:
            await asyncio.gather(*(pair.close() for pair in {tabs, *probing}), scouts.close())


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
    scouts: Scouts

    def __post_init__(self) -> None:
        self._scenarios: list[Scenario] = []
        self._skipped: set[tuple[str, str]] = set()
        """Each a key of `SKIP_REASONS`, and what was skipped for it."""
        self._dropped: set[str] = set()
        self._problem = ""
        self._is_late = False
        self._recorder = UseRecorder(self.workspace, self.page, self.viewport, self.name)
        self._uses: list[StoredUse] = []
        self._varier, self._variations = Variations(), list[Scenario]()
        self._key_presses: list[Scenario] = []
        """These do not wait for the changed lines to have run, since they are the way to them."""

    async def pursue(self, goal: Goal) -> None:
        """Generates and examines scenarios until the goal or a limit is reached, or they bring nothing new."""
        failed_loads, goal = 0, replace(goal, explained_controls=frozenset(self.workspace.features.used))
        has_varied = False
        await self._open_if_changed()
        while len(self._scenarios) < goal.max_scenarios and not self.finder.is_full:
            is_exhausted = goal.explorer.exhausted and not self.scouts.are_under_way
            is_done = goal.is_reached(bool(self.finder.witnesses)) and not self._recorder.wants_more
            if is_done or self.budget.is_spent or failed_loads >= MAX_FAILED_LOADS:
                break
            may_vary = goal.wants_variations() or (goal.can_scout and self.scouts.have_had_their_share)
            # The varied field may have nothing to do with the lines, so variations take turns with other scenarios.
            waiting = self._key_presses or (self._variations if may_vary and (is_exhausted or not has_varied) else [])
            if has_varied := bool(waiting):
                await self._play_variation(waiting.pop(0), goal)
                continue
            if is_exhausted:
                break
            find = None
            # A scout's writes would leave the two servers with different data.
            may_scout = goal.can_scout and not self.guard.writable and not self._recorder.wants_more
            if may_scout and self.scouts.are_needed(goal) and not (find := await self.scouts.search(goal)):
                continue
            walk = Walk(goal.explorer, find.steps if find and find.steps else None)
            play = await self._play_on_both(goal, walk, goes_on=not find or find.goes_on)
            self._problem = play.problem
            failed_loads = failed_loads + 1 if play.problem else 0
            if not play.problem:
                goal.on_played(play)
                self._plan_variations(play, goal)
                if step := await self.examine(play):
                    walk.deprioritize(step)
        self._is_late = self.budget.is_spent
        self._uses = await self._recorder.finish(self.tabs)

    def _plan_variations(self, play: PairedTraces, goal: Goal) -> None:
        suggestions = goal.explorer.suggestions
        for way, control, step in zip(play.ways, play.controls, play.pr.steps[1:], strict=False):
            if control:
                self._key_presses += self._varier.with_keys(way, control, suggestions)
            if step.ran and control:
                self._variations += self._varier.with_values(way, suggestions)

    async def _play_variation(self, scenario: Scenario, goal: Goal) -> None:
        play = await self.tabs.replay(scenario)
        if play.actions:
            goal.on_played(play)
            await self.examine(play)

    async def _open_if_changed(self) -> None:
        """Looks for controls that came or went, if elements did. What is new is checked as the page first shows it."""
        opened = self.workspace.features.opened
        if self.page.name in opened or not list_arrivals(self.workspace, self.page):
            return
        opened.add(self.page.name)
        # What has come may be hidden in a menu or a dialog, whose opener is then tried first.
        arrivals = _find_arrivals(self.workspace, self.page)
        self.workspace.sides["pr"].extras.sought.extend(one.element.selector for one in arrivals if one.element)
        async with self.tabs.paired_play() as paired_play:
            if paired_play.shows_something_new:
                await paired_play.step(OpenPage())
            play = await paired_play.finish()
        if play.actions:
            await self.examine(play)
        else:
            self._recorder.note(play)

    async def examine(self, play: PairedTraces) -> int | None:
        """Records a scenario and follows up what differs in it. Returns the first step at which the sides part."""
        self._scenarios.append(play.actions)
        self._dropped |= {remark.text for trace in (play.base, play.pr) for remark in trace.dropped}
        self._recorder.note(play)
        if _may_fault_a_feature(play):
            await survey_base(self.workspace, self.page, self.viewport, self.guard)
            play = with_excuses(play, self.workspace)
        return await self.finder.examine(play, len(self._scenarios))

    def log_scenarios(self) -> ExplorationLog:
        """Returns a log of the scenarios so far and of what they found."""
        return ExplorationLog(
            viewport=self.viewport.name,
            extras=self.workspace.sides["pr"].extras,
            scenarios=self._scenarios,
            scouted=self.scouts.scenarios,
            unconfirmed=list(dict.fromkeys(self.finder.unconfirmed.values())),
            unstable=list(dict.fromkeys(self.finder.unstable.values())),
            cases=self.finder.witnesses,
            uses=self._uses,
        )

    def summarize(self, explorer: Explorer) -> ExplorationLog:
        """Returns the log, with how far the explorer got and what it left out."""
        problem = self._problem
        if problem and "write" in self.guard.held:
            problem += "; writing requests were held back, which explore.allowWrites can change"
        elif not problem and self._is_late and not any(self._scenarios) and not self.scouts.scenarios:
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
        for upload in (action for case in log.cases for action in case.actions if isinstance(action, Upload)):
            save_upload(self.workspace.folder, self.page.name, upload.file)

    async def _play_on_both(self, goal: Goal, walk: Walk, goes_on: bool) -> PairedTraces:
        """Plays the walk's first steps, and with `goes_on` lets it choose more from what both sides offer."""

        async def after_step(actions: Scenario, reach: Reach) -> bool:
            self.workspace.corpus.add(self.page.url, actions, reach.advanced)
            return not (goes_on or walk.has_plan)

        async with self.tabs.paired_play() as paired_play:
            await extend_scenario(paired_play, walk, goal, self.budget, after_step)
            if goal.returns_to_change and paired_play.page_controls and not self.budget.is_spent:
                await paired_play.return_to_change()
            if _has_stored_after_change(paired_play.pr.steps):
                await paired_play.step(Reload())
            play = await paired_play.finish()
            self._skipped |= paired_play.skipped
            return play

    def _describe_skipped(self, explorer: Explorer) -> list[str]:
        config = self.workspace.config
        skipped = (
            self._skipped
            | self.scouts.skipped
            | explorer.follow_ups.skipped
            | {("unused", name) for name in explorer.unused}
        )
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
