"""Compares two versions of a Python file by syntax tree, and says where a worker must look to see each change run."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from behaviordiff.changes.files import ChangedFile, decode_source
from behaviordiff.changes.hunks import find_hunks, make_unified_diff
from behaviordiff.changes.syntax.tokens import Code, Text, Token

Json = dict[str, Any]
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_CONDITIONAL = {*_BLOCKS, "values", "elt", "key", "value", "generators", "iter", "ifs", "default", "msg", "guard"}
_BRANCHING = {"IfExp", "BoolOp", "Lambda", "ListComp", "SetComp", "DictComp", "GeneratorExp", "comprehension"}
_BRANCHING |= {"arg", "Assert", "match_case"}
"""A node of these kinds can run while its children in the fields of `_CONDITIONAL` do not."""


class Probe(NamedTuple):
    """A place at which a worker reports that code ran."""

    node: int
    """The node's place in `ast.walk`."""
    where: str
    """`at` the node, `before` it, or the name of one of its blocks, for the end of that block."""


@dataclass(eq=False)
class PythonFile(ChangedFile):
    probes: list[Probe] = field(default_factory=list)
    """One for each of `changed`."""
    checksum: int = 0
    """Of the tree that the probes refer to."""


@dataclass(frozen=True, eq=False)
class _Node:
    """A node of the tree that `syntax/python.py` writes."""

    kind: str
    label: str
    index: int
    line: int
    children: dict[str, list["_Node"]]

    @classmethod
    def read(cls, written: Json) -> "_Node":
        children = {name: list(map(cls.read, nodes)) for name, nodes in written["children"].items() if nodes}
        return cls(written["kind"], written["label"], written["index"], written["line"], children)

    def is_block(self, name: str) -> bool:
        return name in _BLOCKS and self.kind not in ("IfExp", "Lambda")

    @cached_property
    def whole(self) -> tuple[Hashable, ...]:
        """Equal for equal code."""
        return self._summarize(self.children)

    @cached_property
    def header(self) -> tuple[Hashable, ...]:
        """Equal for code that differs only inside its blocks, and for entries with the same key."""
        return self._summarize(
            ["key"] if self.kind == "Entry" else [one for one in self.children if not self.is_block(one)]
        )

    def _summarize(self, names: Iterable[str]) -> tuple[Hashable, ...]:
        parts = ((name, *(one.whole for one in self.children.get(name, ()))) for name in sorted(names))
        return self.kind, self.label, *parts


_Change = tuple[int, Probe]
"""A line, and the probe that shows it to have run."""
_LIKENESSES: tuple[Callable[[_Node], Hashable], ...] = (
    lambda node: node.whole,
    lambda node: node.header,
    lambda node: (node.kind, node.label),
    lambda node: node.kind,
)


def compare_python(read_tree: Callable[[bytes], Json], path: str, old: bytes, new: bytes) -> PythonFile:
    """Finds the changes, each with its probe. `read_tree` runs `syntax/python.py`, and may raise SyntaxError."""
    before, after = read_tree(old), read_tree(new)
    file = PythonFile(path, "script", Text(decode_source(new)), checksum=after["checksum"])
    for line, probe in sorted(set(_find_changes(_Node.read(before["root"]), _Node.read(after["root"])))):
        start = file.text.starts[min(line, len(file.text.starts)) - 1]
        file.changed.append(Token("", start, Code(((start, start),))))
        file.probes.append(probe)
    file.tokens = file.changed
    file.diff = make_unified_diff(path, decode_source(old), decode_source(new))
    return file


def probes_of(files: Iterable[ChangedFile]) -> Json:
    """Lists the probes of the Python files, as a worker takes them."""
    return {one.path: {"checksum": one.checksum, "probes": one.probes} for one in files if isinstance(one, PythonFile)}


def _find_changes(old: _Node, new: _Node) -> Iterator[_Change]:
    """Yields the changes between two nodes of one kind."""
    if old.whole == new.whole:
        return
    if old.label != new.label:
        yield new.line, Probe(new.index, "at")
    for name in old.children | new.children:
        gone, came = old.children.get(name, []), new.children.get(name, [])
        old_at = new_at = 0
        for old_stop, new_stop in [*_pair_nodes(gone, came, 0), (len(gone), len(came))]:
            for node in came[new_at:new_stop]:
                yield from _probe_addition(node)
            if old_at < old_stop and new_at == new_stop:
                yield _probe_removal(new, name, new_at)
            if new_stop < len(came):
                yield from _find_changes(gone[old_stop], came[new_stop])
            old_at, new_at = old_stop + 1, new_stop + 1


def _pair_nodes(old: list[_Node], new: list[_Node], level: int) -> Iterator[tuple[int, int]]:
    """Yields the indexes of old and new nodes that stand for each other. The most alike are paired first."""
    if level == len(_LIKENESSES) or not old or not new:
        return
    old_at = new_at = 0
    for hunk in find_hunks(*(list(map(_LIKENESSES[level], nodes)) for nodes in (old, new))):
        yield from zip(range(old_at, hunk.old.start), range(new_at, hunk.new.start), strict=True)
        for first, second in _pair_nodes([old[at] for at in hunk.old], [new[at] for at in hunk.new], level + 1):
            yield hunk.old[first], hunk.new[second]
        old_at, new_at = hunk.old.stop, hunk.new.stop
    yield from zip(range(old_at, len(old)), range(new_at, len(new)), strict=True)


def _probe_addition(node: _Node, needs_probe: bool = True) -> Iterator[_Change]:
    """Yields the probes for a new node. A part on its parent's line that always runs with it needs none."""
    if needs_probe:
        yield node.line, Probe(node.index, "at")
    for name, children in node.children.items():
        may_not_run = node.is_block(name) or (node.kind in _BRANCHING and name in _CONDITIONAL)
        for child in children:
            yield from _probe_addition(child, may_not_run or child.line != node.line)


def _probe_removal(parent: _Node, name: str, place: int) -> _Change:
    """Returns the probe for removed code, which counts as run once the program gets to where it stood."""
    if not parent.is_block(name):
        return parent.line, Probe(parent.index, "at")
    block = parent.children.get(name, [])
    if place < len(block):
        return block[place].line, Probe(block[place].index, "before")
    return (block[-1] if block else parent).line, Probe(parent.index, name)
