"""A metric's history on the default branch, as a sparkline and as a chart."""

import math
from dataclasses import dataclass

from behaviordiff.model.findings.delivery import Trend
from behaviordiff.model.report import Report
from behaviordiff.report.content.figures import amount
from behaviordiff.report.content.tables import Table

BARS = "▁▂▃▄▅▆▇█"
MOST_BARS = 20
WIDTH, HEIGHT, MARGIN = 260, 64, 6


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    label: str


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    history: list[Dot]
    current: Dot | None


def trends_table(trends: list[Trend], report: Report) -> Table:
    rows = []
    for trend in _drawable(trends):
        values, current = trend.values[-MOST_BARS:], _current(trend, report)
        rows.append(
            [
                trend.page,
                trend.metric,
                "".join(BARS[round(height * (len(BARS) - 1))] for height in _heights(values)),
                f"{amount(values[0], trend.unit)} → {amount(values[-1], trend.unit)}",
                "" if current is None else amount(current, trend.unit),
            ]
        )
    return Table(["Page", "Metric", "Default branch", "Oldest → newest", "pr"], rows)


def charts(trends: list[Trend], report: Report) -> list[Chart]:
    return [_chart(trend, _current(trend, report)) for trend in _drawable(trends)]


def _chart(trend: Trend, current: float | None) -> Chart:
    values = trend.values if current is None else [*trend.values, current]
    names = [commit[:7] for commit in trend.commits] + [""] * len(trend.values)
    names[len(trend.values) :] = ["pr"]
    step = (WIDTH - 2 * MARGIN) / max(len(values) - 1, 1)
    dots = [
        Dot(
            round(MARGIN + index * step, 1),
            round(HEIGHT - MARGIN - height * (HEIGHT - 2 * MARGIN), 1),
            f"{names[index]} {amount(values[index], trend.unit)}",
        )
        for index, height in enumerate(_heights(values))
    ]
    caption = f"{amount(trend.values[0], trend.unit)} → {amount(trend.values[-1], trend.unit)}"
    if current is not None:
        caption += f", pr {amount(current, trend.unit)}"
    history = dots[: len(trend.values)]
    return Chart(f"{trend.page}: {trend.metric}", caption, history, None if current is None else dots[-1])


def _drawable(trends: list[Trend]) -> list[Trend]:
    return [trend for trend in trends if trend.values and all(0 <= value < math.inf for value in trend.values)]


def _current(trend: Trend, report: Report) -> float | None:
    values: dict[str, float] = {}
    for page in (page for page in report.pages if page.name == trend.page):
        if page.pr:
            values |= {"Bundle": page.pr.script_bytes, "Bytes": page.pr.bytes, "Requests": page.pr.requests}
        values |= {metric.name: metric.pr for metric in page.metrics}
    value = values.get(trend.metric)
    return value if value is not None and 0 <= value < math.inf else None


def _heights(values: list[float]) -> list[float]:
    """From 0 to 1. The scale spans at least a quarter of the top value, so that jitter does not look like a cliff."""
    low = min(values)
    span = max(max(values) - low, max(values) / 4) or 1
    return [(value - low) / span for value in values]
