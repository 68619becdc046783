"""Before, after and difference crops of the findings."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw

from behaviordiff.model.record import Side
from behaviordiff.model.report import Report
from behaviordiff.report.content.entries import list_entries
from behaviordiff.report.media.close_ups import CloseUp, SideImages, cut_close_ups, entry_close_ups
from behaviordiff.report.media.overlay import overlay
from behaviordiff.report.media.screenshots import Box

INK = "#d6146e"


@dataclass(frozen=True)
class Crop:
    """A finding's before, after and difference PNGs. A side with no screenshot has none, nor is there a difference."""

    finding: str
    pngs: dict[str, bytes]


def draw_crops(report: Report, folder: Path, limit: int) -> list[Crop]:
    """Draws a crop for each of the `limit` riskiest causes that have something to show, and for as many features."""
    entries, close_ups = list_entries(report), list[CloseUp]()
    for is_feature in (False, True):
        chosen = (entry for entry in entries if entry.is_feature == is_feature)
        close_ups += [first for entry in chosen for first in entry_close_ups(entry, report, folder)[:1]][:limit]
    found = {index: _crop(close_ups[index], parts) for index, parts in cut_close_ups(close_ups, folder)}
    return [found[index] for index in sorted(found)]


def outline(image: Image.Image, boxes: list[Box]) -> Image.Image:
    """A copy with a frame just outside each box, white-edged so that it shows on any colour."""
    framed = image.copy()
    pen = ImageDraw.Draw(framed)
    for gap, colour, width in ((5, "white", 4), (4, INK, 2)):
        for left, top, right, bottom in boxes:
            corner = min(right + gap, image.width) - 1, min(bottom + gap, image.height) - 1
            pen.rectangle((max(left - gap, 0), max(top - gap, 0), *corner), outline=colour, width=width)
    return framed


def _crop(close_up: CloseUp, parts: SideImages) -> Crop:
    def framed(side: Side) -> Image.Image | None:
        return outline(parts[side], close_up.outlines[side]) if side in parts else None

    views = {"before": framed("base"), "after": framed("pr"), "diff": overlay(parts, close_up.outlines)}
    return Crop(close_up.finding.id, {view: _encode_png(image) for view, image in views.items() if image})


def _encode_png(image: Image.Image) -> bytes:
    image.save(buffer := BytesIO(), "PNG")
    return buffer.getvalue()
