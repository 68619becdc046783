"""The actions that put a value into a field."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from behaviordiff.model.steps.scenario import Control
from behaviordiff.scenarios.actions.base import Action, FieldAction, Move, PageInput
from behaviordiff.scenarios.values import PICKED_TYPES, edge_values, fitting_values, option_values, ordinary_values
from behaviordiff.scenarios.wording import js_string, label, locator, quote
from behaviordiff.search.shrinker import shorter_texts

SET_VALUE = (Path(__file__).parent / "js/set_value.js").read_text(encoding="utf-8")
SELECT_TEXT = (Path(__file__).parent / "js/select_text.js").read_text(encoding="utf-8")
DRAFT_WEIGHT = 0.5
"""For text that is left unsent in a field that takes Enter."""
SUGGESTED_WEIGHT = 1.5
_NUMBER = re.compile(r"(-?\d+(\.\d+)?)?")


class TypeText(FieldAction):
    """Replaces a field's text. An input with a picker, such as a date, is set as a whole."""

    use: str = "type"
    then_enter: bool = False

    @classmethod
    def moves_on_control(cls, control: Control, inputs: Sequence[str]) -> Iterator[Move]:
        target, entry = control.target, control.entry
        if not entry:
            return
        enter = entry.takes_enter and target.input_type not in PICKED_TYPES

        def make_move(value: str, then_enter: bool, usual: bool = True, weight: float = 1.0) -> Move:
            action = cls(target=target, value=value, then_enter=then_enter)
            family = f"{action.family} and enter" if then_enter else action.family
            return Move(action, family, None if usual else value, weight, usual, control=control)

        ordinary = ordinary_values(target, entry)
        fresh = [value for value in ordinary if value != entry.value]
        yield make_move((fresh or ordinary)[0], False, weight=DRAFT_WEIGHT if enter else 1.0)
        if enter:
            # Rows with different texts show which of them an action has touched.
            yield from (make_move(value, True) for value in fresh)
        suggested = fitting_values(target, inputs)
        yield from (make_move(value, enter, usual=False, weight=SUGGESTED_WEIGHT) for value in suggested)
        edges = dict.fromkeys(edge_values(target, entry))
        yield from (make_move(value, enter, usual=False) for value in edges if value not in suggested)

    @property
    def is_picked(self) -> bool:
        return self.target.input_type in PICKED_TYPES

    async def perform(self, page: PageInput) -> None:
        if self.is_picked:
            await page.call_on_control(SET_VALUE, self.value)
        else:
            await page.call_on_control(SELECT_TEXT)
            await page.type_text(self.value, then_enter=self.then_enter)

    def phrase(self) -> str:
        field = label(self.target)
        if not self.value:
            words = f"Clear {field}"
        else:
            words = f"Set {field} to {self.value}" if self.is_picked else f"Type {quote(self.value)} into {field}"
        return f"{words} and press Enter" if self.then_enter else words

    def playwright_calls(self) -> list[str]:
        field, value = locator(self.target), js_string(self.value)
        if self.is_picked or not self.value:
            calls = [f"{field}.fill({value})"]
        else:
            # Unlike `fill`, this sends the key events that a page may listen for.
            calls = [f"{field}.selectText()", f"page.keyboard.type({value})"]
        return [*calls, 'page.keyboard.press("Enter")'] if self.then_enter else calls

    def simplify(self) -> Iterator[Action]:
        yield from super().simplify()
        if self.is_picked:
            return
        if self.then_enter:
            yield self.model_copy(update={"then_enter": False})
        numeric = self.target.input_type == "number"
        for shorter in shorter_texts(self.value, "1" if numeric else "a"):
            if not numeric or _NUMBER.fullmatch(shorter):
                yield self.model_copy(update={"value": shorter})

    def complexity(self) -> tuple[int, int]:
        return self.then_enter + self.accepts, len(self.value)


class Select(FieldAction):
    """Chooses the option of a drop-down that has `value` as its label."""

    use: str = "select"

    @classmethod
    def moves_on_control(cls, control: Control, inputs: Sequence[str]) -> Iterator[Move]:
        if entry := control.entry:
            actions = (cls(target=control.target, value=value) for value in option_values(entry))
            yield from (
                Move(one, one.family, one.value, control=control) for one in actions if one.value != entry.value
            )

    async def perform(self, page: PageInput) -> None:
        await page.call_on_control(SET_VALUE, self.value)

    def phrase(self) -> str:
        return f"Select {quote(self.value)} in {label(self.target)}"

    def playwright_calls(self) -> list[str]:
        return [f"{locator(self.target)}.selectOption({{ label: {js_string(self.value)} }})"]
