"""Tells the shrinker what makes an action in the browser simpler."""

import re
from collections.abc import Iterator

from behaviordiff.model.steps.scenario import PICKED_TYPES, Action
from behaviordiff.search.shrinker import Simplifier, shorter_texts

_NUMBER = re.compile(r"(-?\d+(\.\d+)?)?")


def _simpler(action: Action) -> Iterator[Action]:
    if action.accepts:
        yield action.model_copy(update={"accepts": False})
    if action.use != "type" or (action.target and action.target.input_type in PICKED_TYPES):
        return
    if action.then_enter:
        yield action.model_copy(update={"then_enter": False})
    numeric = action.target and action.target.input_type == "number"
    for shorter in shorter_texts(action.value, "1" if numeric else "a"):
        if not numeric or _NUMBER.fullmatch(shorter):
            yield action.model_copy(update={"value": shorter})


def _weight(action: Action) -> tuple[int, int]:
    return action.then_enter + action.accepts, len(action.value) * (action.use == "type")


ACTIONS = Simplifier(_simpler, _weight)
