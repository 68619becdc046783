"""Compares two versions of a Python file by syntax tree, and says where a worker must look to see each change run."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from behaviordiff.changes.coverage.tracker import Seen
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hunks import find_hunks, unified_diff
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
    """As `syntax/python.py` writes it."""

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
        return self._summary(self.children)

    @cached_property
    def header(self) -> tuple[Hashable, ...]:
        """Equal for code that differs only inside its blocks, and for entries with the same key."""
        return self._summary(
            ["key"] if self.kind == "Entry" else [one for one in self.children if not self.is_block(one)]
        )

    def _summary(self, names: Iterable[str]) -> tuple[Hashable, ...]:
        parts = ((name, *(one.whole for one in self.children.get(name, ()))) for name in sorted(names))
        return self.kind, self.label, *parts


_Change = tuple[int, Probe]
"""With its line."""
_LIKENESSES: tuple[Callable[[_Node], Hashable], ...] = (
    lambda node: node.whole,
    lambda node: node.header,
    lambda node: (node.kind, node.label),
    lambda node: node.kind,
)


def compare_python(read_tree: Callable[[bytes], Json], path: str, old: bytes, new: bytes) -> PythonFile:
    """`read_tree` runs `syntax/python.py`, and raises SyntaxError for what is not Python."""
    before, after = read_tree(old), read_tree(new)
    sources = [data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n") for data in (old, new)]
    file = PythonFile(path, "script", Text(sources[1]), checksum=after["checksum"])
    for line, probe in sorted(set(_changes(_Node.read(before["root"]), _Node.read(after["root"])))):
        start = file.text.starts[min(line, len(file.text.starts)) - 1]
        file.changed.append(Token("", start, Code(((start, start),))))
        file.probes.append(probe)
    file.tokens = file.changed
    old_lines, new_lines = (source.removesuffix("\n").split("\n") if source else [] for source in sources)
    file.diff = unified_diff(path, old_lines, new_lines, find_hunks(old_lines, new_lines))
    return file


def probes_of(files: Iterable[ChangedFile]) -> Json:
    """As a worker takes them."""
    return {one.path: {"checksum": one.checksum, "probes": one.probes} for one in files if isinstance(one, PythonFile)}


def seen_in_python(
    files: Iterable[ChangedFile], lines: Mapping[str, list[int]], probes: Mapping[str, list[int]]
) -> Seen:
    """From a worker's answer, which has the lines and the probes that ran in each file."""
    seen = Seen()
    for file in files:
        if isinstance(file, PythonFile) and (file.path in lines or file.path in probes):
            seen.ran[file], seen.nearness[file] = set(probes.get(file.path, ())), 1
    return seen


def _changes(old: _Node, new: _Node) -> Iterator[_Change]:
    """Between two nodes of one kind."""
    if old.whole == new.whole:
        return
    if old.label != new.label:
        yield new.line, Probe(new.index, "at")
    for name in old.children | new.children:
        gone, came = old.children.get(name, []), new.children.get(name, [])
        old_at = new_at = 0
        for old_stop, new_stop in [*_pairs(gone, came, 0), (len(gone), len(came))]:
            for node in came[new_at:new_stop]:
                yield from _added(node)
            if old_at < old_stop and new_at == new_stop:
                yield _removal(new, name, new_at)
            if new_stop < len(came):
                yield from _changes(gone[old_stop], came[new_stop])
            old_at, new_at = old_stop + 1, new_stop + 1


def _pairs(old: list[_Node], new: list[_Node], level: int) -> Iterator[tuple[int, int]]:
    """The places of the nodes that stand for each other. Those that are most alike are paired first."""
    if level == len(_LIKENESSES) or not old or not new:
        return
    old_at = new_at = 0
    for hunk in find_hunks(*(list(map(_LIKENESSES[level], nodes)) for nodes in (old, new))):
        yield from zip(range(old_at, hunk.old.start), range(new_at, hunk.new.start), strict=True)
        for first, second in _pairs([old[at] for at in hunk.old], [new[at] for at in hunk.new], level + 1):
            yield hunk.old[first], hunk.new[second]
        old_at, new_at = hunk.old.stop, hunk.new.stop
    yield from zip(range(old_at, len(old)), range(new_at, len(new)), strict=True)


def _added(node: _Node, needs_probe: bool = True) -> Iterator[_Change]:
    """A part that is on its parent's line, and always runs with it, needs no probe of its own."""
    if needs_probe:
        yield node.line, Probe(node.index, "at")
    for name, children in node.children.items():
        may_not_run = node.is_block(name) or (node.kind in _BRANCHING and name in _CONDITIONAL)
        for child in children:
            yield from _added(child, may_not_run or child.line != node.line)


def _removal(parent: _Node, name: str, place: int) -> _Change:
    """Statements that were removed count as run once the code gets to where they stood."""
    if not parent.is_block(name):
        return parent.line, Probe(parent.index, "at")
    block = parent.children.get(name, [])
    if place < len(block):
        return block[place].line, Probe(block[place].index, "before")
    return (block[-1] if block else parent).line, Probe(parent.index, name)
