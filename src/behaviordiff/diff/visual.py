"""Says what looks different, and names the element and the cause."""

from collections import defaultdict
from collections.abc import Sequence

from behaviordiff.diff import names, pixels
from behaviordiff.diff.blindspots import flickering, noise_box, noise_moves_things, noisy_nodes
from behaviordiff.diff.edits import Edit
from behaviordiff.diff.explanations import explain, masked, restyle_sights, visible_place
from behaviordiff.diff.geometry import displacement, resized_pictures
from behaviordiff.diff.layout import find_breakage
from behaviordiff.diff.pixels import Pictures
from behaviordiff.diff.repaints import DRAWN, Scene, find_repaints
from behaviordiff.diff.result import Result, and_more, capped
from behaviordiff.diff.sights import Sight
from behaviordiff.diff.steady import Trees
from behaviordiff.diff.styles import Restyle, find_restyles
from behaviordiff.diff.tree import TEXT, Box, Node
from behaviordiff.model.finding import Shots
from behaviordiff.model.sample import Sample


def diff_visual(
    trees: Trees, edits: list[Edit], base: Sequence[Sample], pr: Sequence[Sample], pictures: Pictures, viewport: str
) -> Result:
    result = Result()
    restyles = find_restyles(trees)
    sights = list(find_breakage(trees, base, pr))
    out_of_view = [restyle for restyle in restyles if _out_of_view(restyle)]
    sights += restyle_sights(trees, out_of_view, " (scrolled out of view)")
    sights += _repainted_out_of_view(trees)
    left_out = 0
    agree = {sample.screenshot_digest for sample in base} & {sample.screenshot_digest for sample in pr}
    if not agree and base[0].screenshot and pr[0].screenshot:
        old = Scene(trees.base.tree, pixels.decode(pictures(base[0].screenshot)))
        new = Scene(trees.pr.tree, pixels.decode(pictures(pr[0].screenshot)))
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
        seen = explained.sights + _repaint_sights(trees, repaints)
        seen += resized_pictures(trees, edits, {node for sight in seen for node in sight.nodes})
        if not seen and not noise_moves_things(trees, noise):
            seen = displacement(trees, old, new, old_skip + new_skip)
        sights += seen
        left_out = explained.left_out
    shots = Shots(viewport=viewport, base=base[0].screenshot, pr=pr[0].screenshot)
    findings = [
        sight.finding(trees.pr.tree if sight.side == "pr" else trees.base.tree, shots) for sight in sights[:200]
    ]
    result.findings = capped(findings, "visual changes")
    if len(findings) == len(result.findings) and all(finding.rule != "more" for finding in result.findings):
        result.findings += and_more("visual", left_out, "visual changes")
    return result


def _out_of_view(restyle: Restyle) -> bool:
    return restyle.pr.flagged("o") and restyle.base.flagged("o") and restyle.pr.shown and not masked(restyle.pr)


def _repainted_out_of_view(trees: Trees) -> list[Sight]:
    tree = trees.pr.tree
    pictures = [(node, node.twin) for node in tree.nodes if "paint" in node.facts and node.twin and not masked(node)]
    nodes = [
        node
        for node, twin in pictures
        if twin.facts.get("paint", node.facts["paint"]) != node.facts["paint"] and "flag:paint" not in trees.shaky(node)
    ]
    if not nodes:
        return []
    title = f"{names.subject_of(tree, nodes)}: pixels changed (scrolled out of view)"
    return [Sight("paint", title, "pr", nodes, [box for node in nodes if (box := visible_place(tree, node))])]


def _repaint_sights(trees: Trees, repaints: dict[Node, Box]) -> list[Sight]:
    groups: dict[str, list[Node]] = defaultdict(list)
    backdrops = [node for node in repaints if "url(" in trees.pr.tree.style(node).get("background-image", "")]
    for node in repaints:
        # What lies on a picture that changed differs only by that picture.
        if node.tag not in DRAWN and any(backdrop is not node and backdrop.holds(node) for backdrop in backdrops):
            continue
        groups[node.tag if node.tag in DRAWN or node.tag == TEXT else ""].append(node)
    sights = []
    for tag, nodes in groups.items():
        elements = list(dict.fromkeys(node.element for node in nodes))
        why = "its text is drawn differently, in the same style" if tag == TEXT else "its pixels changed"
        why = why if len(elements) == 1 else why.replace("its", "their")
        title = f"{names.subject_of(trees.pr.tree, elements)}: {why}"
        sights.append(Sight("paint", title, "pr", nodes, [repaints[node] for node in nodes]))
    return sights
