"""Finds the parts of a screenshot whose pixels prove nothing."""

import re
from collections.abc import Sequence

from behaviordiff.diff.dom.edits import Edit
from behaviordiff.diff.dom.stable import StableTree, TreePair
from behaviordiff.diff.dom.tree import IGNORED, Box, Node
from behaviordiff.diff.noise.words import varies
from behaviordiff.diff.visual import pixels
from behaviordiff.diff.visual.pixels import Pictures
from behaviordiff.diff.visual.repaints import Rendering, find_repaints
from behaviordiff.model.sample import Sample

NoisyNodes = tuple[list[Node], list[Node]]
"""The base's nodes, and the pull request's."""
# What only moves is compared where it stands, and markup that changes a look changes a style too.
_UNDRAWN = ("size", "place", "attribute:", "class:")
_SCRUBBED = re.compile(r"\{origin}|\{port}|\[hidden")


def noisy_nodes(trees: TreePair, edits: list[Edit]) -> NoisyNodes:
    """Lists the nodes that are unstable, masked or ignored, or that differ in build noise alone."""
    edited = {node for edit in edits for node in (edit.base, edit.pr)}

    def is_noisy(node: Node) -> bool:
        unstable = trees.unstable(node)
        if node.flagged("m") or (unstable and any(not mark.startswith(_UNDRAWN) for mark in unstable)):
            return True
        text = _drawn_text(node)
        if text and (varies(text) or _SCRUBBED.search(text)):
            return True
        if node.twin:
            return text != (theirs := _drawn_text(node.twin)) and (varies(theirs) or node not in edited)
        return node not in edited and not node.children and bool(node.parent and node.parent.twin)

    base, pr = ([*tree.ignored, *filter(is_noisy, tree.nodes)] for tree in (trees.base.tree, trees.pr.tree))
    return base, pr


def noise_box(rendering: Rendering, node: Node) -> Box | None:
    """Returns the area to leave out of the pixel comparison for a noisy node, if there is one."""
    # A large element that only gains and loses children stays where it is, and those are compared on their own.
    if node.unstable and node.size > 20 and all(mark.startswith(("extra:", *_UNDRAWN)) for mark in node.unstable):
        return None
    # What the config leaves out is invisible in the screenshot, so what lies under it is compared.
    if node.flagged("i"):
        return None
    box = node.seen if node.tag == IGNORED else rendering.tree.extent(node)
    return box and rendering.reach(node, box)


def noise_moves_things(trees: TreePair, noise: NoisyNodes) -> bool:
    """Tells whether noise changes a size or a place, which makes the positions of other things unreliable."""
    both = (trees.base.tree, trees.pr.tree)
    ignored = [[node.facts["b"] for node in tree.ignored if "b" in node.facts] for tree in both]
    if ignored[0] != ignored[1] or any("size" in node.unstable for tree in both for node in tree.nodes):
        return True
    nodes = (node for side in noise for node in side if node.tag != IGNORED)
    return any(not node.twin or node.twin.facts.get("b") != node.facts.get("b") for node in nodes)


def flickering(stable: StableTree, rendering: Rendering, samples: Sequence[Sample], pictures: Pictures) -> set[Node]:
    """Returns the nodes whose pixels differ between captures of one side."""
    flicker: set[Node] = set()
    seen = {samples[0].screenshot_digest}
    for sample, repeat in zip(samples, stable.repeats, strict=True):
        if sample.screenshot and sample.screenshot_digest not in seen:
            seen.add(sample.screenshot_digest)
            tree, partner = (
                (repeat[0], repeat[1].partner)
                if repeat
                else (rendering.tree, {node: node for node in rendering.tree.nodes})
            )
            flicker.update(
                find_repaints(Rendering(tree, pixels.decode(pictures(sample.screenshot))), rendering, partner, [], [])
            )
    return flicker


def _drawn_text(node: Node) -> str:
    return node.text or node.attributes.get(":value", "")
