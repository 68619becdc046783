"""Finds the elements whose pixels differ for no reason that the DOM or the styles give.

Rows are not aligned. Each element is compared with itself wherever it now stands, so one column may move while
another stays.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from behaviordiff.diff.dom.matching import Pairs
from behaviordiff.diff.dom.tree import TEXT, Box, Node, Tree
from behaviordiff.diff.visual import pixels
from behaviordiff.diff.visual.pixels import Mask, Pixels
from behaviordiff.diff.visual.styles import EDGES

DRAWN = frozenset(
    ("img", "canvas", "svg", "video", "iframe", "embed", "object", "input", "select", "textarea", "progress", "meter")
)
MAX_REPAINTS = 200


@dataclass
class Rendering:
    """One side's tree with its screenshot."""

    tree: Tree
    image: Pixels

    def mask(self, boxes: list[Box]) -> Mask:
        mask = np.zeros(self.image.shape[:2], bool)
        for box in boxes:
            mask[pixels.area(box)] = True
        return mask

    def reach(self, node: Node, box: Box) -> Box:
        """A box, grown to where the element's shadow, outline or list marker may fall."""
        style = self.tree.style(node)
        spills = any(style.get(name, "none") != "none" for name in ("box-shadow", "outline", "filter"))
        marked = style.get("display") == "list-item" and style.get("list-style-type") != "none"
        box = box.grown(48 if spills or "before" in node.facts or "after" in node.facts else 3)
        return Box(box.x - 48, box.y, box.width + 48, box.height) if marked else box

    @cached_property
    def _visible(self) -> tuple[list[Node], np.ndarray]:
        found = [(node, box) for node in self.tree.nodes if node.shown and (box := node.seen) and not box.empty]
        boxes = np.array([(box.x, box.y, box.right, box.bottom) for _, box in found]).reshape(-1, 4)
        return [node for node, _ in found], boxes

    def owner(self, y: int, x: int) -> Node:
        """The smallest element at a point."""
        nodes, boxes = self._visible
        inside = np.flatnonzero(
            (boxes[:, 0] - 2 <= x) & (x < boxes[:, 2] + 2) & (boxes[:, 1] - 2 <= y) & (y < boxes[:, 3] + 2)
        )
        sizes = (boxes[inside, 2] - boxes[inside, 0]) * (boxes[inside, 3] - boxes[inside, 1])
        node = nodes[inside[sizes.argmin()]] if len(inside) else self.tree.root
        # An inline element's box can be smaller than that of what it holds.
        node = next((nodes[place] for place in inside[::-1] if node.holds(nodes[place])), node)
        return next((above for above in node.lineage() if above.tag == "svg"), node)


def find_repaints(
    old: Rendering, new: Rendering, partner: Pairs, old_skip: list[Box], new_skip: list[Box]
) -> dict[Node, Box]:
    """Nodes of `new`, each with where it differs. What lies in the boxes to skip is accounted for."""
    disturbed, floating = _disturbed(old, new, partner)
    height, width = map(min, old.image.shape[:2], new.image.shape[:2])
    skip = new.mask([*old_skip, *new_skip, *disturbed])[:height, :width]
    points = pixels.differing_points(old.image[:height, :width], new.image[:height, :width], skip)
    found: dict[Node, Box] = {}
    for _ in range(MAX_REPAINTS):
        if not len(points):
            break
        y, x = map(int, points[0])
        node = new.owner(y, x)
        # A container owns only what is near, since its children may have changed for reasons of their own.
        box = node.seen if node.seen and (node.tag in DRAWN or not node.children) else Box(0, y, width, 64)
        rows, columns = pixels.area(box.grown(2))
        inside = (rows.start <= points[:, 0]) & (points[:, 0] < rows.stop)
        inside &= (columns.start <= points[:, 1]) & (points[:, 1] < columns.stop)
        inside[0] = True
        (top, left), (bottom, right) = points[inside].min(axis=0), points[inside].max(axis=0) + pixels.TILE
        found.setdefault(
            node, box if box is not None and box == node.seen else Box(left, top, right - left, bottom - top)
        )
        points = points[~inside]
    if disturbed:
        nodes = _near(new.tree, disturbed)
        found |= _moved_and_repainted(old, new, nodes, partner, old.mask(old_skip), new.mask(new_skip), floating)
    return found


