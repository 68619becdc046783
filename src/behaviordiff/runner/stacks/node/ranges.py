"""Intersects npm's version ranges. A prerelease counts as its release, as it does for Corepack."""

import re
from itertools import product

ANY = "*"

_Version = tuple[int, ...]
_Span = tuple[_Version, _Version]
"""From the first version up to, but without, the second."""

_FIRST, _NEVER = (0, 0, 0), (1_000_000, 0, 0)
_COMPARATOR = re.compile(r"(\^|~>?|[<>]?=?)v?([\dxX*]+(?:\.[\dxX*]+){0,2})(?:[-+][\w.+-]+)?", re.ASCII)


def overlap(*ranges: str) -> str | None:
    """The range of the versions that are in all of these. None if there are none, or if one is not a range."""
    try:
        parsed = [_parse(text) for text in ranges]
    except ValueError:
        return None
    shared = [span for spans in product(*parsed) if (span := _intersect(*spans))]
    if not shared:
        return None
    if shared in parsed:
        return ranges[parsed.index(shared)]
    return " || ".join(f">={_spell(low)}" + (f" <{_spell(high)}" if high < _NEVER else "") for low, high in shared)


def _parse(text: str) -> list[_Span]:
    spans = []
    for part in text.split("||"):
        plain = re.sub(r"([<>=^~])\s+", r"\1", re.sub(r"(\S+)\s+-\s+(\S+)", r">=\1 <=\2", part))
        spans.append(_intersect(*map(_read_comparator, plain.split() or [ANY])))
    return [span for span in spans if span]


def _read_comparator(text: str) -> _Span:
    if not (match := _COMPARATOR.fullmatch(text)):
        raise ValueError(text)
    operator, given = match[1], tuple(map(int, re.findall(r"\d+", re.split(r"[xX*]", match[2])[0])))
    low, after = _pad(given), _bump(given)
    if operator == "^":
        significant = next((index for index, number in enumerate(given) if number), len(given))
        return low, _bump(given[: significant + 1])
    if operator.startswith("~"):
        return low, _bump(given[:2])
    spans = {"<": (_FIRST, low), "<=": (_FIRST, after), ">": (after, _NEVER), ">=": (low, _NEVER)}
    return spans.get(operator, (low, after))


def _intersect(*spans: _Span) -> _Span | None:
    low, high = max(low for low, _ in spans), min(high for _, high in spans)
    return (low, high) if low < high else None


def _bump(start: _Version) -> _Version:
    """The first version that does not begin with these numbers."""
    return _pad((*start[:-1], start[-1] + 1)) if start else _NEVER


def _pad(start: _Version) -> _Version:
    return (*start, 0, 0, 0)[:3]


def _spell(version: _Version) -> str:
    return ".".join(map(str, version))
