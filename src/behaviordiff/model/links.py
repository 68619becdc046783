"""What the servers answer for the links that a pull request changes or adds."""

from pathlib import Path
from typing import Literal

from behaviordiff.model.folder import RunFolder
from behaviordiff.model.record import Record


class CheckedLink(Record):
    url: str
    """Where it leads on the pull request."""
    label: str
    """Such as `link "About"`."""
    subjects: list[str] = []
    """As in a finding, to tie it to the edit."""
    status: int | None = None
    """Of the last answer, after redirects. None if there was none."""
    is_new: bool = False
    base_status: int | None = None
    """For where the link led on the base. For a new link, the worst among some other links of the base's page."""


class LinkChecks(Record):
    """One page's links in one viewport."""

    format_version: Literal[1] = 1
    links: list[CheckedLink] = []
    unchecked: int = 0
    """How many more there were than are checked."""


def link_checks_file(folder: RunFolder, page: str, viewport: str) -> Path:
    return folder.place("pr", page, viewport) / "links.json"
