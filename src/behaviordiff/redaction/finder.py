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

MAX_LAYERS = 4
"""JSON in a string of JSON in a parameter of an address has two layers of escapes."""
MAX_CACHED_LENGTH = 5000
# Only escapes of ASCII can hide a name, a quote or a sign.
_ESCAPE = re.compile(r"\\u00[0-7][0-9a-fA-F]|\\[\"'\\/nrt]|%[0-7][0-9a-fA-F]|&(?:quot|apos|lt|gt|amp|#\d\d|#x2[27]);")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


def find_secrets(text: str, is_code: bool = False) -> tuple[Found, ...]:
    """Finds the secrets, in the order of the text and without overlaps."""
    text = without_surrogates(text)
    # Each step of a scenario brings nearly the same short values again.
    return _find_cached(text, is_code) if len(text) <= MAX_CACHED_LENGTH else _find(text, is_code)


def without_surrogates(text: str) -> str:
    """Replaces each half of a surrogate pair, which no file can hold, with a question mark."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _find(text: str, is_code: bool, layers: int = MAX_LAYERS) -> tuple[Found, ...]:
    found = [*find_by_shape(text), *find_by_name(text, is_code)]
    if layers and _ESCAPE.search(text):
        inner, place_of = _unescape_once(text)
        for one in _find(inner, is_code, layers - 1):
            quote = one.quote and (place_of(one.quote[0]), place_of(one.quote[1]))
            found.append(one._replace(start=place_of(one.start), end=place_of(one.end), quote=quote))
    return _merge_overlaps(text, found) if found else ()


_find_cached = lru_cache(maxsize=100_000)(_find)


def _unescape_once(text: str) -> tuple[str, Callable[[int], int]]:
    """Removes one layer of escapes. Also returns a function from an offset in the result to that in `text`."""
    places: list[int] = []
    saved = [0]

    def character(escape: re.Match[str]) -> str:
        places.append(escape.start() - saved[-1])
        saved.append(saved[-1] + len(escape[0]) - 1)
        return _decode_escape(escape[0])

    return _ESCAPE.sub(character, text), lambda place: place + saved[bisect_left(places, place)]


@lru_cache(maxsize=1000)
def _decode_escape(escape: str) -> str:
    if escape.startswith("\\u"):
        return chr(int(escape[2:], 16))
    if escape.startswith("\\"):
        return _CONTROLS.get(escape[1], escape[1])
    # HTML drops most control characters.
    return unquote(escape) if escape.startswith("%") else unescape(escape) or " "


def _merge_overlaps(text: str, found: Iterable[Found]) -> tuple[Found, ...]:
    kept: list[Found] = []
    for one in sorted(found, key=lambda one: (one.start, -one.end)):
        if not kept or one.start >= kept[-1].end:
            kept.append(one)
        elif one.end > kept[-1].end:
            kept[-1] = kept[-1]._replace(end=one.end, value=text[kept[-1].start : one.end])
    return tuple(kept)
