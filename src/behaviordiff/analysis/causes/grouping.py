"""Gathers findings into the entries that a reviewer reads: one for each change, with its effects."""

from collections import defaultdict

from behaviordiff.analysis.causes.audience import AUDIENCES
from behaviordiff.analysis.causes.links import CauseLink, Identity, chain, identity
from behaviordiff.analysis.causes.risk import gravity, rank, risk
from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.report import Cause, Consequence


def find_causes(findings: list[Finding], links: dict[str, CauseLink]) -> list[Cause]:
    """Groups the findings into causes, the riskiest first. Every finding stands in exactly one."""
    families: dict[Identity, list[Finding]] = defaultdict(list)
    for finding in findings:
        families[identity(chain(finding, links)[-1])].append(finding)
    return [_make_cause(family, links) for family in sorted(families.values(), key=_place)]


def _place(family: list[Finding]) -> tuple[tuple[int, int], bool, int, int]:
    worst, is_remainder, category = min(map(rank, family))
    return worst, is_remainder, category, -len({finding.page for finding in family})


def _make_cause(family: list[Finding], links: dict[str, CauseLink]) -> Cause:
    """Makes one entry of a change and of the findings that follow from it."""
    changes: dict[tuple[bool, Identity], list[Finding]] = defaultdict(list)
    for finding in sorted(family, key=lambda finding: (len(chain(finding, links)), -_size(finding))):
        link = links.get(finding.id)
        edit = link.cause if link and link.same_edit else finding
        changes[edit.id in links, identity(edit)].append(finding)
    own, *effects = changes.values()
    worst = min(family, key=gravity)
    widest = min([*own, *family], key=lambda finding: AUDIENCES.index(finding.audience))
    # A cause that only probably reaches users keeps its own words, which say so.
    speaker = own[0] if own[0].audience == "unknown" and widest not in own else widest
    return Cause(
        title=own[0].title,
        findings=[finding.id for finding in own],
        effects=[finding.id for effect in effects for finding in effect],
        consequences=[_make_consequence(effect, links) for effect in effects],
        kind=worst.kind,
        risk=risk(worst),
        audience=speaker.audience,
        audience_reason=speaker.audience_reason,
    )


def _make_consequence(findings: list[Finding], links: dict[str, CauseLink]) -> Consequence:
    link = links[findings[0].id]
    return Consequence(
        title=findings[0].title,
        findings=[finding.id for finding in findings],
        evidence=link.evidence,
        probable=link.probable,
    )


def _size(finding: Finding) -> float:
    """Where a metric moved on several pages, the largest move gives the title."""
    return abs(finding.metric.delta) if finding.metric else 0
