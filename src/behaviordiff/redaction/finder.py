"""Finds the secrets in a text, by name and by shape, however deeply it is escaped."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import lru_cache
from html import unescape
from urllib.parse import unquote

from behaviordiff.redaction.fields import find_by_name
from behaviordiff.redaction.found import Found
from behaviordiff.redaction.shapes import find_by_shape

MOST_LAYERS = 4
"""JSON in a string of JSON in a parameter of an address has two layers of escapes."""
LONGEST_CACHED = 5000
# Only escapes of ASCII can hide a name, a quote or a sign.
_ESCAPE = re.compile(r"\\u00[0-7][0-9a-fA-F]|\\[\"'\\/nrt]|%[0-7][0-9a-fA-F]|&(?:quot|apos|lt|gt|amp|#\d\d|#x2[27]);")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


def find_secrets(text: str, is_code: bool = False) -> tuple[Found, ...]:
    """In the order of the text, without overlaps. The text must hold no half of a surrogate pair."""
    # Each step of a scenario brings nearly the same short values again.
    return _find_cached(text, is_code) if len(text) <= LONGEST_CACHED else _find(text, is_code)


def _find(text: str, is_code: bool, layers: int = MOST_LAYERS) -> tuple[Found, ...]:
    found = [*find_by_shape(text), *find_by_name(text, is_code)]
    if layers and _ESCAPE.search(text):
        inner, place_of = _unescaped(text)
        for one in _find(inner, is_code, layers - 1):
            quote = one.quote and (place_of(one.quote[0]), place_of(one.quote[1]))
            found.append(one._replace(start=place_of(one.start), end=place_of(one.end), quote=quote))
    return _without_overlaps(text, found) if found else ()


_find_cached = lru_cache(maxsize=100_000)(_find)


def _unescaped(text: str) -> tuple[str, Callable[[int], int]]:
    """The text less one layer of escapes, and a function from a place in that to the place in `text`."""
    places: list[int] = []
    saved = [0]

    def character(escape: re.Match[str]) -> str:
        places.append(escape.start() - saved[-1])
        saved.append(saved[-1] + len(escape[0]) - 1)
        return _character(escape[0])

    return _ESCAPE.sub(character, text), lambda place: place + saved[bisect_left(places, place)]


@lru_cache(maxsize=1000)
def _character(escape: str) -> str:
    if escape.startswith("\\u"):
        return chr(int(escape[2:], 16))
    if escape.startswith("\\"):
        return _CONTROLS.get(escape[1], escape[1])
    # HTML drops most control characters.
    return unquote(escape) if escape.startswith("%") else unescape(escape) or " "


def _without_overlaps(text: str, found: Iterable[Found]) -> tuple[Found, ...]:
    kept: list[Found] = []
    for one in sorted(found, key=lambda one: (one.start, -one.end)):
        if not kept or one.start >= kept[-1].end:
            kept.append(one)
        elif one.end > kept[-1].end:
            kept[-1] = kept[-1]._replace(end=one.end, value=text[kept[-1].start : one.end])
    return tuple(kept)
