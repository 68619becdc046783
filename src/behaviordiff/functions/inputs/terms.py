"""Calls and their arguments, before they are spelt in a language."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any, Literal, NamedTuple

from behaviordiff.model.functions import Bounds


class Trust(IntEnum):
    """What vouches for a value being one that the function is meant to take."""

    NOTHING = 0
    USAGE = 1
    TYPE = 2


class Term(NamedTuple):
    """A value. Its kind is that of a type, or `earlier` for the result of an earlier step.

    A float is held as text, since NaN is not equal to itself. A literal is held as JSON, and is never altered.
    An instance has the module and the name of its class, or nothing for the export under test.
    """

    kind: str
    value: Any = None
    items: tuple["Argument", ...] = ()
    bounds: Bounds | None = None
    """Those of its type, which also hold when it is altered or made simpler."""


class Argument(NamedTuple):
    """An argument of a call, a field of an object, or an item of a collection."""

    term: Term
    name: str = ""
    optional: bool = False
    trust: Trust = Trust.TYPE


class Step(NamedTuple):
    label: str
    """The name of its result."""
    receiver: str
    """The label of the object whose member it uses. Empty for a call of the export itself."""
    member: str
    kind: Literal["function", "class", "value", "wait"]
    arguments: tuple[Argument, ...] = ()


Play = tuple[Step, ...]
COLLECTIONS = ("list", "tuples", "iterator", "set", "frozenset", "map")


def number(value: float) -> Term:
    return Term("int", value) if isinstance(value, int) else Term("float", repr(value))


def holding(kind: str, *terms: Term) -> Term:
    return Term(kind, items=tuple(Argument(term, optional=kind in COLLECTIONS) for term in terms))


def within(arguments: tuple[Argument, ...]) -> Iterator[Argument]:
    """The arguments, and all that they hold."""
    for argument in arguments:
        yield argument
        yield from within(argument.term.items)


def replaced(arguments: tuple[Argument, ...], index: int, term: Term) -> tuple[Argument, ...]:
    return (*arguments[:index], arguments[index]._replace(term=term), *arguments[index + 1 :])
