"""The steps that made data, such as a sign-up or two records, so that later scenarios can build on them."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from behaviordiff.model.steps.scenario import PageControls
from behaviordiff.scenarios.actions.base import Action, Move, Scenario
from behaviordiff.scenarios.actions.fields import TypeText
from behaviordiff.scenarios.targets import find_control
from behaviordiff.scenarios.tried import PastMove
from behaviordiff.scenarios.values import ordinary_values
from behaviordiff.search import ranking

MAX_STEPS = 20
MAX_OPENING_STEPS = 2
_FREE_FIELDS = {"target", "onto", "value", "file", "tap", "accepts", "answer"}
"""The parts of a planned action that need not be those of a move that the page offers."""


class Checkpoints:
    """A checkpoint is reached by playing its steps again, so it holds for both sides and for a server's data too."""

    def __init__(self) -> None:
        self._scenarios: list[Scenario] = []
        self._forms: set[tuple[str, str]] = set()
        """The family of each move that was seen to send a form, with the outline of the page that it led to."""

    def choose(self, chance: Random) -> Scenario:
        """Returns the steps that the next scenario starts with, which may be none. Later checkpoints are preferred."""
        if not self._scenarios or chance.random() > ranking.START_AT_CHECKPOINT:
            return ()
        return chance.choices(self._scenarios, weights=range(1, len(self._scenarios) + 1))[0]

    def plan_second_record(self, trail: Sequence[PastMove], outline: str, offered: set[str]) -> Scenario:
        """Returns the steps that open, fill and send the form again, the first time that the trail ends in it.

        `offered` has the families of the moves on the page as it is now, which need no steps to reveal them.
        """
        if (trail[-1].move.family, outline) in self._forms:
            return ()
        self._forms.add((trail[-1].move.family, outline))
        start = len(trail) - 1
        while start and trail[start - 1].move.fills and not trail[start - 1].sent_form:
            start -= 1
        for _ in range(MAX_OPENING_STEPS):
            family = trail[start].move.family
            if start and family not in offered | trail[start - 1].available and not trail[start - 1].sent_form:
                start -= 1
        return tuple(_with_other_text(taken.move) for taken in trail[start:])

    def add(self, trail: Sequence[PastMove]) -> None:
        """Keeps those steps of the trail that it took to send its forms."""
        last = max(index for index, taken in enumerate(trail) if taken.sent_form)
        needed: list[PastMove] = []
        for taken in reversed(trail[: last + 1]):
            reveals = bool(needed) and needed[-1].move.family not in taken.available
            if taken.move.fills or taken.sent_form or reveals:
                needed.append(taken)
        if len(needed) <= MAX_STEPS:
            self._scenarios.append(tuple(taken.move.action for taken in reversed(needed)))


def was_sent(filled: Move, after: PageControls) -> bool:
    """Tells whether the page took what was typed into a field: the field is gone, or is empty again."""
    if not filled.control or not filled.entry or not filled.usual:
        return False
    field = find_control(filled.control.target, filled.action.uses, after.controls)
    return not field or not field.entry or not field.entry.value


def find_planned_move(action: Action, page: PageControls, moves: list[Move]) -> Move | None:
    """Returns the move that does a planned action. None unless the page offers its like, so no plan is less safe."""
    if action.only_waits:
        return Move(action, action.family, usual=False)
    control = action.target and find_control(action.target, action.uses, page.controls)
    form = action.model_dump(exclude=_FREE_FIELDS)
    for move in moves:
        is_on_control = move.selector == control.target.selector if control else not action.target
        if is_on_control and move.action.use == action.use and move.action.model_dump(exclude=_FREE_FIELDS) == form:
            return replace(move, action=action.with_targets(control.target) if control else action)
    return None


def _with_other_text(move: Move) -> Action:
    """Returns the move's action with another text, since a name may have to be unique. Choices stay the same."""
    action = move.action
    if not isinstance(action, TypeText) or not move.entry:
        return action
    others = [value for value in ordinary_values(action.target, move.entry) if value != action.value]
    return action.model_copy(update={"value": others[0]}) if others else action
