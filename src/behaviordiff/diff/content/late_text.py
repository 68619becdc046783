"""Compares the text that a long timer brings to the page, or takes from it."""

from collections import Counter

from behaviordiff.diff.keys import key_of
from behaviordiff.diff.noise.presence import stable_names
from behaviordiff.diff.noise.words import readable
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import Result
from behaviordiff.model.findings.evidence import ElementChange
from behaviordiff.model.findings.finding import Finding


def diff_late_text(pair: SamplePair) -> Result:
    """Finds the lines that a long timer shows or hides every time on one side, and never on the other."""
    base, pr, noise = pair.base, pair.pr, pair.context.noise
    lines = [[{noise.canonical(line) for line in sample.late_text} for sample in side] for side in (base, pr)]
    names = stable_names(*lines)
    old, new = (Counter(name for sample in side for name in {names[line] for line in sample}) for side in lines)
    result = Result()
    for reverse, own, other, samples in ((False, new, old, pr), (True, old, new, base)):
        only = sorted(name for name, count in own.items() if count == len(samples) and name not in other)
        # A line that gives way to another is one change. One that differed at load is reported as that.
        shown = [name[1:] for name in only if name[0] == "+"]
        rivals = [name for name in other if name[0] == "-" and name not in own]
        if found := shown or [name[1:] for name in only if not rivals]:
            seen = ElementChange(
                subject=readable(found[0]),
                change="shown-late" if shown else "hidden-late",
                reverse=reverse,
                several=len(found) > 1,
            )
            rule = "added" if bool(shown) != reverse else "removed"
            details = [readable(line, 200) for line in found[1:]]
            result.findings.append(
                Finding(category="dom", kind="change", rule=rule, evidence=seen, key=key_of(seen), details=details)
            )
    return result
