"""What every signal's collector is given."""

from collections.abc import Awaitable
from dataclasses import dataclass, field
from typing import TypeVar

from playwright.async_api import Error

from behaviordiff.capture.collectors.snapshot import SnapshotResult
from behaviordiff.capture.driver import devtools
from behaviordiff.capture.driver.visit import ScriptError, Visit
from behaviordiff.config.settings import Page
from behaviordiff.model.finding import Remark
from behaviordiff.model.signals import Category

T = TypeVar("T")


@dataclass
class OpenPage:
    """A page that has settled and whose snapshot has been taken."""

    visit: Visit
    page: Page
    snapshot: SnapshotResult
    notes: list[Remark] = field(default_factory=list)

    async def attempt(self, name: str, category: Category, work: Awaitable[T]) -> T | None:
        """Turns a failure of the work into a note. Any other error in a collector counts as the page's."""
        try:
            return await work
        except (TimeoutError, Error, ScriptError) as error:
            if self.visit.crashed:
                raise
            if isinstance(error, TimeoutError):
                # Otherwise its script would run on, and the page would seem to have hung.
                await devtools.stop_script(self.visit)
            reason = self.visit.scrubber.text(str(error).partition("\n")[0]) or "it took too long"
            self.notes.append(Remark(category=category, text=f"{name} failed, and was not compared: {reason}"))
            return None
