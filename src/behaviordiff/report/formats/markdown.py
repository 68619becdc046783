"""The pull request comment."""

from dataclasses import dataclass

from behaviordiff.model.failure import Failure
from behaviordiff.model.findings.delivery import Delivery, Picture
from behaviordiff.model.report import Report
from behaviordiff.model.signals import CATEGORIES, Section
from behaviordiff.report.content import tables
from behaviordiff.report.content.coverage import CoverageSummary, summarise_coverage
from behaviordiff.report.content.entries import Entry, Line, list_entries
from behaviordiff.report.content.overview import build_overview
from behaviordiff.report.content.trends import trends_table
from behaviordiff.report.escaping import address
from behaviordiff.report.formats.templating import templates

# GitHub takes 65,536, and the marker needs some.
MAX_COMMENT_CHARACTERS = 65_000
SUMMARY_LINES = 12
LOG_CHARACTERS = 6000


@dataclass(frozen=True)
class CommentLimits:
    """How much of each list and each text a rendering shows."""

    rows: int
    details: int
    characters: int
    places: int
    """Line ranges of one file, or files with one reason."""


LIMITS = [
    CommentLimits(1000, 6, 500, 12),
    CommentLimits(200, 5, 300, 10),
    CommentLimits(60, 4, 240, 8),
    CommentLimits(20, 2, 200, 6),
    CommentLimits(6, 1, 160, 4),
    CommentLimits(2, 0, 100, 2),
]


def render_comment(report: Report | Failure, delivery: Delivery, limit: int = MAX_COMMENT_CHARACTERS) -> str:
    """Render the fullest comment of at most `limit` characters. Every list that was cut says by how much."""
    links = [link for link in delivery.links if address(link.url)]
    if isinstance(report, Failure):
        log = report.log_tail[-LOG_CHARACTERS:]
        return _render("failure.md.j2", failure=report, log=log, delivery=delivery, links=links)
    entries = list_entries(report)
    overview = build_overview(report, entries)
    summary = _summary(overview.review.new)
    coverage = summarise_coverage(report, delivery.source_url)
    lines = [(entry, line) for entry in entries for line in entry.lines]

    def among(section: Section) -> list[tuple[Entry, Line]]:
        return [(entry, line) for entry, line in lines if CATEGORIES[line.lead.category].section == section]

    values = {
        "report": report,
        "overview": overview,
        "coverage": coverage,
        "delivery": delivery,
        "links": links,
        "summary": summary,
        "pictures": _pictures(entries, delivery),
        "entries": entries,
        "features": [entry for entry in entries if entry.is_feature],
        "elements": among("Visual and DOM"),
        "timings": among("Performance"),
        "messages": among("Console"),
        "requests": among("Network"),
        "violations": among("Accessibility"),
        "interactions": among("Interactions"),
        "functions": among("Functions"),
        "exports_table": tables.exports_table(report),
        "pages_table": tables.pages_table(report),
        "timing_table": tables.timing_table(report),
        "metrics_table": tables.metrics_table([(item.page, item.metric) for item in report.findings if item.metric]),
        "trends_table": trends_table(delivery.trends, report),
        "console_table": tables.console_table(report),
        "network_table": tables.network_table(report),
        "violations_table": tables.violations_table(report),
        "flows_table": tables.flows_table(report),
        "exploration_table": tables.exploration_table(report),
        "has_videos": any(flow.videos for flow in report.flows) or any(finding.videos for finding in report.findings),
        "has_diffs": any(finding.regions for finding in report.findings),
    }
    for index, room in enumerate(LIMITS):
        left = _render_left(coverage, LIMITS[index:], limit // 3)
        if len(comment := _render("comment.md.j2", **values, room=room, left=left)) <= limit:
            return comment
    return _render("headline.md.j2", **values)[:limit]


def _render(template: str, **values: object) -> str:
    return templates().get_template(template).render(values).strip() + "\n"


def _render_left(coverage: CoverageSummary, rooms: list[CommentLimits], limit: int) -> str:
    """What did not run shrinks to a limit of its own, so that a large diff does not cost the findings their details."""
    for room in rooms:
        if len(section := _render("coverage.md.j2", coverage=coverage, room=room)) <= limit:
            break
    return section


def _summary(entries: list[Entry]) -> list[Entry]:
    """The entries that stay unfolded: the first always, then as many as a reader takes in at a glance."""
    shown: list[Entry] = []
    used = 0
    for entry in entries:
        used += 1 + min(len(entry.effects), 4)
        if shown and used > SUMMARY_LINES:
            break
        shown.append(entry)
    return shown


def _pictures(entries: list[Entry], delivery: Delivery) -> list[tuple[Entry, Picture]]:
    pictures = {picture.finding: picture for picture in delivery.pictures}
    found = [(entry, [pictures[item.id] for item in entry.findings if item.id in pictures]) for entry in entries]
    return [(entry, own[0]) for entry, own in found if own]
