"""Finds which of the app's own functions ran, whether or not they changed. It only tells later runs where to start."""

from collections import defaultdict
from urllib.parse import urlsplit

from behaviordiff.changes.coverage.sources.scripts import LoadedScript
from behaviordiff.changes.coverage.v8 import ScriptCoverage
from behaviordiff.changes.project import Project

Function = tuple[str, int]
"""A file's path in the repository, and the line on which a function begins."""


class FunctionFinder:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._seen: dict[str, set[tuple[int, int]]] = defaultdict(set)
        """By script, the spans of the functions that have run."""
        self._paths: dict[str, str | None] = {}

    def find_new(self, script: LoadedScript, coverage: ScriptCoverage) -> set[Function]:
        """Returns the functions that ran in this take, and in none before it."""
        spans = {(start, end) for (start, end, count), *_ in coverage.functions if count} - self._seen[coverage.id]
        self._seen[coverage.id] |= spans
        found = set()
        for start, _ in spans:
            name, line = urlsplit(coverage.url).path.lstrip("/"), script.text.line_at(start)
            if script.source_map:
                source = script.source_map.original(line, start - script.text.starts[line - 1] + 1)
                name, line = (source.file, source.line or 1) if source else ("", 0)
            if path := self._find_path(name):
                found.add((path, line))
        return found

    def _find_path(self, name: str) -> str | None:
        """Returns the project's file whose path ends in this name. A package's file has none."""
        if not name or "node_modules/" in name:
            return None
        if name not in self._paths:
            matches = (path for path in self._project.paths if f"/{path}".endswith(f"/{name}"))
            self._paths[name] = min(
                matches, key=lambda path: not path.startswith(self._project.app_folder), default=None
            )
        return self._paths[name]
