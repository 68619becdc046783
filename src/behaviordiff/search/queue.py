"""The one search loop: it tries the best candidate that any source lists, until none is left or the time is up.

A new kind of candidate takes a row in `ranking.Kind`, and a `Source` in the list that is given to `run_search`.
"""

import math
import time
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from behaviordiff.search.ranking import HAS_OWN_TIME_LIMIT, Kind


@dataclass(frozen=True)
class Candidate:
    """One thing that a search could try: a page, a viewport, some scenarios, a fault or the calls of an export."""

    kind: Kind
    key: Hashable
    """Of the candidates with one key, only one is ever tried."""
    run: Callable[[], Awaitable[object]]
    score: float = 0
    """Among candidates of one kind the highest goes first, and then the one that was listed first."""


Source = Callable[[], Iterable[Candidate]]
"""Lists what is worth trying now. It is asked again after every try, so its scores follow what has been learnt."""


class Budget:
    """The time that a search has, counted from when this is made."""

    def __init__(self, seconds: float = math.inf) -> None:
        self.deadline = time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def is_spent(self) -> bool:
        return self.seconds_left <= 0


async def run_search(sources: Sequence[Source], budget: Budget) -> list[Candidate]:
    """Tries candidates one at a time, the best first, and returns those for which no time was left.

    A candidate that has begun is never interrupted. One that may take long watches the budget itself.
    """
    tried: set[Hashable] = set()
    while True:
        queue = [candidate for source in sources for candidate in source() if candidate.key not in tried]
        affordable = [one for one in queue if one.kind in HAS_OWN_TIME_LIMIT] if budget.is_spent else queue
        if not affordable:
            return queue
        best = max(affordable, key=lambda candidate: (candidate.kind, candidate.score))
        tried.add(best.key)
        began = time.monotonic()
        await best.run()
        if best.kind in HAS_OWN_TIME_LIMIT:
            budget.deadline += time.monotonic() - began
