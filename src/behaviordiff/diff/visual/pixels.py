"""Compares rectangles of screenshots."""

import io
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pixelmatch import pixelmatch

from behaviordiff.diff.dom.tree import Box

Pixels = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Pictures = Callable[[str], bytes]
"""Gives the PNG at a sample's path."""

THRESHOLD = 0.02
"""pixelmatch's threshold. At its usual 0.1, a grey could shift by 26 levels unseen."""
TILE = 16
SPARSE_PIXELS = 24
MAX_SPARSE_TILES = 300
_YIQ = np.array(
    [
        [0.29889531, 0.58662247, 0.11448223],
        [0.59597799, -0.2741761, -0.32180189],
        [0.21147017, -0.52261711, 0.31114694],
    ],
    np.float32,
)
_WEIGHTS = np.array([0.5053, 0.299, 0.1957], np.float32)


def decode(png: bytes) -> Pixels:
    with Image.open(io.BytesIO(png), formats=["PNG"]) as image:
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def area(box: Box) -> tuple[slice, slice]:
    """The rows and columns that a box touches."""
    rows = slice(max(0, math.floor(box.y)), max(0, math.ceil(box.bottom)))
    return rows, slice(max(0, math.floor(box.x)), max(0, math.ceil(box.right)))


def aligned(old: Pixels, old_box: Box, new: Pixels, new_box: Box) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """Equally large areas of two screenshots, for a box that moved from one place to the other."""
    shifts = round(new_box.y - old_box.y), round(new_box.x - old_box.x)
    old_area, new_area = [], []
    for axis, span in enumerate(area(new_box)):
        start = max(span.start, shifts[axis])
        stop = max(start, min(span.stop, new.shape[axis], old.shape[axis] + shifts[axis]))
        new_area.append(slice(start, stop))
        old_area.append(slice(start - shifts[axis], stop - shifts[axis]))
    return (old_area[0], old_area[1]), (new_area[0], new_area[1])


def differing_points(old: Pixels, new: Pixels, skip: Mask) -> NDArray[np.intp]:
    """One (y, x) for each tile in which two equally large images differ, anti-aliasing aside."""
    points, judged = [], 0
    for top in range(0, old.shape[0], 1024):
        band = slice(top, top + 1024)
        if skip[band].all() or np.array_equal(old[band], new[band]):
            continue
        unequal = old[band] != new[band]
        ys, xs = np.nonzero((unequal[..., 0] | unequal[..., 1] | unequal[..., 2]) & ~skip[band])
        ys += top
        delta = (old[ys, xs].astype(np.float32) - new[ys, xs]) @ _YIQ.T
        seen = delta**2 @ _WEIGHTS > 35215 * THRESHOLD**2
        ys, xs = ys[seen], xs[seen]
        _, firsts, counts = np.unique(ys // TILE * 4096 + xs // TILE, return_index=True, return_counts=True)
        for first, count in zip(firsts.tolist(), counts.tolist(), strict=True):
            y, x = int(ys[first]), int(xs[first])
            # pixelmatch is pure Python, so it gets only the tiles where anti-aliasing is in question.
            sparse = count <= SPARSE_PIXELS and judged < MAX_SPARSE_TILES
            judged += sparse
            if not sparse or _more_than_antialiasing(old, new, y - y % TILE, x - x % TILE):
                points.append((y, x))
    return np.array(points, np.intp).reshape(-1, 2)


def differs_when_blurred(old: Pixels, new: Pixels, skip: Mask) -> bool:
    """For content that moved by a fraction of a pixel, or over a gradient, and so was drawn anew."""
    if min(old.shape[:2]) < 3 or np.array_equal(old, new):
        return False
    height, width = old.shape[0] - 2, old.shape[1] - 2
    for first, second in ((old, new), (new, old)):
        low = high = first[1:-1, 1:-1]
        for y in range(3):
            for x in range(3):
                near = first[y : y + height, x : x + width]
                low, high = np.minimum(low, near), np.maximum(high, near)
        inner = second[1:-1, 1:-1].astype(np.int16)
        far = ((inner + 40 < low) | (inner - 40 > high)).any(axis=2) & ~skip[1:-1, 1:-1]
        if far.sum() > max(12, far.size * 0.002):
            return True
    return False


def _more_than_antialiasing(old: Pixels, new: Pixels, top: int, left: int) -> bool:
    tile = area(Box(left, top, TILE, TILE).grown(2))
    height, width = old[tile].shape[:2]
    first, second = (
        np.dstack([image[tile], np.full((height, width), 255, np.uint8)]).tobytes() for image in (old, new)
    )
    return bool(pixelmatch(first, second, width, height, threshold=THRESHOLD, fail_fast=True))
