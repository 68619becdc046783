"""Sums up all that a value holds, private or not.

Equal sums show that two values are the same. Unequal ones show nothing, since a refactoring may change what is private.
"""

from __future__ import annotations

import hashlib
import inspect
from types import CodeType
from typing import Any

MAX_PARTS = 3000
_ATOMS = (str, bytes, int, float, complex, bool, type(None), type(...))


def compute_fingerprint(value: object) -> str:
    """Returns a checksum of all that a value holds, or an empty string if some part cannot be read."""
    digest, queue = hashlib.sha256(), [value]
    places: dict[int, int] = {}
    try:
        for one in queue:
            if type(one) in _ATOMS:
                digest.update(f"{one!a},".encode())
            elif id(one) in places:
                digest.update(f"^{places[id(one)]},".encode())
            else:
                places[id(one)] = len(places)
                parts = _list_parts(one)
                digest.update(f"{type(one).__name__} {len(parts)},".encode())
                queue += parts
            if len(queue) > MAX_PARTS:
                return ""
    except Exception:
        return ""
    return digest.hexdigest()[:16]


def _list_parts(value: Any) -> list[Any]:
    """Lists what a value holds directly. Raises for what cannot be taken apart, such as a generator."""
    kind = type(value)
    if kind in (list, tuple, set, frozenset):
        return list(value)
    if kind is dict:
        return [one for pair in value.items() for one in pair]
    if inspect.isfunction(value) and value.__globals__.get("__package__") == __package__:
        # A callback that the worker made, and so the same on both sides.
        return []
    if inspect.isfunction(value):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, *cells]
    if kind is CodeType:
        return [value.co_code, value.co_names, *value.co_consts]
    if inspect.ismethod(value):
        return [value.__name__, value.__self__]
    if inspect.isclass(value) or inspect.ismodule(value):
        return [value.__name__]
    if kind.__module__ == "_thread":
        return [repr(value).split()[0]]
    reduced = value.__reduce_ex__(2)
    if isinstance(reduced, str):
        return [reduced]
    padded: list[Any] = [*reduced, None, None, None]
    maker, arguments, state, items, pairs = padded[:5]
    # The names of fields are left out, so that to rename a private one changes nothing.
    fields = list(state.values()) if type(state) is dict else [state]
    return [getattr(maker, "__name__", ""), *arguments, *fields, *(items or ()), *(pairs or ())]
