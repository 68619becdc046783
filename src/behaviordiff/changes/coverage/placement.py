"""Finds a changed file's code in a script that ran: through a source map, or as the same lines."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

import numpy as np
from numpy.typing import NDArray

from behaviordiff.changes.coverage.throws import Skip
from behaviordiff.changes.coverage.v8 import Range
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hunks import find_hunks
from behaviordiff.changes.sourcemaps import Numbers, SourceMap
from behaviordiff.changes.syntax.tokens import Code, Text, Token

SAME_SCRIPT = 0.7
"""The share of a script's lines that must be served unchanged, where a server fills in some values."""


@dataclass(frozen=True)
class Placement:
    """Pairs of an offset in a file and one in a script, ordered by the first."""

    original: Numbers
    generated: Numbers

    def points_of(self, token: Token) -> slice:
        """The pairs that speak for a token: its own, or else the first of the smallest piece of syntax around it."""
        proof = token.proof if isinstance(token.proof, Code) else Code(())
        # Only the default value or the entry itself can speak for a piece of it.
        most = proof.lazy_depth if proof.lazy else 1 if proof.at_top else None
        for depth, span in enumerate(proof.spans[:most]):
            first, last = np.searchsorted(self.original, span).tolist()
            if first < last:
                return slice(
                    first, int(np.searchsorted(self.original, self.original[first], "right")) if depth else last
                )
        return slice(0, 0)

    def blocks(self, ranges: Numbers) -> Numbers:
        """For each pair, the innermost of the ranges around it. `ranges` has the longest first."""
        order = np.argsort(self.generated)
        bounds = np.searchsorted(self.generated[order], ranges[:, :2])
        blocks = np.zeros((len(order), 3), np.int64)
        for index in np.flatnonzero(bounds[:, 0] < bounds[:, 1]).tolist():
            blocks[order[bounds[index, 0] : bounds[index, 1]]] = ranges[index]
        return blocks

    def ran(self, blocks: Numbers, skips: Iterable[Skip] = ()) -> NDArray[np.bool_]:
        """For each pair, whether its block was entered more often than an exception left it before that place."""
        counts = blocks[:, 2].copy()
        for skip, times in Counter(skips).items():
            counts[(blocks[:, 0] <= skip.at) & (skip.start <= self.generated) & (self.generated < skip.end)] -= times
        return counts > 0


def longest_first(ranges: list[Range]) -> Numbers:
    table = np.array(ranges, np.int64).reshape(-1, 3)
    return table[np.argsort(table[:, 0] - table[:, 1], kind="stable")]


def sources_of(path: str, source_map: SourceMap) -> list[int]:
    """A map's paths start at the app's folder, at the output folder or at the machine's root."""
    return [
        index
        for index, source in enumerate(source_map.sources)
        if "node_modules/" not in source and (f"/{path}".endswith(f"/{source}") or source.endswith(f"/{path}"))
    ]


def place_in(file: ChangedFile, url: str, script: Text, source_map: SourceMap | None) -> Placement | None:
    return (source_map and place_by_map(file, script, source_map)) or place_as_is(file, url, script)


def place_by_map(file: ChangedFile, script: Text, source_map: SourceMap) -> Placement | None:
    """None also where the map holds another text than the file's, since its places then mean nothing."""
    sources = [index for index in sources_of(file.path, source_map) if _is_text(source_map.content(index), file)]
    sources = sources or _under_a_made_up_root(file, source_map)
    if not sources:
        return None
    rows = source_map.segments_of(sources)
    rows = rows[(rows[:, 0] < len(script.starts)) & (rows[:, 3] < len(file.text.starts))]
    original = np.array(file.text.starts)[rows[:, 3]] + rows[:, 4]
    return _placement(original, np.array(script.starts)[rows[:, 0]] + rows[:, 1])


def place_as_is(file: ChangedFile, url: str, script: Text) -> Placement | None:
    """For a file that is served as it is, is part of a concatenation, or stands inline in a page."""
    name, own_name = PurePosixPath(unquote(urlsplit(url).path)).name, PurePosixPath(file.path).name
    original, generated = [], []
    for block in file.scripts:
        source = file.text.value[block.start : block.end]
        shifts = [(block.start, block.end, found - block.start)] if (found := script.value.find(source)) >= 0 else []
        if not shifts and (name == own_name or (file.kind == "markup" and len(script.value) < 3 * len(source))):
            shifts = _aligned(Text(source), block.start, script)
        starts = np.array([block.start, *(token.start for token in block.tokens)])
        for first, last, shift in shifts:
            own = starts[slice(*np.searchsorted(starts, (first, last)))]
            original.append(own)
            generated.append(own + shift)
    return _placement(np.concatenate(original), np.concatenate(generated)) if original else None


def _under_a_made_up_root(file: ChangedFile, source_map: SourceMap) -> list[int]:
    """A `sourceRoot` such as "/source/" names no folder. Then only the text in the map shows which file it is."""
    return [
        index
        for index, source in enumerate(source_map.sources)
        if (rest := re.fullmatch(r"/[^/]+(/.+)", source)) and f"/{file.path}".endswith(rest[1])
        if (content := source_map.content(index)) and _is_text(content, file)
    ]


def _aligned(source: Text, offset: int, script: Text) -> list[tuple[int, int, int]]:
    """Each line's span in the file, and how far from there it lies in the script."""
    shifts, same, own, theirs = [], 0, 0, 0
    hunks = find_hunks(*([line.rstrip() for line in text.lines] for text in (source, script)))
    for old, new in [*hunks, (range(len(source.lines), len(source.lines)), range(0))]:
        pairs = [(line, line - own + theirs) for line in range(own, old.start)]
        same += sum(len(source.lines[line]) for line, _ in pairs)
        # A line in which only a value was filled in starts alike, and holds the same code.
        filled = [pair for pair in zip(old, new, strict=False) if _is_filled_in(source.lines[pair[0]])]
        same += sum(len(source.lines[line]) for line, _ in filled) if len(old) == len(new) else 0
        for line, twin in pairs + filled * (len(old) == len(new)):
            start = offset + source.starts[line]
            length = min(len(source.lines[line]), len(script.lines[twin]))
            shifts.append((start, start + length, script.starts[twin] - start))
        own, theirs = old.stop, new.stop
    return shifts if same >= SAME_SCRIPT * sum(map(len, source.lines)) else []


def _is_filled_in(line: str) -> bool:
    return any(mark in line for mark in ("{{", "{%", "<%", "<?"))


def _is_text(content: str | None, file: ChangedFile) -> bool:
    return content is None or Text(content.removeprefix("\ufeff").replace("\r\n", "\n")).value == file.text.value


def _placement(original: Numbers, generated: Numbers) -> Placement | None:
    order = np.argsort(original, kind="stable")
    return Placement(original[order], generated[order]) if len(order) else None
