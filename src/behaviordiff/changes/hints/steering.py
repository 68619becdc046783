"""Tells exploration which controls are near the changed lines, and what to type."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from posixpath import dirname

from behaviordiff.changes.coverage.placement import sources_of
from behaviordiff.changes.coverage.sources.scripts import LoadedScript
from behaviordiff.changes.coverage.tracker import Tracker
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hints.examples import find_test_examples
from behaviordiff.changes.hints.nearness import Nearness
from behaviordiff.changes.hints.routes import relevance, words_of
from behaviordiff.changes.kinds import PAGES
from behaviordiff.changes.syntax.functions import NAME
from behaviordiff.changes.syntax.tokens import Token
from behaviordiff.model.steps.scenario import Control

IMPORTER, NEIGHBOUR, MENTION = 0.3, 0.15, 0.45
"""The score of a file that imports a changed one, lies in its folder, or does either and has a label that names it."""
HELPERS_USER = 0.5
CHANGED_FILE = 0.6
"""The score of a changed file's farthest line. It rises to 1 on a changed line."""
MAX_LINK, MAX_COMPONENT, OUTER_COMPONENT, FURTHER_EVIDENCE = 0.5, 0.65, 0.99, 0.2
"""An address or a component says less than a listener does. Beside the best evidence, the rest adds only a little."""
SHORT_FILE_CHARACTERS = 20_000
MAX_FILES = 30
MAX_NEAR_LINES, MAX_EDITED_NAMES = 200, 20
MAX_COPIES = 2
MAX_INPUTS = 12
MAX_GUARDED_LINES = 20
CONTEXT_LINES = 8
MAX_LENGTH = 300
_SELECTOR = re.compile(r"#(?![\da-fA-F]+$)[A-Za-z][\w-]{4,}|\.[A-Za-z][\w-]{4,}")


class Steering:
    """Scores a page's controls by how near they are to some changed code, given as places in each file's `wanted`."""

    def __init__(self, tracker: Tracker, wanted: Mapping[ChangedFile, list[int]], url: str = "") -> None:
        """`url` is that of the page on which the scenarios start."""
        self._tracker, self._project = tracker, tracker.project
        self._wanted = dict(list(wanted.items())[:MAX_FILES])
        self._lines = {file.path: {file.line_of(place) for place in places} for file, places in self._wanted.items()}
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
            near |= {other: MENTION for other in near if own and _has_label(self._project.sources[other], own)}
            self._around |= {other: max(share, self._around.get(other, 0)) for other, share in near.items()}
            if not _has_controls(self._project.sources.get(path, "")):
                # A helper has no controls, so those of the files that use it are the nearest that there are.
                users = (one for one in self._project.list_importers(path) if not one.endswith(PAGES))
                self._around |= dict.fromkeys(users, HELPERS_USER)
        edited = {file.path: _list_edited_names(file) for file in self._wanted if file.has_script_code}
        self.nearness = Nearness(self._project, {path: self._lines[path] for path in edited}, edited)
        self._paths = {*self._lines, *self._around, *(path for path, _ in self.nearness.lines)}
        self._relevance = cache(partial(relevance, project=self._project))
        self._own_relevance = {path: self._relevance(url, path) if url else 0 for path in self._lines}
        self._by_code: dict[str, float] = {}
        self._by_name: dict[str, float] = {}

    def score_control(self, control: Control) -> float:
        """Returns up to 1, by where the control's listeners and component lie, and by where the source names it.

        A link to a page that has nothing to do with the lines scores -1.
        """
        by_listener = max(map(self._score_code, control.listeners), default=0)
        if control.leaves or "#/" in control.href:
            # A page that is less likely to show a file than the first one is no way to it.
            scores = ((self._relevance(control.href, path), own) for path, own in self._own_relevance.items())
            by_address = min(MAX_LINK, max((score for score, own in scores if score >= own), default=0))
            return max(by_address, by_listener) or -1
        target, owners = control.target, enumerate(map(self._score_code, control.owners))
        by_component = max((min(MAX_COMPONENT, score) * OUTER_COMPONENT**depth for depth, score in owners), default=0)
        id_or_class = re.search(r"[#.]([\w-]{3,})$", target.shape)
        by_name = max(self._score_name(target.name), self._score_name(id_or_class[1]) if id_or_class else 0)
        by_file_name = CHANGED_FILE if self._words & words_of(target.name) else 0
        best, *others = sorted([by_listener, by_component, by_name, by_file_name], reverse=True)
        return min(1, best + sum(others) * FURTHER_EVIDENCE)

    def list_inputs(self) -> list[str]:
        """Returns values to type: from the diff's tests, the changed lines and their guards, and the files' tests."""
        values: list[str] = []
        for file, places in self._wanted.items():
            lines = self._lines[file.path] | _find_guards(file.text.lines, self._lines[file.path])
            beside = [token for token in file.tokens if file.text.line_at(token.start) in lines]
            for token in (*(file.wanted[place] for place in places), *file.removed[:20], *beside[:200]):
                values += _values_near(token)
        near = list(dict.fromkeys(values))[:MAX_INPUTS]
        return list(
            dict.fromkeys([*self._project.edited_examples, *near, *find_test_examples(self._lines, self._project)])
        )

    def list_edited_lines(self) -> list[str]:
        """Returns the text of the lines that the diff adds to these files or removes from them."""
        return [line for file in self._wanted for line in _list_edited_lines(file)]

    def list_code_nearby(self) -> list[str]:
        """Returns the code around the wanted lines, then that which leads to them, and then each file as a whole."""
        around = [
            "\n".join(file.text.lines[max(0, line - CONTEXT_LINES) : line + CONTEXT_LINES])
            for file in self._wanted
            for line in sorted(self._lines[file.path])[:MAX_GUARDED_LINES]
        ]
        lines = cache(lambda path: self._project.sources[path].split("\n"))
        near = ["".join(lines(path)[line - 1 : line])[:MAX_LENGTH] for path, line in self.nearness.lines]
        return around + near[:MAX_NEAR_LINES] + [file.text.value for file in self._wanted]

    def _score_line(self, path: str, line: int) -> float:
        by_place = self._around.get(path, 0)
        if path in self._lines:
            # In a long file, most lines have nothing to do with each other.
            farthest = (
                CHANGED_FILE * min(1, SHORT_FILE_CHARACTERS / (len(self._project.sources.get(path, "")) or 1)) ** 0.3
            )
            by_place = farthest + (1 - farthest) / (1 + min(abs(line - one) for one in self._lines[path]) / 4)
        return max(by_place, self.nearness.score_line(path, line))

    def _score_name(self, name: str) -> float:
        """Scores the best line on which this label, id or class stands."""
        if len(name) > 2 and name not in self._by_name:
            pattern = re.compile(rf"""(?:["'`>#.]|^)\s*({re.escape(name)})\s*(?:["'`<{{]|$)""", re.M)
            texts = ((path, self._project.sources.get(path, "")) for path in self._paths)
            places = ((path, text, found) for path, text in texts if name in text for found in pattern.finditer(text))
            lines = (self._score_line(path, text.count("\n", 0, found.start(1)) + 1) for path, text, found in places)
            self._by_name[name] = max([*lines, self.nearness.score_name(name)])
        return self._by_name.get(name, 0)

    def _score_code(self, code: str) -> float:
        """Scores the line on which a function with this text begins. Text that a script has many times is ignored."""
        if code not in self._by_code:
            scores = [0.0]
            for script in self._tracker.v8.scripts:
                if 0 < script.text.value.count(code) <= MAX_COPIES:
                    starts = (found.start() for found in re.finditer(re.escape(code), script.text.value))
                    scores += (self._score_offset(script, start) for start in starts)
            self._by_code[code] = max(scores)
        return self._by_code[code]

    def _score_offset(self, script: LoadedScript, offset: int) -> float:
        """Scores the source line from which this place in a loaded script was built."""
        for file, placement in script.placements.items():
            nearest = int(abs(placement.generated - offset).argmin())
            if abs(placement.generated[nearest] - offset) < 20:
                return self._score_line(file.path, file.text.line_at(int(placement.original[nearest])))
        if source_map := script.source_map:
            line = script.text.line_at(offset)
            if source := source_map.original(line, offset - script.text.starts[line - 1] + 1):
                index = source_map.sources.index(source.file)
                alike = (path for path in self._paths if path.endswith(source.file[-8:]))
                paths = (path for path in alike if index in sources_of(path, source_map))
                return max((self._score_line(path, source.line or 0) for path in paths), default=0)
        elif place := self._project.find_served(script.url, script.text.value):
            return self._score_line(place[0], place[1] + script.text.line_at(offset))
        return 0


