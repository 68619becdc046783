"""Text that a long timer brings to the page."""

from collections import Counter
from collections.abc import Sequence

from behaviordiff.diff.buildnoise import BuildNoise
from behaviordiff.diff.presence import steady_names
from behaviordiff.diff.result import Result
from behaviordiff.diff.words import readable
from behaviordiff.model.finding import Finding
from behaviordiff.model.sample import Sample


def diff_late_text(base: Sequence[Sample], pr: Sequence[Sample], noise: BuildNoise) -> Result:
    lines = [[{noise.canonical(line) for line in sample.late_text} for sample in side] for side in (base, pr)]
    names = steady_names(*lines)
    old, new = (Counter(name for sample in side for name in {names[line] for line in sample}) for side in lines)
    result = Result()
    for rule, own, other, samples in (("added", new, old, pr), ("removed", old, new, base)):
        if found := sorted(name for name, count in own.items() if count == len(samples) and name not in other):
            state = "now shows" if rule == "added" else "no longer shows"
            title = f'text "{readable(found[0])}"{" and more" * (len(found) > 1)} {state} a few seconds after the load'
            details = [readable(line, 200) for line in found[1:]]
            result.findings.append(
                Finding(category="dom", kind="change", rule=rule, title=title, key=title, details=details)
            )
    return result
