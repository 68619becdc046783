"""Keeps those edits and style changes that show in the screenshots."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from behaviordiff.diff.dom import names
from behaviordiff.diff.dom.edits import Edit
from behaviordiff.diff.dom.findings import edit_evidence, edit_finding, group_like_edits
from behaviordiff.diff.dom.stable import TreePair
from behaviordiff.diff.dom.tree import Box, Node, Tree
from behaviordiff.diff.result import MAX_FINDINGS
from behaviordiff.diff.visual import pixels
from behaviordiff.diff.visual.change import VisualChange
from behaviordiff.diff.visual.repaints import Rendering
from behaviordiff.diff.visual.styles import StyleChange
from behaviordiff.model.findings.evidence import Restyling, StyleValue
from behaviordiff.model.record import Side

Visibility = Literal["shown", "hidden"] | None
MAX_PROPERTIES = 4
"""How many a style change names. They are part of its key, so another number changes ids."""


@dataclass
class Explained:
    """The visible changes that an edit or a style accounts for."""

    changes: list[VisualChange] = field(default_factory=list)
    left_out: int = 0
    base_boxes: list[Box] = field(default_factory=list)
    """Where pixels are accounted for."""
    pr_boxes: list[Box] = field(default_factory=list)


def explain(
    trees: TreePair, base: Rendering, pr: Rendering, edits: list[Edit], restyles: list[StyleChange]
) -> Explained:
    """Returns the edits and style changes that show in the screenshots, and the areas that they account for."""
    explained = Explained()

    def account(old: Node | None, new: Node | None) -> None:
        for node, rendering, boxes in ((old, base, explained.base_boxes), (new, pr, explained.pr_boxes)):
            if node and (box := rendering.tree.extent(node)):
                boxes.append(rendering.reach(node, box))

    shown = [edit for edit in edits if not edit.name and not masked(edit.node) and _edit_shows(edit, base, pr)]
    groups = group_like_edits(shown)
    for edit in shown:
        account(edit.base, edit.pr)
    for group in groups[:MAX_FINDINGS]:
        said, tree = edit_finding(trees, group), group[0].tree(trees)
        nodes = [edit.node for edit in group]
        rule = {"tag": "text", "wrapped": "added", "unwrapped": "removed"}.get(said.rule, said.rule)
        boxes = [box for node in nodes[:50] if (box := tree.extent(node))]
        side: Side = "pr" if group[0].pr else "base"
        explained.changes.append(
            VisualChange(
                rule, edit_evidence(tree, group), side, nodes, boxes, "change", said.key, said.before, said.after
            )
        )
    explained.left_out = sum(map(len, groups[MAX_FINDINGS:]))

    visible = [restyle for restyle in restyles if not masked(restyle.pr) and _restyle_shows(trees, restyle, base, pr)]
    for restyle in visible:
        if not restyle.moves_only or restyle.base.shown != restyle.pr.shown:
            account(restyle.base, restyle.pr)
    explained.changes += restyle_changes(trees, visible)
    return explained


def restyle_changes(
    trees: TreePair, restyles: list[StyleChange], out_of_view: bool = False, on_scroll: bool = False
) -> list[VisualChange]:
    """Groups like style changes, and returns a visual change for each group."""
    groups: dict[tuple[Visibility, tuple[StyleValue, ...], int], list[StyleChange]] = defaultdict(list)
    for restyle in restyles:
        now: Visibility = None if restyle.base.shown == restyle.pr.shown else "shown" if restyle.pr.shown else "hidden"
        values = restyle.values
        groups[now, values[:MAX_PROPERTIES], len(values[MAX_PROPERTIES:])].append(restyle)
    changes = []
    for (now, values, more), group in groups.items():
        tree = trees.base.tree if now == "hidden" else trees.pr.tree
        nodes = [restyle.base if now == "hidden" else restyle.pr for restyle in group]
        subject = names.subject_of(tree, nodes, with_text=now is not None)
        seen = Restyling(
            subject=subject, properties=values, more=more, now=now, out_of_view=out_of_view, on_scroll=on_scroll
        )
        boxes = [box for node in nodes[:50] if (box := visible_place(tree, node))]
        changes.append(VisualChange(now or "style", seen, "base" if now == "hidden" else "pr", nodes, boxes))
    return changes


def masked(node: Node) -> bool:
    return any(above.flagged("m") for above in node.lineage())


def visible_place(tree: Tree, node: Node) -> Box | None:
    """Returns a node's box, or that of the panel in which it is scrolled out of view."""
    return tree.extent(node) or next((box for above in node.lineage() if (box := above.seen) and not box.empty), None)


