"""The order of the report: a list of rules, of which the first that applies gives the place."""

from collections.abc import Callable
from typing import get_args

from behaviordiff.model.finding import Category, Finding


def _regression(*categories: Category) -> Callable[[Finding], bool]:
    return lambda finding: finding.kind == "regression" and finding.category in categories


RISKS: dict[str, Callable[[Finding], bool]] = {
    "broken page or flow": _regression("page", "interaction"),
    "new error or failed request": _regression("console", "network"),
    "broken layout": _regression("visual", "dom"),
    "accessibility violation": _regression("a11y"),
    "threshold passed": _regression("performance", "bundle"),
    "change that users meet": lambda finding: finding.kind == "change" and finding.audience == "user-facing",
    "change of unknown reach": lambda finding: finding.kind == "change" and finding.audience == "unknown",
    "improvement": lambda finding: finding.kind == "improvement",
    "safe change": lambda finding: True,
}
IMPACTS = {"critical": 0, "serious": 1, "moderate": 3, "minor": 4}
UNRATED = 2
# What a user does comes before what a user sees, and that before what lies beneath.
CATEGORIES = list(dict.fromkeys(["page", "interaction", *get_args(Category)]))


def risk(finding: Finding) -> str:
    return next(name for name, applies in RISKS.items() if applies(finding))


def gravity(finding: Finding) -> tuple[int, int]:
    """Lower is worse."""
    return list(RISKS).index(risk(finding)), IMPACTS.get(finding.severity or "", UNRATED)


def rank(finding: Finding) -> tuple[tuple[int, int], bool, int]:
    """A key for a stable sort: findings that tie stay in the differs' order, which is the page's."""
    return gravity(finding), finding.rule == "more", CATEGORIES.index(finding.category)
