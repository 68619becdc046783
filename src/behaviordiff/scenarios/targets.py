"""Finds a control again: on the other side, and when a scenario is played again."""

import re
from collections import Counter
from collections.abc import Callable, Hashable

from behaviordiff.model.steps.scenario import Action, Control, Scenario, Target


def pair_controls(base: list[Control], pr: list[Control]) -> dict[int, int]:
    """Map each of base's controls to the same one on pr. Where that would be a guess, it is left out."""
    names = [{(control.target.role, control.target.name) for control in side} for side in (base, pr)]
    shared = names[0] & names[1]

    def renamed(target: Target) -> Hashable:
        return None if (target.role, target.name) in shared else (target.role, target.selector)

    # The row comes first, because a list that was reordered keeps its buttons' names and positions.
    likenesses: list[Callable[[Target], Hashable]] = [
        lambda target: (target.role, target.name, target.row, target.name or target.shape),
        lambda target: (target.role, target.name, target.nth, target.alike),
        renamed,
    ]
    pairs: dict[int, int] = {}
    for likeness in likenesses:
        taken = (set(pairs), set(pairs.values()))
        old, new = (
            {index: (likeness(control.target), control.href) for index, control in enumerate(side) if index not in done}
            for side, done in zip((base, pr), taken, strict=True)
        )
        counts = Counter(old.values())
        waiting: dict[Hashable, list[int]] = {}
        for index, key in new.items():
            waiting.setdefault(key, []).append(index)
        even = {key for key, count in counts.items() if key[0] and count == len(waiting.get(key, []))}
        pairs |= {index: waiting[key].pop(0) for index, key in old.items() if key in even}
    return dict(sorted(pairs.items()))


def find_control(action: Action, controls: list[Control]) -> Control | None:
    """The control that an action means, where the steps before it may have been dropped or their values changed."""
    wanted = action.target
    if not wanted:
        return None

    def fits(control: Control) -> bool:
        found = control.target
        if found.role != wanted.role or action.use not in control.uses + control.guesses:
            return False
        same_name = without_numbers(found.name) == without_numbers(wanted.name)
        same_shape, same_place = found.shape == wanted.shape, found.selector == wanted.selector
        if wanted.role and wanted.name:
            # A control in a row is often named after a value that was typed.
            return same_name or (same_shape and same_place)
        # A class may tell only of a state, such as `done`, that a dropped step had brought about.
        same_tags = found.shape.partition(".")[0] == wanted.shape.partition(".")[0]
        return same_shape or same_place or (same_tags and same_name and bool(wanted.name))

    def closeness(control: Control) -> tuple[bool, ...]:
        found = control.target
        return (
            found.name == wanted.name,
            without_numbers(found.name) == without_numbers(wanted.name),
            found.row == wanted.row,
            found.selector == wanted.selector,
            found.nth == wanted.nth,
        )

    return max(filter(fits, controls), key=closeness, default=None)


def family(action: Action) -> str:
    """Equal for the same sort of action on the same sort of control, in any row and with any value."""
    if action.fault:
        return f"{action.fault.kind} {without_numbers(action.fault.request)}"
    return f"{action.use} {kind_of(action.target)}" if action.target else action.use


def last_action(scenario: Scenario) -> Action:
    """What brought about the end of a scenario. A wait only lets it show."""
    return next((action for action in reversed(scenario) if action.use not in ("wait", "retries")), scenario[-1])


def kind_of(target: Target) -> str:
    return f"{target.role} {without_numbers(target.name)}" if target.role and target.name else target.shape


def without_numbers(text: str) -> str:
    """A lone number, as on a keypad or in a pager, is all the name there is."""
    return text if len(text) <= 2 else re.sub(r"\S*\d\S*", "0", text)
