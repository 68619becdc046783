"""Names, for each finding, the edit to the config that would have hidden it."""

from collections.abc import Callable
from typing import TypeVar

from behaviordiff.config.patterns import contains, matches_file, matches_page
from behaviordiff.model.findings.finding import Finding, Remark
from behaviordiff.model.findings.review import KeptRule
from behaviordiff.model.report import Comparison
from behaviordiff.model.run import Run

Seen = TypeVar("Seen", Finding, Remark)
_CUT_BY = {
    "ignore.messages": ("console",),
    "ignore.urls": ("network",),
    "ignore.selectors": ("dom", "visual"),
    "selector": ("dom", "visual"),
}
"""The categories in which a rule can bring a page back within a limit."""


def with_hiding_rules(comparison: Comparison, run: Run) -> Comparison:
    """Names on each finding and gap the edit to the config that would have hidden it."""
    if not run.kept_rules:
        return comparison

    def named(seen: Seen, hides: Callable[[KeptRule, Seen, Run], bool]) -> Seen:
        edits = (rule.edit for rule in run.kept_rules if hides(rule, seen, run))
        return seen.model_copy(update={"hidden_by": next(edits, seen.hidden_by)})

    findings = [named(finding, _hides) for finding in comparison.findings]
    remarks = [named(remark, _spares) for remark in comparison.not_compared]
    return comparison.model_copy(update={"findings": findings, "not_compared": remarks})


def _skips(rule: KeptRule, seen: Finding | Remark, run: Run) -> bool:
    """Whether the pull request's config would not have looked there."""
    url = next((page.url for page in run.pages if page.name == seen.page), None)
    is_discovered = seen.page in run.discovered
    match rule.key:
        case "pages":
            return seen.page in rule.values
        case "viewports":
            dropped = {other.values[0] for other in run.kept_rules if other.key == "viewports"}
            return rule.values[0] in seen.viewports and dropped.issuperset(seen.viewports)
        # Run folders of earlier releases name a dropped flow in this way.
        case "flows":
            return seen.flow in rule.values
        case "baseVersion":
            return seen.page == rule.values[0] and seen.flow in rule.values[1:]
        case "interactions" | "tests":
            return bool(seen.flow) and (url is None) == (rule.key == "tests")
        case "discover":
            return is_discovered
        case "discover.include" | "discover.exclude":
            return is_discovered and matches_page(rule.values, url or "") == (rule.key == "discover.exclude")
        case "functions.include" | "functions.exclude":
            file = seen.page.removeprefix("./") if "/" in seen.page else seen.page.replace(".", "/") + ".py"
            matched = any(matches_file(rule.values, path) for path in (file, f"src/{file}"))
            return seen.category == "function" and bool(rule.values) and matched == (rule.key == "functions.exclude")
        case "follow":
            added = {viewport.name for viewport in run.added.viewports.get(seen.page, [])}
            is_added = any(page.name == seen.page for page in run.added.pages)
            return is_added or bool(seen.viewports and added.issuperset(seen.viewports))
    return False


def _spares(rule: KeptRule, remark: Remark, run: Run) -> bool:
    if rule.key == "setup":
        return remark.page in run.missing
    return remark.category in _CUT_BY.get(rule.key, ()) or _skips(rule, remark, run)


def _hides(rule: KeptRule, finding: Finding, run: Run) -> bool:
    """Tells whether the pull request's version of this rule would have hidden the finding."""
    within = finding.element.within if finding.element else []
    metric = finding.metric
    match rule.key.split("."):
        case ["ignore", "selectors"]:
            return rule.selector in within
        case ["mask"]:
            return finding.category == "visual" and rule.selector in within
        case ["selector"]:
            return finding.page == rule.values[1] and finding.element is not None and rule.selector not in within
        case ["ignore", "messages"]:
            return finding.category == "console" and contains(rule.values, finding.after or finding.before or "")
        case ["ignore", "urls"]:
            urls = [subject.removeprefix("url:") for subject in finding.subjects if subject.startswith("url:")]
            return finding.category == "network" and any(contains(rule.values, url) for url in urls)
        case ["ignore", "rules"]:
            return finding.category == "a11y" and finding.rule in rule.values
        case ["thresholds", name] if metric and name == ("bundleSize" if metric.name == "Bundle" else finding.rule):
            unit = metric.base / 100 if metric.name == "Bundle" else 1
            return not rule.values or abs(metric.delta) <= float(rule.values[0]) * unit
        case ["timing"] | ["timing", "viewports"] if metric and metric.unit in ("ms", "score"):
            return not rule.values or finding.viewports == rule.values
        case ["follow"] if finding.witness and not run.config.explore:
            return bool(run.pages)
        case ["explore"]:
            return finding.rule == "witness"
    return _skips(rule, finding, run)
