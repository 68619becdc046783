"""Finds layout that is newly broken: sideways scrolling, controls out of reach, text that is cut off."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from behaviordiff.diff.dom import names
from behaviordiff.diff.dom.stable import StableTree, TreePair
from behaviordiff.diff.dom.tree import TEXT, Node, Tree
from behaviordiff.diff.visual.change import VisualChange
from behaviordiff.model.findings.evidence import ElementChange, ElementEvent
from behaviordiff.model.findings.finding import Kind
from behaviordiff.model.record import Side
from behaviordiff.model.sample import Sample

CONTROLS = frozenset(("a", "button", "input", "select", "textarea", "summary"))


def find_breakage(trees: TreePair, base: Sequence[Sample], pr: Sequence[Sample]) -> Iterator[VisualChange]:
    yield from _broken(trees, "pr", trees.pr, pr, trees.base, base)
    yield from _broken(trees, "base", trees.base, base, trees.pr, pr)


def _broken(
    trees: TreePair,
    side: Side,
    stable: StableTree,
    samples: Sequence[Sample],
    other: StableTree,
    others: Sequence[Sample],
) -> Iterator[VisualChange]:
    """Yields what is broken on one side only. If that side is the base, it is an improvement."""
    tree, partner, new = stable.tree, trees.matching.partner, side == "pr"

    def change(rule: str, nodes: list[Node], seen: ElementChange, serious: bool = True) -> VisualChange:
        kind: Kind = ("regression" if new else "improvement") if serious else "change"
        return VisualChange(rule, seen, side, nodes, [box for node in nodes if (box := node.seen)], kind=kind)

    def evidence(nodes: list[Node], event: ElementEvent, other: str = "") -> ElementChange:
        return ElementChange(
            subject=names.subject_of(tree, nodes),
            change=event,
            reverse=not new,
            several=len(nodes) > 1,
            first=names.label(tree, nodes[0]) if len(nodes) > 1 else "",
            other=other,
        )

    if min(map(_overflow, samples)) > 1 >= max(map(_overflow, others)):
        culprit = _first_overflowing(tree)
        distance = f"{_overflow(samples[0])}px" if new else ""
        seen = ElementChange(subject=names.label(tree, culprit), change="overflows", reverse=not new, distance=distance)
        yield change("sideways", [culprit], seen)

    focusable = {
        stable.element(0, stop.element) for stop in (samples[0].walk.stops if samples[0].walk else []) if stop.visible
    }
    covered: dict[Node, list[Node]] = defaultdict(list)
    offscreen, clipped, locked = [], [], []
    for node in tree.nodes:
        if not (twin := partner.get(node)) or not node.shown or not twin.shown:
            continue
        unstable = node.unstable | twin.unstable
        if "cover" in node.facts and "cover" not in twin.facts and "flag:cover" not in unstable:
            covered[tree.elements[int(node.facts["cover"])]].append(node)
        if node.flagged("l") and twin.flagged("s") and not {"flag:l", "flag:s"} & unstable:
            locked.append(node)
        if node.tag == TEXT and node.flagged("k") and not (twin.flagged("k") or twin.flagged("x") or unstable):
            clipped.append(node.element)
        # A link that comes on screen when it gets the focus is off it by design.
        if (
            node.tag in CONTROLS
            and node not in focusable
            and _off_screen(tree, node)
            and not _off_screen(other.tree, twin)
        ) and not any(mark.startswith("style:") for above in node.lineage() for mark in above.unstable):
            offscreen.append(node)
    for cover, nodes in covered.items():
        # Covering the page is what a dialog is for.
        dialog = any(
            names.role(near).endswith("dialog") for near in [*cover.lineage(), *tree.subtree(cover.parent or cover, 30)]
        )
        if cover.holds(nodes[0]):
            seen = evidence(nodes, "unclickable")
        else:
            seen = evidence(nodes, "covered-by", names.label(tree, cover))
        yield change("covered", [*nodes, cover], seen, serious=not dialog)
    for node in locked:
        # A dialog holds the page still on purpose.
        dialog = not node.parent and any(one.shown and names.role(one).endswith("dialog") for one in tree.elements)
        subject = names.label(tree, node) if node.parent else "The page"
        yield change("locked", [node], ElementChange(subject=subject, change="locked", reverse=not new), not dialog)
    if offscreen:
        yield change("offscreen", offscreen, evidence(offscreen, "offscreen"))
    if clipped:
        yield change("clipped", clipped, evidence(list(dict.fromkeys(clipped)), "clipped"))


def _overflow(sample: Sample) -> int:
    """Returns by how many pixels the page is wider than the window."""
    return sample.snapshot.scroll_width - sample.snapshot.viewport_width if sample.snapshot else 0


def _first_overflowing(tree: Tree) -> Node:
    edge = tree.snapshot.viewport_width + 1
    beyond = (node for node in tree.nodes if (box := node.seen) and not box.empty and box.right > edge)
    return next(beyond, tree.root).element


def _off_screen(tree: Tree, node: Node) -> bool:
    box = node.box
    if not box or box.empty or node.flagged("o"):
        return False
    return box.right <= 0 or box.bottom <= 0 or box.x >= tree.snapshot.scroll_width
