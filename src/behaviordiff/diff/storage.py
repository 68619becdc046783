"""Changes in what a page keeps in cookies and web storage."""

from collections.abc import Sequence

from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.noise.words import differs, excerpts, readable, stable_text
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import Result, capped
from behaviordiff.model.evidence import ValueChange
from behaviordiff.model.finding import Finding
from behaviordiff.model.storage import Stored


def diff_page_storage(pair: SamplePair) -> Result:
    return diff_storage(*pair.records(Stored), pair.context.noise)


def diff_storage(base: Sequence[Stored], pr: Sequence[Stored], noise: BuildNoise) -> Result:
    """One finding for each cookie or key. It names the first field that differs."""
    result, findings, unstable = Result(), dict[str, Finding](), []
    old, new = (
        [{noise.canonical(name): text for name, text in one.values.items()} for one in side] for side in (base, pr)
    )
    for name in sorted({name for values in (*old, *new) for name in values} if old and new else ()):
        sides = [[values[name] for values in side if name in values] for side in (old, new)]
        if any(0 < len(found) < len(side) for found, side in zip(sides, (old, new), strict=True)):
            unstable.append(readable(name))
            continue
        before, after = (stable_text(found) if found else None for found in sides)
        if before is None or after is None or differs(before, after, noise):
            shown = excerpts(before or "", after or "")
            was, now = (None if raw is None else text for raw, text in zip((before, after), shown, strict=True))
            seen = ValueChange(subject=readable(name), before=was, after=now, quoted=True)
            key = name.partition(".")[0]
            found = Finding(
                category="dom", kind="change", rule="storage", evidence=seen, key=key, before=was, after=now
            )
            findings.setdefault(key, found)
    result.findings = capped(list(findings.values()), "changes to storage")
    result.set_aside("dom", unstable)
    return result
