"""Chooses the part of two screenshots that shows a finding, and cuts it out of both."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from behaviordiff.model.findings.finding import Finding, Shots
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.report import Report
from behaviordiff.report.content.entries import Entry
from behaviordiff.report.media.alignment import best_top
from behaviordiff.report.media.screenshots import Box, cut, measure

MARGIN = 40
SMALLEST = (520, 180)
LARGEST = (1920, 900)
REACH = 600


@dataclass(frozen=True)
class CloseUp:
    """Two windows of one size, one on each side's screenshot."""

    finding: Finding
    shots: Shots
    windows: dict[Side, Box]
    outlines: dict[Side, list[Box]]
    """The finding's regions, relative to the window and clipped to it."""


SideImages = dict[Side, Image.Image]


def entry_close_ups(entry: Entry, report: Report, folder: Path) -> list[CloseUp]:
    """One close-up for each viewport, from the first of the entry's findings that has something to show there."""
    close_ups: dict[str, CloseUp] = {}
    # A new control is best shown by what it does.
    for finding in entry.findings:
        for shots in (use.shots for use in finding.uses if use.shots):
            whole = finding.model_copy(update={"regions": [], "counterparts": []})
            if shots.viewport not in close_ups and (close_up := _frame(whole, shots, folder)):
                close_ups[shots.viewport] = close_up
    for finding in sorted(entry.findings, key=lambda finding: not finding.regions):
        for shots in shots_of(finding, report):
            if shots.viewport not in close_ups and (close_up := _frame(finding, shots, folder)):
                close_ups[shots.viewport] = close_up
    return list(close_ups.values())


def regions_by_shots(entries: list[Entry], report: Report) -> dict[Shots, list[tuple[int, Finding]]]:
    """For each pair of screenshots, the findings with regions on it and the numbers of their entries."""
    pairs: dict[Shots, list[tuple[int, Finding]]] = defaultdict(list)
    for entry in entries:
        for finding in entry.findings:
            for shots in shots_of(finding, report) if finding.regions else []:
                pairs[shots].append((entry.number, finding))
    return pairs


def shots_of(finding: Finding, report: Report) -> list[Shots]:
    """The screenshots that show a finding: those that its regions lie on, or all its own if it has none."""
    if not finding.regions:
        return finding.shots
    shots = finding.shots or [shots for page in report.pages if page.name == finding.page for shots in page.shots]
    return [each for each in shots if any(region.viewport == each.viewport for region in finding.regions)]


def cut_close_ups(close_ups: list[CloseUp], folder: Path) -> Iterator[tuple[int, SideImages]]:
    """Yield each close-up's index and its pixels. A screenshot is decoded once, and only one is in memory at a time."""
    pairs: dict[Shots, list[int]] = defaultdict(list)
    for index, close_up in enumerate(close_ups):
        pairs[close_up.shots].append(index)
    for shots, indexes in pairs.items():
        parts = {
            side: cut(folder, getattr(shots, side), [_strip(close_ups[i], side) for i in indexes]) for side in SIDES
        }
        for place, index in enumerate(indexes):
            if found := {side: part for side in SIDES if (part := parts[side][place])}:
                yield index, _lined_up(close_ups[index], found)


def boxes_of(finding: Finding, viewport: str, side: Side, size: tuple[int, int]) -> list[Box]:
    """Where the finding's elements are on one side, from the top, clipped to the screenshot."""
    regions = [*finding.regions, *finding.counterparts]
    boxes = [(r.x, r.y, r.x + r.width, r.y + r.height) for r in regions if (r.viewport, r.side) == (viewport, side)]
    return sorted(within(boxes, (0, 0, *size)), key=lambda box: (box[1], box[0]))


def within(boxes: list[Box], window: Box) -> list[Box]:
    """What lies in the window, measured from its corner."""
    x, y, right, bottom = window
    clipped = [(max(b[0], x) - x, max(b[1], y) - y, min(b[2], right) - x, min(b[3], bottom) - y) for b in boxes]
    return [box for box in clipped if box[0] < box[2] and box[1] < box[3]]


def _strip(close_up: CloseUp, side: Side) -> Box:
    """The side's window. If only the other side has regions, this one's place is unknown, so it reaches further."""
    left, top, right, bottom = close_up.windows[side]
    if close_up.outlines[side] or not any(close_up.outlines.values()):
        return left, top, right, bottom
    return left, max(top - REACH, 0), right, bottom + REACH


def _lined_up(close_up: CloseUp, parts: SideImages) -> SideImages:
    lined_up = {}
    for side, part in parts.items():
        other: Side = "pr" if side == "base" else "base"
        window, strip = close_up.windows[side], _strip(close_up, side)
        top = window[1] - strip[1]
        if strip != window and other in parts:
            top = best_top(parts[other], close_up.outlines[other], part, top)
        lined_up[side] = part.crop((0, top, part.width, top + window[3] - window[1]))
    return lined_up


def _frame(finding: Finding, shots: Shots, folder: Path) -> CloseUp | None:
    sizes = {side: size for side in SIDES if (size := measure(folder, getattr(shots, side)))}
    if not sizes:
        return None
    page = max(size[0] for size in sizes.values()), max(size[1] for size in sizes.values())
    boxes = {side: boxes_of(finding, shots.viewport, side, page) for side in SIDES}
    if not (boxes["base"] or boxes["pr"]):
        if finding.regions:
            return None
        top = (0, 0, min(page[0], LARGEST[0]), min(page[1], LARGEST[1]))
        return CloseUp(finding, shots, dict.fromkeys(SIDES, top), boxes)
    # Where something above pushed the element down, the windows follow it, so that the two pictures line up.
    drop = boxes["pr"][0][1] - boxes["base"][0][1] if boxes["base"] and boxes["pr"] else 0
    if finding.rule in ("moved", "layout") and abs(drop) < LARGEST[1] / 2:
        drop = 0
    together = boxes["pr"] + [(box[0], box[1] + drop, box[2], box[3] + drop) for box in boxes["base"]]
    first = min(together, key=lambda box: box[1])
    near = [box for box in together if box[1] < first[1] + LARGEST[1] / 2]
    left, right = _span(min(box[0] for box in near), max(box[2] for box in near), 0, page[0])
    upper, lower = _span(first[1], max(box[3] for box in near), 1, page[1])
    base_upper = max(upper - drop, 0)
    windows: dict[Side, Box] = {
        "base": (left, base_upper, right, base_upper + lower - upper),
        "pr": (left, base_upper + drop, right, base_upper + drop + lower - upper),
    }
    return CloseUp(finding, shots, windows, {side: within(boxes[side], windows[side]) for side in SIDES})


def _span(start: int, end: int, axis: int, extent: int) -> tuple[int, int]:
    """A stretch of the page around `start` to `end`. If that is too long, its beginning."""
    length = min(max(end - start + 2 * MARGIN, SMALLEST[axis]), LARGEST[axis], extent)
    centred = min((start + end - length) // 2, start - min(MARGIN, max(length - (end - start), 0) // 2))
    begin = max(min(centred if end - start <= length else start - MARGIN, extent - length), 0)
    return begin, begin + length
