"""Shrinks any sequence of steps to the fewest and simplest that still diverge."""

from collections.abc import Awaitable, Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

S = TypeVar("S", bound=Hashable)
Steps = tuple[S, ...]
Probe = Callable[[Sequence[Steps[S]]], Awaitable[Sequence[Steps[S] | None]]]
"""Plays a batch. For each, the steps that were taken up to the same divergence, or None if it did not show."""


@dataclass(frozen=True)
class Simplifier(Generic[S]):
    """All that the shrinker knows about a sort of step."""

    simpler: Callable[[S], Iterable[S]]
    """What to try in place of a step, the simplest first."""
    weight: Callable[[S], tuple[int, ...]]
    """Lower is simpler. The numbers are summed over the steps, and the first that differs decides."""

    def size(self, steps: Steps[S]) -> tuple[int, ...]:
        return len(steps), *map(sum, zip(*map(self.weight, steps), strict=True))


async def shrink(
    scenario: Steps[S], probe: Probe[S], simplifier: Simplifier[S], batch: int = 1, idle: Collection[int] = ()
) -> Steps[S]:
    """Returns the smallest scenario found that still diverges.

    `idle` holds the indexes of steps that seemed to do nothing, which are the first to go.
    The first candidate that diverges wins, so the result does not depend on the size of a batch.
    """
    answers: dict[Steps[S], Steps[S] | None] = {}

    async def improve(best: Steps[S], candidates: list[Steps[S]]) -> Steps[S] | None:
        for index, candidate in enumerate(candidates):
            if candidate not in answers:
                asked = [other for other in candidates[index:] if other not in answers][:batch]
                answers.update(zip(asked, await probe(asked), strict=True))
            if (played := answers[candidate]) and simplifier.size(played) < simplifier.size(best):
                return played
        return None

    busy = tuple(step for index, step in enumerate(scenario) if index not in idle or index == len(scenario) - 1)
    if len(busy) < len(scenario):
        scenario = await improve(scenario, [busy]) or scenario
    while smaller := await improve(scenario, list(dict.fromkeys(_candidates(scenario, simplifier)))):
        scenario = smaller
    return scenario


def shorter_texts(text: str, plainest: str) -> Iterator[str]:
    """Yields the plainest text, and then this one with less and less cut from either end."""
    candidates, cut = [plainest], (len(text) + 1) // 2
    while cut:
        candidates += [text[:-cut], text[cut:]]
        cut //= 2
    return (shorter for shorter in candidates if len(shorter) < len(text))


def _candidates(scenario: Steps[S], simplifier: Simplifier[S]) -> Iterator[Steps[S]]:
    """Yields smaller scenarios, the smallest first. The last step is the one that diverged, so it is dropped last."""
    last = len(scenario) - 1
    width = last
    while width:
        for start in range(0, last, width):
            yield scenario[:start] + scenario[min(start + width, last) :]
        width //= 2
    # Two steps that undo each other can only go together.
    for start in range(last - 1):
        yield scenario[:start] + scenario[start + 2 :]
    for index, step in enumerate(scenario):
        for simpler in simplifier.simpler(step):
            yield (*scenario[:index], simpler, *scenario[index + 1 :])
    if last:
        yield scenario[:last]
