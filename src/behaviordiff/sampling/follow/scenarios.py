"""Explores the pages that come nearest to the changed lines, steering toward them."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hints.steering import Steering
from behaviordiff.config.settings import Explore, Page, Viewport
from behaviordiff.model.steps.scenario import exploration_file
from behaviordiff.sampling.explore.pages import Goal, explore_page
from behaviordiff.sampling.explore.paired_play import PairedTraces
from behaviordiff.sampling.follow.search import Aims, Search
from behaviordiff.scenarios.explorer import Explorer

FEW_SCENARIOS = 4
"""For lines that have run and shown no difference, which another input may still bring out."""
MOST_PAGES_FOR_A_FILE = 3
MOST_TURNS = 3
GOOD_FIT = 1.0
MOST_STEPS = 12
"""More than usual, since a load takes as long as five steps."""
SHORTEST_TURN_SECONDS = 25

View = tuple[Page, Viewport]


@dataclass
class ScenarioSearch:
    """Each call of `take_turn` explores one page for a share of the time."""

    search: Search
    label: str
    """Sets this run's files apart from another shard's."""
    played: Callable[[Page, PairedTraces], None]
    probed: set[ChangedFile] = field(default_factory=set)
    """The files that have had their few scenarios."""
    _turns: Counter[View] = field(default_factory=Counter)
    _explorers: dict[View, Explorer] = field(default_factory=dict)

    async def take_turn(self, aims: Aims, share: float = 1) -> bool:
        """False if there is no page left to explore for these aims. `share` is how much of the time it may use."""
        # A page that is added this late would be compared and then not explored.
        late = self.search.seconds_left < SHORTEST_TURN_SECONDS and self._turns.total() > 0
        ranked = [one for one in self._rank(aims) if not late or one[0][0].name in self.search.compared]
        if not ranked or not self.search.may_go_on():
            return False
        (view, (score, own)), *others = ranked
        self._turns[view] += 1
        if await self.search.compare(view[0]) and (view[0].name, view[1].name) in self.search.loaded:
            # A page for other files needs its time more than a second page for these.
            rivals = sum(worth * (0.25 if theirs.keys() <= own.keys() else 1) for _, (worth, theirs) in others[:3])
            share *= max(0.3, score / (score + rivals))
            await self._explore(view, own, max(SHORTEST_TURN_SECONDS, share * self.search.seconds_left))
        else:
            self._turns[view] = MOST_TURNS
        return True

    def has_good_pages(self, aims: Aims) -> bool:
        """Whether each file has a page that is unlikely to be bettered."""
        return all(any(self._fit(page, file) >= GOOD_FIT for page in self.search.shown) for file in aims)

    def _rank(self, aims: Aims) -> list[tuple[View, tuple[float, Aims]]]:
        search = self.search
        scores: dict[View, float] = defaultdict(float)
        own: dict[View, Aims] = defaultdict(dict)
        for file, places in aims.items():
            fits = {page: self._fit(page, file) for page in search.shown}
            best = list(sorted(fits, key=fits.__getitem__, reverse=True)[:MOST_PAGES_FOR_A_FILE])
            views = [(page, search.workspace.config.viewports[0], fits[page]) for page in best]
            # A narrow window may have controls of its own.
            views += [
                (page, other, fits[page] / 4) for page in best[:1] for other in search.workspace.config.viewports[1:2]
            ]
            for page, viewport, fit in views:
                if places and fit and fits[page] >= fits[best[0]] / 2 and self._turns[page, viewport] < MOST_TURNS:
                    scores[page, viewport] += fit / (1 + self._turns[page, viewport] / 3)
                    own[page, viewport][file] = places
        return [(view, (scores[view], own[view])) for view in sorted(scores, key=scores.__getitem__, reverse=True)]

    def _fit(self, page: Page, file: ChangedFile) -> float:
        seen = self.search.meter.looks[page.name].seen
        nearness = seen.nearness.get(file)
        relevance = self.search.candidates.relevance(page, file.path) / 2 + 2 * seen.around.get(file, 0)
        # A file that the page has not loaded may be one that a click loads.
        fit = 0.1 + 3 * nearness + relevance if nearness is not None else relevance
        return fit * (1.1 if page.name in self.search.compared else 1)

    async def _explore(self, view: View, aims: Aims, seconds: float) -> None:
        search, (page, viewport) = self.search, view
        workspace, tracker = search.workspace, search.meter.tracker
        steering, extra = Steering(tracker, aims), 0

        def reached(witnesses: int) -> bool:
            nonlocal extra
            if any(
                set(tracker.left(file, with_uses=not witnesses)).intersection(places) for file, places in aims.items()
            ):
                return False
            extra += 1
            return witnesses > 0 or extra > FEW_SCENARIOS

        settings = workspace.config.explore or Explore(max_steps=MOST_STEPS)
        settings = settings.model_copy(update={"time_limit": min(seconds, search.seconds_left)})
        explorer = self._explorers.setdefault(view, Explorer(f"{settings.seed} {page.name}", settings.max_steps))
        explorer.inputs = steering.inputs
        name = f"{self.label}{self._turns.total()}"
        search.say(f"exploring {page.name} ({viewport.name})")
        goal = Goal(name, explorer, steering.pull, reached, played=partial(self.played, page))
        async with workspace.guarded(workspace.config.explore) as guard:
            log = await explore_page(workspace, page, viewport, settings, guard, goal)
        if "write" in guard.held:
            search.obstacles.held_writes.update(aims)
        if not log.time_limit_hit:
            self._turns[view] = MOST_TURNS
        self.probed.update(aims if extra else ())
        search.count_witnesses(log.cases, aims)
        search.obstacles.explored.update(dict.fromkeys(aims.keys() - search.obstacles.explored.keys(), page.name))
        # Nobody asked for this page to be explored, so to stop early leaves lines unrun and nothing uncompared.
        skipped = log.skipped + [f"the rest: {log.problem}"] * bool(log.problem)
        log = log.model_copy(update={"skipped": skipped, "problem": "", "time_limit_hit": False})
        workspace.folder.save(exploration_file(workspace.folder, page.name, name), log)
        search.say(f"explored {page.name} in {len(log.scenarios)} scenario{'s' * (len(log.scenarios) != 1)}")
