"""Reads the constraints of annotated_types, pydantic and msgspec, which all give their fields the same names."""

from __future__ import annotations

import datetime
import decimal
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

Json = dict[str, Any]
_LIMITS = ("ge", "gt", "le", "lt", "multiple_of", "min_length", "max_length", "pattern", "allow_inf_nan")
_TIGHTER = {"ge": max, "gt": max, "min_length": max, "le": min, "lt": min, "max_length": min}
_NUMBERS = (*range(-3, 14), 20, 25, 50, 64, 99, 100, 101, 255, 256, 1000, 1024, -10, -100)
_CANDIDATES: dict[str, tuple[Any, ...]] = {
    "int": _NUMBERS,
    "float": (*map(float, _NUMBERS), 0.1, 0.25, 0.5, 1.5, 2.675, 99.95, -0.5),
    "str": ("", " ", "a", "abc", "é", "A", "ABC", "Foo Bar", "foo_bar", "a1", "0", "01", "42", "1.5", "a@example.com"),
}


def add_bounds(found: Json, metadata: Iterable[Any]) -> Json:
    """Returns the type, narrowed by the constraints in the metadata of its `Annotated`."""
    constraints = list(_flatten_metadata(metadata))
    if found["kind"] == "union":
        return found | {"of": [add_bounds(one, constraints) for one in found["of"]]}
    bounds = dict(found.get("bounds", {}))
    for constraint in constraints:
        for name in _LIMITS:
            if (limit := _limit_to_json(getattr(constraint, name, None))) is not None:
                bounds[name] = _TIGHTER[name](limit, bounds.get(name, limit)) if name in _TIGHTER else limit
        if isinstance(places := getattr(constraint, "decimal_places", None), int):
            bounds["multiple_of"] = 10**-places
    found = found | {"bounds": bounds} if bounds else found
    predicates = [one for one in constraints if type(one).__name__ == "Predicate"]
    return _list_allowed_values(found, predicates) if predicates and found["kind"] != "none" else found


def _flatten_metadata(metadata: Iterable[Any]) -> Iterator[Any]:
    for one in metadata:
        if getattr(one, "__is_annotated_types_grouped_metadata__", False) is True:
            yield from _flatten_metadata(one)
        elif isinstance(getattr(one, "metadata", None), list):
            # The result of pydantic's Field().
            yield from _flatten_metadata(one.metadata)
        else:
            yield one


def _limit_to_json(limit: Any) -> Any:
    if isinstance(limit, (datetime.date, datetime.time)):
        return limit.isoformat()
    if isinstance(limit, datetime.timedelta):
        return limit.total_seconds()
    if isinstance(limit, (float, decimal.Decimal)):
        return float(limit) if math.isfinite(limit) else None
    limit = getattr(limit, "pattern", limit)
    return limit if isinstance(limit, (int, str)) else None


def _list_allowed_values(found: Json, predicates: list[Any]) -> Json:
    """Returns a union of sample values that pass the predicates, which only the worker can run."""
    choices = []
    for value in _CANDIDATES.get(found["kind"], ()):
        with suppress(Exception):
            if all(one.func(value) for one in predicates):
                choices.append({"kind": "literal", "value": value, "bounds": found.get("bounds")})
    return (
        {"kind": "union", "of": choices} if choices else {"kind": "opaque", "name": "value that its predicate allows"}
    )
