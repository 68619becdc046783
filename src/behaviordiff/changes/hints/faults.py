"""Says which requests lie near some changed lines, and which faults those lines seem to be about."""

import re
from collections.abc import Iterable

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.project import Project
from behaviordiff.model.steps.scenario import FaultKind

CONTEXT_LINES = 3
_FAILING = r"catch|error|fail|reject|retry|\.ok\b|\.status\b"
_HINTS: dict[FaultKind, re.Pattern[str]] = {
    "500": re.compile(_FAILING, re.I),
    "empty": re.compile(r"\blength\b|empty|\[0]|\.at\(|reduce\(|Math\.m(in|ax)|[\"'>]No ", re.I),
    "slow": re.compile(r"loading|pending|fetching|spinner|skeleton|busy|submitting|progress", re.I),
    "dropped": re.compile(r"catch|network|offline|retry", re.I),
    "401": re.compile(r"\b40[13]\b|unauthori[sz]ed", re.I),
}


def hinted_faults(file: ChangedFile, places: Iterable[int], context: int = CONTEXT_LINES) -> set[FaultKind]:
    """By the words on and above those lines, and in what the pull request took out."""
    lines = {line for place in places for line in range(max(0, file.line_of(place) - 1 - context), file.line_of(place))}
    text = "\n".join([*(file.text.lines[line] for line in sorted(lines)), "".join(one.text for one in file.removed)])
    return {kind for kind, hint in _HINTS.items() if hint.search(text)}


def nearness(endpoint: str, file: ChangedFile, project: Project) -> float:
    """Up to 1, by how many of the request's words stand in the file, or else in the files that import it."""
    path = re.sub(r"^\w+ (\w+://[^/]*)?", "", endpoint)
    words = set(re.findall(r"[a-z]{3,}", path.lower())) - {"api", "graphql", "json"}
    near = [project.sources.get(other, "") for other, far in project.distances(file.path).items() if far == 1][:50]
    own, theirs = (file.path + file.text.value).lower(), "\n".join(near).lower()
    return sum(1 if word in own else 0.5 * (word in theirs) for word in words) / max(1, len(words))
