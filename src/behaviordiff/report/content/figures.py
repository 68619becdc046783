"""Numbers and lists as a reader writes them."""

from collections.abc import Sequence

from behaviordiff.model.findings.finding import Metric
from behaviordiff.model.wording import format_count


def format_list(names: Sequence[str], most: int = 4, last: str = "and") -> str:
    shown = list(names) if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def format_amount(value: float, unit: str) -> str:
    if unit == "score":
        return f"{value:.3f}"
    if unit != "bytes":
        return f"{value:,.0f}{'ms' if unit == 'ms' else ''}"
    if value >= 1e6:
        return f"{value / 1e6:,.2f} MB"
    return f"{value / 1e3:.1f} kB" if value >= 1e3 else f"{value:.0f} B"


def format_signed(value: float, unit: str) -> str:
    size = format_amount(abs(value), unit)
    return size if size == format_amount(0, unit) else f"{'-' if value < 0 else '+'}{size}"


def format_shift(base: float, pr: float, unit: str = "count") -> str:
    before, after = format_amount(base, unit), format_amount(pr, unit)
    return before if before == after else f"{before} → {after}"


def format_difference(metric: Metric) -> str:
    """Formats a metric's difference. For a timing that is a median over pairs, and need not be pr minus base."""
    paired, apart = format_signed(metric.delta, metric.unit), format_signed(metric.pr - metric.base, metric.unit)
    return paired if paired == apart else f"{paired} pair by pair ({apart} between the medians)"


def format_interval(metric: Metric) -> str:
    """Formats the confidence interval of a metric's difference."""
    if metric.low is not None and metric.high is not None:
        low, high = format_signed(metric.low, metric.unit), format_signed(metric.high, metric.unit)
        return f"{low} to {high}, {metric.pairs} pairs"
    return "exact" if metric.unit in ("bytes", "count") else format_count(metric.pairs, "pair")
