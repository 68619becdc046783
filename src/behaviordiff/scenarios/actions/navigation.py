"""The browser's own buttons.

They are pressed from within the page, since Playwright would wait for ever on a page that cancels the navigation.
"""

from behaviordiff.model.steps.scenario import PageControls
from behaviordiff.scenarios.actions.base import Action, PageInput
from behaviordiff.scenarios.wording import js_string


class Reload(Action):
    use: str = "reload"

    words, call = "Reload the page", "reload()"
    weight = 0.7
    loads_page = True

    async def perform(self, page: PageInput) -> None:
        await page.evaluate("location.reload()")


class OpenPage(Reload):
    """Loads the page as a step of its own, so that a fault in what it first shows can have a witness."""

    use: str = "open"

    words = "Open the page"
    weight = 0


class KeepUp(Action):
    """What a side does while the other takes a step alone: nothing, or it goes to the address that the step led to."""

    use: str = "keep-up"
    url: str | None = None

    async def perform(self, page: PageInput) -> None:
        if self.url:
            await page.evaluate(f"location.assign({js_string(self.url)})")


class GoBack(Action):
    use: str = "back"

    words, call = "Go back", "goBack()"
    weight = 0.5
    loads_page = True

    @classmethod
    def is_possible(cls, page: PageControls) -> bool:
        return page.can_go_back

    async def perform(self, page: PageInput) -> None:
        await page.evaluate("history.back()")
