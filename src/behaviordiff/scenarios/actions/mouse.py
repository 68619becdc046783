"""The actions of the mouse, and of a finger in its place."""

from typing import ClassVar

from behaviordiff.scenarios.actions.base import Action, ControlAction, PageInput
from behaviordiff.scenarios.wording import label, locator, tab_of

WHEEL_PIXELS = 600


class Click(ControlAction):
    use: str = "click"
    tap: bool = False

    words, call = "Click {control}", "click()"
    tap_words: ClassVar[str] = "Tap {control}"
    listeners: ClassVar[tuple[str, ...]] = ("click", "mousedown", "pointerdown", "onClick", "onMouseDown")

    async def perform(self, page: PageInput) -> None:
        await (page.tap() if self.tap else page.click())

    def phrase(self) -> str:
        return self.tap_words.format(control=label(self.target)) if self.tap else super().phrase()

    def playwright_calls(self) -> list[str]:
        return [f"{locator(self.target)}.tap()"] if self.tap else super().playwright_calls()

    def on_touch_screen(self) -> Action:
        return self.model_copy(update={"tap": True})


class Toggle(Click):
    use: str = "toggle"

    words = tap_words = "Toggle {control}"
    listeners = ()


class DoubleClick(ControlAction):
    use: str = "dblclick"

    words, call = "Double-click {control}", "dblclick()"
    listeners = ("dblclick", "onDoubleClick")

    async def perform(self, page: PageInput) -> None:
        await page.click(double=True)


class Hover(ControlAction):
    use: str = "hover"

    words, call = "Hover over {control}", "hover()"
    listeners = ("mouseenter", "mouseover", "pointerenter", "onMouseEnter", "onMouseOver")
    weight = 0.6
    may_do_nothing = needs_mouse = True

    async def perform(self, page: PageInput) -> None:
        await page.hover()


class RightClick(ControlAction):
    use: str = "rightclick"

    words, call = "Right-click {control}", 'click({ button: "right" })'
    listeners = ("contextmenu", "onContextMenu")
    needs_mouse = True

    async def perform(self, page: PageInput) -> None:
        await page.click(button="right")


class TurnWheel(ControlAction):
    """Scrolls or zooms an element that listens for that."""

    use: str = "wheel"

    words = "Turn the mouse wheel over {control}"
    listeners = ("wheel", "scroll", "onWheel", "onScroll")
    weight = 0.5
    may_do_nothing = needs_mouse = True

    async def perform(self, page: PageInput) -> None:
        await page.turn_wheel(page.point, WHEEL_PIXELS)

    def playwright_calls(self) -> list[str]:
        return [f"{locator(self.target)}.hover()", f"{tab_of(self.target)}.mouse.wheel(0, {WHEEL_PIXELS})"]
