"""Finds a changed file's code in a script that ran: through a source map, or as the same lines."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

import numpy as np
from numpy.typing import NDArray

from behaviordiff.changes.coverage.alignment import find_like_runs
from behaviordiff.changes.coverage.throws import Skip
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hunks import find_hunks
from behaviordiff.changes.sourcemaps import Numbers, SourceMap
from behaviordiff.changes.syntax.tokens import Code, Text

MIN_UNCHANGED_SHARE = 0.7
"""The share of a script's lines that must be served unchanged, where a server fills in some values."""
CROWD, MIN_CROWDED_SHARE, BLUR_CHARACTERS = 8, 0.25, 200
_TEMPLATE_TAG = re.compile(r"\{[{%]|<[%?]")


@dataclass(frozen=True)
class Placement:
    """Pairs of an offset in a file and one in a script, ordered by the first."""

    original: Numbers
    generated: Numbers
    crowded: Numbers
    """The offsets in the file that the source map gave to very many in the script, if that is common in this file."""

    @property
    def is_coarse(self) -> bool:
        return len(self.crowded) > 0

    def find_pairs(self, code: Code) -> slice:
        """Finds the pairs that stand for a piece: its own, or else the first of the smallest syntax around it."""
        spans = code.spans
        if code.lazy or code.at_top:
            # Only the default value or the entry itself can stand for a piece of it.
            spans = spans[: code.lazy_depth if code.lazy else 1]
        for depth, span in enumerate(spans):
            first, last = np.searchsorted(self.original, span).tolist()
            if first < last:
                end_of_first = int(np.searchsorted(self.original, self.original[first], "right")) if depth else last
                return slice(first, end_of_first)
        return slice(0, 0)

    def is_blurred_at(self, code: Code) -> bool:
        """Whether the piece has no pair of its own, in a part of the map that gives whole lines one place.

        Chained maps can come out so, and a line beside it may then have been given the piece's code.
        """
        if not code.spans or code.at_top or not self.is_coarse:
            return False
        start, end = code.spans[0]
        first, last = np.searchsorted(self.original, (start, end))
        return bool(first == last and np.abs(self.crowded - start).min() <= BLUR_CHARACTERS)

    def find_offsets(self, code: Code) -> list[int]:
        """Finds the offsets in the script that stand for a piece."""
        return list(map(int, self.generated[self.find_pairs(code)]))

    def find_blocks(self, ranges: Numbers) -> Numbers:
        """Finds for each pair the innermost of V8's ranges around it. `ranges` has the longest first."""
        order = np.argsort(self.generated)
        bounds = np.searchsorted(self.generated[order], ranges[:, :2])
        blocks = np.zeros((len(order), 3), np.int64)
        for index in np.flatnonzero(bounds[:, 0] < bounds[:, 1]).tolist():
            blocks[order[bounds[index, 0] : bounds[index, 1]]] = ranges[index]
        return blocks

    def find_ran(self, blocks: Numbers, skips: Iterable[tuple[Skip, int]] = ()) -> NDArray[np.bool_]:
        """Says for each pair whether its block was entered more often than an exception left it before that place."""
        counts = blocks[:, 2].copy()
        for skip, times in skips:
            counts[(blocks[:, 0] <= skip.at) & (skip.start <= self.generated) & (self.generated < skip.end)] -= times
        return counts > 0


def sources_of(path: str, source_map: SourceMap) -> list[int]:
    """Finds a file among a map's sources, whose paths start at the app, the output folder or the machine's root."""
    return [
        index
        for index, source in enumerate(source_map.sources)
        if "node_modules/" not in source and (f"/{path}".endswith(f"/{source}") or source.endswith(f"/{path}"))
    ]


def place_in(file: ChangedFile, url: str, script: Text, source_map: SourceMap | None) -> Placement | None:
    return (source_map and place_by_map(file, script, source_map)) or _place_by_text(file, url, script)


def place_by_map(file: ChangedFile, script: Text, source_map: SourceMap) -> Placement | None:
    """Places a file through a source map. None if the map lacks the file, or holds another text for it."""
    sources = [index for index in sources_of(file.path, source_map) if _is_content_of(source_map.content(index), file)]
    sources = sources or _find_sources_by_content(file, source_map)
    if not sources:
        return None
    rows = source_map.segments_of(sources)
    rows = rows[(rows[:, 0] < len(script.starts)) & (rows[:, 3] < len(file.text.starts))]
    original = np.array(file.text.starts)[rows[:, 3]] + rows[:, 4]
    placement = _make_placement(original, np.array(script.starts)[rows[:, 0]] + rows[:, 1])
    return _sharpen(placement, file, script) if placement and placement.is_coarse else placement


