"""Guesses how near each function is to some changed lines: by who calls them, and who sets what they branch on.

It goes by names alone, so it only orders the search.
"""

import heapq
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cache, lru_cache

from behaviordiff.changes.project import Project
from behaviordiff.changes.syntax.functions import NAME, Outline, SourceFunction, outline_script

CALLER, OUTER_FUNCTION, WRITER, READER = 0.92, 0.95, 0.85, 0.45
"""What is left of a score after one step from a function, or from a name that it branches on."""
MIN_SCORE = 0.35
FEW_MENTIONS, MAX_MENTIONS, MAX_FILES_WITH_NAME = 4, 40, 8
MAX_CHANGED_LINES, MAX_LINE_CHARACTERS = 50, 1000
MAX_CONDITIONS, MAX_LINES, MAX_INDEXED_CHARACTERS = 6, 600, 10_000_000
SHORT_FUNCTION_LINES = 40
"""A longer function, such as one that adds every listener, is near only on the lines that lead to the change."""
_SAYS_NOTHING = frozenset(
    [
        "this",
        "self",
        "true",
        "false",
        "null",
        "undefined",
        "typeof",
        "instanceof",
        "new",
        "var",
        "let",
        "const",
        "function",
        "return",
        "else",
        "for",
        "while",
        "await",
        "async",
        "length",
        "value",
        "target",
        "window",
        "document",
        "console",
        "prototype",
        "constructor",
        "props",
        "state",
        "data",
        "event",
        "Math",
        "String",
        "Number",
        "Array",
        "Object",
        "JSON",
    ]
)
_NO_CODE = re.compile(r"^\s*(\*|import ).*|(?<!:)//.*|/\*.*?(\*/|$)")
_RESET = r"\s*(false|null|undefined|0|''|\"\"|\[\])"

Line = tuple[str, int]


class Nearness:
    """Scores are 1 on a changed line and for its function, and 0 where nothing leads to one."""

    def __init__(
        self, project: Project, changed: Mapping[str, Iterable[int]], edited_names: Mapping[str, Iterable[str]]
    ) -> None:
        """`edited_names` has, by path, the names that the diff adds or removes."""
        self._index = _index_of(project)
        self.lines: dict[Line, float] = {}
        """The near lines, and the first line of each near function, from the nearest on."""
        self._names: dict[str, float] = {}
        self._followed: set[Hashable] = set()
        waiting = [(-1.0, (path, line)) for path, lines in changed.items() for line in lines if path in project.sources]
        for place in [line for _, line in waiting][:MAX_CHANGED_LINES]:
            for name in edited_names.get(place[0], ()):
                waiting += ((-score, line) for score, line in self._follow_variable(name, place, 1))
        heapq.heapify(waiting)
        visited: set[Line] = set()
        while waiting and len(visited) < MAX_LINES:
            negative, line = heapq.heappop(waiting)
            if -negative >= MIN_SCORE and line not in visited:
                visited.add(line)
                for score, other in self._visit(line, -negative):
                    heapq.heappush(waiting, (-score, other))

    def score_line(self, path: str, line: int) -> float:
        return self.lines.get((path, line), 0)

    def score_name(self, name: str) -> float:
        """Scores a control's id, class or label by the function that is named like it."""
        return self._names.get(_plain(name), 0)

    def _visit(self, place: Line, score: float) -> Iterator[tuple[float, Line]]:
        """Scores a line and its function, and yields the lines that lead to it."""
        path, line = place
        outline = self._index.outline(path)
        self.lines.setdefault(place, score)
        if not (around := outline.list_around(line)):
            return
        function = around[0]
        last = function.last if function.last - function.first < SHORT_FUNCTION_LINES else function.first
        for own in range(function.first, last + 1):
            self.lines.setdefault((path, own), score)
        if function.name:
            self._names.setdefault(_plain(function.name), score)
            yield from self._follow_calls(function.name, path, score)
        elif len(around) > 1:
            # The line before a callback's first is still in the function that hands it on.
            yield score * OUTER_FUNCTION, (path, max(around[1].first, function.first - 1))
        guards = [names for at, names in outline.conditions if function.first <= at <= line]
        for name in (name for names in guards[-MAX_CONDITIONS:] for name in names):
            yield from self._follow_variable(name, place, score)

    def _follow_calls(self, name: str, path: str, score: float) -> Iterator[tuple[float, Line]]:
        """Yields the lines that call a function or hand it on. The more functions share its name, the less sure."""
        if name in _SAYS_NOTHING or not self._is_first_time("calls", name, path):
            return
        if len(mentions := self._index.find(name, path)) > MAX_MENTIONS:
            return
        definitions = [line for line, _ in mentions if self._index.defines(name, line)]
        # An id, a label and the owner of a property may be spelt like the function.
        uses = re.compile(rf"""(?<!["'#\w]){re.escape(name)}(?!\.(?!bind|call|apply)|\w)""")
        handles = re.compile(rf"""(@|:|\bon)\w[\w.-]*=["']{re.escape(name)}\b""")
        for line, text in mentions:
            if line not in definitions and (uses.search(text) or handles.search(text)):
                yield score * CALLER * _rarity(len(mentions)) / max(1, len(definitions)) ** 0.15, line

    def _follow_variable(self, name: str, place: Line, score: float) -> Iterator[tuple[float, Line]]:
        """Yields the lines that set or read a variable which this line sees."""
        if name in _SAYS_NOTHING:
            return
        path, scope = place[0], self._index.find_scope(name, place)
        if not self._is_first_time("variable", name, path, scope):
            return
        setter = f"set{name[0].upper()}{name[1:]}"
        mentions = self._index.find(name, path) + self._index.find(setter, path)
        if scope:
            mentions = [(at, text) for at, text in mentions if at[0] == path and scope.first <= at[1] <= scope.last]
        changes = rf"\s*[-+|]?=(?![=>]|{_RESET})|\+\+|--|\.(push|add|set|splice|val)\([^)]"
        writes = re.compile(rf"{re.escape(name)}(\.value)?({changes})|{re.escape(setter)}\((?!{_RESET})")
        for line, text in mentions if len(mentions) <= MAX_MENTIONS else ():
            yield score * (WRITER if writes.search(text) else READER) * _rarity(len(mentions)), line

    def _is_first_time(self, *key: Hashable) -> bool:
        is_first = key not in self._followed
        self._followed.add(key)
        return is_first


