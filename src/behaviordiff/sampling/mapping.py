"""Searches one side with no diff, only to fill the corpus with ways to each of the app's functions."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from behaviordiff.capture.actions.scout import Scout
from behaviordiff.capture.actions.tab import Tab
from behaviordiff.changes.coverage.functions import Reach
from behaviordiff.changes.hints.routes import paths_in_source
from behaviordiff.config.settings import Explore, Page
from behaviordiff.model.wording import format_count
from behaviordiff.runner.cache import cache_folder, drop_least_used
from behaviordiff.runner.discovery.pages import listed_pages
from behaviordiff.sampling.explore.generating import Goal, extend_scenario
from behaviordiff.sampling.explore.pages import make_explorer
from behaviordiff.sampling.follow.frontier import Frontier
from behaviordiff.sampling.follow.scenarios import MAX_STEPS
from behaviordiff.sampling.follow.scouting import scout
from behaviordiff.scenarios.actions.base import Scenario
from behaviordiff.scenarios.explorer import Explorer
from behaviordiff.scenarios.walk import Walk
from behaviordiff.search.queue import Budget, Candidate, run_search
from behaviordiff.search.ranking import Kind
from behaviordiff.workspace.workspace import Workspace

SCENARIOS_IN_A_TURN = 3
SHARE_FOR_LOADS = 0.5
"""Of the time. The pages that are left then are loaded only when no known page has anything new."""
MAX_APPS = 20


@dataclass
class _MappedPage:
    explorer: Explorer
    promise: float
    """How many new functions its last turn ran, or at first its load."""
    turns: int = 0


class AppMapper:
    """Loads each page that can be found, and gives the most turns to those on which scenarios run new functions."""

    def __init__(self, workspace: Workspace, seconds: float) -> None:
        assert workspace.meter
        self._workspace, self._meter, self._side = workspace, workspace.meter, workspace.sides["pr"]
        self._seconds, self._budget = seconds, Budget(seconds)
        self._frontier = Frontier(self._meter.tracker.project, [], workspace.router.policy)
        self.pages: dict[Page, _MappedPage] = {}
        self.scenarios = self.steps = 0
        self._loads = 0

    async def search(self) -> None:
        """Searches until the time is up, or no page has anything new."""
        self._frontier.add(self._workspace.config.pages)
        self._frontier.add(paths_in_source(self._meter.tracker.project))
        self._frontier.add(await listed_pages(self._side.server, self._workspace.router.policy))
        await run_search([self._list_candidates], self._budget)

    def _list_candidates(self) -> Iterator[Candidate]:
        if self._frontier.waiting:
            is_early = self._budget.seconds_left > self._seconds * (1 - SHARE_FOR_LOADS)
            yield Candidate(Kind.LIKELY_PAGE if is_early else Kind.EXTRA_EXPLORATION, self._loads, self._load_next)
        for page, mapped in self.pages.items():
            if not mapped.explorer.exhausted:
                kind = Kind.EXPLORATION if mapped.turns else Kind.FIRST_EXPLORATION
                yield Candidate(kind, (page, mapped.turns), partial(self._take_turn, page), mapped.promise)

    async def _load_next(self) -> None:
        self._loads += 1
        for page in self._frontier.take_best([], 1):
            if (await scout(self._side, page)).shows_itself:
                look, config = self._meter.looks[page.name], self._workspace.config
                seed = f"{(config.explore or Explore()).seed} {page.name}"
                explorer = make_explorer(self._workspace, seed, MAX_STEPS, config.viewports[0])
                self.pages[page] = _MappedPage(explorer, len(look.new_functions))
                self._frontier.add(look.links)
                self._workspace.skip_precaching()
                self._report(f"looked at {page.name}")

    async def _take_turn(self, page: Page) -> None:
        workspace, mapped = self._workspace, self.pages[page]
        mapped.turns, mapped.promise = mapped.turns + 1, 0

        async def after_step(actions: Scenario, reach: Reach) -> bool:
            self.steps += bool(actions)
            mapped.promise += len(reach.advanced)
            workspace.corpus.add(page.url, actions, reach.advanced)
            return False

        # Each other page has turns of its own.
        goal = Goal(mapped.explorer, 0, lambda control: -1 if control.leaves else None, is_guided=True)
        async with workspace.guarded(workspace.config.explore) as guard:
            tab = Tab(self._side, page, workspace.config.viewports[0], guard)
            try:
                for _ in range(SCENARIOS_IN_A_TURN):
                    if not self._budget.is_spent:
                        await workspace.data.begin_scenario(guard)
                        self.scenarios += 1
                        async with tab.play(Scout) as player:
                            await player.load()
                            await extend_scenario(player, Walk(mapped.explorer), goal, self._budget, after_step)
            finally:
                await tab.close()
        self._report(f"explored {page.name}")

    def _report(self, what: str) -> None:
        states = format_count(sum(len(mapped.explorer.states) for mapped in self.pages.values()), "state")
        self._workspace.progress(f"Mapping: {what} [{states} found, {max(0, self._budget.seconds_left):.0f} s left]")


def save_corpus(workspace: Workspace, pages: Iterable[Page]) -> bool:
    """Adds the loads of these pages to the corpus, and stores it. False if it could not be stored."""
    assert workspace.meter
    for page in pages:
        workspace.corpus.add(page.url, (), workspace.meter.looks[page.name].new_functions)
    if not workspace.corpus.added or not workspace.corpus.save():
        return False
    with suppress(OSError):
        drop_least_used(cache_folder("corpus").iterdir(), MAX_APPS)
    return True
