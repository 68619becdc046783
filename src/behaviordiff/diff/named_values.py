"""Compares values that go by a name, such as cookies and headers."""

from collections.abc import Mapping, Sequence

from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.noise.words import differs, excerpts, readable, stable_text, varies
from behaviordiff.diff.result import NOISY_SAMPLES, Result, capped
from behaviordiff.model.findings.evidence import ValueChange
from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.signals import Category

Samples = Sequence[Mapping[str, str]]


def diff_named_values(base: Samples, pr: Samples, noise: BuildNoise, category: Category, rule: str) -> Result:
    """Compares values by their names. Names that agree up to their first dot get one finding."""
    result, findings, unstable = Result(), dict[str, Finding](), []
    old, new = ([{noise.canonical(name): text for name, text in one.items()} for one in side] for side in (base, pr))
    for name in sorted({name for values in (*old, *new) for name in values} if old and new else ()):
        sides = [[values[name] for values in side if name in values] for side in (old, new)]
        if any(0 < len(found) < len(side) for found, side in zip(sides, (old, new), strict=True)):
            unstable.append(readable(name))
            continue
        before, after = (stable_text(found) if found else None for found in sides)
        varying = varies(f"{before}{after}")
        if before is None or after is None or differs(before, after, noise):
            shown = excerpts(before or "", after or "")
            was, now = (None if raw is None else text for raw, text in zip((before, after), shown, strict=True))
            seen = ValueChange(subject=readable(name), before=was, after=now, quoted=True)
            key = name.partition(".")[0]
            found = Finding(category=category, kind="change", rule=rule, evidence=seen, key=key, before=was, after=now)
            # A value that gives way to fields, or fields to a value, is told by the one that is there now.
            if key not in findings or (findings[key].after is None and now is not None):
                findings[key] = found
            result.samples_wanted = max(result.samples_wanted, NOISY_SAMPLES if varying else 0)
        elif varying:
            unstable.append(readable(name))
    result.findings = capped(list(findings.values()), f"changes to {rule} values")
    result.set_aside(category, unstable)
    return result
