"""The tables of figures that the comment and the page share. Cells are plain text."""

from collections import Counter
from dataclasses import dataclass

from behaviordiff.model.finding import Metric
from behaviordiff.model.report import PageResult, Report, Totals
from behaviordiff.model.signals import Category
from behaviordiff.report.content.figures import amount, counted, interval, shift, signed

IMPACTS = ("critical", "serious", "moderate", "minor")


@dataclass(frozen=True)
class Table:
    headers: list[str]
    rows: list[list[str]]


def pages_table(report: Report) -> Table:
    """Pages with findings, or not compared, come first, so that a cut takes the quiet ones."""
    counts = Counter((finding.page, finding.category) for finding in report.findings)
    totals = Counter(finding.page for finding in report.findings)
    partial = {(note.page, note.category) for note in report.notes}
    added = report.coverage.added_pages if report.coverage else []

    def cell(page: PageResult, category: Category) -> str:
        if number := counts[page.name, category]:
            return str(number)
        if not page.viewports:
            return "not compared"
        if counts[page.name, "page"]:
            return "n/a"
        return "see notes" if (page.name, category) in partial else "none"

    rows = [
        [
            f"{page.name} (added by following the diff)" if page.name in added else page.name,
            page.url,
            ", ".join(page.viewports) + ("" if page.compared else " only") if page.viewports else "not compared",
            cell(page, "visual"),
            cell(page, "dom"),
            str(totals[page.name] - counts[page.name, "visual"] - counts[page.name, "dom"] or "none"),
        ]
        for page in sorted(report.pages, key=lambda page: page.compared and not totals[page.name])
    ]
    return Table(["Page", "URL", "Viewports", "Visual changes", "DOM changes", "Other findings"], rows)


def timing_table(report: Report) -> Table:
    """One row a page, base → pr."""
    pages = [page for page in report.pages if page.metrics]
    names = list(dict.fromkeys(metric.name for page in pages for metric in page.metrics))[:12]
    rows = []
    for page in pages:
        cells = {metric.name: shift(metric.base, metric.pr, metric.unit) for metric in page.metrics}
        rows.append([page.name, *(cells.get(name, "") for name in names)])
    return Table(["Page", *names], rows)


def metrics_table(metrics: list[tuple[str, Metric]]) -> Table:
    """One row for each page's name and metric."""
    rows = [
        [
            page,
            metric.name,
            amount(metric.base, metric.unit),
            amount(metric.pr, metric.unit),
            signed(metric.delta, metric.unit),
            interval(metric),
            "" if metric.threshold is None else amount(metric.threshold, metric.unit),
        ]
        for page, metric in metrics
    ]
    return Table(["Page", "Metric", "base", "pr", "Difference", "Interval", "Threshold"], rows)


def console_table(report: Report) -> Table:
    rows = [
        [name, shift(base.console_errors, pr.console_errors), shift(base.console_warnings, pr.console_warnings)]
        for name, base, pr in _totals(report)
    ]
    return Table(["Page", "Errors", "Warnings"], rows)


def network_table(report: Report) -> Table:
    rows = [
        [
            name,
            shift(base.requests, pr.requests),
            shift(base.bytes, pr.bytes, "bytes"),
            shift(base.script_bytes, pr.script_bytes, "bytes"),
            shift(base.script_gzip_bytes, pr.script_gzip_bytes, "bytes"),
            ", ".join(f"{request.url} ({amount(request.ms, 'ms')})" for request in pr.slowest[:1]),
        ]
        for name, base, pr in _totals(report)
    ]
    return Table(["Page", "Requests", "Size", "Scripts", "Scripts, gzip", "Slowest on pr"], rows)


def violations_table(report: Report) -> Table:
    rows = [
        [
            name,
            shift(sum(base.violations.values()), sum(pr.violations.values())),
            *(shift(base.violations.get(impact, 0), pr.violations.get(impact, 0)) for impact in IMPACTS),
        ]
        for name, base, pr in _totals(report)
    ]
    return Table(["Page", "Failing elements", *(impact.capitalize() for impact in IMPACTS)], rows)


def flows_table(report: Report) -> Table:
    rows = []
    for flow in report.flows:
        findings = [item for item in report.findings if (item.page, item.flow) == (flow.page, flow.name)]
        steps = [finding.step for finding in findings if finding.step]
        if findings:
            result = f"differs from step {min(steps)}" if steps else counted(len(findings), "finding")
        else:
            result = "same" if flow.compared else "not compared"
        rows.append([flow.name, flow.page, str(len(flow.steps)), result, ", ".join(v.path for v in flow.videos)])
    return Table(["Flow", "Page", "Steps", "Result", "Videos"], rows)


def exploration_table(report: Report) -> Table:
    rows = [
        [
            scope.page,
            str(scope.seed),
            f"{scope.scenarios}{' (time limit reached)' if scope.time_limit_hit else ''}",
            str(scope.states),
            str(scope.controls),
            "; ".join(scope.skipped) or "nothing",
        ]
        for scope in report.explorations
    ]
    return Table(["Page", "Seed", "Scenarios", "States", "Controls", "Skipped"], rows)


def exports_table(report: Report) -> Table:
    """Those that the diff reaches come first, so that a cut takes the others."""
    counts = Counter((finding.page, finding.symbol) for finding in report.findings)
    rows = [
        [
            export.module,
            export.name,
            "yes" if export.changed else "no",
            f"{export.calls:,}",
            "differs" if counts[export.module, export.name] else "not tested" if export.not_tested else "no finding",
        ]
        for export in sorted(report.exports, key=lambda export: not export.changed)
    ]
    return Table(["Module", "Export", "Reached by the diff", "Calls", "Result"], rows)


def _totals(report: Report) -> list[tuple[str, Totals, Totals]]:
    troubled = {finding.page for finding in report.findings}
    pages = sorted(report.pages, key=lambda page: page.name not in troubled)
    return [(page.name, page.base, page.pr) for page in pages if page.base and page.pr]
