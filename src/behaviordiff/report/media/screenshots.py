"""Reads files that a report names. The report may come from a fork, so neither path nor content is trusted."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

Box = tuple[int, int, int, int]
"""Left, top, right, bottom."""

MAX_PIXELS = 80_000_000
UNREADABLE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)


def locate(folder: Path, path: str | None) -> Path | None:
    """The file at that path, unless the path or a link on it leads out of the folder."""
    try:
        file = (folder / (path or "")).resolve()
        return file if file.is_relative_to(folder.resolve()) and file.is_file() else None
    except (OSError, ValueError, RuntimeError):
        return None


def measure(folder: Path, path: str | None) -> tuple[int, int] | None:
    """A screenshot's width and height, read from its header."""
    if not (file := locate(folder, path)):
        return None
    try:
        with Image.open(file, formats=["PNG"]) as image:
            return image.size if image.width * image.height <= MAX_PIXELS else None
    except UNREADABLE:
        return None


def cut(folder: Path, path: str | None, boxes: Sequence[Box]) -> list[Image.Image | None]:
    """Decode a screenshot once and keep only these parts. What lies beyond its edge is grey."""
    if not (file := locate(folder, path)) or not measure(folder, path):
        return [None] * len(boxes)
    try:
        with Image.open(file, formats=["PNG"]) as image:
            return [_part(image, box) for box in boxes]
    except UNREADABLE:
        return [None] * len(boxes)


def _part(image: Image.Image, box: Box) -> Image.Image:
    left, top, right, bottom = box
    part = Image.new("RGB", (right - left, bottom - top), "#d9dde3")
    if left < image.width and top < image.height:
        part.paste(image.crop((left, top, min(right, image.width), min(bottom, image.height))))
    return part