class _Index:
    """Where the project's own code mentions each name."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._outlines: dict[str, Outline] = {}
        self._lines = cache(lambda path: project.sources[path].split("\n"))
        self._files: dict[str, list[str]] = defaultdict(list)
        room = MAX_INDEXED_CHARACTERS
        for path, text in project.own_code.items():
            if (room := room - len(text)) < 0:
                break
            for name in set(NAME.findall(text)):
                self._files[name].append(path)

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = outline_script(path, self._project.sources[path])
        return self._outlines[path]

    def defines(self, name: str, place: Line) -> bool:
        return any((one.name, one.first) == (name, place[1]) for one in self.outline(place[0]).functions)

    def find_scope(self, name: str, place: Line) -> SourceFunction | None:
        """Finds the function around a line that seems to declare this variable, or to have it as a parameter."""
        lines, word = self._lines(place[0]), rf"(?<![\w$.]){re.escape(name)}(?![\w$])"
        declares, takes = (
            re.compile(rf"\b(var|let|const)\b[^=;]{{0,200}}{word}"),
            re.compile(rf"{word}[^(]{{0,200}}(\)|=>)"),
        )
        for function in self.outline(place[0]).list_around(place[1]):
            own = lines[function.first - 1 : function.last]
            if takes.search(own[0]) or any(declares.search(text) for text in own if name in text):
                return function
        return None

    def find(self, name: str, home: str) -> list[tuple[Line, str]]:
        """Lists the lines with a name of the file `home`, and their texts. Of many files, only its importers count."""
        paths = self._files.get(name, [])
        if len(paths) > MAX_FILES_WITH_NAME:
            distances = self._project.distances(home)
            paths = [path for path in paths if distances.get(path) in (0, 1, 2)]
        word = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
        return [
            ((path, number), code)
            for path in paths[:MAX_MENTIONS]
            for number, text in enumerate(self._lines(path), 1)
            if name in text and word.search(code := _NO_CODE.sub("", text[:MAX_LINE_CHARACTERS]))
        ]


@lru_cache(maxsize=1)
def _index_of(project: Project) -> _Index:
    return _Index(project)


def _rarity(mentions: int) -> float:
    return float(min(1, FEW_MENTIONS / mentions) ** 0.08)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
