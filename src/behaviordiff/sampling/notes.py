"""Writes the notes on requests that were held back, shared between the sides or missing from a recording."""

from collections.abc import Callable, Iterable

from behaviordiff.capture.scrubber import Scrubber
from behaviordiff.workspace.workspace import Workspace

MAX_NOTES = 200
MAX_URLS_IN_A_NOTE = 10
MAX_URL_LENGTH = 200


def notes_on_writes(workspace: Workspace) -> list[str]:
    """Returns a note for each link that was skipped, and for each write that was held back as a page loaded."""
    scrub, guard = _make_url_scrubber(workspace), workspace.router.gate.load_guard
    skipped = {f"Skipped the link {scrub(url)}: {reason}." for url, reason in guard.policy.skipped.items()}
    # A GET that was held back is among the skipped links.
    writes = (f"{method} {scrub(url.partition('?')[0])}" for method, url in guard.writes if method != "GET")
    held = {f"Held back {write}, from a popup or a page that the config does not list." for write in writes}
    return _limit_notes(skipped, "links were skipped") + _limit_notes(held, "writes were held back")


def describe_shared_answers(workspace: Workspace) -> list[str]:
    """Returns notes on the answers that were made the same for both sides."""
    notes = []
    if urls := _join_urls(workspace, workspace.router.shared.given):
        notes.append(f"Both sides got the same answer, fetched once, from {urls}.")
    if urls := _join_urls(workspace, workspace.captured.fixed_answers):
        notes.append(f"Pages were captured again with the same live data on both sides, from {urls}.")
    for host in dict.fromkeys(server.host for server in workspace.router.servers if server.host):
        notes.append(f"{host}'s toolbar, its noindex header and its Strict-Transport-Security were left out.")
    return notes


def describe_recording_gaps(workspace: Workspace) -> list[str]:
    """Returns a warning if requests were made that the recording has no answer for."""
    if not (urls := _join_urls(workspace, workspace.router.lacking)):
        return []
    fate = "not sent" if workspace.config.third_party == "block" else "sent to the real host"
    advice = "The command behaviordiff record adds them."
    return [f"The recording {workspace.config.api.har} lacks {urls}. These requests were {fate}. {advice}"]


def join_some(names: list[str], limit: int) -> str:
    """Joins the first names with commas, and says how many more there are."""
    joined = ", ".join(names[:limit])
    return f"{joined} and {len(names) - limit} more" if len(names) > limit else joined


def _join_urls(workspace: Workspace, urls: Iterable[str]) -> str:
    scrub = _make_url_scrubber(workspace)
    return join_some(sorted({scrub(url.partition("?")[0]) for url in urls}), MAX_URLS_IN_A_NOTE)


def _make_url_scrubber(workspace: Workspace) -> Callable[[str], str]:
    """Returns a function that hides both sides' secrets in a URL, and shortens it."""
    side = workspace.sides["pr"]
    scrubber = Scrubber(side.server, False, side.secrets | workspace.sides["base"].secrets, signed_in=True)
    return lambda url: scrubber.url(url)[:MAX_URL_LENGTH]


def _limit_notes(notes: set[str], ending: str) -> list[str]:
    first = sorted(notes)[:MAX_NOTES]
    return [*first, f"{len(notes) - MAX_NOTES} more {ending}."] if len(notes) > MAX_NOTES else first
