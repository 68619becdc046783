"""Sorts the keys whose order says nothing, so that only the order of the other keys is compared.

A key is fixed if the library's code spells it. The order of fixed keys is the author's taste, unless it changes with
the input, as in a ranking of fixed names.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from behaviordiff.functions.diff.values import show
from behaviordiff.model.functions import Outcome, Snapshot
from behaviordiff.model.record import Side

MIN_ORDERS = 3
"""Two branches of a function may spell the same keys in two orders. More orders than that come from the input."""
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")


class SourceWords:
    def __init__(self, sources: Iterable[str]) -> None:
        self._text = "\n".join(sources)

    @cached_property
    def _words(self) -> set[str]:
        return {word.lower() for word in _WORD.findall(self._text)}

    def mention(self, key: Snapshot) -> bool:
        """Word by word, since a fixed key may be put together from parts."""
        text = key if isinstance(key, str) else show(key, "python")
        if words := _WORD.findall(text):
            return all(word.lower() in self._words for word in words)
        return f'"{text}"' in self._text or f"'{text}'" in self._text


class KeyOrder:
    """For the calls of one export."""

    def __init__(self, words: SourceWords, ranked: Iterable[str] = ()) -> None:
        self._words = words
        self.ranked = set(ranked)
        """As JSON, the fixed keys that one side has given in many orders."""
        self._orders: dict[tuple[Side, frozenset[str]], set[tuple[str, ...]]] = defaultdict(set)

    def normalize(self, outcomes: Mapping[Side, list[Outcome]], has_input: bool) -> dict[Side, list[Outcome]]:
        if outcomes["base"] == outcomes["pr"]:
            return dict(outcomes)
        for side, own in outcomes.items():
            self._learn(side, own)
        return {side: self._sorted(own, has_input) for side, own in outcomes.items()}

    def _learn(self, side: Side, value: Any) -> None:
        if keys := _keys_of(value):
            order = tuple(map(json.dumps, keys))
            (orders := self._orders[side, frozenset(order)]).add(order)
            if len(orders) >= MIN_ORDERS:
                self.ranked.update(order)
        for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            self._learn(side, part)

    def _sorted(self, value: Any, has_input: bool) -> Any:
        if isinstance(value, dict):
            return {name: self._sorted(part, has_input) for name, part in value.items()}
        if not isinstance(value, list):
            return value
        value = [self._sorted(part, has_input) for part in value]
        if not (keys := _keys_of(value)):
            return value
        fixed, others = [], []
        for key, item in zip(keys, value[2], strict=True):
            if not has_input or (json.dumps(key) not in self.ranked and self._words.mention(key)):
                fixed.append(item)
            else:
                others.append(item)
        return [*value[:2], sorted(fixed, key=json.dumps) + others]


def _keys_of(value: Any) -> list[Snapshot]:
    """Of a map or a set. Empty for anything else, and for a map that promises its order."""
    match value:
        case ["map", str(name), list(pairs)] if name != "OrderedDict":
            return [pair[0] for pair in pairs] if all(map(_is_pair, pairs)) else []
        case ["set", str(), list(items)]:
            return items
    return []


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2
