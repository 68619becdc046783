"""Collects the differs' results, with what several viewports show as one entry."""

import hashlib
from collections import Counter
from typing import Literal, get_args

from behaviordiff.analysis.fingerprints import without_digests
from behaviordiff.diff.result import Result
from behaviordiff.diff.titles import title_of
from behaviordiff.model.findings.finding import Finding, Remark

Lists = Literal["unstable", "not_compared", "doubts", "notes"]


class FindingSet:
    """The findings and remarks of a run. It gives each finding its id and its title."""

    def __init__(self) -> None:
        self._findings: dict[str, Finding] = {}
        self._remarks: dict[Lists, dict[tuple[object, ...], Remark]] = {kind: {} for kind in get_args(Lists)}

    def add(self, result: Result, page: str, viewport: str = "") -> None:
        """Adds a differ's result for a page, or for a module, which has no viewport."""
        repeats: Counter[tuple[object, ...]] = Counter()
        for finding in result.findings:
            finding = finding.model_copy(update={"key": without_digests(finding.key)})
            # Users keep ids, so this must hash as it did in release 1. The title is no part of it.
            identity = (page, finding.flow, finding.step, finding.category, finding.kind, finding.rule, finding.key)
            repeats[identity] += 1
            name = hashlib.sha256(repr((identity, repeats[identity])).encode()).hexdigest()[:12]
            known = self._findings.get(name)
            self._findings[name] = (
                _merge_viewports(known, finding, viewport)
                if known
                else finding.model_copy(
                    update={
                        "id": name,
                        "title": title_of(finding),
                        "page": page,
                        "viewports": [viewport] if viewport else [],
                    }
                )
            )
        for kind, remarks in self._remarks.items():
            for remark in getattr(result, kind):
                key = (page, remark.flow, remark.category, remark.text)
                viewports = remarks[key].viewports if key in remarks else []
                remarks[key] = remark.model_copy(
                    update={"page": page, "viewports": list(dict.fromkeys(filter(None, [*viewports, viewport])))}
                )

    def findings(self) -> list[Finding]:
        return list(self._findings.values())

    def remarks(self, kind: Lists) -> list[Remark]:
        return list(self._remarks[kind].values())


def _merge_viewports(known: Finding, again: Finding, viewport: str) -> Finding:
    """Joins the same finding from two viewports."""
    filmed = {video.viewport for video in known.videos}
    return known.model_copy(
        update={
            "viewports": list(dict.fromkeys([*known.viewports, viewport])),
            "subjects": list(dict.fromkeys([*known.subjects, *again.subjects])),
            "regions": [*known.regions, *again.regions],
            "counterparts": [*known.counterparts, *again.counterparts],
            "shots": [*known.shots, *again.shots],
            # Two explorations of one page may come upon the same difference.
            "videos": [*known.videos, *(video for video in again.videos if video.viewport not in filmed)],
        }
    )
