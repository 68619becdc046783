"""Places the numbered outlines on a picture of report.html."""

from collections import Counter
from dataclasses import dataclass

from behaviordiff.report.media.screenshots import Box

MAX_OUTLINES = 120
"""On one picture. Every entry has its first outline even so."""
NEAR = 32
"""Numbers within one square of this side would cover each other."""


@dataclass(frozen=True)
class Outline:
    entry: int
    box: Box
    percentages: tuple[float, float, float, float]
    """Left, top, width and height, of the picture's size."""
    first: bool
    """Whether it is its entry's first on the picture."""
    shift: int
    """How many numbers stand at its corner already."""


def place_outlines(boxes: dict[int, list[Box]], size: tuple[int, int]) -> list[Outline]:
    """`boxes` is by entry number. Entries take turns, so that one with many boxes leaves room for the others."""
    turns = sorted((turn, entry, box) for entry, own in boxes.items() for turn, box in enumerate(dict.fromkeys(own)))
    width, height = size
    corners: Counter[tuple[int, int]] = Counter()
    outlines = []
    for turn, entry, box in turns[: max(MAX_OUTLINES, len(boxes))]:
        left, top, right, bottom = box
        x, y = _percent(left, width), _percent(top, height)
        percentages = x, y, _percent(right - left, width), _percent(bottom - top, height)
        corner = left // NEAR, top // NEAR
        outlines.append(Outline(entry, box, percentages, not turn, corners[corner]))
        corners[corner] += 1
    return outlines


def _percent(part: int, whole: int) -> float:
    return round(100 * part / whole, 3)
