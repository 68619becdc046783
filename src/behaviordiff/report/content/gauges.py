"""Draws a metric's difference and interval against zero and its threshold."""

import math
from dataclasses import dataclass

from behaviordiff.model.findings.finding import Metric

LEFT, RIGHT = 24, 296


@dataclass(frozen=True)
class Gauge:
    """Positions along a line."""

    zero: float
    low: float
    delta: float
    high: float
    threshold: float | None


def gauge(metric: Metric) -> Gauge | None:
    low = metric.delta if metric.low is None else metric.low
    high = metric.delta if metric.high is None else metric.high
    threshold = math.copysign(metric.threshold or 0, metric.delta)
    values = [0, low, metric.delta, high, threshold]
    span = max(values) - min(values)
    if not span or not all(map(math.isfinite, [*values, span])):
        return None
    zero, low, delta, high, limit = (round(LEFT + (v - min(values)) / span * (RIGHT - LEFT), 1) for v in values)
    return Gauge(zero, low, delta, high, limit if threshold else None)
