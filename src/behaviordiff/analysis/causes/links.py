"""Applies the rules that tie findings together, and follows the links that they make."""

from collections import defaultdict
from dataclasses import dataclass

from behaviordiff.analysis.causes.rules import (
    AFTER_NEW_FEATURE,
    FOUND_TWICE,
    RULES,
    SAME_LINES,
    LinkRule,
    directness,
    is_fault,
)
from behaviordiff.model.findings.finding import Finding

Identity = tuple[str, str, str, str, str | None]


@dataclass(frozen=True)
class CauseLink:
    """The finding that explains another, and why it is taken to."""

    cause: Finding
    evidence: str
    same_edit: bool = False
    """The finding is its cause, seen by another differ."""
    probable: bool = False


def find_links(findings: list[Finding]) -> dict[str, CauseLink]:
    """Map the id of each finding that another explains to that other. The links form no loop."""
    groups: dict[tuple[str | None, ...], list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[finding.page, finding.flow, *(finding.witness.steps if finding.witness else [])].append(finding)
    links: dict[str, CauseLink] = {}
    for group in groups.values():
        for rule in RULES:
            _apply(rule, group, links)
    _apply(FOUND_TWICE, findings, links)
    _apply(AFTER_NEW_FEATURE, findings, links)
    _apply(SAME_LINES, sorted(findings, key=directness), links)
    return _without_coincidences(findings, links)


def identity(finding: Finding) -> Identity:
    """Equal for the same change on any page."""
    return finding.category, finding.rule, finding.kind, finding.key, finding.flow


def chain(finding: Finding, links: dict[str, CauseLink]) -> list[Finding]:
    """The finding, its cause, the cause of that, and so on."""
    found = [finding]
    while link := links.get(found[-1].id):
        found.append(link.cause)
    return found


def without_false_improvements(findings: list[Finding], links: dict[str, CauseLink]) -> list[Finding]:
    """What got better only because a fault took something away has merely changed."""
    return [
        one.model_copy(update={"kind": "change"}) if one.kind == "improvement" and _after_a_fault(one, links) else one
        for one in findings
    ]


def _after_a_fault(finding: Finding, links: dict[str, CauseLink]) -> bool:
    return is_fault(chain(finding, links)[-1])


def _apply(rule: LinkRule, group: list[Finding], links: dict[str, CauseLink]) -> None:
    causes = [one for one in group if rule.cause(one) and (not rule.after_a_fault or _after_a_fault(one, links))]
    for effect in group:
        if effect.id in links or not rule.effect(effect):
            continue
        suspects = [
            cause
            for cause in causes
            if rule.holds(cause, effect)
            and _share_viewport(cause, effect)
            and all(earlier is not effect for earlier in chain(cause, links))
        ]
        # Naming one of several unrelated suspects would be a guess.
        if suspects and (rule.same_edit or len({chain(cause, links)[-1].id for cause in suspects}) == 1):
            nearest = max(suspects, key=lambda cause: len(chain(cause, links)))
            links[effect.id] = CauseLink(nearest, rule.evidence, rule.same_edit, rule.probable)


def _without_coincidences(findings: list[Finding], links: dict[str, CauseLink]) -> dict[str, CauseLink]:
    """A change that also shows on a page without its supposed cause does not follow from it."""
    explanations: dict[Identity, set[Identity | None]] = defaultdict(set)
    for finding in findings:
        link = links.get(finding.id)
        explanations[identity(finding)].add(identity(link.cause) if link else None)
    return {
        finding.id: link
        for finding in findings
        # A metric has the same key on every page, whatever moved it there.
        if (link := links.get(finding.id))
        and (link.same_edit or finding.metric or len(explanations[identity(finding)]) == 1)
    }


def _share_viewport(cause: Finding, effect: Finding) -> bool:
    # Timing and sizes are taken in one viewport only.
    if cause.metric or not cause.viewports or not effect.viewports:
        return True
    return not set(cause.viewports).isdisjoint(effect.viewports)
