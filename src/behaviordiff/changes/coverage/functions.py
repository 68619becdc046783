"""Finds which of the app's own functions ran, whether or not they changed. It only steers searches."""

from dataclasses import dataclass, field

from behaviordiff.changes.coverage.sources.scripts import LoadedScript
from behaviordiff.changes.coverage.v8 import Range, ScriptCoverage
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.project import Project

Function = tuple[str, int]
"""A file's path in the repository, and the line on which a function begins."""
MAX_FUNCTION_CHARACTERS = 100_000
"""Of a longer one, such as a bundle's top level, it is not told which branches ran."""


@dataclass
class Reach:
    """What a step or a load ran."""

    functions: dict[Function, int] = field(default_factory=dict)
    """Each with the number of its characters that nothing has run yet."""
    advanced: set[Function] = field(default_factory=set)
    """The functions that ran for the first time, or took a branch that they had never taken."""
    changed: set[tuple[ChangedFile, int]] = field(default_factory=set)
    """The places in the changed files."""

    def __ior__(self, other: "Reach") -> "Reach":
        self.functions |= other.functions
        self.advanced |= other.advanced
        self.changed |= other.changed
        return self


class FunctionFinder:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._functions: dict[tuple[str, int, int], Function | None] = {}
        """By script and span. None for a library's."""
        self._skipped: dict[tuple[str, int, int], int] = {}
        """For each that has run, a bit for every character of it that never has."""
        self._served: dict[str, tuple[str, int] | None] = {}

    def read(self, script: LoadedScript, coverage: ScriptCoverage) -> Reach:
        reach = Reach()
        for ranges in coverage.functions:
            start, end, count = ranges[0]
            if not count:
                continue
            if (key := (coverage.id, start, end)) not in self._functions:
                self._functions[key] = self._locate(script, coverage.id, start)
            if function := self._functions[key]:
                before = self._skipped.get(key, -1)
                self._skipped[key] = before & _mark_skipped(ranges)
                reach.functions[function] = max(reach.functions.get(function, 0), self._skipped[key].bit_count())
                if self._skipped[key] != before:
                    reach.advanced.add(function)
        return reach

    def _locate(self, script: LoadedScript, script_id: str, offset: int) -> Function | None:
        line = script.text.line_at(offset)
        if script.source_map:
            source = script.source_map.original(line, offset - script.text.starts[line - 1] + 1)
            path = source and "node_modules/" not in source.file and self._project.find_own(source.file)
            return (path, source.line or 1) if path and source else None
        if script_id not in self._served:
            self._served[script_id] = self._project.find_served(script.url, script.text.value)
        return (place[0], place[1] + line) if (place := self._served[script_id]) else None


def _mark_skipped(ranges: list[Range]) -> int:
    """Returns a bit for each character of a function that did not run."""
    (first, last, _), *blocks = ranges
    skipped = 0
    for start, end, count in blocks if last - first <= MAX_FUNCTION_CHARACTERS else ():
        if not count:
            skipped |= ((1 << (end - start)) - 1) << (start - first)
    return skipped
