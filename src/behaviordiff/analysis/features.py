"""Puts what each new or lost control does on the finding that reports it."""

from collections import defaultdict

from behaviordiff.analysis.causes.rules import named
from behaviordiff.analysis.exploration import stored_explorations
from behaviordiff.diff.steps.uses import reports_arrival
from behaviordiff.model.findings.finding import Finding, Use
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.run import Run


def with_uses(findings: list[Finding], folder: RunFolder, run: Run) -> list[Finding]:
    """A use for which there is no finding is left out, since its control was not there each time."""
    new_pages = {one.page: one for one in findings if one.category == "page" and reports_arrival(one)}
    by_url = {page.url: new_pages[page.name] for page in run.pages if page.name in new_pages}
    uses: dict[str, dict[str, Use]] = defaultdict(dict)
    parts: dict[str, list[str]] = {}
    for page in run.pages:
        on_page = [finding for finding in findings if finding.page == page.name and not finding.flow]
        for stored in (stored for log in stored_explorations(folder, page.name) for stored in log.uses):
            own, opener = _find_holder(stored.nodes, on_page), _find_holder(stored.opener, on_page)
            if holder := by_url.get(stored.url) or opener or own or new_pages.get(page.name):
                uses[holder.id].setdefault(stored.use.steps[-1], stored.use)
            if own and opener and own is not opener:
                # Such as a dialog that a new button opens. The two are one feature.
                parts[own.id] = [f"feature:{node}" for node in stored.opener]
    return [
        one.model_copy(update={"uses": _shortest_first(uses[one.id]), "subjects": one.subjects + parts.get(one.id, [])})
        for one in findings
    ]


def _shortest_first(uses: dict[str, Use]) -> list[Use]:
    return sorted(uses.values(), key=lambda use: len(use.steps))


def _find_holder(paths: list[str], findings: list[Finding]) -> Finding | None:
    """Returns the finding about the nearest element around the control that came or went."""
    arrivals = [(named(one, "node:") if reports_arrival(one) else named(one, "arrival:"), one) for one in findings]
    # The finding about the markup, where the pixels have one too.
    arrivals.sort(key=lambda arrival: arrival[1].category != "dom")
    return next((finding for node in paths for nodes, finding in arrivals if node in nodes), None)
