"""Lays two pictures over each other: what base drew is red, and what pr draws is green."""

from PIL import Image, ImageChops, ImageFilter, ImageOps, ImageStat

from behaviordiff.model.record import SIDES, Side
from behaviordiff.report.media.close_ups import SideImages
from behaviordiff.report.media.screenshots import Box

COLOURS: dict[Side, str] = {"base": "#e0192d", "pr": "#00874a"}
FAINTEST = 3
"""A channel that differs by less than this many levels is left unmarked."""
LINE_HEIGHT = 64
"""A box up to this tall is coloured whole, so that its text can be read."""
SPREAD = 6
"""In a taller box, the pixels this near to a difference are coloured."""
RIM = 3
"""The width of the band around a box that gives its background."""
WASH = 24
"""The least colour that a difference gets, of 255."""
SHADES = 3
"""Steps from the wash to the full colour. So few keep letters smooth, and make a layer small."""


def overlay(parts: SideImages, boxes: dict[Side, list[Box]]) -> Image.Image | None:
    """Both layers on the faded pr side."""
    if not (layers := overlay_layers(parts, boxes)):
        return None
    faded = parts["pr"].convert("L").point(lambda level: 255 - (255 - level) // 4).convert("RGB")
    return ImageChops.multiply(faded, ImageChops.multiply(layers["base"], layers["pr"]))


def overlay_layers(parts: SideImages, boxes: dict[Side, list[Box]]) -> SideImages:
    """For each side, what it has where the two differ, in its colour on white. Empty if a side has no picture.

    Only a side's own boxes count, because the rest merely moved. With no box on either side, everything does.
    """
    if len(parts) < 2:
        return {}
    size = parts["pr"].size
    differs = _distance(parts["base"], parts["pr"]).point(lambda level: 255 if level >= FAINTEST else 0)
    near = differs.filter(ImageFilter.BoxBlur(SPREAD)).point(lambda level: 255 if level > 0 else 0)
    layers = {}
    for side in SIDES:
        mask = Image.new("L", size)
        own = dict.fromkeys(boxes[side] if any(boxes.values()) else [(0, 0, *size)])
        # A box within another knows its own background better, so it is drawn later.
        for box in sorted(own, key=lambda box: (box[0] - box[2]) * (box[3] - box[1])):
            ink = _ink(parts[side], box)
            mask.paste(ink if ink.height <= LINE_HEIGHT else ImageChops.darker(ink, near.crop(box)), box)
        layers[side] = ImageOps.colorize(mask, "white", COLOURS[side])
    return layers


def _ink(image: Image.Image, box: Box) -> Image.Image:
    """How far each pixel of the box stands out from the colour around it, be that light or dark."""
    left, top, right, bottom = box
    x, y = max(left - RIM, 0), max(top - RIM, 0)
    around = image.crop((x, y, min(right + RIM, image.width), min(bottom + RIM, image.height)))
    rim = Image.new("L", around.size, 255)
    rim.paste(0, (RIM, RIM, around.width - RIM, around.height - RIM))
    background = tuple(ImageStat.Stat(around, rim).median)
    part = image.crop(box)
    distance = _distance(part, Image.new("RGB", part.size, background))
    strongest = max(level for level, count in enumerate(distance.histogram()) if count)
    return distance.point(lambda level: WASH + (255 - WASH) * round(SHADES * level / max(strongest, WASH)) // SHADES)


def _distance(one: Image.Image, other: Image.Image) -> Image.Image:
    red, green, blue = ImageChops.difference(one, other).split()
    return ImageChops.lighter(ImageChops.lighter(red, green), blue)
