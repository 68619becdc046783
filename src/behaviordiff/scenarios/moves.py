"""Everything that could be done next on a page, and the state that the page is in."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from behaviordiff.model.steps.scenario import PICKED_TYPES, Action, Control, FieldRules, PageControls
from behaviordiff.scenarios.targets import family, kind_of, without_numbers
from behaviordiff.scenarios.values import edge_values, fitting_values, option_values, ordinary_values

WEIGHTS = {
    "back": 0.5,
    "reload": 0.7,
    "link": 0.4,
    "guess": 0.6,
    "hover": 0.6,
    "enter": 0.6,
    "draft": 0.5,
    "escape": 0.2,
}
"""How much a sort of move is worth, beside a click on a button."""
MOST_PULL, NEAR = 25, 0.4
FAR_ENTRY, ASTRAY = 0.5, 0.2
RETREAT = re.compile(r"\b(back|previous|cancel|reset|clear|close)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Move:
    """An action that the explorer could take next, and what it is ranked by."""

    action: Action
    family: str
    """Shared by moves that run the same code of the app, as far as can be told from outside."""
    variant: Hashable = None
    weight: float = 1.0
    usual: bool = True
    """False for a value that is worth one try, and is no way of getting anywhere."""
    doubtful: bool = False
    """Whether it is given up if it does nothing."""
    control: Control | None = None

    @property
    def key(self) -> Hashable:
        return self.family, self.variant

    @property
    def entry(self) -> FieldRules | None:
        return self.control.entry if self.control and self.action.use in ("type", "select") else None

    @property
    def urgency(self) -> float:
        """By how much it is preferred for being near the changed lines."""
        if not self.control or self.control.pull is None:
            return 1
        # Far from the lines, what opens something is worth more than what is typed.
        if self.is_far and (self.entry or self.doubtful or self.action.use == "enter"):
            return FAR_ENTRY if self.usual else FAR_ENTRY / 5
        return 1 + MOST_PULL * self.control.pull**3 if self.control.pull >= 0 else ASTRAY

    @property
    def is_far(self) -> bool:
        """Whether changed lines are aimed at, and its control has no part in them."""
        return self.control is not None and self.control.pull is not None and self.control.pull < NEAR

    @property
    def selector(self) -> str:
        return self.control.target.selector if self.control else ""

    @property
    def row(self) -> Hashable:
        """Tells the same control in one row of a list from that in another, unless only their numbers differ."""
        target = self.action.target
        return ("row", kind_of(target), without_numbers(target.row)) if target and target.alike > 1 else None

    @property
    def loads(self) -> bool:
        """Whether it loads a page, which is slow and forgets what came before."""
        return self.action.use in ("back", "reload") or bool(self.control and self.control.leaves)


def list_moves(page_controls: PageControls, inputs: Sequence[str] = ()) -> list[Move]:
    """`inputs` are further values to type."""
    moves = [move for control in page_controls.controls for move in _moves_of(control, inputs)]
    moves.append(Move(Action(use="escape"), "escape", weight=WEIGHTS["escape"]))
    moves.append(Move(Action(use="reload"), "reload", weight=WEIGHTS["reload"]))
    return moves + [Move(Action(use="back"), "back", weight=WEIGHTS["back"])] * page_controls.can_go_back


def state_of(page_controls: PageControls) -> Hashable:
    """Coarse on purpose: a list has no, one or several rows, and a field is empty, well filled or oddly filled."""
    counts = Counter(
        (kind_of(control.target), control.checked, _filling(control)) for control in page_controls.controls
    )
    return page_controls.path, page_controls.outline, frozenset((sort, min(count, 2)) for sort, count in counts.items())


def button_after(entered: Move, moves: list[Move]) -> Move | None:
    """The button that would send what was entered. None if the field is gone or emptied, as it is once sent."""
    place = next((index for index, move in enumerate(moves) if move.entry and move.selector == entered.selector), None)
    if place is None or not (entry := moves[place].entry) or (entered.action.value.strip() and not entry.value):
        return None
    clicks = ((move, move.action.target) for move in moves[place:] if move.action.use == "click")
    buttons = [(move, target) for move, target in clicks if target and target.role == "button"][:3]
    # A Back or a Cancel may come before the button that sends the form.
    return next((move for move, target in buttons if not RETREAT.search(target.name)), None)


def next_filling(entered: list[Move], button: Move, moves: list[Move]) -> Move | None:
    """An ordinary value for the first field of the same form that is still empty."""
    form = entered[0].entry.form if entered[0].entry else None
    done = {move.selector for move in entered}
    near = moves if form is not None else moves[: moves.index(button)]
    empty = (move for move in near if move.entry and move.entry.form == form and not move.entry.value)
    return next((move for move in empty if move.usual and move.selector not in done), None)


def _moves_of(control: Control, inputs: Sequence[str]) -> Iterator[Move]:
    for use in control.uses + control.guesses:
        action = Action(use=use, target=control.target)
        if use == "type" and control.entry:
            yield from _typing(action, control, control.entry, inputs)
        elif use == "select" and control.entry:
            for value in option_values(control.entry):
                if value != control.entry.value:
                    yield Move(action.model_copy(update={"value": value}), family(action), value, control=control)
        else:
            guessed = use in control.guesses
            weight = WEIGHTS.get("guess" if guessed else "link" if control.leaves else use, 1.0)
            variant = control.checked, control.target.nth > 0
            yield Move(
                action, family(action), variant, weight, doubtful=guessed or use in ("hover", "focus"), control=control
            )


def _typing(action: Action, control: Control, entry: FieldRules, inputs: Sequence[str]) -> Iterator[Move]:
    enter = entry.takes_enter and control.target.input_type not in PICKED_TYPES
    ordinary = ordinary_values(control.target, entry)
    fresh = next((value for value in ordinary if value != entry.value), ordinary[0])

    def typed(value: str, then_enter: bool, usual: bool) -> Move:
        filled = action.model_copy(update={"value": value, "then_enter": then_enter})
        name = family(action) + " and enter" * then_enter
        weight = WEIGHTS["draft"] if enter and not then_enter else 1.0
        return Move(filled, name, None if usual else value, weight, usual, control=control)

    yield typed(fresh, False, True)
    if enter:
        # Rows with different texts show which of them an action has touched.
        yield from (typed(value, True, True) for value in ordinary if value != entry.value)
    given = fitting_values(control.target, inputs)
    yield from (replace(typed(value, enter, False), weight=1.5) for value in given)
    yield from (
        typed(value, enter, False) for value in dict.fromkeys(edge_values(control.target, entry)) if value not in given
    )


def _filling(control: Control) -> str:
    if not control.entry or not control.entry.value:
        return ""
    if "select" in control.uses:
        return control.entry.value
    return "well" if control.entry.value == ordinary_values(control.target, control.entry)[0] else "oddly"
