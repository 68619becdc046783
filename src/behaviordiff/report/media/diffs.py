"""The images in diffs/: base beside pr, with each changed element outlined and labelled."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from behaviordiff.model.findings.finding import Finding, Shots
from behaviordiff.model.record import SIDES
from behaviordiff.model.report import Report
from behaviordiff.report.content.entries import list_entries
from behaviordiff.report.escaping import plain
from behaviordiff.report.media.close_ups import boxes_of, regions_by_shots, within
from behaviordiff.report.media.crops import INK, outline
from behaviordiff.report.media.screenshots import Box, cut, measure

CONTEXT = 300
MAX_WIDTH, MAX_HEIGHT = 2560, 6000
BAR, GUTTER, TAG = 32, 16, 20
PAPER = "#1f2430"

Mark = tuple[str, list[Box]]
"""A label and the boxes that it stands for."""


def diff_images(report: Report, folder: Path) -> Iterator[tuple[str, Image.Image]]:
    """Yield a file name and an image for each pair of screenshots on which a finding has regions."""
    taken: set[str] = set()
    for shots, numbered in regions_by_shots(list_entries(report), report).items():
        if image := _draw(shots, numbered, folder):
            first = numbered[0][1]
            stem = re.sub(r"\W+", "-", f"{first.page} {first.flow or ''}".lower())[:50].strip("-") or "page"
            name = stem = stem + "-" + re.sub(r"\W+", "-", shots.viewport.lower())[:10]
            while name in taken:
                name = f"{stem}-{len(taken)}" if name == stem else f"{name}x"
            taken.add(name)
            yield f"{name}.png", image


def _draw(shots: Shots, numbered: list[tuple[int, Finding]], folder: Path) -> Image.Image | None:
    sizes = [size for side in SIDES if (size := measure(folder, getattr(shots, side)))]
    if not sizes:
        return None
    width, height = min(max(size[0] for size in sizes), MAX_WIDTH), max(size[1] for size in sizes)
    marks = {
        side: [(_label(n, item), boxes_of(item, shots.viewport, side, (width, height))) for n, item in numbered]
        for side in SIDES
    }
    bands = _bands([box for side in SIDES for _, boxes in marks[side] for box in boxes], height)
    if not bands:
        return None
    windows = [(0, top, width, bottom) for top, bottom in bands]
    parts = {side: cut(folder, getattr(shots, side), windows) for side in SIDES}
    if not any(parts["base"] + parts["pr"]):
        return None
    sheet = Image.new("RGB", (2 * width + GUTTER, sum(BAR + bottom - top for top, bottom in bands)), PAPER)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for column, side in enumerate(SIDES):
        x, y = column * (width + GUTTER), 0
        for window, part in zip(windows, parts[side], strict=True):
            caption = f"{side}    y {window[1]} to {window[3]} of {height}" if part else f"{side}    no screenshot"
            pen.text((x + 10, y + BAR // 2), caption, "white", font, anchor="lm")
            if part:
                sheet.paste(_marked(part, [(text, within(boxes, window)) for text, boxes in marks[side]]), (x, y + BAR))
            y += BAR + window[3] - window[1]
    return sheet


def _bands(boxes: list[Box], height: int) -> list[tuple[int, int]]:
    """The stretches of the page that hold a box, from the top, until the image is as tall as it may be."""
    merged: list[tuple[int, int]] = []
    for top, bottom in sorted((max(box[1] - CONTEXT, 0), min(box[3] + CONTEXT, height)) for box in boxes):
        if merged and top <= merged[-1][1] + CONTEXT:
            merged[-1] = (merged[-1][0], max(merged[-1][1], bottom))
        else:
            merged.append((top, bottom))
    bands, room = [], MAX_HEIGHT
    for top, bottom in merged:
        if room > CONTEXT:
            bands.append((top, min(bottom, top + room)))
            room -= bottom - top
    return bands


def _marked(part: Image.Image, marks: list[Mark]) -> Image.Image:
    image = outline(part, [box for _, boxes in marks for box in boxes])
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(13)
    placed: list[Box] = []
    for text, boxes in marks:
        if not boxes:
            continue
        left, top, _, bottom = boxes[0]
        width = int(pen.textlength(text, font)) + 12
        x = max(min(left - 4, image.width - width), 0)
        y = top - 4 - TAG if top >= 4 + TAG else min(bottom + 4, image.height - TAG)
        while within(placed, (x, y, x + width, y + TAG)):
            y += TAG
        placed.append((x, y, x + width, y + TAG))
        pen.rectangle((x, y, x + width - 1, y + TAG - 1), fill=INK)
        pen.text((x + 6, y + TAG // 2), text, "white", font, anchor="lm")
    return image


def _label(number: int, finding: Finding) -> str:
    """The entry's number and the element's name. Pillow's font has ASCII only, so other scripts go by selector."""
    names = [finding.element.label, finding.element.selector.split(" ")[-1]] if finding.element else [finding.title]
    # Accents and symbols can go without making a name unreadable.
    bare = ("".join(c for c in unicodedata.normalize("NFKD", name) if c.isascii() or c.isalnum()) for name in names)
    name = next((name for name in bare if name.isascii()), "")
    return f"{number}  {plain(name, 44).replace('…', '...')}"
