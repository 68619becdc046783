"""Turns a value into JSON that holds no address and no private field."""

import collections
import dataclasses
import enum
import functools
import inspect
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any

MOST_NODES, MOST_DEPTH, MOST_READ = 3000, 12, 40
_ADDRESS = re.compile(r"\b0x[0-9a-f]{8,}")
_SEQUENCES = (list, tuple, collections.deque)


class Snapshots:
    """The snapshots of one step. Only a `deep` one runs the value's own code: its properties and its iteration."""

    def __init__(self, is_own: Callable[[type], bool], labels: Mapping[int, str], deep: bool) -> None:
        self._is_own, self._labels, self._deep = is_own, labels, deep
        self._around: list[int] = []
        self._room = MOST_NODES

    def of(self, value: Any, label: str = "") -> Any:
        """An earlier result appears as its label, unless that is `label`."""
        kind = type(value)
        if value is None or kind is bool or kind is str:
            return value
        if kind is int or kind is float:
            return ["number", hex(value) if kind is int and value.bit_length() > 9000 else repr(value)]
        if (known := self._labels.get(id(value))) and known != label:
            return ["text", known]
        if id(value) in self._around:
            return ["text", f"<cycle {self._around[::-1].index(id(value)) + 1} up>"]
        self._room -= 1
        if self._room < 0 or len(self._around) > MOST_DEPTH:
            return ["text", "…"]
        self._around.append(id(value))
        try:
            return self._container(value)
        finally:
            self._around.pop()

    def read(self, iterator: Iterator[Any], keep: Callable[[Any], None] = lambda _: None) -> Any:
        """Raises what the iterator raises. `keep` gets the snapshot with each item, so what came before is not lost."""
        items: list[Any] = []
        snapshot = ["list", "iterator", items]
        for item in itertools.islice(iterator, MOST_READ):
            items.append(self.of(item))
            keep(snapshot)
        return snapshot

    def _container(self, value: Any) -> Any:
        kind = type(value)
        if isinstance(value, enum.Enum):
            return ["text", f"{kind.__name__}.{value.name} ({value.value!r})"]
        if isinstance(value, enum.EnumType):
            return ["list", value.__name__, list(map(self.of, value.__members__.values()))]
        if isinstance(value, re.Pattern):
            return ["text", f"re.compile({value.pattern!r}, {value.flags})"]
        if inspect.isclass(value):
            return ["text", f"<class {value.__name__}>"]
        if inspect.isroutine(value) or isinstance(value, functools.partial):
            return ["text", "<function>"]
        name = "" if kind.__name__.startswith("_") or "<locals>" in kind.__qualname__ else kind.__name__
        if isinstance(value, BaseException):
            return ["instance", name, {"args": self.of(value.args)}]
        if self._is_own(kind) or dataclasses.is_dataclass(value):
            return ["instance", name, self._fields(value)]
        if isinstance(value, (*_SEQUENCES, Set, Mapping)):
            return self._collection(value, kind.__name__)
        if isinstance(value, Iterator):
            # What lies inside another value may still be in use, unless nothing follows.
            return self._attempt(lambda: self.read(value)) if self._deep else ["text", "<iterator>"]
        return self._attempt(lambda: ["text", _ADDRESS.sub("0x…", repr(value))])

    def _collection(self, value: Iterable[Any], name: str, most: int = MOST_NODES) -> Any:
        keys = list(itertools.islice(value, most))
        self._room -= len(keys) // 10
        if isinstance(value, Mapping):
            pairs = [[self.of(key), self.of(value[key])] for key in keys]
            return ["map", name, pairs if isinstance(value, collections.OrderedDict) else sorted(pairs, key=json.dumps)]
        items = [self.of(item) for item in keys]
        return ["set", name, sorted(items, key=json.dumps)] if isinstance(value, Set) else ["list", name, items]

    def _fields(self, value: Any) -> dict[str, Any]:
        kind: Any = type(value)
        stored, computed = _attributes(kind)
        deep = self._deep and len(self._around) <= 2
        names = {*getattr(value, "__dict__", ()), *stored, *(computed if deep else ())}
        fields = {
            name: self._attempt(lambda name=name: self.of(getattr(value, name)))  # type: ignore[misc]
            for name in sorted(name for name in names if isinstance(name, str) and not name.startswith("_"))
        }
        for plain in (str, int, float, bytes):
            if isinstance(value, plain):
                return fields | {"(value)": ["text", plain.__repr__(value)]}
        if isinstance(value, (*_SEQUENCES, dict, set, frozenset)):
            fields["(items)"] = self._attempt(lambda: self._collection(value, ""))
        elif deep and isinstance(value, Iterable):
            fields["(items)"] = self._attempt(lambda: self._collection(value, "", MOST_READ))
        if deep and inspect.isfunction(kind.__str__):
            fields["(text)"] = self._attempt(lambda: _ADDRESS.sub("0x…", str(value)))
        return fields

    def _attempt(self, take: Callable[[], Any]) -> Any:
        try:
            return take()
        except Exception as error:
            return ["text", f"<raises {type(error).__name__}>"]


@functools.cache
def _attributes(kind: type) -> tuple[list[str], list[str]]:
    """The names of a class's slots and tuple fields, and of its properties."""
    members = {name: member for base in reversed(kind.__mro__) for name, member in vars(base).items()}
    stored = [name for name, member in members.items() if inspect.ismemberdescriptor(member)]
    computed = [name for name, one in members.items() if isinstance(one, property | functools.cached_property)]
    return [*stored, *getattr(kind, "_fields", ())] if issubclass(kind, tuple) else stored, computed
