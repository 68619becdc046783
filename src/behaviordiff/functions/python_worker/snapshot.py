"""Turns a value into JSON that holds no address and no private field, and notes what it could not see into."""

from __future__ import annotations

import asyncio
import collections
import concurrent.futures
import dataclasses
import enum
import functools
import hashlib
import inspect
import io
import itertools
import json
import logging
import re
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from typing import Any, NamedTuple

from .fingerprint import fingerprint

MOST_NODES, MOST_DEPTH, MOST_READ, MOST_BYTES = 3000, 32, 1000, 64
_TOO_LARGE = f"a value with over {MOST_NODES:,} parts or {MOST_DEPTH} levels"
_ADDRESS = re.compile(r"\b0x[0-9a-f]{8,}")
_SEQUENCES = (list, tuple, collections.deque)
_SHOWN_WHOLE = {"builtins", "datetime", "decimal", "fractions", "pathlib", "uuid", "ipaddress", "zoneinfo", "array"}
"""The modules whose values say all about themselves in their `repr`, unless that is in angle brackets."""


class Surroundings(NamedTuple):
    is_own: Callable[[Any], bool]
    labels: Mapping[int, str]
    """Of the earlier results, by their `id`."""
    settle: Callable[[Awaitable[Any]], asyncio.Future[Any]]


