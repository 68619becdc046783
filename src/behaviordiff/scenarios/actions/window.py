"""The actions on the window. Each is offered only on a page that listens for it."""

from behaviordiff.model.steps.scenario import PageControls
from behaviordiff.scenarios.actions.base import Action, PageInput

SCROLL_PIXELS = 1500
WHEEL_POINT = (4, 200)
"""At the window's edge, where the page itself scrolls and seldom a panel."""
WIDTH, HEIGHT = 700, 500


class ScrollPage(Action):
    use: str = "scroll"

    words = "Scroll down"
    weight = 0.3
    may_do_nothing = True

    @classmethod
    def is_possible(cls, page: PageControls) -> bool:
        return "scroll" in page.hears

    async def perform(self, page: PageInput) -> None:
        await page.turn_wheel(WHEEL_POINT, SCROLL_PIXELS)

    def playwright_calls(self) -> list[str]:
        return [f"page.mouse.move{WHEEL_POINT}", f"page.mouse.wheel(0, {SCROLL_PIXELS})"]


class ResizeWindow(Action):
    use: str = "resize"

    words = f"Resize the window to {WIDTH}×{HEIGHT}"
    call = f"setViewportSize({{ width: {WIDTH}, height: {HEIGHT} }})"
    weight = 0.3
    may_do_nothing = needs_mouse = True

    @classmethod
    def is_possible(cls, page: PageControls) -> bool:
        return "resize" in page.hears

    async def perform(self, page: PageInput) -> None:
        await page.resize(WIDTH, HEIGHT)
