"""Finds a control again: on the other side, and when a scenario is played again."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable

from behaviordiff.model.steps.scenario import Control, Target


def pair_controls(base: list[Control], pr: list[Control]) -> dict[int, int]:
    """Map each of base's controls to the same one on pr. Where that would be a guess, it is left out."""
    names = [{(control.target.role, control.target.name) for control in side} for side in (base, pr)]
    shared = names[0] & names[1]

    def place_if_renamed(target: Target) -> Hashable:
        return None if (target.role, target.name) in shared else (target.role, target.selector)

    def id_if_any(target: Target) -> Hashable:
        return target.selector if re.fullmatch(r"#[\w-]+", target.selector) else None

    def class_if_renamed(target: Target) -> Hashable:
        return (target.role, target.shape) if "." in target.shape and place_if_renamed(target) else None

    # The row comes first, because a list that was reordered keeps its buttons' names and positions.
    likenesses: list[Callable[[Target], Hashable]] = [
        lambda target: (target.role, target.name, target.row, target.name or target.shape),
        lambda target: (target.role, target.name, target.nth, target.alike),
        id_if_any,
        class_if_renamed,
        place_if_renamed,
    ]
    pairs: dict[int, int] = {}
    for likeness in likenesses:
        taken = (set(pairs), set(pairs.values()))
        old, new = (
            {index: (likeness(control.target), control.href) for index, control in enumerate(side) if index not in done}
            for side, done in zip((base, pr), taken, strict=True)
        )
        counts = Counter(old.values())
        waiting: dict[Hashable, list[int]] = defaultdict(list)
        for index, key in new.items():
            waiting[key].append(index)
        even = {key for key, count in counts.items() if key[0] and count == len(waiting[key])}
        pairs |= {index: waiting[key].pop(0) for index, key in old.items() if key in even}
    return dict(sorted(pairs.items()))


def find_control(wanted: Target, uses: Collection[str], controls: list[Control]) -> Control | None:
    """Returns the control that best matches a target, and has one of these tags if any are given.

    The match is loose, since the shrinker may have dropped earlier steps or changed their values.
    """

    def fits(control: Control) -> bool:
        found = control.target
        if found.role != wanted.role or (uses and set(uses).isdisjoint(control.uses + control.guesses)):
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
            found.frames == wanted.frames,
            found.selector == wanted.selector,
            found.nth == wanted.nth,
        )

    return max(filter(fits, controls), key=closeness, default=None)


def kind_of(target: Target) -> str:
    """Returns a key that is equal for the same control in every row of a list."""
    return f"{target.role} {without_numbers(target.name)}" if target.role and target.name else target.shape


def sort_of(target: Target) -> tuple[str, str]:
    """Like `kind_of`, but tells apart controls of one name in two parts of a page, such as two dialogs' "Save"."""
    return kind_of(target), target.shape


def without_numbers(text: str) -> str:
    """Replaces each word that has a digit with 0. A very short text stays, as on a keypad it is the whole name."""
    return text if len(text) <= 2 else re.sub(r"\S*\d\S*", "0", text)
