"""Compares the text that shows only while a page is scrolled."""

import re
from collections import Counter

from behaviordiff.diff.noise.words import excerpts, readable
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import NOISY_SAMPLES, Result
from behaviordiff.model.findings.evidence import ValueChange
from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.observations import PassingText

MAX_DETAILS = 10


def diff_passing_text(pair: SamplePair) -> Result:
    """Finds the lines that only one side shows while it is scrolled."""
    base, pr = pair.records(PassingText)
    if not (base and pr and any(one.lines != base[0].lines for one in base + pr)):
        return Result()
    canonical = pair.context.noise.canonical
    old, new = (
        Counter(line for one in side for line in dict.fromkeys(map(canonical, one.lines))) for side in (base, pr)
    )
    # A figure that counts up is caught at other values each time, so none of its like is trusted.
    flighty = {_shape(line) for own, side in ((old, base), (new, pr)) for line in own if own[line] < len(side)}
    # What stays on the other side's page is compared there.
    trees = (pair.trees.base.tree, pair.trees.pr.tree) if pair.trees else ()
    staying = {canonical(node.text) for tree in trees for node in tree.nodes}
    gone, came = (
        [line for line in own if line not in other and line not in staying and _shape(line) not in flighty]
        for own, other in ((old, new), (new, old))
    )
    result = Result(samples_wanted=NOISY_SAMPLES if (gone or came) and flighty else 0)
    result.set_aside("dom", [f'text while scrolling: "{readable(shape)}"' for shape in sorted(flighty)])
    if gone or came:
        shown = excerpts("".join(gone[:1]), "".join(came[:1]))
        before, after = (text or None for text in shown)
        seen = ValueChange(subject="Text that shows while scrolling", before=before, after=after, quoted=True)
        details = [
            f"{side}: {readable(line, 200)}"
            for side, lines in (("base", gone), ("pr", came))
            for line in lines[1:MAX_DETAILS]
        ]
        count = max(len(gone), len(came))
        result.findings = [
            Finding(
                category="dom",
                kind="change",
                rule="scrolled-text",
                evidence=seen,
                key=f"{before} → {after}",
                count=count,
                details=details,
            )
        ]
    return result


def _shape(line: str) -> str:
    return re.sub(r"\S*\d\S*", "…", line)
