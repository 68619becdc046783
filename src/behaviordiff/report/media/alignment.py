"""Finds the place on one screenshot that corresponds to a close-up of the other."""

from collections import defaultdict

from PIL import Image

from behaviordiff.report.media.screenshots import Box

BESIDE = 40


def best_top(close_up: Image.Image, outlines: list[Box], strip: Image.Image, unshifted: int) -> int:
    """The row of the taller strip at which the close-up's surroundings recur. `unshifted` if none does better."""
    # Only the columns near the change count: a sidebar stays put while the content beside it moves.
    left, right = max(min(box[0] for box in outlines) - BESIDE, 0), max(box[2] for box in outlines) + BESIDE
    columns = left, min(right, close_up.width)
    places: dict[bytes, list[int]] = defaultdict(list)
    for y, row in _edges(strip, columns):
        places[row].append(y)
    change = min(box[1] for box in outlines)
    votes: dict[int, float] = defaultdict(float, {unshifted: 0})
    for y, row in _edges(close_up, columns):
        for place in places[row]:
            if 0 <= place - y <= strip.height - close_up.height:
                # An insertion moves what is below it, so what is above has the last word.
                votes[place - y] += (10 if y < change else 1) / len(places[row])
    return max(votes, key=lambda top: (round(votes[top], 3), -abs(top - unshifted)))


def _edges(image: Image.Image, columns: tuple[int, int]) -> list[tuple[int, bytes]]:
    """The rows that differ from the one above. Plain background matches anywhere."""
    pixels = image.crop((columns[0], 0, columns[1], image.height)).tobytes()
    stride = len(pixels) // image.height
    rows = [pixels[start : start + stride] for start in range(0, len(pixels), stride)]
    return [(y, rows[y]) for y in range(1, len(rows)) if rows[y] != rows[y - 1]]
