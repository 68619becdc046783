"""Everything that could be done next on a page, and the state that the page is in."""

import re
from collections import Counter
from collections.abc import Hashable

from behaviordiff.model.steps.scenario import Control, PageControls
from behaviordiff.scenarios.actions.base import Action, FieldAction, Move
from behaviordiff.scenarios.actions.table import ACTIONS, control_actions
from behaviordiff.scenarios.suggestions import Suggestions
from behaviordiff.scenarios.targets import find_control, kind_of
from behaviordiff.scenarios.values import ordinary_values

MAX_CONTROLS_AFTER_FORM, MAX_CONTROLS_WITHOUT_FORM = 4, 16
RETREAT = re.compile(r"\b(back|previous|cancel|reset|clear|close|dismiss|copy)\b|^[×✕✖x]$", re.IGNORECASE)


def list_moves(page_controls: PageControls, suggestions: Suggestions, has_touch: bool = False) -> list[Move]:
    """Lists the moves on each control in the page's order, then those that need none."""
    kinds = control_actions()
    moves: list[Move] = []
    for control in page_controls.controls:
        for use in control.uses + control.guesses:
            moves += kinds[use].moves_on_control(control, suggestions)
    if not page_controls.is_popup:
        moves += [move for kind in ACTIONS.values() for move in kind.moves_on_page(page_controls, suggestions)]
    return [move for move in moves if not (has_touch and move.action.needs_mouse)]


def find_controls(action: Action, controls: list[Control]) -> tuple[Action, list[int]] | None:
    """Returns the action on its controls as they are now, and their places in the list. None if one is not there."""
    if not action.target:
        return action, []
    if not (first := find_control(action.target, action.uses, controls)):
        return None
    if not action.second_target:
        return action.with_targets(first.target), [controls.index(first)]
    others = [control for control in controls if control is not first]
    if not (second := find_control(action.second_target, (), others)):
        return None
    return action.with_targets(first.target, second.target), [controls.index(first), controls.index(second)]


def state_of(page_controls: PageControls) -> Hashable:
    """Returns a coarse key for a page's state.

    A list has 0, 1 or more rows, and a field is empty, well or oddly filled.
    """
    counts = Counter(
        (kind_of(control.target), control.checked, _classify_value(control)) for control in page_controls.controls
    )
    return page_controls.path, page_controls.outline, frozenset((sort, min(count, 2)) for sort, count in counts.items())


def button_after(entered: Move, moves: list[Move]) -> Move | None:
    """Returns the button that would send what was entered. None if the field is gone or emptied, as once it is sent."""
    place = next((index for index, move in enumerate(moves) if move.entry and move.selector == entered.selector), None)
    value = entered.action.value if isinstance(entered.action, FieldAction) else ""
    if place is None or not (entry := moves[place].entry) or (value.strip() and not entry.value):
        return None
    clicks = ((move, move.action.target) for move in _within_reach(moves[place:]) if move.action.use == "click")
    buttons = [(move, target) for move, target in clicks if target and target.role == "button"][:3]
    if entered.control and entered.control.form is None:
        # Outside a form it is only a guess that a button sends the field, and a poor one after Enter or for an icon.
        buttons = [(move, target) for move, target in buttons if target.name and not entered.sends]
    # A Back or a Cancel may come before the button that sends the form.
    return next((move for move, target in buttons if not RETREAT.search(target.name)), None)


def _within_reach(moves: list[Move]) -> list[Move]:
    """Returns the moves on the first one's field and its form, and on the few controls after those."""
    form = moves[0].control.form if moves[0].control else None
    outside: set[str] = set()
    for index, move in enumerate(moves):
        if form is None or not move.control or move.control.form != form:
            outside.add(move.selector)
        if len(outside) > (MAX_CONTROLS_WITHOUT_FORM if form is None else MAX_CONTROLS_AFTER_FORM):
            return moves[:index]
    return moves


def next_filling(entered: list[Move], button: Move, moves: list[Move]) -> Move | None:
    """Returns the move that fills the same form's first empty field with an ordinary value, or ticks a required box."""
    form = entered[0].control.form if entered[0].control else None
    done = {move.selector for move in entered}
    for move in moves if form is not None else moves[: moves.index(button)]:
        if move.control and move.control.form == form and move.usual and move.selector not in done:
            is_empty = move.entry and not move.entry.value
            # Enter would send the form before the other fields are filled.
            if (is_empty and not move.sends) or (move.action.use == "toggle" and move.control.is_required):
                return move
    return None


def _classify_value(control: Control) -> str:
    if not control.entry or not control.entry.value:
        return ""
    if "select" in control.uses:
        return control.entry.value
    return "well" if control.entry.value == ordinary_values(control.target, control.entry)[0] else "oddly"
