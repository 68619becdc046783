"""Tells exploration which controls are near the changed lines, and what to type."""

import re
from collections.abc import Mapping
from contextlib import suppress
from posixpath import dirname

from behaviordiff.changes.coverage.placement import sources_of
from behaviordiff.changes.coverage.tracker import LoadedScript, Tracker
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hints.routes import relevance, words_of
from behaviordiff.changes.syntax.tokens import Token
from behaviordiff.model.steps.scenario import Control

IMPORTER, NEIGHBOUR, MENTION = 0.3, 0.15, 0.45
"""How near a file is that imports a changed one, lies in its folder, or does either and has a string that names it.

A changed file's own lines range from 0.6 to 1.
"""
MOST_FILES = 30
MOST_INPUTS = 12
MOST_LENGTH = 300


class Steering:
    """Aims at some pieces of some changed files, given as places in each file's `wanted`."""

    def __init__(self, tracker: Tracker, aims: Mapping[ChangedFile, list[int]]) -> None:
        self._tracker, self._project = tracker, tracker.project
        self._aims = dict(list(aims.items())[:MOST_FILES])
        self._lines = {file.path: {file.line_of(place) for place in places} for file, places in self._aims.items()}
        self._around: dict[str, float] = {}
        self._words: set[str] = set()
        for path in self._lines:
            near = {other: NEIGHBOUR for other in self._project.sources if dirname(other) == dirname(path)}
            near |= {other: IMPORTER / far for other, far in self._project.distances(path).items() if 0 < far <= 2}
            # `users/delete-dialog.tsx` is opened by whatever says "delete".
            folder, _, name = path.rpartition("/")
            siblings = [words_of(other.rpartition("/")[2]) for other in near if dirname(other) == folder]
            own = {word for word in words_of(name) - words_of(folder) if sum(word in one for one in siblings) <= 2}
            self._words |= own
            near |= {other: MENTION for other in near if own and _says(self._project.sources[other], own)}
            self._around |= {other: max(share, self._around.get(other, 0)) for other, share in near.items()}
        self._by_code: dict[str, float] = {}
        self._by_name: dict[str, float] = {}

    def pull(self, control: Control) -> float:
        """Up to 1, by where its listeners and its component lie, and by where the source names it.

        A link to a page that has nothing to do with the lines is below 0.
        """
        target = control.target
        hook = re.search(r"[#.]([\w-]{3,})$", target.shape)
        listened = max(map(self._of_code, control.listeners), default=0)
        drawn = max((min(0.65, self._of_code(code)) * 0.99**up for up, code in enumerate(control.owners)), default=0)
        named = max(self._of_name(target.name), self._of_name(hook[1]) if hook else 0)
        pulls = [listened, drawn, named, 0.6 * bool(self._words & words_of(target.name))]
        if control.leaves or "#/" in control.href:
            likely = min(0.5, max(relevance(control.href, path, self._project) for path in self._lines))
            return max(likely, listened) or -1
        return min(1, max(pulls) + (sum(pulls) - max(pulls)) / 5)

    @property
    def inputs(self) -> list[str]:
        """The strings and numbers on the changed lines, old and new. Numbers bring their neighbours, as lengths too."""
        values: list[str] = []
        for file, places in self._aims.items():
            beside = [token for token in file.tokens if file.text.line_at(token.start) in self._lines[file.path]]
            for token in (*(file.wanted[place] for place in places), *file.removed[:20], *beside[:200]):
                values += _values(token)
        return list(dict.fromkeys(values))[:MOST_INPUTS]

    def _of_line(self, path: str, line: int) -> float:
        if path not in self._lines:
            return self._around.get(path, 0)
        return 0.6 + 0.4 / (1 + min(abs(line - aim) for aim in self._lines[path]) / 4)

    def _of_name(self, name: str) -> float:
        if len(name) > 2 and name not in self._by_name:
            pattern = re.compile(rf"""(?:["'`>#.]|^)\s*({re.escape(name)})\s*(?:["'`<{{]|$)""", re.M)
            texts = ((path, self._project.sources.get(path, "")) for path in {*self._lines, *self._around})
            places = ((path, text, found) for path, text in texts if name in text for found in pattern.finditer(text))
            lines = (self._of_line(path, text.count("\n", 0, found.start(1)) + 1) for path, text, found in places)
            self._by_name[name] = max(lines, default=0)
        return self._by_name.get(name, 0)

    def _of_code(self, code: str) -> float:
        """For the start of a function's text. One that stands in a script twice could be from anywhere."""
        if code not in self._by_code:
            found = (script for script in self._tracker.scripts if script.text.value.count(code) == 1)
            self._by_code[code] = max((self._at(script, script.text.value.find(code)) for script in found), default=0)
        return self._by_code[code]

    def _at(self, script: LoadedScript, offset: int) -> float:
        if source_map := script.source_map:
            line = script.text.line_at(offset)
            if source := source_map.original(line, offset - script.text.starts[line - 1] + 1):
                index = source_map.sources.index(source.file)
                alike = (path for path in {*self._lines, *self._around} if path.endswith(source.file[-8:]))
                paths = (path for path in alike if index in sources_of(path, source_map))
                return max((self._of_line(path, source.line or 0) for path in paths), default=0)
        for file, placement in script.placements.items():
            nearest = int(abs(placement.generated - offset).argmin())
            if abs(placement.generated[nearest] - offset) < 20:
                return self._of_line(file.path, file.text.line_at(int(placement.original[nearest])))
        return 0


def _says(source: str, words: set[str]) -> bool:
    any_word = "|".join(words)
    return bool(re.search(rf"""(["'>]|^)\s*({any_word})s?\s*(["'<]|$)""", source, re.IGNORECASE | re.MULTILINE))


def _values(token: Token) -> list[str]:
    if re.fullmatch(r'"[^"\\]{1,60}"', token.text):
        return [token.text[1:-1]]
    with suppress(ValueError, OverflowError):
        if token.text[:1].isdigit() and (number := float(token.text.replace("_", ""))) < 1e15:
            near = [number, number - 1, number + 1]
            lengths = ["a" * int(one) for one in near if one.is_integer() and 1 < one <= MOST_LENGTH]
            return [f"{one:.15g}" for one in near] + lengths
    return []
