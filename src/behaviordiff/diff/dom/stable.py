"""Folds a side's snapshots into one tree that knows what about it is unstable, and pairs the two sides' trees.

The first snapshot is the reference. Unstable words of its text and attributes become wildcards. `Node.unstable` holds:
`presence`, `order`, `size`, `place`, `extra:<tag>`, `attribute:<name>`, `class:<name>`,
`flag:<letter>` and `style:<property>`.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from behaviordiff.diff.dom.matching import Matching, match
from behaviordiff.diff.dom.tree import PSEUDOS, Node, Tree
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.noise.words import stable_text
from behaviordiff.model.sample import Snapshot


class StableTree:
    """One side's snapshots as a single tree, with a mark on whatever differs between them."""

    def __init__(self, snapshots: Sequence[Snapshot]) -> None:
        self.tree = Tree(snapshots[0])
        self.repeats: list[tuple[Tree, Matching] | None] = [None]
        """For each snapshot, its tree and how that matches the reference. None if it is identical."""
        self._values: dict[tuple[Node, str], list[str]] = defaultdict(list)
        for snapshot in snapshots[1:]:
            if snapshot == snapshots[0]:
                self.repeats.append(None)
            else:
                other = Tree(snapshot)
                self.repeats.append((other, matching := match(self.tree, other)))
                self._mark_unstable(other, matching)
        for (node, name), values in self._values.items():
            first = node.attributes[name] if name else node.text
            # Only the captures that differ from the first have left a value.
            stable = stable_text([first, *values, *[first] * (len(snapshots) - 1 - len(values))])
            if name:
                node.attributes[name] = stable
            else:
                node.text = stable

    def element(self, sample: int, index: int) -> Node | None:
        """The reference's node for an element of one of the snapshots."""
        if repeat := self.repeats[sample]:
            return repeat[1].partner.get(repeat[0].elements[index])
        return self.tree.elements[index]

    def _mark_unstable(self, other: Tree, matching: Matching) -> None:
        """Marks on the reference tree whatever another snapshot of the same side has differently."""
        partner = matching.partner
        for node in matching.removed:
            for inner in self.tree.subtree(node):
                inner.unstable |= {"presence"}
        for node in matching.unwrapped:
            node.unstable |= {"presence"}
        for node in matching.added + matching.wrapped:
            if parent := next((partner[above] for above in node.lineage() if above in partner), None):
                parent.unstable |= {f"extra:{node.tag}"}
        for node in matching.moved:
            if parent := partner[node].parent:
                parent.unstable |= {"order"}
        for node, twin in matching.differing:
            self._mark_values(node, twin)
        same_table = other.snapshot.styles == self.tree.snapshot.styles
        for node in self.tree.nodes:
            if (again := partner.get(node)) and not (same_table and node.facts == again.facts):
                node.unstable |= self._changed_facts(node, other, again)

    def _mark_values(self, node: Node, twin: Node) -> None:
        """Notes the text and the attributes in which another snapshot's node differs."""
        if node.text != twin.text:
            self._values[node, ""].append(twin.text)
        if node.tag != twin.tag:
            node.unstable |= {"presence"}
        for name in node.attributes.keys() | twin.attributes.keys():
            own, theirs = node.attributes.get(name), twin.attributes.get(name)
            if name == "class":
                node.unstable |= {f"class:{word}" for word in set((own or "").split()) ^ set((theirs or "").split())}
            elif own is None or theirs is None:
                node.unstable |= {f"attribute:{name}"}
            elif own != theirs:
                self._values[node, name].append(theirs)

    def _changed_facts(self, node: Node, other: Tree, twin: Node) -> set[str]:
        """Returns the marks for the flags, box and styles in which another snapshot's node differs."""
        changed = {f"flag:{flag}" for flag in set(node.facts.get("f", "")) ^ set(twin.facts.get("f", ""))}
        if ("cover" in node.facts) != ("cover" in twin.facts):
            changed.add("flag:cover")
        if node.facts.get("paint") != twin.facts.get("paint"):
            changed.add("flag:paint")
        if node.facts.get("b", "").split()[2:] != twin.facts.get("b", "").split()[2:]:
            changed.add("size")
        elif node.facts.get("b") != twin.facts.get("b"):
            changed.add("place")
        for pseudo in ("style", *PSEUDOS):
            own, theirs = self.tree.style(node, pseudo), other.style(twin, pseudo)
            if own != theirs:
                changed |= {f"style:{name}" for name in own or theirs if own.get(name) != theirs.get(name)}
        return changed


@dataclass
class TreePair:
    """Both sides' stable trees, and the matching of their nodes."""

    base: StableTree
    pr: StableTree
    noise: BuildNoise

    @classmethod
    def of(cls, base: Sequence[Snapshot], pr: Sequence[Snapshot], noise: BuildNoise) -> "TreePair":
        return cls(StableTree(base), StableTree(pr), noise)

    @cached_property
    def matching(self) -> Matching:
        matching = match(self.base.tree, self.pr.tree)
        for node, twin in matching.partner.items():
            node.twin = twin
        for node in self.base.tree.nodes:
            node.on_base = True
        return matching

    def unstable(self, node: Node | None) -> frozenset[str]:
        """What is unstable about a node on either side."""
        if node is None:
            return frozenset()
        twin = self.matching.partner.get(node)
        return node.unstable | twin.unstable if twin else node.unstable
