"""Reads source maps."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from behaviordiff.model.finding import Source

MOST_MAP_BYTES = 60_000_000
Numbers = NDArray[np.int64]
_DIGITS = np.full(256, -1, np.int64)
_DIGITS[list(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")] = range(64)


@dataclass(frozen=True)
class SourceMap:
    sources: list[str]
    """Paths, without what bundlers put around them."""
    contents: list[str | None]
    _sections: list[tuple[int, int, int, str]]
    """Each the line and column at which it starts, its first source, and its mappings."""

    @cached_property
    def segments(self) -> Numbers:
        """Rows of generated line and column, source, and original line and column. All count from 0."""
        parts = [np.empty((0, 5), np.int64)]
        for line, column, source, mappings in self._sections:
            rows = _decode(mappings)
            rows[rows[:, 0] == 0, 1] += column
            parts.append(rows + np.array([line, 0, source, 0, 0]))
        return np.concatenate(parts)

    def original(self, line: int, column: int) -> Source | None:
        """Takes and gives lines and columns from 1."""
        rows = self.segments[(self.segments[:, 0] == line - 1) & (self.segments[:, 1] < column)]
        if not len(rows) or not 0 <= (row := rows[rows[:, 1].argmax()].tolist())[2] < len(self.sources):
            return None
        return Source(file=self.sources[row[2]], line=row[3] + 1, column=row[4] + 1, mapped=True)


def parse(text: bytes) -> SourceMap | None:
    """None for what is no source map, or is too large. The mappings are decoded only when they are needed."""
    if len(text) > MOST_MAP_BYTES:
        return None
    found = SourceMap([], [], [])
    try:
        document = json.loads(text)
        for section in document.get("sections") or [{"offset": {"line": 0, "column": 0}, "map": document}]:
            inner, offset = section["map"], section["offset"]
            line, column = (int(np.int32(offset[name])) for name in ("line", "column"))
            found._sections.append((line, column, len(found.sources), str(inner["mappings"])))
            contents: list[Any] = [*(inner.get("sourcesContent") or []), *[None] * len(inner["sources"])]
            for source, content in zip(inner["sources"], contents, strict=False):
                found.sources.append(_path(str(source)))
                found.contents.append(content if isinstance(content, str) else None)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        return None
    return found


def _path(source: str) -> str:
    return re.sub(r"^(\w+://[^/]*/+)?(\[project\]/)?(\.{1,2}/)*", "", unquote(source).partition("?")[0])


def _decode(mappings: str) -> Numbers:
    """All base64 VLQs at once, since a bundle's map has millions. Mappings that are not valid give no rows."""
    characters = np.frombuffer(mappings.encode(errors="replace"), np.uint8)
    is_line, digits = characters == ord(";"), _DIGITS[characters]
    is_break = is_line | (characters == ord(","))
    places = np.flatnonzero(~is_break)
    digits = digits[places]
    if not len(digits) or digits.min() < 0 or digits[-1] & 32:
        return np.empty((0, 5), np.int64)
    firsts = np.flatnonzero(np.r_[True, digits[:-1] & 32 == 0])
    shifts = 5 * (np.arange(len(digits)) - np.repeat(firsts, np.diff(firsts, append=len(digits))))
    values = np.add.reduceat((digits & 31) << shifts.clip(max=35), firsts)
    values = np.where(values & 1, -(values >> 1), values >> 1)
    starts = np.flatnonzero(np.diff(np.cumsum(is_break)[places[firsts]], prepend=-1))
    lines = np.cumsum(is_line)[places[firsts[starts]]]
    # The generated column starts anew on each line, and the other fields run on.
    columns = np.cumsum(values[starts])
    columns -= (columns - values[starts])[np.searchsorted(lines, lines)]
    mapped = np.diff(starts, append=len(values)) >= 4
    rest = [np.cumsum(values[starts[mapped] + field]) for field in (1, 2, 3)]
    return np.column_stack([lines[mapped], columns[mapped], *rest])