class Snapshots:
    """The snapshots of one step. Only a `deep` one runs the value's own code: its properties and its iteration."""

    def __init__(self, surroundings: Surroundings, deep: bool, unseen: dict[str, str]) -> None:
        """`unseen` gets what could not be seen into, as `docs/workers.md` describes it."""
        self._is_own, self._labels, self._settle = surroundings
        self._deep, self._unseen = deep, unseen
        self._around: list[int] = []
        self._room = MOST_NODES
        self._computed = 0
        """How many properties or iterations led to the value at hand. Each may make new objects without end."""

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
            self._unseen[_TOO_LARGE] = ""
            return ["text", "…"]
        self._around.append(id(value))
        try:
            return self._container(value)
        finally:
            self._around.pop()

    def part(self, value: Any) -> Any:
        """For a value inside something, whose members no later step will use."""
        self._around.append(0)
        try:
            return self.of(value)
        finally:
            self._around.pop()

    def read(self, iterator: Iterator[Any], keep: Callable[[Any], None] = lambda _: None) -> Any:
        """Raises what the iterator raises. `keep` gets the snapshot with each item, so what came before is not lost."""
        items: list[Any] = []
        snapshot = ["list", "iterator", items]
        for item in self._first(iterator):
            items.append(self.part(item))
            keep(snapshot)
        return snapshot

    def links_of(self, error: BaseException) -> dict[str, Any]:
        """The errors and notes that an error carries."""
        links = {name: self.part(getattr(error, name, None)) for name in ("__cause__", "__notes__")}
        if isinstance(group := getattr(error, "exceptions", None), tuple):
            links["exceptions"] = self.part(group)
        return links

    def _first(self, iterable: Iterable[Any]) -> Iterator[Any]:
        for count, item in enumerate(iterable):
            if count == MOST_READ:
                self._unseen[f"an iterator with over {MOST_READ:,} items"] = ""
                return
            yield item

    def _container(self, value: Any) -> Any:
        kind = type(value)
        if kind in (list, tuple, dict, set):
            return self._collection(value, kind.__name__)
        if isinstance(value, enum.Enum):
            return ["text", f"{kind.__name__}.{value.name} ({value.value!r})"]
        if isinstance(value, enum.EnumMeta):
            return ["list", value.__name__, list(map(self.of, value.__members__.values()))]
        if inspect.isclass(value):
            return ["text", f"<class {value.__name__}>"]
        if inspect.isroutine(value) or isinstance(value, functools.partial):
            # Later steps call a result that the library's code made. A wrapper's `__module__` would not tell.
            home = sys.modules.get(value.__globals__.get("__name__", "")) if inspect.isfunction(value) else None
            if len(self._around) > 1 or not self._is_own(home):
                self._hide("a function", value)
            return ["text", "<function>"]
        name = "" if kind.__name__.startswith("_") or "<locals>" in kind.__qualname__ else kind.__name__
        if isinstance(value, BaseException):
            return ["instance", name, self._error_fields(value)]
        if self._is_own(kind) or dataclasses.is_dataclass(value):
            if len(self._around) > 1 and _keeps_state_to_itself(value):
                self._hide(f"the private state of a {kind.__name__}", value)
            return ["instance", name, self._fields(value)]
        if isinstance(value, (*_SEQUENCES, Set, Mapping)):
            return self._collection(value, kind.__name__)
        return self._attempt(lambda: self._lazy(value) or self._foreign(value, name))

    def _error_fields(self, error: BaseException) -> dict[str, Any]:
        fields = {key: self.of(one) for key, one in vars(error).items() if is_public(key)}
        # What Python says when code trips names its variables, which a refactoring may change.
        is_incidental = type(error) in (NameError, UnboundLocalError, AttributeError, TypeError) and error.__traceback__
        fields |= {} if is_incidental else {"args": self.of(error.args)}
        return fields | self.links_of(error)

    def _lazy(self, value: Any) -> Any:
        """What an iterator or an awaitable gives. None for any other value."""
        if isinstance(value, concurrent.futures.Future):
            return self._outcome_of(value)
        iterates = is_iterator(value) or isinstance(value, AsyncIterator)
        if not iterates and not inspect.isawaitable(value):
            return None
        if not self._deep:
            # It may still be in use, since another step follows or a callback gets it.
            self._hide("an iterator or an awaitable that is in use", value)
            return ["text", "<iterator>" if iterates else "<awaitable>"]
        if isinstance(value, AsyncIterator):
            return self.read(iter(self._settle(read_async(value)).result()))
        return self.read(value) if iterates else self._outcome_of(self._settle(value))

    def _outcome_of(self, future: Any) -> Any:
        if not future.done():
            self._unseen["an awaitable that had no result yet"] = ""
        if not future.done() or future.cancelled():
            return ["text", "<cancelled>" if future.done() else "<pending>"]
        error = future.exception()
        return [
            "instance",
            "awaitable",
            {"(raises)": self.of(error)} if error else {"(result)": self.of(future.result())},
        ]

    def _foreign(self, value: Any, name: str) -> Any:
        """A value of a built-in class, or of another package's."""
        if isinstance(value, re.Pattern):
            return ["text", f"re.compile({value.pattern!r}, {value.flags})"]
        if isinstance(value, (logging.Logger, bytes, bytearray)) or inspect.ismodule(value):
            return ["text", repr(value)]
        if content := _content_of(value):
            return ["instance", name, {key: self.of(one) for key, one in content.items()}]
        text = _ADDRESS.sub("0x…", repr(value))
        if type(value).__module__.partition(".")[0] in _SHOWN_WHOLE and text[:1] != "<":
            return ["text", text]
        with suppress(TypeError, ValueError, BufferError):
            view = memoryview(value)
            if "O" not in view.format:
                fields = {"shape": self.of(view.shape), "(format)": view.format, "(bytes)": _summed(view.tobytes())}
                return ["instance", name, {"(text)": text} | fields]
        self._hide(f"the inside of a {type(value).__name__}", value)
        return ["instance", name, {"(repr)": text} | self._fields(value)] if text[:1] == "<" else ["text", text]

    def _collection(self, value: Any, name: str, keys: list[Any] | None = None) -> Any:
        """`keys` are its items, if they were read already."""
        keys = list(itertools.islice(value, MOST_NODES)) if keys is None else keys
        self._room -= len(keys) // 10
        is_map = isinstance(value, Mapping)
        items = [[self.of(key), self.of(value[key])] for key in keys] if is_map else [self.of(item) for item in keys]
        if len(keys) == MOST_NODES and len(value) > MOST_NODES:
            self._unseen[_TOO_LARGE] = ""
            rest = ["text", f"… {len(value) - MOST_NODES} more"]
            items.append([rest, None] if is_map else rest)
        if isinstance(value, Set) and not isinstance(value, type({}.keys())):
            return ["set", name, sorted(items, key=json.dumps)]
        return ["map" if is_map else "set" if isinstance(value, Set) else "list", name, items]

    def _fields(self, value: Any) -> dict[str, Any]:
        kind: Any = type(value)
        stored, computed = _attributes(kind)
        deep = self._deep and self._computed < 2
        fields = {}
        for name in sorted(filter(is_public, {*getattr(value, "__dict__", ()), *stored, *(computed if deep else ())})):
            take = functools.partial(lambda name: self.of(getattr(value, name)), name)
            fields[name] = self._compute(take) if name in computed else self._attempt(take)
        for plain in (str, int, float, bytes):
            if isinstance(value, plain):
                return fields | {"(value)": ["text", plain.__repr__(value)]}
        if isinstance(value, (*_SEQUENCES, dict, set, frozenset)):
            fields["(items)"] = self._attempt(lambda: self._collection(value, ""))
        elif deep and isinstance(value, Iterable):
            fields["(items)"] = self._compute(lambda: self._collection(value, "", list(self._first(value))))
        if deep and (inspect.isfunction(kind.__str__) or (not fields and inspect.isfunction(kind.__repr__))):
            fields["(text)"] = self._attempt(lambda: _ADDRESS.sub("0x…", str(value)))
        return fields

    def _hide(self, what: str, value: Any) -> None:
        before = self._unseen.get(what)
        if before != "":
            own = fingerprint(value)
            self._unseen[what] = own and fingerprint([before, own])

    def _compute(self, take: Callable[[], Any]) -> Any:
        self._computed += 1
        try:
            return self._attempt(take)
        finally:
            self._computed -= 1

    def _attempt(self, take: Callable[[], Any]) -> Any:
        try:
            return take()
        except Exception as error:
            return ["text", f"<raises {type(error).__name__}>"]


