"""The actions of the keyboard, other than typing."""

from behaviordiff.scenarios.actions.base import Action, ControlAction, PageInput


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
        await page.call_on_control("(element) => element.focus()")
        await page.press_key("Enter")


class PressEscape(Action):
    use: str = "escape"

    words, call = "Press Escape", 'keyboard.press("Escape")'
    weight = 0.2

    async def perform(self, page: PageInput) -> None:
        await page.press_key("Escape")
