"""Intersects npm's version ranges. A prerelease counts as its release, as it does for Corepack."""

from itertools import product

from nodesemver import Comparator, Range

ANY = "*"

_Version = tuple[int, int, int]
_Span = tuple[_Version, _Version]
"""From the first version up to, but without, the second."""

_FIRST, _NEVER = (0, 0, 0), (1_000_000, 0, 0)


def overlap(*ranges: str) -> str | None:
    """The range of the versions that are in all of these. None if there are none, or if one is not a range."""
    try:
        parsed = [_spans(text) for text in ranges]
    except ValueError:
        return None
    shared = [span for spans in product(*parsed) if (span := _intersect(*spans))]
    if not shared:
        return None
    if shared in parsed:
        return ranges[parsed.index(shared)]
    return " || ".join(f">={_spell(low)}" + (f" <{_spell(high)}" if high < _NEVER else "") for low, high in shared)


def _spans(text: str) -> list[_Span]:
    alternatives = Range(text, loose=False).set
    return [span for comparators in alternatives if (span := _intersect(*map(_span_of, comparators)))]


def _span_of(comparator: Comparator) -> _Span:
    if not comparator.value:
        return _FIRST, _NEVER
    major, minor, patch = comparator.semver.major, comparator.semver.minor, comparator.semver.patch
    this, after = (major, minor, patch), (major, minor, patch + 1)
    spans = {"<": (_FIRST, this), "<=": (_FIRST, after), ">": (after, _NEVER), ">=": (this, _NEVER)}
    return spans.get(comparator.operator, (this, after))


def _intersect(*spans: _Span) -> _Span | None:
    low, high = max(low for low, _ in spans), min(high for _, high in spans)
    return (low, high) if low < high else None


def _spell(version: _Version) -> str:
    return ".".join(map(str, version))
