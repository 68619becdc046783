"""The actions that put a value into a field."""

import re
from collections.abc import Iterator
from pathlib import Path

from behaviordiff.model.steps.scenario import Control
from behaviordiff.scenarios.actions.base import Action, ControlAction, FieldAction, Move, PageInput
from behaviordiff.scenarios.suggestions import Suggestions
from behaviordiff.scenarios.values import PICKED_TYPES, edge_values, fitting_values, option_values, ordinary_values
from behaviordiff.scenarios.wording import js_string, label, locator, quote, tab_of
from behaviordiff.search.shrinker import shorter_texts

SET_VALUE = (Path(__file__).parent / "js/set_value.js").read_text(encoding="utf-8")
SELECT_TEXT = (Path(__file__).parent / "js/select_text.js").read_text(encoding="utf-8")
PASTE = (Path(__file__).parent / "js/paste.js").read_text(encoding="utf-8")
PASTED_TEXTS = ("123456", " Apple,\t3\nBlue moon,\t12.5\n", "https://example.com/a?b=1")
"""A code for a row of boxes, cells from a spreadsheet, and a link."""
DRAFT_WEIGHT = 0.5
"""For text that is left unsent in a field that takes Enter."""
SUGGESTED_WEIGHT = 1.5
MAX_LIKE_OPTIONS = 4
_NUMBER = re.compile(r"(-?\d+(\.\d+)?)?")


class TypeText(FieldAction):
    """Replaces a field's text. An input with a picker, such as a date, is set as a whole."""

    use: str = "type"
    then_enter: bool = False
    then_leave: bool = False

    selector = ".monaco-editor[role=code], .CodeMirror, .ace_editor"

    @classmethod
    def moves_on_control(cls, control: Control, suggestions: Suggestions) -> Iterator[Move]:
        target, entry = control.target, control.entry
        if not entry:
            return
        enter = entry.takes_enter and target.input_type not in PICKED_TYPES

        leave = entry.hears_leaving and target.input_type not in PICKED_TYPES

        def make_move(value: str, ending: str, usual: bool = True, weight: float = 1.0) -> Move:
            action = cls(target=target, value=value, then_enter=ending == "enter", then_leave=ending == "leave")
            family = f"{action.family} and {ending}" if ending else action.family
            return Move(action, family, None if usual else value, weight, usual, control=control)

        ordinary = ordinary_values(target, entry)
        fresh = [value for value in ordinary if value != entry.value]
        if enter and entry.is_one_of_several:
            # The explorer fills in the other fields and presses the button, so Enter is worth only one try.
            yield make_move(ordinary[0], "enter", usual=False)
            enter = False
        yield make_move((fresh or ordinary)[0], "", weight=DRAFT_WEIGHT if enter else 1.0)
        if enter:
            # Rows with different texts show which of them an action has touched.
            yield from (make_move(value, "enter") for value in fresh)
        if enter and leave:
            yield from (make_move(value, "leave", usual=False) for value in (*fresh[:1], "", f" {ordinary[0]} "))
        ending = "enter" if enter else "leave" if leave else ""
        suggested = fitting_values(target, suggestions.values)
        yield from (make_move(value, ending, usual=False, weight=SUGGESTED_WEIGHT) for value in suggested)
        others = dict.fromkeys([*fitting_values(target, entry.examples), *edge_values(target, entry)])
        yield from (make_move(value, ending, usual=False) for value in others if value not in suggested)

    @property
    def is_picked(self) -> bool:
        return self.target.input_type in PICKED_TYPES

    async def perform(self, page: PageInput) -> None:
        if self.is_picked:
            await page.call_on_control(SET_VALUE, {"value": self.value})
            return
        if self.target.input_type == "editor":
            await page.click()
            await page.press_key("Control+a")
        else:
            await page.call_on_control(SELECT_TEXT)
        await page.type_text(self.value, then_enter=self.then_enter)
        if self.then_leave:
            await page.call_on_control("(element) => element.blur()")

    def phrase(self) -> str:
        field = label(self.target)
        if not self.value:
            words = f"Clear {field}"
        else:
            words = f"Set {field} to {self.value}" if self.is_picked else f"Type {quote(self.value)} into {field}"
        if self.then_leave:
            return f"{words} and leave it"
        return f"{words} and press Enter" if self.then_enter else words

    def playwright_calls(self) -> list[str]:
        field, value, keyboard = locator(self.target), js_string(self.value), f"{tab_of(self.target)}.keyboard"
        if self.target.input_type == "editor":
            typing = f"insertText({value})" if self.value else 'press("Backspace")'
            calls = [f"{field}.click()", f'{keyboard}.press("Control+a")', f"{keyboard}.{typing}"]
        elif self.is_picked or not self.value:
            calls = [f"{field}.fill({value})"]
        else:
            # Unlike `fill`, this sends the key events that a page may listen for.
            calls = [f"{field}.selectText()", f"{keyboard}.type({value})"]
        if self.then_leave:
            calls.append(f"{field}.blur()")
        return [*calls, f'{keyboard}.press("Enter")'] if self.then_enter else calls

    def simplify(self) -> Iterator[Action]:
        yield from super().simplify()
        if self.is_picked:
            return
        if self.then_enter or self.then_leave:
            yield self.model_copy(update={"then_enter": False, "then_leave": False})
        numeric = self.target.input_type == "number"
        for shorter in shorter_texts(self.value, "1" if numeric else "a"):
            if not numeric or _NUMBER.fullmatch(shorter):
                yield self.model_copy(update={"value": shorter})

    def complexity(self) -> tuple[int, int]:
        return self.then_enter + self.then_leave + super().complexity()[0], len(self.value)


