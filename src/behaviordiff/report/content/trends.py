"""A metric's history on the default branch, as a sparkline and as a chart."""

import math
from dataclasses import dataclass

from behaviordiff.model.findings.delivery import Trend
from behaviordiff.model.report import Report
from behaviordiff.report.content.figures import format_amount
from behaviordiff.report.content.tables import Table

BARS = "▁▂▃▄▅▆▇█"
MAX_BARS = 20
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
        values, current = trend.values[-MAX_BARS:], _current(trend, report)
        rows.append(
            [
                trend.page,
                trend.metric,
                "".join(BARS[round(height * (len(BARS) - 1))] for height in _heights(values)),
                f"{format_amount(values[0], trend.unit)} → {format_amount(values[-1], trend.unit)}",
                "" if current is None else format_amount(current, trend.unit),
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
            f"{names[index]} {format_amount(values[index], trend.unit)}",
        )
        for index, height in enumerate(_heights(values))
    ]
    caption = f"{format_amount(trend.values[0], trend.unit)} → {format_amount(trend.values[-1], trend.unit)}"
    if current is not None:
        caption += f", pr {format_amount(current, trend.unit)}"
    history = dots[: len(trend.values)]
    return Chart(f"{trend.page}: {trend.metric}", caption, history, None if current is None else dots[-1])


def _drawable(trends: list[Trend]) -> list[Trend]:
    return [trend for trend in trends if trend.values and all(0 <= value < math.inf for value in trend.values)]


def _current(trend: Trend, report: Report) -> float | None:
    """Return the pull request's own value of the trend's metric."""
    figures = next((page.pr_figures for page in report.pages if page.name == trend.page), {})
    value, _ = figures.get(trend.metric, (-1, ""))
    return value if 0 <= value < math.inf else None


def _heights(values: list[float]) -> list[float]:
    """Scales values from 0 to 1, over at least a quarter of the top value, so that jitter does not look steep."""
    low = min(values)
    span = max(max(values) - low, max(values) / 4) or 1
    return [(value - low) / span for value in values]
