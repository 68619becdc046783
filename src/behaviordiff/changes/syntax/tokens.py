"""The pieces of a source file that can run or apply."""

import bisect
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Span = tuple[int, int]
Laziness = Literal["", "default", "entry"]


@dataclass(frozen=True)
class Code:
    """A piece of a script. It has run when V8 says so of the code that it was compiled to."""

    spans: tuple[Span, ...]
    """Its own span and then those around it, for a piece that the build left no trace of."""
    at_top: bool = False
    """Whether it stands outside every function and branch, and so runs when its module does."""
    declares: str = ""
    """At the top, the name of the variable that it is part of."""
    lazy: Laziness = ""
    """Whether it is part of a default value or of a table's entry, which have run only once something used them."""
    lazy_depth: int = 0
    """How many of its spans lie within that value or entry."""
    shows: str = ""
    """For an entry that holds a phrase, that phrase. On a page, it proves that the entry was read."""


@dataclass(frozen=True)
class Rule:
    """A piece of a style sheet. It has run when its rule applied to an element."""

    selectors: tuple[str, ...] = ()
    """With nesting resolved. A piece with none, such as a Sass variable, has run when any rule of its file has."""
    media: tuple[str, ...] = ()
    removed: bool = False
    """Whether it is the base's, which the pull request's style sheets no longer have."""
    reads: str = ""
    """In place of selectors, a custom property. It then stands for any rule that uses it."""
    names: str = ""
    """In place of selectors, the name of an animation or a font. It then stands for any rule that has that name."""
    conditions: tuple[str, ...] = ()
    """The heads of the `@container`, `@supports`, `@scope` and `@starting-style` rules around it."""
    declarations: tuple[tuple[str, str], ...] = ()
    """Properties and values, by which it is told from another rule with the same selector."""
    followed_by: tuple[str, ...] = ()
    """The properties that its rule declares later, which may overrule a part of a shorthand."""

    @property
    def can_be_sought(self) -> bool:
        return bool(self.selectors or self.reads or self.names)


@dataclass(frozen=True)
class Markup:
    """A piece of a page or a template. It has run when what it writes was on a captured page."""

    texts: tuple[str, ...]
    """What must be on the page: its own text or value, or for a tag or an expression those of its neighbours."""
    provable: bool = True
    """False in a branch of a template that has too little text of its own to be recognised."""


@dataclass(frozen=True)
class Token:
    """The smallest piece of a file that can change. A line has run when all of its changed tokens have."""

    text: str
    start: int
    proof: Code | Rule | Markup
    """How it is known to have run."""
    minor: bool = False
    """True for punctuation, whose change counts at the place where it stands."""


def count_before(tokens: list[Token], offset: int) -> int:
    """Counts the tokens that start before an offset, which gives the index of the next one."""
    return bisect.bisect_left(tokens, offset, key=lambda token: token.start)


class Text:
    """A file or a script whose offsets count UTF-16 units, as those of V8 and of source maps do."""

    def __init__(self, text: str) -> None:
        self.value = text if text.isascii() else re.sub("[\U00010000-\U0010ffff]", _spell_as_two_units, text)

    @cached_property
    def lines(self) -> list[str]:
        return self.value.split("\n")

    @cached_property
    def starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.value))]

    def line_at(self, offset: int) -> int:
        """The number of the line that holds an offset, from 1."""
        return bisect.bisect_right(self.starts, offset)


def _spell_as_two_units(found: re.Match[str]) -> str:
    """Replaces a character by two private-use ones, which stand for surrogates, since those cannot be encoded."""
    high, low = divmod(ord(found[0]) - 0x10000, 0x400)
    return chr(0xE400 + high) + chr(0xE800 + low)