def _sharpen(coarse: Placement, file: ChangedFile, script: Text) -> Placement | None:
    """Replaces a coarse map's pairs wherever the text itself shows which token is which."""
    start, end = int(coarse.generated.min()), int(coarse.generated.max()) + BLUR_CHARACTERS
    is_kept, pairs = np.ones(len(coarse.original), np.bool_), []
    for run in find_like_runs(file.text.value, script.value[start:end]):
        is_kept &= (coarse.generated < start + run[0][1]) | (coarse.generated > start + run[-1][1])
        pairs += run
    original, generated = np.array(pairs, np.int64).reshape(-1, 2).T
    return _make_placement(
        np.concatenate([coarse.original[is_kept], original]),
        np.concatenate([coarse.generated[is_kept], generated + start]),
        coarse.crowded,
    )


def _place_by_text(file: ChangedFile, url: str, script: Text) -> Placement | None:
    """Places a file that is served as it is, is part of a concatenation, or stands inline in a page."""
    name, own_name = PurePosixPath(unquote(urlsplit(url).path)).name, PurePosixPath(file.path).name
    original, generated = [], []
    for block in file.scripts:
        source = file.text.value[block.start : block.end]
        shifts = [(block.start, block.end, found - block.start)] if (found := script.value.find(source)) >= 0 else []
        if not shifts and (name == own_name or (file.kind == "markup" and len(script.value) < 3 * len(source))):
            shifts = _align_lines(Text(source), block.start, script)
        starts = np.array([block.start, *(token.start for token in block.tokens)])
        for first, last, shift in shifts:
            own = starts[slice(*np.searchsorted(starts, (first, last)))]
            original.append(own)
            generated.append(own + shift)
    return _make_placement(np.concatenate(original), np.concatenate(generated)) if original else None


def _find_sources_by_content(file: ChangedFile, source_map: SourceMap) -> list[int]:
    """Finds a file by its text in a map whose `sourceRoot`, such as "/source/", names no real folder."""
    return [
        index
        for index, source in enumerate(source_map.sources)
        if (rest := re.fullmatch(r"/[^/]+(/.+)", source)) and f"/{file.path}".endswith(rest[1])
        if (content := source_map.content(index)) and _is_content_of(content, file)
    ]


def _align_lines(source: Text, offset: int, script: Text) -> list[tuple[int, int, int]]:
    """Lists each line's span in the file, and how far from there it lies in the script. Empty if too few match."""
    shifts, same, own, theirs = [], 0, 0, 0
    hunks = find_hunks(*([line.rstrip() for line in text.lines] for text in (source, script)))
    for old, new in [*hunks, (range(len(source.lines), len(source.lines)), range(0))]:
        pairs = [(line, line - own + theirs) for line in range(own, old.start)]
        if len(old) == len(new):
            # A line in which only a value was filled in starts alike, and holds the same code.
            pairs += [(at, twin) for at, twin in zip(old, new, strict=True) if _TEMPLATE_TAG.search(source.lines[at])]
        for line, twin in pairs:
            same += len(source.lines[line])
            start = offset + source.starts[line]
            length = min(len(source.lines[line]), len(script.lines[twin]))
            shifts.append((start, start + length, script.starts[twin] - start))
        own, theirs = old.stop, new.stop
    return shifts if same >= MIN_UNCHANGED_SHARE * sum(map(len, source.lines)) else []


def _is_content_of(content: str | None, file: ChangedFile) -> bool:
    return content is None or Text(content.removeprefix("\ufeff").replace("\r\n", "\n")).value == file.text.value


def _make_placement(original: Numbers, generated: Numbers, crowded: Numbers | None = None) -> Placement | None:
    order = np.argsort(original, kind="stable")
    crowded = _find_crowded(original) if crowded is None else crowded
    return Placement(original[order], generated[order], crowded) if len(order) else None


def _find_crowded(original: Numbers) -> Numbers:
    offsets, counts = np.unique(original, return_counts=True)
    is_crowded = counts >= CROWD
    return offsets[is_crowded] if counts[is_crowded].sum() > MIN_CROWDED_SHARE * counts.sum() else offsets[:0]
