"""Says what looks different, and names the element and the cause."""

from collections import defaultdict

from behaviordiff.diff.dom import names
from behaviordiff.diff.dom.stable import TreePair
from behaviordiff.diff.dom.tree import TEXT, Box, Node
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import Result, and_more, capped
from behaviordiff.diff.visual import pixels
from behaviordiff.diff.visual.change import VisualChange
from behaviordiff.diff.visual.explanations import explain, masked, restyle_changes, visible_place
from behaviordiff.diff.visual.geometry import displacement, resized_pictures
from behaviordiff.diff.visual.layout import find_breakage
from behaviordiff.diff.visual.noisy_areas import flickering, noise_box, noise_moves_things, noisy_nodes
from behaviordiff.diff.visual.repaints import DRAWN, Rendering, find_repaints
from behaviordiff.diff.visual.styles import StyleChange, find_restyles
from behaviordiff.model.findings.evidence import ElementChange, Restyling
from behaviordiff.model.findings.finding import Shots


def diff_visual(pair: SamplePair) -> Result:
    """Finds broken layout and restyled elements, and then the pixels that no edit or style explains."""
    if not (trees := pair.trees):
        return Result()
    base, pr, edits, pictures = pair.base, pair.pr, pair.edits, pair.context.pictures
    result = Result()
    restyles = find_restyles(trees)
    changes = list(find_breakage(trees, base, pr))
    out_of_view = [restyle for restyle in restyles if _out_of_view(restyle) and not restyle.shows_only_in_use]
    changes += restyle_changes(trees, out_of_view, out_of_view=True)
    changes += _repainted_out_of_view(trees)
    changes += restyle_changes(trees, [one for one in restyles if one.shows_only_in_use and not masked(one.pr)])
    restyles = [one for one in restyles if not one.shows_only_in_use]
    left_out = 0
    agree = {sample.screenshot_digest for sample in base} & {sample.screenshot_digest for sample in pr}
    if not agree and base[0].screenshot and pr[0].screenshot:
        old = Rendering(trees.base.tree, pixels.decode(pictures(base[0].screenshot)))
        new = Rendering(trees.pr.tree, pixels.decode(pictures(pr[0].screenshot)))
        explained = explain(trees, old, new, edits, [restyle for restyle in restyles if not _out_of_view(restyle)])
        noise = noisy_nodes(trees, edits)
        old_skip = explained.base_boxes + [box for node in noise[0] if (box := noise_box(old, node))]
        new_skip = explained.pr_boxes + [box for node in noise[1] if (box := noise_box(new, node))]
        repaints = find_repaints(old, new, trees.matching.partner, old_skip, new_skip)
        if repaints:
            flicker = flickering(trees.base, old, base, pictures) | flickering(trees.pr, new, pr, pictures)
            unstable = [node for node in repaints if {node, trees.matching.partner.get(node)} & flicker]
            result.set_aside("visual", [f"the pixels of {names.label(new.tree, node.element)}" for node in unstable])
            repaints = {node: box for node, box in repaints.items() if node not in unstable}
        seen = explained.changes + _repaint_changes(trees, repaints)
        seen += resized_pictures(trees, edits, {node for change in seen for node in change.nodes})
        if not seen and not noise_moves_things(trees, noise):
            seen = displacement(trees, old, new, old_skip + new_skip)
        changes += seen
        left_out = explained.left_out
    told = {node for change in changes if isinstance(change.evidence, Restyling) for node in change.nodes}
    unseen = [one for one in restyles if not {one.base, one.pr} & told and one.pr.shown and not masked(one.pr)]
    changes += restyle_changes(trees, [one for one in unseen if _changes_sticking(trees, one)], on_scroll=True)
    shots = Shots(viewport=pair.viewport, base=base[0].screenshot, pr=pr[0].screenshot)
    findings = [
        change.finding(trees.pr.tree if change.side == "pr" else trees.base.tree, shots) for change in changes[:200]
    ]
    result.findings = capped(findings, "visual changes")
    if len(findings) == len(result.findings) and all(finding.rule != "more" for finding in result.findings):
        result.findings += and_more("visual", left_out, "visual changes")
    return result


def _changes_sticking(trees: TreePair, restyle: StyleChange) -> bool:
    """Tells whether a style change alters what sticks on scrolling.

    A box sticks by its own position and offsets, within the nearest ancestor that hides its overflow.
    """
    tree, changed = trees.pr.tree, {name: {before, after} for name, before, after in restyle.changes}
    if changed.get("position", set()) & {"sticky", "fixed"}:
        return True
    if tree.style(restyle.pr).get("position") == "sticky" and changed.keys() & {"top", "bottom", "left", "right"}:
        return True
    contains = {
        value not in ("visible", "clip", "clip visible", "visible clip") for value in changed.get("overflow", ())
    }
    inside = (tree.style(node).get("position") for node in tree.subtree(restyle.pr)[1:] if node.shown)
    return len(contains) > 1 and restyle.pr.tag not in ("html", "body") and "sticky" in inside


def _out_of_view(restyle: StyleChange) -> bool:
    return restyle.pr.flagged("o") and restyle.base.flagged("o") and restyle.pr.shown and not masked(restyle.pr)


def _repainted_out_of_view(trees: TreePair) -> list[VisualChange]:
    """Returns a change for the pictures that differ where a panel is scrolled past them."""
    tree = trees.pr.tree
    pictures = [(node, node.twin) for node in tree.nodes if "paint" in node.facts and node.twin and not masked(node)]
    nodes = [
        node
        for node, twin in pictures
        if twin.facts.get("paint", node.facts["paint"]) != node.facts["paint"]
        and "flag:paint" not in trees.unstable(node)
    ]
    if not nodes:
        return []
    seen = ElementChange(subject=names.subject_of(tree, nodes), change="repainted-out-of-view", several=len(nodes) > 1)
    return [VisualChange("paint", seen, "pr", nodes, [box for node in nodes if (box := visible_place(tree, node))])]


def _repaint_changes(trees: TreePair, repaints: dict[Node, Box]) -> list[VisualChange]:
    """Groups the nodes whose pixels differ by their sort, and returns a change for each group."""
    groups: dict[str, list[Node]] = defaultdict(list)
    backdrops = [node for node in repaints if "url(" in trees.pr.tree.style(node).get("background-image", "")]
    for node in repaints:
        # What lies on a picture that changed differs only by that picture.
        if node.tag not in DRAWN and any(backdrop is not node and backdrop.holds(node) for backdrop in backdrops):
            continue
        groups[node.tag if node.tag in DRAWN or node.tag == TEXT else ""].append(node)
    changes = []
    for tag, nodes in groups.items():
        elements = list(dict.fromkeys(node.element for node in nodes))
        seen = ElementChange(
            subject=names.subject_of(trees.pr.tree, elements),
            change="text-redrawn" if tag == TEXT else "repainted",
            several=len(elements) > 1,
        )
        changes.append(VisualChange("paint", seen, "pr", nodes, [repaints[node] for node in nodes]))
    return changes
