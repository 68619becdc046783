"""Finds changes of size and place that no style or edit accounts for."""

from behaviordiff.diff.dom import names
from behaviordiff.diff.dom.edits import Edit
from behaviordiff.diff.dom.stable import TreePair
from behaviordiff.diff.dom.tree import Box, Node
from behaviordiff.diff.visual import pixels
from behaviordiff.diff.visual.change import VisualChange
from behaviordiff.diff.visual.explanations import masked
from behaviordiff.diff.visual.repaints import DRAWN, Rendering
from behaviordiff.model.findings.evidence import ElementChange, ValueChange


def resized_pictures(trees: TreePair, edits: list[Edit], named: set[Node]) -> list[VisualChange]:
    """Finds pictures and fields that changed size by themselves. Other findings are about the `named` nodes."""
    edited = {edit.pr for edit in edits if edit.name in ("width", "height", "src", "rows", "cols", "size")}
    changes = []
    for node in trees.pr.tree.nodes:
        if node.tag not in DRAWN or not node.twin or not node.shown or "size" in trees.unstable(node) or masked(node):
            continue
        old, new = node.twin.box, node.box
        resized = old and new and abs(old.width - new.width) + abs(old.height - new.height) >= 1
        if resized and not named.intersection(node.lineage()) and (node in edited or _has_another_file(trees, node)):
            changes.append(_geometry_change(trees, node.twin, node))
    return changes


def _has_another_file(trees: TreePair, node: Node) -> bool:
    """Whether a resized image takes its size from its file, and not from what is around it."""
    style, old, new = trees.pr.tree.style(node), node.twin and node.twin.box, node.box
    if node.tag != "img" or style.get("height") != "auto" or not old or not new:
        return False
    reshaped = abs(old.width * new.height - new.width * old.height) > 0.03 * max(old.width * new.height, 1)
    in_flow = not trees.pr.tree.style(node.parent).get("display", "").endswith(("flex", "grid"))
    return reshaped or (in_flow and style.get("width") == "auto" and style.get("max-width") == "none")


def displacement(trees: TreePair, old: Rendering, new: Rendering, skip: list[Box]) -> list[VisualChange]:
    """Returns the first node that changed size or place, for pixels that differ with no other explanation."""
    if old.image.shape == new.image.shape and not len(pixels.differing_points(old.image, new.image, new.mask(skip))):
        return []
    partner = trees.matching.partner
    moved = [node for node in new.tree.nodes if node in partner and node.shown and node.box and partner[node].box]
    moved = [
        node for node in moved if node.facts["b"] != partner[node].facts["b"] and "place" not in trees.unstable(node)
    ]
    resized = [node for node in moved if node.facts["b"].split()[2:] != partner[node].facts["b"].split()[2:]]
    innermost = [node for node in resized if node.tag in DRAWN or not node.children]
    shifted = [node for node in moved if node.facts["b"].split()[:2] != partner[node].facts["b"].split()[:2]]
    return [_geometry_change(trees, partner[node], node) for node in (innermost or shifted or resized[::-1])[:1]]


def _geometry_change(trees: TreePair, base: Node, pr: Node) -> VisualChange:
    """Says how a node's size changed, or else how far it moved."""
    old, new = base.box, pr.box
    assert old and new
    subject = names.label(trees.pr.tree, pr.element)
    seen: ValueChange | ElementChange
    if old[2:] != new[2:]:
        before, after = (f"{box.width:g}×{box.height:g}" for box in (old, new))
        seen = ValueChange(subject=subject, property="size", before=before, after=after)
    else:
        steps = ((new.x - old.x, "right", "left"), (new.y - old.y, "down", "up"))
        distance = " and ".join(f"{abs(by):g}px {more if by > 0 else less}" for by, more, less in steps if by)
        seen = ElementChange(subject=subject, change="shifted", distance=distance)
    return VisualChange("layout", seen, "pr", [pr], [new])