def _list_edited_names(file: ChangedFile) -> list[str]:
    names = (token.text for token in (*file.changed, *file.removed) if NAME.fullmatch(token.text))
    return list(dict.fromkeys(names))[:MAX_EDITED_NAMES]


def _list_edited_lines(file: ChangedFile) -> list[str]:
    hunks = file.diff.hunks if file.diff else []
    return [line.text[:MAX_LENGTH] for hunk in hunks for line in hunk if line.sign != " "]


def _find_guards(lines: Sequence[str], changed: set[int]) -> set[int]:
    """Returns the lines of the conditions around the changed ones, going by the indentation."""
    guards = set()
    for number in sorted(changed)[:MAX_GUARDED_LINES]:
        depth = _indentation(lines[number - 1])
        for above in range(number - 1, 0, -1):
            if lines[above - 1].strip() and _indentation(lines[above - 1]) < depth:
                depth = _indentation(lines[above - 1])
                if re.search(r"\b(if|case|while|switch)\b", lines[above - 1]):
                    guards.add(above)
    return guards


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


def _has_controls(source: str) -> bool:
    return bool(re.search(r"</\w|/>|addEventListener|\.on[a-z]+ ?=", source))


def _has_label(source: str, words: set[str]) -> bool:
    any_word = "|".join(words)
    return bool(re.search(rf"""(["'>]|^)\s*({any_word})s?\s*(["'<]|$)""", source, re.IGNORECASE | re.MULTILINE))


def _values_near(token: Token) -> list[str]:
    """Returns a string as it is. For a number, returns it, its two neighbours, and texts of those lengths."""
    if re.fullmatch(r'"[^"\\]{1,60}"', token.text) and not _SELECTOR.fullmatch(token.text[1:-1]):
        return [token.text[1:-1]]
    with suppress(ValueError, OverflowError):
        if token.text[:1].isdigit() and (number := float(token.text.replace("_", ""))) < 1e15:
            near = [number, number - 1, number + 1]
            lengths = ["a" * int(one) for one in near if one.is_integer() and 1 < one <= MAX_LENGTH]
            return [f"{one:.15g}" for one in near] + lengths
    return []
