"""Pairs what each sample recorded of its elements, for the signals that refer to the snapshot by position."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from behaviordiff.diff.dom.stable import TreePair
from behaviordiff.diff.dom.tree import Node
from behaviordiff.diff.visual.explanations import masked

V = TypeVar("V")


@dataclass(frozen=True)
class ElementValues(Generic[V]):
    """An element that both sides have, with its value in each sample. None stands for a sample without one."""

    base: Node
    pr: Node
    before: list[V | None]
    after: list[V | None]


def pair_values(
    trees: TreePair, base: Sequence[Mapping[int, V]], pr: Sequence[Mapping[int, V]]
) -> Iterator[ElementValues[V]]:
    """Yields each element that both sides have, with its values.

    Leaves out what the user's rules hide, and what is not there in every sample.
    """
    old, new = (
        [{stable.element(sample, index): value for index, value in one.items()} for sample, one in enumerate(side)]
        for stable, side in ((trees.base, base), (trees.pr, pr))
    )
    for node in trees.pr.tree.elements:
        twin = trees.matching.partner.get(node)
        if not twin or not (any(twin in one for one in old) or any(node in one for one in new)):
            continue
        if not (masked(node) or node.flagged("i") or "presence" in trees.unstable(node)):
            yield ElementValues(twin, node, [one.get(twin) for one in old], [one.get(node) for one in new])
