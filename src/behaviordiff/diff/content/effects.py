"""Changes in what a page has the browser do outside the document, such as a download or a copy."""

from collections import Counter

from behaviordiff.diff.noise.words import differs, excerpts, readable, stable_text, varies
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import NOISY_SAMPLES, Result, capped
from behaviordiff.model.findings.evidence import ValueChange
from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.observations import BrowserEffect, BrowserEffects

_SPACING = str.maketrans({"\n": " ⏎ ", "\r": " ␍ ", "\t": " ⇥ "})
"""In a file or on the clipboard these separate rows and cells, and so must not pass for a space."""


def diff_effects(pair: SamplePair) -> Result:
    """Compares the name and the content of each effect, paired by kind and order."""
    base, pr = ([_number_by_kind(record) for record in side] for side in pair.records(BrowserEffects))
    result, unstable = Result(), []
    for kind, number in sorted({key for effects in (*base, *pr) for key in effects} if base and pr else ()):
        old, new = ([one[kind, number] for one in side if (kind, number) in one] for side in (base, pr))
        if 0 < len(old) < len(base) or 0 < len(new) < len(pr):
            unstable.append(f"the {kind}")
            continue
        names = [stable_text([one.name for one in side]) if side else None for side in (old, new)]
        contents = [
            stable_text([one.content.translate(_SPACING) for one in side]) if side else None for side in (old, new)
        ]
        name = next(filter(None, reversed(names)), "")
        subject = f'{kind} "{readable(name)}"' if name else kind
        parts = [(subject, "", contents[0], contents[1])]
        if old and new:
            parts.append((kind, "name", names[0], names[1]))
        for what, part, before, after in parts:
            varying = varies(f"{before}{after}")
            if before is None or after is None or differs(before, after, pair.context.noise):
                result.findings.append(_finding(f"{kind} {number} {part}".strip(), what, part, before, after))
                if varying:
                    result.samples_wanted = NOISY_SAMPLES
            elif varying:
                unstable.append(f"the {part or 'content'} of the {what}")
    result.findings = capped(result.findings, "effects in the browser")
    result.set_aside("interaction", unstable)
    return result


def _number_by_kind(record: BrowserEffects) -> dict[tuple[str, int], BrowserEffect]:
    """Keys effects by their kind and their place among that kind. An exact repeat is dropped."""
    counts, numbered = Counter[str](), {}
    for effect in dict.fromkeys(record.effects):
        counts[effect.kind] += 1
        numbered[effect.kind, counts[effect.kind]] = effect
    return numbered


def _finding(key: str, subject: str, part: str, before: str | None, after: str | None) -> Finding:
    shown = excerpts(before or "", after or "")
    was, now = (None if raw is None else text for raw, text in zip((before, after), shown, strict=True))
    seen = ValueChange(subject=subject, property=part, before=was, after=now, quoted=bool(was or now))
    return Finding(category="interaction", kind="change", rule="effect", evidence=seen, key=key, before=was, after=now)
