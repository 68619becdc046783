"""The actions of the keyboard, other than typing."""

from collections.abc import Iterator

from behaviordiff.model.steps.scenario import Control, PageControls
from behaviordiff.scenarios.actions.base import Action, ControlAction, Move, PageInput
from behaviordiff.scenarios.actions.fields import TypeText
from behaviordiff.scenarios.keys import ARROWS, find_keys
from behaviordiff.scenarios.suggestions import Suggestions
from behaviordiff.scenarios.wording import js_string, label, locator, tab_of

MAX_KEYS, MAX_SHORTCUTS = 8, 20
GUESSED_KEYS = ("ArrowDown", "ArrowRight")
SUGGESTED_KEY_WEIGHT, KEY_WEIGHT, GUESSED_KEY_WEIGHT = 2.0, 0.6, 0.25
SELECT_ALL = "Control+a"
DROP_FOCUS = "document.activeElement?.blur()"
TAKE_FOCUS = "(element) => (element.focus(), element.getRootNode().activeElement === element)"


class Focus(ControlAction):
    """Focuses a control as Tab would. It is offered only where a changed style rule asks for the focus."""

    use: str = "focus"

    words, call = "Focus {control}", "focus()"
    may_do_nothing = True

    async def perform(self, page: PageInput) -> None:
        await page.call_on_control("(element) => element.focus({ focusVisible: true })")


class PressEnter(ControlAction):
    """Presses Enter on an element that can be clicked and focused, but is no native control."""

    use: str = "enter"

    words, call = "Press Enter on {control}", 'press("Enter")'
    weight = 0.6

    async def perform(self, page: PageInput) -> None:
        if await page.call_on_control(TAKE_FOCUS):
            await page.press_key("Enter")


class PressEscape(Action):
    use: str = "escape"

    words, call = "Press Escape", 'keyboard.press("Escape")'
    weight = 0.2

    async def perform(self, page: PageInput) -> None:
        await page.press_key("Escape")


class PressKey(ControlAction):
    """Focuses a control that listens for keys, and presses one."""

    use: str = "key"
    key: str
    selects: bool = False
    """Whether the control's text is selected first, as for a shortcut that makes it bold."""

    listeners = ("keydown", "keyup", "onKeyDown", "onKeyUp")
    selector = (
        "[role=slider], [role=spinbutton], [role=tab], [role=treeitem], [role=combobox], [role=radio], "
        + "[contenteditable=true], [contenteditable=''], "
        + TypeText.selector
    )
    needs_mouse = True

    @classmethod
    def moves_on_control(cls, control: Control, suggestions: Suggestions) -> Iterator[Move]:
        named = [key for hint in control.key_hints for key in find_keys(hint)]
        if control.entry and not control.target.input_type and control.entry.value.strip():
            # An editor may show its tools once text is selected.
            named.append(SELECT_ALL)
        for key in list(dict.fromkeys([*named, *suggestions.keys, *GUESSED_KEYS]))[:MAX_KEYS]:
            # Enter and Escape have actions of their own, which know when Enter would press a forbidden button.
            if key not in ("Enter", "Escape") and (
                not control.entry or control.entry.takes_enter or "Enter" not in key
            ):
                action, is_guess = cls(target=control.target, key=key), key not in named
                weight = GUESSED_KEY_WEIGHT if is_guess and key not in suggestions.keys else KEY_WEIGHT
                yield Move(action, action.family, None, weight, doubtful=is_guess, control=control)
                is_command = key.startswith(("Control+", "Meta+", "Alt+")) and key != SELECT_ALL
                if is_command and control.entry and control.entry.value.strip():
                    action = action.model_copy(update={"selects": True})
                    yield Move(action, action.family, None, weight, doubtful=is_guess, control=control)

    async def perform(self, page: PageInput) -> None:
        if self.target.input_type == "editor":
            await page.click()
        elif not await page.call_on_control(TAKE_FOCUS):
            return
        if self.selects:
            await page.press_key(SELECT_ALL)
        await page.press_key(self.key)

    def phrase(self) -> str:
        if self.selects:
            return f"Select the text of {label(self.target)} and press {self.key}"
        return f"Press {self.key} on {label(self.target)}"

    def playwright_calls(self) -> list[str]:
        control, keys = locator(self.target), [SELECT_ALL, self.key] if self.selects else [self.key]
        if self.target.input_type == "editor":
            return [f"{control}.click()", *(f"{tab_of(self.target)}.keyboard.press({js_string(key)})" for key in keys)]
        return [f"{control}.press({js_string(key)})" for key in keys]

    @property
    def family(self) -> str:
        return f"{super().family} {self.key}{' on its text' if self.selects else ''}"


class PressShortcut(Action):
    """Presses a key that the page as a whole listens for, wherever the focus is."""

    use: str = "shortcut"
    key: str

    needs_mouse = True

    @classmethod
    def moves_on_page(cls, page: PageControls, suggestions: Suggestions) -> Iterator[Move]:
        if "keydown" not in page.hears:
            return
        named = [key for hint in page.key_hints for key in find_keys(hint)]
        weights = dict.fromkeys(suggestions.keys, SUGGESTED_KEY_WEIGHT)
        for key in (*named, *suggestions.other_keys):
            weights.setdefault(key, KEY_WEIGHT if key in named else GUESSED_KEY_WEIGHT)
        weights = weights or dict.fromkeys(ARROWS, GUESSED_KEY_WEIGHT)
        for key in [key for key in weights if key != "Escape"][:MAX_SHORTCUTS]:
            action = cls(key=key)
            yield Move(action, action.family, None, weights[key], doubtful=weights[key] == GUESSED_KEY_WEIGHT)

    @property
    def _presses_control(self) -> bool:
        """Whether it would press what has the focus, which may be a control that must not be used."""
        return self.key.rpartition("+")[2] in ("Enter", "Space")

    async def perform(self, page: PageInput) -> None:
        if self._presses_control:
            await page.evaluate(DROP_FOCUS)
        await page.press_key(self.key)

    def phrase(self) -> str:
        return f"Press {self.key}"

    def playwright_calls(self) -> list[str]:
        press = f"page.keyboard.press({js_string(self.key)})"
        return [f"page.evaluate({js_string(DROP_FOCUS)})", press] if self._presses_control else [press]

    @property
    def family(self) -> str:
        return f"{self.use} {self.key}"