def _disturbed(old: Rendering, new: Rendering, partner: Pairs) -> tuple[list[Box], list[Node]]:
    """Where anything moved, grew, came or went; and the nodes of `new` that are laid over others."""
    boxes, floating = [], []
    for rendering in (old, new):
        covered: dict[Node | None, Box] = {}
        for node in rendering.tree.nodes:
            twin = partner.get(node)
            if rendering is new and (style := rendering.tree.style(node)) and _may_overlap(style) and node.shown:
                floating.append(node)
            if (twin and twin.facts.get("b") == node.facts.get("b")) or not (box := node.seen):
                continue
            reach, outer = rendering.reach(node, box), covered.get(node.parent)
            if (
                outer
                and outer.x <= reach.x
                and outer.y <= reach.y
                and reach.right <= outer.right
                and reach.bottom <= outer.bottom
            ):
                covered[node] = outer
            else:
                covered[node] = reach
                boxes.append(reach)
    return boxes, floating


def _near(tree: Tree, boxes: list[Box]) -> list[tuple[Node, Box]]:
    """The texts and pictures at the height of any of the boxes. Above and below, pixels are compared in place."""
    top, bottom = min(box.y for box in boxes), max(box.bottom for box in boxes)
    drawn = (node for node in tree.nodes if node.tag == TEXT or _is_pictured(tree, node))
    return [(node, box) for node in drawn if (box := node.seen) and top <= box.bottom and box.y <= bottom]


def _is_pictured(tree: Tree, node: Node) -> bool:
    return node.tag in DRAWN or (node.size <= 3 and "url(" in tree.style(node).get("background-image", ""))


def _may_overlap(style: dict[str, str]) -> bool:
    position = style.get("position", "static")
    offset = position == "relative" and any(style[edge] not in ("auto", "0px") for edge in EDGES)
    pulled = any(style.get(f"margin-{edge}", "").startswith("-") for edge in ("top", "bottom"))
    return position in ("fixed", "sticky", "absolute") or offset or pulled or style.get("transform", "none") != "none"


def _moved_and_repainted(
    old: Rendering,
    new: Rendering,
    nodes: list[tuple[Node, Box]],
    partner: Pairs,
    old_skip: Mask,
    new_skip: Mask,
    floating: list[Node],
) -> dict[Node, Box]:
    overlays = [
        (node, box, twin_box)
        for node in floating[:200]
        if (twin := partner.get(node)) and (box := node.seen) and (twin_box := twin.seen)
    ]
    found = {}
    for node, box in nodes:
        if box.empty or not node.shown or not (twin := partner.get(node)) or not (old_box := twin.seen):
            continue
        if abs(box.width - old_box.width) + abs(box.height - old_box.height) > 0.1:
            continue
        old_area, new_area = pixels.aligned(old.image, old_box, new.image, box)
        before, after = old.image[old_area], new.image[new_area]
        if np.array_equal(before, after) or _slid_under(node, box, old_box, overlays):
            continue
        skip = old_skip[old_area] | new_skip[new_area]
        whole_pixels = all(abs(shift - round(shift)) < 0.02 for shift in (box.x - old_box.x, box.y - old_box.y))
        if node.tag != TEXT and whole_pixels and not _on_a_picture(new.tree, node):
            # The outermost pixels are shared with whatever lies beside it.
            skip[:1] = skip[-1:] = skip[:, :1] = skip[:, -1:] = True
            changed = len(pixels.differing_points(before, after, skip)) > 0
        else:
            changed = not (
                node.tag == TEXT and box != old_box and _on_a_picture(new.tree, node)
            ) and pixels.differs_when_blurred(before, after, skip)
        if changed:
            found[node] = box
    return found


def _slid_under(node: Node, box: Box, old_box: Box, overlays: list[tuple[Node, Box, Box]]) -> bool:
    """Whether something lies over or behind a box, on either side, that did not move with it."""
    for overlay, over, old_over in overlays:
        # Text in a layer that moved has something else behind it now.
        if node.tag == TEXT and box != old_box and overlay.holds(node):
            return True
        apart = abs(over.x - old_over.x - box.x + old_box.x) + abs(over.y - old_over.y - box.y + old_box.y) > 0.5
        if apart and (_touch(box, over.grown(24)) or _touch(old_box, old_over.grown(24))):
            return True
    return False


def _touch(first: Box, second: Box) -> bool:
    return first.x < second.right and second.x < first.right and first.y < second.bottom and second.y < first.bottom


def _on_a_picture(tree: Tree, node: Node) -> bool:
    return any(tree.style(above).get("background-image", "none") != "none" for above in node.lineage()[1:])
