"""The report as plain text for a terminal or a job's log."""

from behaviordiff.model.failure import Failure
from behaviordiff.model.report import Report
from behaviordiff.report.content.coverage import summarise_coverage
from behaviordiff.report.content.entries import list_entries
from behaviordiff.report.content.overview import build_overview
from behaviordiff.report.escaping import without_commands
from behaviordiff.report.formats.templating import templates


def render_terminal(report: Report) -> str:
    entries = list_entries(report)
    overview, coverage = build_overview(report, entries), summarise_coverage(report)
    return _render("terminal.txt.j2", report=report, entries=entries, overview=overview, coverage=coverage)


def render_terminal_failure(failure: Failure) -> str:
    return _render("failure.txt.j2", failure=failure)


def _render(template: str, **values: object) -> str:
    text = templates().get_template(template).render(values)
    return "\n".join(without_commands(line) for line in text.rstrip().split("\n"))
