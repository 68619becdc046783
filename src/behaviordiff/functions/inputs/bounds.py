"""Keeps values within the bounds that their types declare."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from random import Random
from typing import Any

from behaviordiff.functions.inputs.terms import COLLECTIONS, Term, holding, number
from behaviordiff.model.functions import Bounds, Type
from behaviordiff.search.patterns import sample

_WRAPPED = ("decimal", "date", "datetime", "time", "duration", "bytes")
"""A term of these kinds holds one other, from which it is made."""


def admits(bounds: Bounds | None, term: Term) -> bool:
    if not bounds:
        return True
    value = _value_of(term)
    if term.kind in ("date", "datetime", "time") or isinstance(value, int | float):
        return _is_in_range(bounds, value)
    if not isinstance(value, str | bytes | list):
        return True
    if bounds.pattern and isinstance(value, str):
        with suppress(re.error):
            # Elsewhere than in Python, `$` does not match before a last line break.
            if not re.search(bounds.pattern, value) or (value.endswith("\n") and bounds.pattern.endswith("$")):
                return False
    return bounds.min_length <= len(value) and (bounds.max_length is None or len(value) <= bounds.max_length)


def has_bounds(wanted: Type) -> bool:
    """Whether it has, or a type inside it has."""
    return bool(wanted.bounds) or any(map(has_bounds, [*wanted.of, *(one.type for one in wanted.fields)]))


def near_bounds(bounds: Bounds, term: Term, chance: Random) -> Term:
    """A value of the term's kind that is likely to be admitted, and often just so."""
    limits = [one for one in (bounds.ge, bounds.gt, bounds.le, bounds.lt) if one is not None]
    if term.kind in ("str", "bytes"):
        text = _text(bounds, str(_value_of(term.items[0].term if term.items else term)), chance)
        return holding("bytes", Term("str", text)) if term.kind == "bytes" else Term("str", text)
    if term.kind in ("date", "datetime") and limits:
        moment = datetime.fromisoformat(str(chance.choice(limits))) + timedelta(
            days=chance.choice((-1, 0, 1, chance.randint(-400, 400)))
        )
        return holding(
            term.kind, Term("literal", json.dumps(moment.isoformat()[: 10 if term.kind == "date" else None]))
        )
    if term.kind not in ("int", "float", "decimal", "duration") or not math.isfinite(value := _value_of(term)):
        return term
    value = chance.choice(list(_numbers([one for one in limits if not isinstance(one, str)], value, chance)))
    if step := bounds.multiple_of:
        value = float(round(value / step) * Decimal(str(step)))
    if term.kind == "decimal":
        return holding("decimal", Term("literal", json.dumps(str(value))))
    made = number(round(value) if term.kind == "int" else float(value))
    return holding("duration", made) if term.kind == "duration" else made


def _numbers(limits: list[float], value: float, chance: Random) -> Iterator[float]:
    yield value
    for limit in limits:
        yield from (limit, limit + 1, limit - 1, limit + value, limit - value)
    if len(limits) > 1:
        yield from (round(chance.uniform(min(limits), max(limits)), digits) for digits in (0, 1, 3, 9))


def _text(bounds: Bounds, text: str, chance: Random) -> str:
    if bounds.pattern:
        return sample(bounds.pattern, chance)
    size = chance.choice((bounds.min_length, bounds.min_length + 1, min(bounds.max_length or len(text), 10_000)))
    return ((text or "a") * size)[:size]


def _value_of(term: Term) -> Any:
    if term.kind in _WRAPPED:
        inner = _value_of(term.items[0].term)
        return float(inner) if term.kind == "decimal" else inner.encode() if term.kind == "bytes" else inner
    if term.kind in ("set", "frozenset", "map"):
        keys = (one.term.items[0].term if term.kind == "map" else one.term for one in term.items)
        return list({key if key.items else _value_of(key) for key in keys})
    if term.kind in (*COLLECTIONS, "tuple", "object"):
        return list(term.items)
    return (
        json.loads(term.value) if term.kind == "literal" else float(term.value) if term.kind == "float" else term.value
    )


def _is_in_range(bounds: Bounds, value: Any) -> bool:
    """Dates are compared as ISO text. A limit of another sort than the value does not apply."""
    if isinstance(value, float) and not math.isfinite(value) and (bounds.multiple_of or not bounds.allow_inf_nan):
        return False
    ge, gt, le, lt = (
        limit if isinstance(limit, str) == isinstance(value, str) else None
        for limit in (bounds.ge, bounds.gt, bounds.le, bounds.lt)
    )
    if bounds.multiple_of and not isinstance(value, str) and Fraction(str(value)) % Fraction(str(bounds.multiple_of)):
        return False
    return (
        (ge is None or value >= ge)
        and (gt is None or value > gt)
        and (le is None or value <= le)
        and (lt is None or value < lt)
    )
