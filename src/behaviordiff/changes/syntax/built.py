"""Reads a script as V8 ran it, which may be a minified bundle."""

import bisect
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from tree_sitter import Node

from behaviordiff.changes.syntax.scripts import parse_utf16
from behaviordiff.changes.syntax.tokens import Text

MAX_PARSED_CHARACTERS = 8_000_000
"""A minified megabyte takes about half a second, and 100 MB of memory while its tree is kept."""


class BuiltScript:
    """A script that is parsed on first use. Offsets count UTF-16 units. Lines and columns count from 0."""

    def __init__(self, source: str) -> None:
        self._text = Text(source).value

    def offset_of(self, line: int, column: int) -> int:
        return self._starts[min(max(line, 0), len(self._starts) - 1)] + column

    def place_of(self, offset: int) -> tuple[int, int]:
        line = bisect.bisect_right(self._starts, offset) - 1
        return line, offset - self._starts[line]

    def node_at(self, offset: int) -> Node | None:
        """Finds the smallest node at an offset. None in a script that is too large to parse."""
        if not 0 <= offset < len(self._text) <= MAX_PARSED_CHARACTERS:
            return None
        return self._root.descendant_for_byte_range(2 * offset, 2 * offset + 2)

    @cached_property
    def _root(self) -> Node:
        return parse_utf16(self._text, jsx=False)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\r\n|[\r\n\u2028\u2029]", self._text))]


@lru_cache(maxsize=8)
def read_built_script(source: str) -> BuiltScript:
    return BuiltScript(source)


def walk_up(node: Node) -> Iterator[tuple[Node, Node]]:
    """Yields the node with its parent, that with its own, and so on."""
    while parent := node.parent:
        yield node, parent
        node = parent


def start_of(node: Node) -> int:
    return node.start_byte // 2


def end_of(node: Node) -> int:
    return node.end_byte // 2
