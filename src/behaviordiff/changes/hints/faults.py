"""Says which requests lie near some changed lines, and which faults those lines seem to be about."""

import re
from collections.abc import Iterable

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.project import Project
from behaviordiff.model.steps.scenario import FaultKind

CONTEXT_LINES = 3
MAX_IMPORTERS = 50
_HINTS: dict[FaultKind, re.Pattern[str]] = {
    "500": re.compile(r"catch|error|fail|reject|retry|\.ok\b|\.status\b", re.I),
    "empty": re.compile(r"\blength\b|empty|\[0]|\.at\(|reduce\(|Math\.m(in|ax)|[\"'>]No ", re.I),
    "slow": re.compile(r"loading|pending|fetching|spinner|skeleton|busy|submitting|progress", re.I),
    "dropped": re.compile(r"catch|network|offline|retry", re.I),
    "401": re.compile(r"\b40[13]\b|unauthori[sz]ed", re.I),
}


def guess_faults(file: ChangedFile, places: Iterable[int], context: int = CONTEXT_LINES) -> set[FaultKind]:
    """Returns the faults that the words on and above those lines, or in the removed code, seem to be about."""
    lines = {line for place in places for line in range(max(0, file.line_of(place) - 1 - context), file.line_of(place))}
    text = "\n".join([*(file.text.lines[line] for line in sorted(lines)), "".join(one.text for one in file.removed)])
    return {kind for kind, hint in _HINTS.items() if hint.search(text)}


def score_request(endpoint: str, file: ChangedFile, project: Project) -> float:
    """Returns the share of the request's words that stand in the file. A word in an importer counts half."""
    path = re.sub(r"^\w+ (\w+://[^/]*)?", "", endpoint)
    words = set(re.findall(r"[a-z]{3,}", path.lower())) - {"api", "graphql", "json"}
    importers = [other for other, distance in project.distances(file.path).items() if distance == 1][:MAX_IMPORTERS]
    own = (file.path + file.text.value).lower()
    theirs = "\n".join(project.sources.get(other, "") for other in importers).lower()
    return sum(1 if word in own else 0.5 for word in words if word in own or word in theirs) / max(1, len(words))
