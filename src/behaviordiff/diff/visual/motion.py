"""Changes in what moves on a page, and in how far it scrolls by itself."""

from collections import defaultdict
from collections.abc import Iterator

from behaviordiff.diff.dom import names
from behaviordiff.diff.dom.stable import TreePair
from behaviordiff.diff.dom.tree import PSEUDOS, Node
from behaviordiff.diff.noise.hashes import same_files
from behaviordiff.diff.noise.words import excerpts
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import RACE_SAMPLES, Result, capped
from behaviordiff.diff.visual.change import VisualChange
from behaviordiff.diff.visual.element_values import ElementValues, pair_values
from behaviordiff.diff.visual.explanations import visible_place
from behaviordiff.model.findings.evidence import ElementChange, ValueChange
from behaviordiff.model.observations import Motion, Offset

SLACK_PIXELS = 40
"""A smaller difference in scrolling may come from the way in which a control was brought into view."""
MOVES, STANDS_STILL = "is animated", "stands still"

Change = tuple[str, str, str]
"""A rule, with what the base and the pull request do."""


def diff_motion(pair: SamplePair) -> Result:
    """Reports what starts or stops moving, is animated in another way, or scrolls by itself."""
    base, pr = pair.records(Motion)
    if (len(base), len(pr)) != (len(pair.base), len(pair.pr)) or len({_comparable(one) for one in (*base, *pr)}) == 1:
        return Result()
    trees, result = pair.all_trees, Result()
    groups: dict[Change, list[Node]] = defaultdict(list)
    for node, change in (*_animations(trees, base, pr, result), *_scrolling(trees, base, pr)):
        groups[change].append(node)
    tree = trees.pr.tree
    for (rule, before, after), nodes in groups.items():
        is_page = nodes[0].tag == "html"
        seen = ValueChange(subject="The page" if is_page else names.subject_of(tree, nodes), before=before, after=after)
        boxes = [] if is_page else [box for node in nodes[:50] if (box := visible_place(tree, node))]
        visible = VisualChange(rule, seen, "pr", nodes, boxes, before=before, after=after)
        result.findings.append(visible.finding(tree, pair.shots))
    if nodes := list(_redrawn(trees, base, pr)):
        redrawn = ElementChange(subject=names.subject_of(tree, nodes), change="repainted", several=len(nodes) > 1)
        result.findings.append(VisualChange("paint", redrawn, "pr", nodes, []).finding(tree, pair.shots))
    result.findings = capped(result.findings, "changes in motion")
    if result.findings:
        # Whether something was seen to move may depend on the moment at which we looked.
        result.samples_wanted = RACE_SAMPLES
    return result


def _comparable(motion: Motion) -> str:
    """Returns the record without its scroll extents, which differ on many pages on which nothing moves."""
    return repr((motion.animations, motion.canvases, [(at, one.left, one.top) for at, one in motion.offsets.items()]))


def _animations(trees: TreePair, base: list[Motion], pr: list[Motion], result: Result) -> Iterator[tuple[Node, Change]]:
    unstable = []
    for element in pair_values(trees, [one.animations for one in base], [one.animations for one in pr]):
        if not (element.base.shown and element.pr.shown) or _is_style_change(trees, element):
            continue
        moves = [{course is not None for course in side} for side in (element.before, element.after)]
        if len(moves[0]) > 1 or len(moves[1]) > 1:
            unstable.append(f"the animation of {names.label(trees.pr.tree, element.pr)}")
        elif moves[0] != moves[1]:
            before, after = (MOVES if True in side else STANDS_STILL for side in moves)
            yield element.pr, ("animation", before, after)
        elif len(set(element.before)) == len(set(element.after)) == 1:
            old, new = element.before[0], element.after[0]
            if old and new and not same_files(old, new):
                before, after = excerpts(f"{MOVES} {old}", f"{MOVES} {new}")
                yield element.pr, ("animation", before, after)
    result.set_aside("visual", unstable)


def _is_style_change(trees: TreePair, element: ElementValues[str]) -> bool:
    """Tells whether the style differ reports it already, as it does another duration or easing."""
    if element.base.flagged("t") != element.pr.flagged("t"):
        return True
    return any(
        trees.base.tree.style(element.base, part).get(name) != trees.pr.tree.style(element.pr, part).get(name)
        for part in ("style", *PSEUDOS)
        for name in ("animation-duration", "animation-timing-function")
    )


def _redrawn(trees: TreePair, base: list[Motion], pr: list[Motion]) -> Iterator[Node]:
    """Yields the canvases that steadily show another picture on each side."""
    for canvas in pair_values(trees, [one.canvases for one in base], [one.canvases for one in pr]):
        old, new = set(canvas.before), set(canvas.after)
        if len(old) == len(new) == 1 and old != new and None not in old | new:
            yield canvas.pr


def _scrolling(trees: TreePair, base: list[Motion], pr: list[Motion]) -> Iterator[tuple[Node, Change]]:
    by_itself = [all(one.scrolls_itself for one in side) for side in (base, pr)]
    if not any(by_itself):
        return
    for element in pair_values(trees, [one.offsets for one in base], [one.offsets for one in pr]):
        old, new = ([one or Offset() for one in side] for side in (element.before, element.after))
        if any(_distance(one, other) <= SLACK_PIXELS for one in old for other in new):
            continue
        # Where the content has another size, the same element is at another offset.
        extents = {one.extent for one in (*old, *new) if one.extent}
        one_stays = any(_distance(side[0], Offset()) == 0 for side in (old, new))
        if len(extents) == 1 or (one_stays and by_itself[0] != by_itself[1]):
            yield element.pr, ("scrolling", _describe_scrolling(old), _describe_scrolling(new))


def _distance(one: Offset, other: Offset) -> int:
    return max(abs(one.left - other.left), abs(one.top - other.top))


def _describe_scrolling(offsets: list[Offset]) -> str:
    if len({(one.left, one.top) for one in offsets}) > 1:
        return "keeps scrolling by itself"
    ways = [
        f"{abs(pixels)} px {way}" for pixels, way in ((offsets[0].top, "down"), (offsets[0].left, "across")) if pixels
    ]
    return f"scrolls {' and '.join(ways)}" if ways else "stays at its start"