def _edit_shows(edit: Edit, base: Rendering, pr: Rendering) -> bool:
    """Tells whether the pixels differ where an edit is."""
    if edit.base and edit.pr:
        if edit.rule == "moved":
            box = pr.tree.extent(edit.pr)
            return box is not None and _pixels_differ(base, box, pr, box)
        return _pixels_differ(base, base.tree.extent(edit.base), pr, pr.tree.extent(edit.pr))
    rendering = pr if edit.pr else base
    box = rendering.tree.extent(edit.node)
    if box is None or box.width * box.height <= 4:
        return False
    if edit.rule in ("wrapped", "unwrapped"):
        # A wrapper shows if it paints or takes up room of its own.
        style = rendering.tree.style(edit.node)
        plain = ("none", "0px", "auto", "rgba(0, 0, 0, 0)", "block", "inline", "contents")
        parts = ("display", "background", "border-top", "border-left", "padding", "margin", "max-width", "width")
        own = [
            value
            for name, value in style.items()
            if name.startswith(parts) and not name.endswith(("size", "position", "repeat"))
        ]
        if all(value in plain for value in own):
            return False
    return _pixels_differ(base, box, pr, box)


def _restyle_shows(trees: TreePair, restyle: StyleChange, base: Rendering, pr: Rendering) -> bool:
    """Tells whether a style change alters pixels, or moves what is around it."""
    old, new = base.tree.extent(restyle.base), pr.tree.extent(restyle.pr)
    if old is None and new is None:
        in_flow = pr.tree.style(restyle.pr).get("position") not in ("absolute", "fixed")
        return in_flow and restyle.pr.shown and restyle.base.box != restyle.pr.box and _displaces(trees, restyle)
    if old is None or new is None or _displaces(trees, restyle):
        return True
    if restyle.moves_only:
        return False
    spills = any(
        name.endswith(("shadow", "outline", "filter", "content")) or "::" in name for name, _, _ in restyle.changes
    )
    return _pixels_differ(base, old.grown(24 * spills), pr, new.grown(24 * spills))


def _displaces(trees: TreePair, restyle: StyleChange) -> bool:
    """Whether the element changed size, or it and what is in and beside it did not all move alike."""
    partner, node = trees.matching.partner, restyle.pr
    old, new = restyle.base.box, node.box
    if not old or not new or abs(old.width - new.width) + abs(old.height - new.height) > 0.05:
        return True
    nodes = trees.pr.tree.nodes
    beside = [*nodes[node.place + node.size : node.place + node.size + 1], *([node.parent] if node.parent else [])]
    for near in [*trees.pr.tree.subtree(node, 200), *beside]:
        box, old_box = near.box, (partner[near].box if near in partner else None)
        if box and old_box and abs(box.x - old_box.x - new.x + old.x) + abs(box.y - old_box.y - new.y + old.y) > 0.05:
            return True
    return False


def _pixels_differ(base: Rendering, old: Box | None, pr: Rendering, new: Box | None) -> bool:
    """Tells whether a box in the base's screenshot looks unlike one in the pull request's."""
    if old is None or new is None:
        return old != new
    if abs(old.width - new.width) + abs(old.height - new.height) > 0.5:
        return True
    old_area, new_area = pixels.aligned(base.image, old, pr.image, new)
    # What lies past the end of the shorter screenshot is on one side only.
    if base.image[pixels.area(old)].size != pr.image[pixels.area(new)].size and old == new:
        return True
    return not np.array_equal(base.image[old_area], pr.image[new_area])
