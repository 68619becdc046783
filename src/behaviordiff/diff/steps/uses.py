"""Says what a step did that one side took alone, and where its control is."""

import re
from collections.abc import Sequence
from itertools import pairwise

from behaviordiff.diff.dom import names
from behaviordiff.diff.dom.tree import Node, Tree
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.steps.signals import Difference
from behaviordiff.diff.steps.step import diff_step
from behaviordiff.diff.steps.trace import path_of
from behaviordiff.model.findings.evidence import ElementChange, PageChange, Restyling
from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.steps.trace import Step

MAX_EFFECTS = 3
_SELECTOR_STEP = re.compile(r"(?:#(?P<id>.+)|(?P<tag>[^:]+)(?::nth-of-type\((?P<nth>\d+)\))?)")
_VERBS = {"added": "shows", "removed": "takes away"}


def reports_arrival(finding: Finding) -> bool:
    """Whether the finding says that a page is new, or that an element came or went."""
    if isinstance(seen := finding.evidence, ElementChange):
        return seen.change in ("added", "removed", "wrapped", "unwrapped", "shown")
    if isinstance(seen, Restyling):
        return seen.now is not None
    return isinstance(seen, PageChange) and seen.change == "new"


def list_effects(before: Step, after: Step, noise: BuildNoise) -> list[str]:
    """Returns in words the main things that one side's step did, such as `shows text "Saved"`."""
    if after.url and path_of(after) != path_of(before):
        return [f"leads to {after.url}"]
    # These are what the earlier step set off, and no part of the page's state.
    records = {name: {} if name in ("effects", "streams") else record for name, record in before.records.items()}
    state = before.model_copy(update={"messages": [], "requests": [], "records": records, "reach": {}})
    differences = [one for one in diff_step([state], [after], noise, set()).found if not _is_a_given(one)]
    # What a visitor can read says more than an attribute does.
    differences.sort(key=lambda one: one.finding.rule == "attribute")
    return list(dict.fromkeys(map(_describe_effect, differences)))[:MAX_EFFECTS]


def _is_a_given(difference: Difference) -> bool:
    """Whether it is only what any use of a control brings: the focus, the typed value or the tick."""
    finding = difference.finding
    is_state = finding.rule == "value" or not {"attribute::value", "attribute::checked"}.isdisjoint(finding.subjects)
    return finding.rule == "focus" or is_state


def _describe_effect(difference: Difference) -> str:
    seen = difference.finding.evidence
    if isinstance(seen, ElementChange) and seen.change in _VERBS:
        return f"{_VERBS[seen.change]} {seen.subject}" + (f", first {seen.first}" if seen.first else "")
    return difference.pr


def list_holders(steps: Sequence[Step]) -> list[str]:
    """Returns the paths of the controls that one side used alone, each with those around it. The last comes first."""
    paths: list[str] = []
    for before, step in reversed(list(pairwise(steps))):
        if step.control and before.snapshot and (node := _select(Tree(before.snapshot), step.control.selector)):
            paths += [names.selector(above, whole=True) for above in node.lineage()]
    return list(dict.fromkeys(paths))


def _select(tree: Tree, selector: str) -> Node | None:
    """Finds the element for a selector as capture/actions/js/controls.js writes them."""
    node: Node | None = None
    for part in filter(None, map(_SELECTOR_STEP.fullmatch, re.split(r" > | ", selector))):
        if part["id"]:
            node = tree.ids.get(part["id"])
        else:
            alike = [one for one in (node.children if node else tree.elements) if one.tag == part["tag"]]
            node = next(iter(alike[int(part["nth"] or 1) - 1 :]), None)
        if not node:
            break
    return node
