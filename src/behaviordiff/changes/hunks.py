"""Finds the runs of lines, or of tokens, in which two versions differ."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from behaviordiff.model.coverage import DiffLine, FileDiff

CONTEXT_LINES = 3
MAX_SHOWN_LINES = 2000
MAX_SHOWN_CHARACTERS = 300


class Hunk(NamedTuple):
    """Indexes of the items that differ. One of the two is empty for an insertion or a deletion."""

    old: range
    new: range


def find_hunks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Hunk]:
    numbers: dict[Hashable, int] = {}
    first, second = ([numbers.setdefault(item, len(numbers)) for item in side] for side in (old, new))
    hunks, old_at, new_at = [], 0, 0
    for block in Indel.opcodes(first, second).as_matching_blocks():
        if block.a > old_at or block.b > new_at:
            hunks.append(Hunk(range(old_at, block.a), range(new_at, block.b)))
        old_at, new_at = block.a + block.size, block.b + block.size
    return hunks


def make_unified_diff(path: str, old_source: str, new_source: str) -> FileDiff:
    old, new = (source.removesuffix("\n").split("\n") if source else [] for source in (old_source, new_source))
    hunks = find_hunks(old, new)
    groups: list[list[DiffLine]] = []
    shown = done = 0

    def line(sign: str, place: int, text: str) -> DiffLine:
        return DiffLine(sign=sign, number=place + 1, text=text[:MAX_SHOWN_CHARACTERS])

    for hunk, following in zip(hunks, [*(one.new.start for one in hunks[1:]), len(new)], strict=False):
        if shown >= MAX_SHOWN_LINES:
            break
        if not groups or hunk.new.start - CONTEXT_LINES > done:
            groups.append([])
        lines = [line(" ", at, new[at]) for at in range(max(done, hunk.new.start - CONTEXT_LINES), hunk.new.start)]
        lines += [line("-", hunk.new.start, old[at]) for at in hunk.old[:MAX_SHOWN_LINES]]
        lines += [line("+", at, new[at]) for at in hunk.new[:MAX_SHOWN_LINES]]
        done = min(hunk.new.stop + CONTEXT_LINES, following)
        groups[-1] += lines + [line(" ", at, new[at]) for at in range(hunk.new.stop, done)]
        shown += len(hunk.old) + len(hunk.new)
    return FileDiff(path=path, hunks=groups, cut=shown >= MAX_SHOWN_LINES)
