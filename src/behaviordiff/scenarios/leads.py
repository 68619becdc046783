"""What coverage has shown of a page's moves: which come near the changed lines, and which steps led to new code."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from random import Random

from behaviordiff.changes.coverage.functions import Function, Reach
from behaviordiff.scenarios.actions.base import Move, Scenario
from behaviordiff.scenarios.targets import kind_of
from behaviordiff.scenarios.tried import PastMove
from behaviordiff.search import ranking

MAX_STEPS = 25


@dataclass
class Lead:
    """Steps whose last ran code for the first time, and from which later scenarios go on."""

    steps: Scenario
    with_detours: Scenario
    """All the steps that were taken. One that seemed to leave nothing behind may have been needed."""
    advanced: set[Function]
    state: Hashable
    promise: float
    uses: int = 0
    reliability: float = 1

    def weigh(self, untried: float) -> float:
        """`untried` counts the moves in its state that no scenario has made."""
        worth = (self.promise + min(untried, ranking.MAX_UNTRIED)) * self.reliability / (1 + self.uses)
        return worth**2 / (1 + len(self.steps) / ranking.FEW_STEPS)

    def check(self, reach: Reach | None) -> None:
        """Takes what the last step ran when the steps were played again, or None if they could not be."""
        if not reach or not self.advanced <= reach.functions.keys():
            if self.steps == self.with_detours or len(self.with_detours) > MAX_STEPS:
                self.reliability *= ranking.BROKEN_LEAD
            else:
                self.steps = self.with_detours


class Leads:
    """The corpus of a coverage-guided fuzzer, directed as in AFLGo by each function's nearness to the change."""

    def __init__(self) -> None:
        self.score_function: Callable[[str, int], float] = lambda path, line: 0
        self.near_advances = 0
        """How many steps have run new code near the changed lines."""
        self._leads: list[Lead] = []
        self._ran: dict[Hashable, set[Function]] = defaultdict(set)
        """For each sort of move, the functions that it has run."""
        self._sorts: Counter[Function] = Counter()
        """For each of those functions, how many sorts of move run it."""
        self._skipped: dict[Function, int] = {}
        self._scores: dict[Hashable, tuple[float, float | None]] = {}
        self._changing: set[Hashable] = set()
        """The sorts of move that have run changed lines."""

    def note(self, trail: Sequence[PastMove], reach: Reach, state: Hashable, is_replay: bool) -> float:
        """Takes in what the trail's last step ran and led to. Returns the nearness of the nearest new code."""
        sort = _sort_of(trail[-1].move)
        self._skipped |= reach.functions
        # A load runs a bit of everything.
        if not trail[-1].move.loads:
            self._sorts.update(reach.functions.keys() - self._ran[sort])
            self._ran[sort].update(reach.functions)
        self._scores = {}
        if reach.changed and trail[-1].move.entry:
            self._changing.add(sort)
        nearest = max((self.score_function(*one) for one in reach.advanced), default=0)
        trail[-1].is_near = max(nearest, self._score_sort(sort)[0]) >= ranking.KEPT_STEP
        self.near_advances += nearest >= ranking.KEPT_STEP
        if reach.advanced and state and not is_replay and len(steps := without_detours(trail)) <= MAX_STEPS:
            breadth = min(1, len(reach.advanced) / ranking.MANY_FUNCTIONS)
            promise = 1 + breadth + ranking.NEAR_LEAD * nearest**3
            self._leads.append(Lead(steps, tuple(one.move.action for one in trail), reach.advanced, state, promise))
        return nearest

    def annotate(self, move: Move) -> Move:
        """Returns the move with what it was seen to run."""
        if (sort := _sort_of(move)) not in self._ran:
            return move
        pull, openness = self._score_sort(sort)
        return replace(move, seen_pull=pull, openness=openness)

    def _score_sort(self, sort: Hashable) -> tuple[float, float | None]:
        """Returns a move's `seen_pull` and `openness`. A function that most moves run says little."""
        if sort not in self._scores:
            pull, skipped = ranking.FIELD_THAT_RAN_CHANGE if sort in self._changing else 0, 0.0
            for function in (ran := self._ran.get(sort, set())):
                nearness, sharing = self.score_function(*function), max(1, self._sorts[function] / ranking.FEW_SORTS)
                skipped += self._skipped[function] / sharing**2
                # A function that has run in full has led wherever it can.
                if self._skipped[function] or nearness == 1:
                    pull = max(pull, ranking.SEEN_NEAR * nearness / sharing**0.5)
            self._scores[sort] = pull, min(1, skipped / ranking.WIDE_OPEN_CHARACTERS) if ran else None
        return self._scores[sort]

    def choose(self, chance: Random, count_untried: Callable[[Hashable], float]) -> Lead | None:
        """Returns the lead that the next scenario starts with, if any."""
        weights = [lead.weigh(count_untried(lead.state)) for lead in self._leads]
        if not weights or chance.random() > ranking.START_AT_LEAD * min(1, sum(weights)):
            return None
        lead = chance.choices(self._leads, weights)[0]
        lead.uses += 1
        return lead


def without_detours(trail: Sequence[PastMove]) -> Scenario:
    """Returns the steps without those that brought the page back to where it was, unless one of them came near."""
    kept: list[PastMove] = []
    for taken in trail:
        start = max((at + 1 for at, one in enumerate(kept) if one.is_near or one.move.action.only_waits), default=0)
        same = (at for at in range(start, len(kept)) if kept[at].state == taken.state)
        end = len(kept) if taken.move.action.only_waits or taken.move.loads else next(same, len(kept))
        kept[end:] = [taken]
    return tuple(taken.move.action for taken in kept)


def _sort_of(move: Move) -> Hashable:
    """A field runs the same code however its typing ends."""
    return kind_of(move.control.target) if move.entry and move.control else move.family
