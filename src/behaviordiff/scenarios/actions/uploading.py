"""The action that gives a page a file."""

from collections.abc import Iterator

from behaviordiff.model.steps.scenario import Control, File
from behaviordiff.scenarios.actions.base import ControlAction, Move, PageInput
from behaviordiff.scenarios.files import choose_files, mime_type_of
from behaviordiff.scenarios.suggestions import Suggestions
from behaviordiff.scenarios.wording import js_string, label, locator, quote, tab_of


class Upload(ControlAction):
    """Clicks a control that opens a file picker, and chooses a file there."""

    use: str = "upload"
    file: File

    @classmethod
    def moves_on_control(cls, control: Control, suggestions: Suggestions) -> Iterator[Move]:
        for file in choose_files(control.accept, suggestions.files):
            action = cls(target=control.target, file=file)
            yield Move(action, action.family, file.name, usual=bool(file.content), control=control)

    async def perform(self, page: PageInput) -> None:
        await page.click_and_choose(self.file.name, mime_type_of(self.file.name), self.file.data)

    def phrase(self) -> str:
        return f"Upload {quote(self.file.name)} with {label(self.target)}"

    def playwright_calls(self) -> list[str]:
        name, encoding = self.file.name, "base64" if self.file.is_base64 else "utf8"
        buffer = f'Buffer.from({js_string(self.file.content)}, "{encoding}")'
        file = f"{{ name: {js_string(name)}, mimeType: {js_string(mime_type_of(name))}, buffer: {buffer} }}"
        waiting = f'{tab_of(self.target)}.waitForEvent("filechooser")'
        return [f"Promise.all([{waiting}, {locator(self.target)}.click()]).then(([picker]) => picker.setFiles({file}))"]

    @property
    def uses(self) -> tuple[str, ...]:
        """A button that opens a picker by script is listed as one to click."""
        return "upload", "click"
