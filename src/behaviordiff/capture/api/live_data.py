"""Finds the parts of data answers that vary on both sides, so that both can be given the same ones."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from behaviordiff.capture.api.requests import RequestKey
from behaviordiff.model.record import SIDES, Side
from behaviordiff.redaction.names import is_secret

Path = tuple[str, ...]
Fixes = dict[RequestKey, dict[Path, Any]]
"""For each request, the values to put in place of the answer's own."""


class LiveData:
    """The JSON answers that one page got, in each capture."""

    def __init__(self) -> None:
        self._answers: dict[RequestKey, dict[Side, list[Any]]] = defaultdict(lambda: {side: [] for side in SIDES})

    def learn(self, side: Side, answers: Mapping[RequestKey, bytes]) -> None:
        for key, body in answers.items():
            with suppress(ValueError, RecursionError):
                self._answers[key][side].append(json.loads(body))

    def fixes(self) -> Fixes:
        """Returns, for each request, the values to pin because they vary on both sides."""
        found = {key: dict(_varying(sides["base"], sides["pr"], ())) for key, sides in self._answers.items()}
        return {key: values for key, values in found.items() if values}


def with_fixed_values(value: Any, values: Mapping[Path, Any], path: Path = ()) -> Any:
    """Puts the pinned values into a JSON answer. The rest stays, so that a change there still shows."""
    if path in values:
        return values[path]
    if isinstance(value, dict):
        return {name: with_fixed_values(inner, values, (*path, name)) for name, inner in value.items()}
    return value


def _varying(base: list[Any], pr: list[Any], path: Path) -> Iterator[tuple[Path, Any]]:
    """Yields each path whose value varies on both sides, with the value to pin it to."""
    if not all(any(value != side[0] for value in side) for side in (base, pr)):
        return
    if all(isinstance(value, dict) for value in base + pr):
        for name in (name for name in base[0] if all(name in value for value in base + pr)):
            yield from _varying([one[name] for one in base], [one[name] for one in pr], (*path, name))
    # A server would refuse the other's token, and a page may not understand the other's shape.
    elif not is_secret("".join(path[-1:]), str(base[0])) and _shape(base) == _shape(pr):
        yield path, max(base, key=lambda value: len(value) if isinstance(value, list) else 0)


def _shape(value: Any, path: Path = ()) -> set[tuple[Path, type]]:
    if isinstance(value, dict):
        return {part for name, inner in value.items() for part in _shape(inner, (*path, name))}
    if isinstance(value, list):
        return {part for inner in value for part in _shape(inner, (*path, ""))}
    return set() if value is None else {(path, type(value))}
