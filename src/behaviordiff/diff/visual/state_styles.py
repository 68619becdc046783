"""Changes in how elements look on hover, while pressed, with the focus, and once long timers have fired.

Only rules that a script may have made count. A changed rule in a style sheet's file is left to following, which finds
the element and hovers over it.
"""

from collections import defaultdict
from collections.abc import Iterator

from behaviordiff.diff.content.late_text import diff_late_text
from behaviordiff.diff.dom import names
from behaviordiff.diff.dom.classes import is_inert
from behaviordiff.diff.dom.edits import find_edits
from behaviordiff.diff.dom.stable import TreePair
from behaviordiff.diff.noise.hashes import same_but_for_hashes, same_files
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import Result, capped
from behaviordiff.diff.visual.change import VisualChange
from behaviordiff.diff.visual.element_values import ElementValues, pair_values
from behaviordiff.diff.visual.explanations import MAX_PROPERTIES, visible_place
from behaviordiff.diff.visual.styles import PropertyChange, StyleChange
from behaviordiff.model.findings.evidence import Restyling, StyleValue
from behaviordiff.model.observations import StateStyle, StateStyles

UNCHANGED = "unchanged"
"""Stands for the value of a property that the state leaves as it is."""


def diff_state_styles(pair: SamplePair) -> Result:
    base, pr = ([one.styles for one in side if one.styles is not None] for side in pair.records(StateStyles))
    if (len(base), len(pr)) != (len(pair.base), len(pair.pr)):
        return Result()
    states = {style.state for styles in (*base, *pr) for style in styles if style.by_script}
    if pair.base[0].walk != pair.pr[0].walk:
        # The keyboard walk tells of a focus indicator that came or went.
        states = {state for state in states if not state.endswith("on focus")}
    return _diff_styles(pair, base, pr, states)


def diff_late_styles(pair: SamplePair) -> Result:
    """Where the late text differs, that tells of the change."""
    if diff_late_text(pair).findings:
        return Result()
    base, pr = ([sample.late_styles for sample in side] for side in (pair.base, pair.pr))
    return _diff_styles(pair, base, pr, {style.state for styles in (*base, *pr) for style in styles})


def _diff_styles(
    pair: SamplePair, base: list[list[StateStyle]], pr: list[list[StateStyle]], states: set[str]
) -> Result:
    if not states or all(one == base[0] for one in (*base, *pr)):
        return Result()
    trees = pair.all_trees
    reclassed = {edit.pr for edit in find_edits(trees) if edit.rule == "class" and not is_inert(trees, edit)}
    groups: dict[tuple[str, tuple[StyleValue, ...]], list[StyleChange]] = defaultdict(list)
    for state in sorted(states):
        old, new = (
            [{one.element: one for one in styles if one.state == state} for styles in side] for side in (base, pr)
        )
        for element in pair_values(trees, old, new):
            by_script = any(one and one.by_script for one in (*element.before, *element.after))
            if by_script and element.pr not in reclassed and (changes := tuple(_changes(trees, element))):
                change = StyleChange(element.base, element.pr, changes)
                groups[state, change.values].append(change)
    tree, findings = trees.pr.tree, []
    for (state, values), group in groups.items():
        nodes = [change.pr for change in group]
        seen = Restyling(
            subject=f"{names.subject_of(tree, nodes)} {state}",
            properties=values[:MAX_PROPERTIES],
            more=len(values[MAX_PROPERTIES:]),
        )
        boxes = [box for node in nodes[:50] if (box := visible_place(tree, node))]
        findings.append(VisualChange("state-style", seen, "pr", nodes, boxes).finding(tree, pair.shots))
    return Result(capped(findings, "changed styles of states"))


def _changes(trees: TreePair, element: ElementValues[StateStyle]) -> Iterator[PropertyChange]:
    old, new = ([one.values if one else {} for one in side] for side in (element.before, element.after))
    for name in sorted(old[0].keys() | new[0].keys()):
        sides = [{trees.noise.canonical(values.get(name, UNCHANGED)) for values in side} for side in (old, new)]
        if any(len(side) > 1 for side in sides):
            continue
        before, after = (side.pop() for side in sides)
        renamed = name in ("font-family", "animation-name") and same_but_for_hashes(before, after)
        if not same_files(before, after) and not renamed:
            yield name, before, after
