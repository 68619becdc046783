"""Reads a snapshot into nodes."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lxml import etree

from behaviordiff.diff.noise.hashes import GENERATED_ATTRIBUTE, unhashed_class
from behaviordiff.model.sample import Snapshot

TEXT = "#text"
IGNORED = "#ignored"
PSEUDOS = ("before", "after", "placeholder")
_RANKS = {f"h{level}": level for level in range(1, 7)} | dict.fromkeys(
    ("legend", "summary", "figcaption", "caption"), 6
)
_LOADS_CODE = frozenset(("stylesheet", "preload", "modulepreload", "prefetch"))


class Box(NamedTuple):
    """A rectangle on the page, in pixels."""

    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def empty(self) -> bool:
        return self.width <= 0 or self.height <= 0

    def grown(self, by: float) -> "Box":
        return Box(self.x - by, self.y - by, self.width + 2 * by, self.height + 2 * by)


@dataclass(eq=False, slots=True)
class Node:
    """An element or a piece of text in a snapshot."""

    tag: str
    parent: "Node | None"
    place: int
    """Its position in `Tree.nodes`."""
    facts: dict[str, str]
    """What the browser measured: flags, boxes, styles."""
    attributes: dict[str, str]
    text: str = ""
    children: list["Node"] = field(default_factory=list)
    size: int = 1
    exact: int = 0
    """A hash of the subtree."""
    content: int = 0
    """A hash of the subtree's tags and text."""
    has_text: bool = False
    unstable: frozenset[str] = frozenset()
    """What about it differs between captures of its side. See stable.py."""
    twin: "Node | None" = None
    """The same node on the other side."""
    on_base: bool = False

    def flagged(self, flag: str) -> bool:
        return flag in self.facts.get("f", "")

    @property
    def shown(self) -> bool:
        return not self.element.flagged("h")

    @property
    def element(self) -> "Node":
        return self.parent if self.tag == TEXT and self.parent else self

    @property
    def rank(self) -> int:
        """A heading's level, and 0 for anything else. A caption counts as the lowest heading."""
        if self.attributes.get("role") == "heading":
            return _RANKS.get(f"h{self.attributes.get('aria-level')}", 2)
        return _RANKS.get(self.tag, 0)

    @property
    def box(self) -> Box | None:
        return Box(*map(float, edges.split())) if (edges := self.facts.get("b")) else None

    @property
    def seen(self) -> Box | None:
        """The part of the box that no ancestor clips."""
        return Box(*map(float, edges.split())) if (edges := self.facts.get("v")) else self.box

    def lineage(self) -> list["Node"]:
        """The node and its ancestors, upwards."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes

    def holds(self, other: "Node") -> bool:
        return self.place <= other.place < self.place + self.size


class Tree:
    """A snapshot as linked nodes, in document order."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.nodes: list[Node] = []
        self.elements: list[Node] = []
        """Every element, in the order by which violations and stops refer to them."""
        self.ignored: list[Node] = []
        self.references: set[str] | None = None
        """The ids that attributes refer to, once someone has asked."""
        self._styles: dict[str, dict[str, str]] = {}
        self._read_nodes(etree.fromstring(snapshot.xml, etree.XMLParser(huge_tree=True, resolve_entities=False)))
        self.root = self.nodes[0]
        for node in reversed(self.nodes):
            children = node.children
            node.exact = hash((node.tag, node.text, *node.attributes.items(), *[child.exact for child in children]))
            node.content = hash((node.tag, node.text, *[child.content for child in children]))
            if parent := node.parent:
                parent.size += node.size
                parent.has_text |= node.has_text

    def subtree(self, node: Node, most: int | None = None) -> list[Node]:
        return self.nodes[node.place : node.place + min(node.size, most or node.size)]

    def style(self, node: Node | None, pseudo: str = "style") -> dict[str, str]:
        """The computed style, which is empty inside what is not displayed."""
        if node is None or (number := node.facts.get(pseudo)) is None:
            return {}
        if number not in self._styles:
            values = self.snapshot.styles[int(number)].split("\n")
            self._styles[number] = dict(zip(self.snapshot.properties, values, strict=False))
        return self._styles[number]

    def extent(self, node: Node) -> Box | None:
        """The box around all that can be seen of a subtree."""
        boxes = [box for inner in self.subtree(node, 500) if inner.shown and (box := inner.seen) and not box.empty]
        if not boxes:
            return None
        x, y = min(box.x for box in boxes), min(box.y for box in boxes)
        return Box(x, y, max(box.right for box in boxes) - x, max(box.bottom for box in boxes) - y)

    @cached_property
    def digests(self) -> set[int]:
        return {node.exact for node in self.nodes}

    @cached_property
    def by_content(self) -> dict[int, list[Node]]:
        groups = defaultdict(list)
        for node in self.nodes:
            groups[node.content].append(node)
        return groups

    @cached_property
    def headings(self) -> list[Node]:
        return [node for node in self.nodes if node.has_text and node.rank]

    @cached_property
    def unhashed_classes(self) -> dict[str, tuple[int, int]]:
        return {unhashed_class(name): sums for name, sums in (self.snapshot.classes or {}).items()}

    @cached_property
    def ids(self) -> dict[str, Node]:
        return {node.attributes["id"]: node for node in reversed(self.nodes) if "id" in node.attributes}

    def _read_nodes(self, root: etree._Element) -> None:
        """Makes a node of each element and text in the snapshot's XML."""
        pending: list[tuple[etree._Element, Node | None]] = [(root, None)]
        while pending:
            source, parent = pending.pop()
            facts = dict(source.items())
            node = Node(facts.get("t", TEXT), parent, len(self.nodes), facts, {})
            if source.tag == "t":
                node.text, node.has_text = source.text or "", True
            else:
                self.elements.append(node)
                for inner in reversed(source):
                    if inner.tag != "a":
                        pending.append((inner, node))
                    elif not GENERATED_ATTRIBUTE.fullmatch(name := inner.get("k", "")):
                        node.attributes[name] = inner.get("v", "")
                if "class" in node.attributes and (classes := node.attributes.pop("class").split()):
                    node.attributes["class"] = " ".join(sorted(set(classes)))
                if node.attributes.get("style") == "":
                    del node.attributes["style"]
            if parent and node.tag == IGNORED:
                self.ignored.append(node)
            elif not (parent and _loads_own_code(node)):
                self.nodes.append(node)
                if parent:
                    parent.children.append(node)


def _loads_own_code(node: Node) -> bool:
    """Tells whether a tag loads the app's own code. Bundlers rename those at will, so other differs judge them."""
    if node.tag == "script":
        address = node.attributes.get("src")
    elif node.tag == "link" and _LOADS_CODE.intersection(node.attributes.get("rel", "").split()):
        address = node.attributes.get("href")
    else:
        return False
    return address is not None and ("//" not in address or "//localhost" in address)
