"""Which named pieces of a library an export leans on, and how those differ between the sides.

It goes by names and indentation alone, and so errs towards too much. It only steers the search.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

MAX_OWN_LINES = 400
"""A longer definition may be a wrapper around a whole module, so those inside it count too."""
_START = re.compile(
    r"(?:export\s+)?(?:(?:default\s+)?(?:async\s+|abstract\s+)?(?:def|class|function\*?|enum)\s+(?!extends\b)([\w$]+)|(default)\b)"
    r"|(?:export\s+)?(?:(?:const|let|var)\s+|(?:module\.)?exports\.)?([\w$]+)[\w.$]*\s*(?::[^=\n]+)?=(?!=)"
)
VERSION = re.compile(r"\w*version(_info|_tuple)?_*", re.IGNORECASE)
"""A constant that holds the version changes with every release, and tells a reviewer nothing."""
_WORD = re.compile(r"[A-Za-z_$][\w$]*")


class Definitions:
    """One side's functions, classes and constants, without their comments."""

    def __init__(self, sources: Iterable[str], comments: re.Pattern[str]) -> None:
        self._comments = comments
        self._texts: dict[str, list[str]] = defaultdict(list)
        self._words: dict[str, list[str]] = {}
        for source in sources:
            for name, text in _split([line for line in self.uncommented(source).splitlines() if line.strip()]):
                if not (VERSION.fullmatch(name) and re.fullmatch(r"[^\n]*=\s*[\"'(]\d[^\n]*", text)):
                    self._texts[name].append(text)

    def uncommented(self, source: str) -> str:
        return self._comments.sub("", source)

    def text_of(self, name: str) -> str:
        return "\n".join(self._texts.get(name, ()))

    def reached_from(self, names: Iterable[str]) -> list[str]:
        """These names and all that they mention, however indirectly, the nearest first."""
        found = dict.fromkeys(name for name in names if name in self._texts)
        queue = list(found)
        for name in queue:
            if name not in self._words:
                self._words[name] = [word for word in words_in(self.text_of(name)) if word in self._texts]
            fresh = [word for word in self._words[name] if word not in found]
            found |= dict.fromkeys(fresh)
            queue += fresh
        return queue


def words_in(source: str) -> list[str]:
    return list(dict.fromkeys(_WORD.findall(source)))


def differing_lines(base: Definitions, pr: Definitions, names: Iterable[str]) -> list[str]:
    """The lines of these definitions that only one side has. If lines only moved, all of them."""
    found: list[str] = []
    for name in names:
        if (before := base.text_of(name)) != (after := pr.text_of(name)):
            old, new = ([line.strip() for line in text.splitlines()] for text in (before, after))
            own = set(old) ^ set(new)
            found += [line for line in (*old, *new) if line in own or (not own and old != new)]
    return found


def _split(lines: list[str]) -> Iterator[tuple[str, str]]:
    indents = [len(line) - len(line.lstrip()) for line in lines]
    at = 0
    while at < len(lines):
        end = at + 1
        if start := _START.match(lines[at], indents[at]):
            while end < len(lines) and (indents[end] > indents[at] or lines[end][indents[end]] in ")]}{"):
                end += 1
            first = at
            while first and lines[first - 1].lstrip().startswith("@"):
                first -= 1
            name = next(filter(None, start.groups()))
            yield "default" if name == "module" else name, "\n".join(lines[first:end])
        at = end if end - at <= MAX_OWN_LINES else at + 1
