"""Says what looks different, and names the element and the cause."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from behaviordiff.diff import names, pixels
from behaviordiff.diff.edits import Edit
from behaviordiff.diff.explanations import explain, masked, restyle_sights, visible_place
from behaviordiff.diff.layout import find_breakage
from behaviordiff.diff.repaints import DRAWN, Scene, find_repaints
from behaviordiff.diff.result import Result, and_more, capped
from behaviordiff.diff.sights import Sight
from behaviordiff.diff.steady import Steady, Trees
from behaviordiff.diff.styles import Restyle, find_restyles
from behaviordiff.diff.tree import TEXT, Box, Node
from behaviordiff.diff.words import varies
from behaviordiff.model.finding import Shots
from behaviordiff.model.sample import Sample

Pictures = Callable[[str], bytes]
"""Gives the PNG at a sample's path."""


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
        noise = _noise(trees, edits)
        old_skip = explained.base_boxes + [box for node in noise[0] if (box := _noise_box(old, node))]
        new_skip = explained.pr_boxes + [box for node in noise[1] if (box := _noise_box(new, node))]
        repaints = find_repaints(old, new, trees.matching.partner, old_skip, new_skip)
        if repaints:
            flicker = _flicker(trees.base, old, base, pictures) | _flicker(trees.pr, new, pr, pictures)
            unstable = [node for node in repaints if {node, trees.matching.partner.get(node)} & flicker]
            result.set_aside("visual", [f"the pixels of {names.label(new.tree, node.element)}" for node in unstable])
            repaints = {node: box for node, box in repaints.items() if node not in unstable}
        seen = explained.sights + _repaint_sights(trees, repaints)
        seen += _resized_pictures(trees, edits, {node for sight in seen for node in sight.nodes})
        if not seen and not _noise_moves_things(trees, noise):
            seen = _displacement(trees, old, new, old_skip + new_skip)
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


def _noise(trees: Trees, edits: list[Edit]) -> tuple[list[Node], list[Node]]:
    """Each side's nodes whose pixels prove nothing: unstable, masked, ignored, or differing in build noise alone."""
    partner = trees.matching.partner
    edited = {node for edit in edits for node in (edit.base, edit.pr)}
    found: tuple[list[Node], list[Node]] = ([], [])
    for nodes, steady in zip(found, (trees.base, trees.pr), strict=True):
        nodes += steady.tree.ignored
        for node in steady.tree.nodes:
            twin = partner.get(node)
            marks = [
                mark for mark in trees.shaky(node) if mark != "size" and not mark.startswith(("attribute:", "class:"))
            ]
            value, other = _drawn_text(node), _drawn_text(twin) if twin else ""
            reworded = value != other and node not in edited and twin is not None
            unmatched = not twin and node not in edited and node.parent in partner
            address = "{origin}" in value or "{port}" in value or "[hidden]" in value
            if (
                marks
                or node.flagged("m")
                or varies(value)
                or varies(other)
                or reworded
                or address
                or (unmatched and not node.children)
            ):
                nodes.append(node)
    return found


def _drawn_text(node: Node) -> str:
    return node.text or node.attributes.get(":value", "")


def _noise_box(scene: Scene, node: Node) -> Box | None:
    # An element that only gains and loses children stays where it is, and those children are compared on their own.
    if node.shaky and all(mark.startswith(("extra:", "size")) for mark in node.shaky) and node.size > 20:
        return None
    box = node.seen if node.tag == "#ignored" else scene.tree.extent(node)
    return box and scene.reach(node, box)


def _noise_moves_things(trees: Trees, noise: tuple[list[Node], list[Node]]) -> bool:
    ignored = [[node.facts.get("b") for node in steady.tree.ignored] for steady in (trees.base, trees.pr)]
    if ignored[0] != ignored[1] or any(
        "size" in node.shaky for steady in (trees.base, trees.pr) for node in steady.tree.nodes
    ):
        return True
    twins = ((node, trees.matching.partner.get(node)) for nodes in noise for node in nodes if node.tag != "#ignored")
    return any(not twin or twin.facts.get("b") != node.facts.get("b") for node, twin in twins)


def _flicker(steady: Steady, scene: Scene, samples: Sequence[Sample], pictures: Pictures) -> set[Node]:
    """The nodes whose pixels differ between captures of one side."""
    flicker: set[Node] = set()
    seen = {samples[0].screenshot_digest}
    for sample, repeat in zip(samples, steady.repeats, strict=True):
        if sample.screenshot and sample.screenshot_digest not in seen:
            seen.add(sample.screenshot_digest)
            tree, partner = (
                (repeat[0], repeat[1].partner) if repeat else (scene.tree, {node: node for node in scene.tree.nodes})
            )
            flicker.update(
                find_repaints(Scene(tree, pixels.decode(pictures(sample.screenshot))), scene, partner, [], [])
            )
    return flicker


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


def _resized_pictures(trees: Trees, edits: list[Edit], named: set[Node]) -> list[Sight]:
    """Pictures and fields that changed shape by themselves. Whatever else changed would not stretch them."""
    edited = {edit.pr for edit in edits if edit.name in ("width", "height", "src", "rows", "cols", "size")}
    sights = []
    for node in trees.pr.tree.nodes:
        twin = trees.matching.partner.get(node)
        if node.tag not in DRAWN or not twin or not node.shown or "size" in trees.shaky(node) or masked(node):
            continue
        old, new = twin.box, node.box
        if (
            not old
            or not new
            or abs(old.width - new.width) + abs(old.height - new.height) < 1
            or named.intersection(node.lineage())
        ):
            continue
        reshaped = (
            node.tag == "img"
            and trees.pr.tree.style(node).get("height") == "auto"
            and abs(old.width * new.height - new.width * old.height) > 0.03 * max(old.width * new.height, 1)
        )
        if node in edited or reshaped:
            sights.append(_geometry_sight(trees, twin, node))
    return sights


def _displacement(trees: Trees, old: Scene, new: Scene, skip: list[Box]) -> list[Sight]:
    """The last resort, where pixels differ and nothing else says why: what first changed size or place."""
    if old.image.shape == new.image.shape and not len(pixels.differing_points(old.image, new.image, new.mask(skip))):
        return []
    partner = trees.matching.partner
    moved = [node for node in new.tree.nodes if node in partner and node.shown and node.box and partner[node].box]
    moved = [node for node in moved if node.facts["b"] != partner[node].facts["b"]]
    resized = [node for node in moved if node.facts["b"].split()[2:] != partner[node].facts["b"].split()[2:]]
    innermost = [node for node in resized if node.tag in DRAWN or not node.children]
    shifted = [node for node in moved if node.facts["b"].split()[:2] != partner[node].facts["b"].split()[:2]]
    return [_geometry_sight(trees, partner[node], node) for node in (innermost or shifted or resized[::-1])[:1]]


def _geometry_sight(trees: Trees, base: Node, pr: Node) -> Sight:
    old, new = base.box, pr.box
    assert old and new
    if old[2:] != new[2:]:
        what = f"size {old.width:g}×{old.height:g} → {new.width:g}×{new.height:g}"
    else:
        steps = ((new.x - old.x, "right", "left"), (new.y - old.y, "down", "up"))
        what = "moved " + " and ".join(f"{abs(by):g}px {more if by > 0 else less}" for by, more, less in steps if by)
    return Sight("layout", f"{names.label(trees.pr.tree, pr.element)}: {what}", "pr", [pr], [new])
