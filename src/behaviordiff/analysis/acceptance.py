"""Marks the findings that a reviewer has accepted, and works out what still blocks."""

import hashlib
from typing import TypeVar

from behaviordiff.analysis.causes.verdict import gate
from behaviordiff.model.findings.finding import Finding, Remark
from behaviordiff.model.findings.review import Acceptance, Accepted
from behaviordiff.model.report import Report

Seen = TypeVar("Seen", Finding, Remark)


def choose_findings(report: Report, ids: list[str]) -> list[Finding | Remark]:
    """Return what a command accepts. The id that heads an entry stands for that entry, and no id for everything."""
    if not ids:
        return [*report.findings, *(remark for remark in report.gaps if remark.hidden_by)]
    wanted = set(ids)
    for cause in report.causes:
        if cause.findings and cause.findings[0] in ids:
            wanted |= {*cause.findings, *cause.effects}
    return [finding for finding in report.findings if finding.id in wanted]


def make_marks(chosen: list[Finding | Remark]) -> dict[str, float]:
    """Return what an acceptance stores: the hash of each finding, with the size of its metric."""
    return {_hash_finding(seen): _measure_delta(seen) for seen in chosen}


def apply_acceptances(report: Report, acceptances: list[Acceptance]) -> Report:
    """Mark what these accept, and gate again. The report's own marks are dropped, as the build could forge them."""

    def mark_accepted(seen: Seen) -> Seen:
        mark, size = _hash_finding(seen), _measure_delta(seen)
        # A figure that comes out a little higher is the same one. One that has grown by its threshold is not.
        leeway = (seen.metric.threshold or 0) if isinstance(seen, Finding) and seen.metric else 0
        found = next((one for one in acceptances if mark in one.marks and size <= one.marks[mark] + leeway), None)
        return seen.model_copy(update={"accepted": found and Accepted(by=found.by, commit=found.commit)})

    findings = [mark_accepted(one) for one in report.findings]
    remarks = [mark_accepted(one) for one in report.not_compared]
    if (findings, remarks) == (report.findings, report.not_compared):
        return report
    return gate(report.model_copy(update={"findings": findings, "not_compared": remarks}))


def _hash_finding(seen: Finding | Remark) -> str:
    parts = (seen.page, seen.flow, seen.text) if isinstance(seen, Remark) else (seen.id, seen.fingerprint)
    # A bundle's id holds its size in kB, which an unrelated push may tip over.
    if isinstance(seen, Finding) and seen.metric:
        parts = (seen.page, seen.kind, seen.metric.name)
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _measure_delta(seen: Finding | Remark) -> float:
    return round(abs(seen.metric.delta), 4) if isinstance(seen, Finding) and seen.metric else 0
