"""The browser's own buttons.

They are pressed from within the page, since Playwright would wait for ever on a page that cancels the navigation.
"""

from behaviordiff.model.steps.scenario import PageControls
from behaviordiff.scenarios.actions.base import Action, PageInput


class Reload(Action):
    use: str = "reload"

    words, call = "Reload the page", "reload()"
    weight = 0.7
    loads_page = True

    async def perform(self, page: PageInput) -> None:
        await page.evaluate("location.reload()")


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
