"""The order of the report: a list of rules, of which the first that applies gives the place."""

from collections.abc import Callable
from typing import get_args

from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.signals import CATEGORIES, Risk


def _regression(risk: Risk) -> Callable[[Finding], bool]:
    return lambda finding: finding.kind == "regression" and CATEGORIES[finding.category].risk == risk


RISKS: dict[str, Callable[[Finding], bool]] = {
    **{risk: _regression(risk) for risk in get_args(Risk)},
    "change that users meet": lambda finding: finding.kind == "change" and finding.audience == "user-facing",
    "change of unknown reach": lambda finding: finding.kind == "change" and finding.audience == "unknown",
    "improvement": lambda finding: finding.kind == "improvement",
    "safe change": lambda finding: True,
}
IMPACTS = {"critical": 0, "serious": 1, "moderate": 3, "minor": 4}
UNRATED = 2


def risk(finding: Finding) -> str:
    return next(name for name, applies in RISKS.items() if applies(finding))


def gravity(finding: Finding) -> tuple[int, int]:
    """Lower is worse."""
    return list(RISKS).index(risk(finding)), IMPACTS.get(finding.severity or "", UNRATED)


def rank(finding: Finding) -> tuple[tuple[int, int], bool, int]:
    """A key for a stable sort: findings that tie stay in the differs' order, which is the page's."""
    return gravity(finding), finding.rule == "more", CATEGORIES[finding.category].rank