def is_iterator(value: object) -> bool:
    """A file in memory iterates too, but only over what follows its position."""
    return isinstance(value, Iterator) and not isinstance(value, (io.StringIO, io.BytesIO))


def is_public(name: object) -> bool:
    return isinstance(name, str) and not name.startswith("_")


async def read_async(iterator: AsyncIterator[Any]) -> list[Any]:
    """One item more than a snapshot takes, so that it can tell that there are more."""
    items = []
    async for item in iterator:
        items.append(item)
        if len(items) > MOST_READ:
            break
    return items


def _content_of(value: Any) -> dict[str, Any]:
    """For the standard library's objects that give their content only through a method."""
    if isinstance(value, (io.StringIO, io.BytesIO)):
        return {"closed": True} if value.closed else {"(content)": value.getvalue(), "(position)": value.tell()}
    if isinstance(value, re.Match):
        return {"(span)": value.span(), "(groups)": (value[0], *value.groups()), "(named groups)": value.groupdict()}
    if type(value).__module__ in ("_hashlib", "hmac", "_blake2") and getattr(value, "digest_size", None):
        return {"name": value.name, "(digest)": value.hexdigest()}
    return {}


def _summed(data: bytes) -> str:
    return data.hex() if len(data) <= MOST_BYTES else f"sha256 {hashlib.sha256(data).hexdigest()}"


def _keeps_state_to_itself(value: Any) -> bool:
    """Whether it has private fields, and methods that may show them or else nothing to show."""
    kind: Any = type(value)
    names = [*getattr(value, "__dict__", ()), *_attributes(kind)[0]]
    private = [name for name in names if not is_public(name) and not str(name).endswith("__")]
    return bool(private) and (len(private) == len(names) or _has_methods(kind))


@functools.cache
def _has_methods(kind: type) -> bool:
    return any(is_public(name) and inspect.isfunction(one) for base in kind.__mro__ for name, one in vars(base).items())


@functools.cache
def _attributes(kind: type) -> tuple[list[str], list[str]]:
    """The names of a class's slots and tuple fields, and of its properties."""
    members = {name: member for base in reversed(kind.__mro__) for name, member in vars(base).items()}
    stored = [name for name, member in members.items() if inspect.ismemberdescriptor(member)]
    properties = (property, functools.cached_property)
    computed = [name for name, one in members.items() if isinstance(one, properties) or inspect.isgetsetdescriptor(one)]
    return [*stored, *getattr(kind, "_fields", ())] if issubclass(kind, tuple) else stored, computed
