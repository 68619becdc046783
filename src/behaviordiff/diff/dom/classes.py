"""Tells the class edits that change a style from those that only spell it in another way."""

from behaviordiff.diff.dom import names
from behaviordiff.diff.dom.edits import Edit
from behaviordiff.diff.dom.stable import TreePair
from behaviordiff.diff.dom.tree import PSEUDOS, Tree
from behaviordiff.diff.noise.words import readable
from behaviordiff.model.findings.finding import Remark

ALL, DORMANT = 0, 1
MAX_NODES = 300
MAX_EXAMPLES = 3


def is_inert(trees: TreePair, edit: Edit) -> bool:
    """Tells whether a class edit changes no style.

    Computed styles decide where they were read. For other elements and other states, the rules do.
    """
    if edit.rule != "class":
        return False
    base, pr = trees.base.tree, trees.pr.tree
    knows_rules = base.snapshot.classes is not None and pr.snapshot.classes is not None
    if not edit.node.shown or not pr.style(edit.node):
        same_look = edit.base is not None and edit.base.shown == edit.node.shown
        return (
            knows_rules
            and same_look
            and _sum_rule_checksums(base, edit.before, ALL) == _sum_rule_checksums(pr, edit.after, ALL)
        )
    if knows_rules and _sum_rule_checksums(base, edit.before, DORMANT) != _sum_rule_checksums(pr, edit.after, DORMANT):
        return False
    # The element, its content and what follows it. One whose own classes changed answers for itself.
    for node in pr.nodes[edit.node.place : edit.node.place + min(edit.node.size + 1, MAX_NODES)]:
        twin = trees.matching.partner.get(node)
        if not twin or (node is not edit.node and twin.attributes.get("class") != node.attributes.get("class")):
            continue
        if any(pr.style(node, part) != base.style(twin, part) for part in ("style", *PSEUDOS)):
            return False
    return True


def describe_inert_edits(trees: TreePair, edits: list[Edit]) -> Remark:
    """Returns the note that names the class edits which change no style."""
    subject = names.subject_of(trees.pr.tree, [edit.node for edit in edits])
    changes = list(
        dict.fromkeys(" → ".join(readable(one or "none", 40) for one in (edit.before, edit.after)) for edit in edits)
    )
    more = f"; and {len(changes) - MAX_EXAMPLES} more" if len(changes) > MAX_EXAMPLES else ""
    return Remark(
        text=f"Classes changed on {subject}, with no effect on style: {'; '.join(changes[:MAX_EXAMPLES])}{more}."
    )


def _sum_rule_checksums(tree: Tree, classes: str | None, part: int) -> int:
    sums = tree.unhashed_classes
    return sum(sums[name][part] for name in (classes or "").split() if name in sums)