class Select(FieldAction):
    """Chooses the option of a drop-down that has `value` as its label."""

    use: str = "select"
    nth: int = 0
    """Its place among the options with that label, which different groups may share."""

    @classmethod
    def moves_on_control(cls, control: Control, suggestions: Suggestions) -> Iterator[Move]:
        if entry := control.entry:
            for value in option_values(entry):
                for nth in range(min(MAX_LIKE_OPTIONS, entry.options.count(value))):
                    if nth or value != entry.value:
                        action = cls(target=control.target, value=value, nth=nth)
                        yield Move(action, action.family, (value, nth), control=control)

    async def perform(self, page: PageInput) -> None:
        await page.call_on_control(SET_VALUE, {"value": self.value, "nth": self.nth})

    def phrase(self) -> str:
        number = f" (number {self.nth + 1})" if self.nth else ""
        return f"Select {quote(self.value)}{number} in {label(self.target)}"

    def playwright_calls(self) -> list[str]:
        field, text = locator(self.target), js_string(self.value)
        if not self.nth:
            return [f"{field}.selectOption({{ label: {text} }})"]
        option = f'{field}.getByRole("option", {{ name: {text}, exact: true }}).nth({self.nth})'
        return [f"{field}.selectOption(await {option}.elementHandle())"]


class Paste(ControlAction):
    """Pastes a text into an element that listens for that."""

    use: str = "paste"
    text: str = ""

    listeners = ("paste", "onPaste")

    @classmethod
    def moves_on_control(cls, control: Control, suggestions: Suggestions) -> Iterator[Move]:
        for text in PASTED_TEXTS:
            action = cls(target=control.target, text=text)
            yield Move(action, action.family, text, DRAFT_WEIGHT, usual=False, control=control)

    async def perform(self, page: PageInput) -> None:
        await page.call_on_control(PASTE, self.text)

    def phrase(self) -> str:
        return f"Paste {quote(self.text)} into {label(self.target)}"

    def playwright_calls(self) -> list[str]:
        function = " ".join(line.strip() for line in PASTE.splitlines()[1:])
        return [f"{locator(self.target)}.evaluate({function}, {js_string(self.text)})"]
