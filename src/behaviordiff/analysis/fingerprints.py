"""Hashes what each finding saw, so that a later run can tell the same difference from another under the same id."""

import hashlib
import re
from functools import lru_cache
from typing import Any

from behaviordiff.diff.visual.pixels import Pictures, decode
from behaviordiff.model.findings.finding import Finding

_SECRET_DIGEST = re.compile(r"(?<=\[hidden):\w*")
_AROUND: dict[str, Any] = {"links": True, "place": {"heading"}}
"""The parts of the evidence that an unrelated edit can change."""


def with_fingerprints(findings: list[Finding], pictures: Pictures) -> list[Finding]:
    """Gives each finding a hash of what it saw.

    A differ may have put in `fingerprint` what the finding's other fields cut short.
    """
    picture = lru_cache(maxsize=4)(lambda path: decode(pictures(path)))

    def fingerprint(finding: Finding) -> str:
        digest = hashlib.sha256(without_digests(repr(_list_stable_values(finding))).encode())
        # Nothing but the pixels says what a repainted element now shows.
        for shots in finding.shots if finding.rule == "paint" else []:
            for box in finding.regions:
                if shots.pr and (box.side, box.viewport) == ("pr", shots.viewport):
                    digest.update(picture(shots.pr)[box.y : box.y + box.height, box.x : box.x + box.width].tobytes())
        return digest.hexdigest()[:16]

    return [finding.model_copy(update={"fingerprint": fingerprint(finding)}) for finding in findings]


def without_digests(text: str) -> str:
    """Removes the digests of secrets, which are made with a new key in each run."""
    return _SECRET_DIGEST.sub("", text)


def _list_stable_values(finding: Finding) -> list[object]:
    """Lists the parts of a finding that stay the same from run to run for the same difference."""
    # A figure differs in every run, and a message's key is its text less what does.
    if finding.metric or finding.category == "console":
        return []
    values: list[object] = [finding.fingerprint, finding.count]
    # A violation's two sides are counts over the whole page.
    if finding.category != "a11y":
        values += [finding.before, finding.after]
    if finding.evidence:
        values.append(finding.evidence.model_dump(exclude=_AROUND | {"seen": _AROUND}, exclude_defaults=True))
    if finding.witness:
        return [*values, finding.witness.base, finding.witness.pr]
    # Elsewhere the details list elements by their place, or say how often something was seen.
    has_values = finding.category == "network" or (finding.category == "dom" and not finding.element)
    return [*values, sorted(finding.viewports), finding.details if has_values else []]
