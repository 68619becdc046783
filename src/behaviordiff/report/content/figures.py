"""Numbers and lists as a reader writes them."""

from collections.abc import Sequence

from behaviordiff.model.findings.finding import Metric


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 4, last: str = "and") -> str:
    shown = list(names) if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def amount(value: float, unit: str) -> str:
    if unit == "score":
        return f"{value:.3f}"
    if unit != "bytes":
        return f"{value:,.0f}{'ms' if unit == 'ms' else ''}"
    if value >= 1e6:
        return f"{value / 1e6:,.2f} MB"
    return f"{value / 1e3:.1f} kB" if value >= 1e3 else f"{value:.0f} B"


def signed(value: float, unit: str) -> str:
    size = amount(abs(value), unit)
    return size if size == amount(0, unit) else f"{'-' if value < 0 else '+'}{size}"


def shift(base: float, pr: float, unit: str = "count") -> str:
    before, after = amount(base, unit), amount(pr, unit)
    return before if before == after else f"{before} → {after}"


def difference(metric: Metric) -> str:
    """A timing's difference is the median of those within each pair of loads, and so need not be pr minus base."""
    paired, apart = signed(metric.delta, metric.unit), signed(metric.pr - metric.base, metric.unit)
    return paired if paired == apart else f"{paired} pair by pair ({apart} between the medians)"


def interval(metric: Metric) -> str:
    """How far the difference can be trusted."""
    if metric.low is not None and metric.high is not None:
        return f"{signed(metric.low, metric.unit)} to {signed(metric.high, metric.unit)}, {metric.pairs} pairs"
    return "exact" if metric.unit in ("bytes", "count") else counted(metric.pairs, "pair")
