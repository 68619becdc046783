"""Words what was not sent, for the report."""

from behaviordiff.capture.scrubber import Scrubber
from behaviordiff.workspace.workspace import Workspace

MOST_LISTED = 200


def notes_on_writes(workspace: Workspace) -> list[str]:
    """One note for each link that was skipped, and for each write that was held back as a page loaded."""
    side, guard = workspace.sides["pr"], workspace.router.gate.load_guard
    scrubber = Scrubber(side.server, False, side.secrets | workspace.sides["base"].secrets, signed_in=True)
    skipped = [f"Skipped the link {scrubber.url(url)[:200]}: {reason}." for url, reason in guard.policy.skipped.items()]
    # A GET that was held back is among the skipped links.
    writes = [
        f"{method} {scrubber.url(url.partition('?')[0])[:200]}" for method, url in guard.writes if method != "GET"
    ]
    held = [f"Held back {write}, from a popup or a page that the config does not list." for write in writes]
    return _first(skipped, "links were skipped") + _first(held, "writes were held back")


def _first(notes: list[str], ending: str) -> list[str]:
    notes = sorted(set(notes))
    if len(notes) <= MOST_LISTED:
        return notes
    return [*notes[:MOST_LISTED], f"{len(notes) - MOST_LISTED} more {ending}."]
