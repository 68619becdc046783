"""Shrinks a scenario to the fewest steps and the shortest values that still diverge."""

import re
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence

from behaviordiff.model.scenario import PICKED_TYPES, Action, Scenario

Probe = Callable[[Sequence[Scenario]], Awaitable[Sequence[Scenario | None]]]
"""Plays a batch. For each, the steps that were taken up to the same divergence, or None if it did not show."""
_NUMBER = re.compile(r"(-?\d+(\.\d+)?)?")


async def shrink(scenario: Scenario, probe: Probe, batch: int = 1, idle: Collection[int] = ()) -> Scenario:
    """`idle` holds the steps that seemed to do nothing, which are the first to go.

    The first candidate that diverges wins, so the result does not depend on the size of a batch.
    """
    answers: dict[Scenario, Scenario | None] = {}

    async def improve(best: Scenario, candidates: list[Scenario]) -> Scenario | None:
        for index, candidate in enumerate(candidates):
            if candidate not in answers:
                asked = [other for other in candidates[index:] if other not in answers][:batch]
                answers.update(zip(asked, await probe(asked), strict=True))
            if (played := answers[candidate]) and size(played) < size(best):
                return played
        return None

    busy = tuple(action for index, action in enumerate(scenario) if index not in idle or index == len(scenario) - 1)
    if len(busy) < len(scenario):
        scenario = await improve(scenario, [busy]) or scenario
    while smaller := await improve(scenario, list(dict.fromkeys(_candidates(scenario)))):
        scenario = smaller
    return scenario


def size(scenario: Scenario) -> tuple[int, int, int]:
    typed = [action for action in scenario if action.use == "type"]
    extras = sum(action.then_enter + action.accepts for action in scenario)
    return len(scenario), extras, sum(len(action.value) for action in typed)


def _candidates(scenario: Scenario) -> Iterator[Scenario]:
    """The boldest first. The steps before the last did not diverge, so the last is dropped only to make sure."""
    last = len(scenario) - 1
    width = last
    while width:
        for start in range(0, last, width):
            yield scenario[:start] + scenario[min(start + width, last) :]
        width //= 2
    # Two steps that undo each other can only go together.
    for start in range(last - 1):
        yield scenario[:start] + scenario[start + 2 :]
    for index, action in enumerate(scenario):
        for simpler in _simpler(action):
            yield (*scenario[:index], simpler, *scenario[index + 1 :])
    if last:
        yield scenario[:last]


def _simpler(action: Action) -> Iterator[Action]:
    if action.accepts:
        yield action.model_copy(update={"accepts": False})
    if action.use != "type" or (action.target and action.target.input_type in PICKED_TYPES):
        return
    if action.then_enter:
        yield action.model_copy(update={"then_enter": False})
    value, numeric = action.value, action.target and action.target.input_type == "number"
    values = ["1" if numeric else "a"]
    cut = (len(value) + 1) // 2
    while cut:
        values += [value[:-cut], value[cut:]]
        cut //= 2
    for shorter in values:
        if len(shorter) < len(value) and (not numeric or _NUMBER.fullmatch(shorter)):
            yield action.model_copy(update={"value": shorter})
