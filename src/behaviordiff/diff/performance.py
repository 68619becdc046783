"""Judges paired timings by an interval around their median difference."""

import math
from collections.abc import Sequence
from statistics import median, mode
from typing import Literal

from behaviordiff.config.settings import Thresholds
from behaviordiff.diff.dom import names
from behaviordiff.diff.dom.stable import TreePair
from behaviordiff.diff.dom.tree import Node, Tree
from behaviordiff.diff.network.bundle import size
from behaviordiff.diff.pair import SamplePair
from behaviordiff.diff.result import Result
from behaviordiff.model.findings.evidence import MetricChange
from behaviordiff.model.findings.finding import Element, Finding, Metric, Remark
from behaviordiff.model.sample import Load, Timings

FEWEST_PAIRS = 5
MAX_PAIRS = 15
SAME_BYTES = 5_000
"""So many take 25 ms on the slowest throttle."""
NAMES = {
    "lcp": "LCP",
    "fcp": "FCP",
    "cls": "CLS",
    "tbt": "TBT",
    "tti": "TTI",
    "dom_content_loaded": "DOMContentLoaded",
    "script_time": "Script time",
}
SCRIPT_WORK = ("TBT", "TTI", "Script time")


def measure(base: Sequence[Load], pr: Sequence[Load], thresholds: Thresholds) -> list[Metric]:
    metrics = []
    for field, name in NAMES.items():
        if not (pairs := _pairs(base, pr, field)):
            continue
        digits = 4 if field == "cls" else None
        deltas = sorted(round(new - old, digits) for old, new in pairs)
        low, high = interval(deltas) if len(deltas) >= FEWEST_PAIRS else (None, None)
        metric = Metric(
            name=name,
            unit="score" if field == "cls" else "ms",
            base=round(median(old for old, _ in pairs), digits),
            pr=round(median(new for _, new in pairs), digits),
            delta=round(median(deltas), digits),
            low=low,
            high=high,
            pairs=len(pairs),
            threshold=getattr(thresholds, field),
        )
        metrics.append(metric)
    return metrics


def interval(deltas: Sequence[float]) -> tuple[float, float]:
    """The sign test's interval for the median of sorted differences: 95% or more, and 94% at five pairs.

    It assumes nothing of how the noise is distributed, which on a busy machine is far from normal.
    """
    count = len(deltas)
    dropped = 0
    while sum(math.comb(count, below) for below in range(dropped + 2)) / 2**count <= 0.025:
        dropped += 1
    return deltas[dropped], deltas[-1 - dropped]


def next_pair(base: Sequence[Load], pr: Sequence[Load], thresholds: Thresholds) -> Literal["whole", "paint"] | None:
    """How far the next pair of loads has to go, if one is needed."""
    if len(whole_loads(pr)) >= MAX_PAIRS:
        return None
    same_work = _does_the_same_work(whole_loads(base), whole_loads(pr), thresholds)
    pairs = {name: _pairs(base, pr, field) for field, name in NAMES.items()}
    doubts = [one.name for one in measure(base, pr, thresholds) if _is_undecided(one, pairs[one.name], same_work)]
    # A larger gap may be a stall, which can hide a change in the other metrics.
    later = (thresholds.lcp, thresholds.tti, thresholds.dom_content_loaded)
    harmless = min(thresholds.fcp, *(threshold / 2 for threshold in later if threshold is not None))
    if doubts == ["FCP"] and all(abs(new - old) <= harmless for old, new in pairs["FCP"]):
        return "paint"
    return "whole" if doubts else None


def _is_undecided(metric: Metric, pairs: list[tuple[float, float]], same_work: bool) -> bool:
    if metric.threshold is None or metric.pairs >= MAX_PAIRS or direction(metric):
        return False
    # With the same work, what is left is a wait, which every load has. Noise only adds, so the quickest show it.
    quickest = min(new for _, new in pairs) - min(old for old, _ in pairs)
    # Of two loads, both may have stalled.
    if same_work and len(pairs) > 2 and abs(quickest) <= metric.threshold / 2:
        return False
    deltas = [new - old for old, new in pairs]
    for sign, furthest in ((1, metric.high), (-1, metric.low)):
        short = sum(sign * delta <= metric.threshold / 2 for delta in deltas)
        if furthest is None:
            # A first pair that two more do not bear out was a hiccup.
            undecided = short < min(2, len(deltas)) or len(deltas) - short >= 2
        else:
            # Past so many short pairs, no further ones could lift the interval over half the threshold.
            undecided = sign * furthest > metric.threshold and short <= interval(range(MAX_PAIRS))[0]
        if undecided:
            return True
    return False


def _does_the_same_work(base: Sequence[Load], pr: Sequence[Load], thresholds: Thresholds) -> bool:
    old, new = ([load.work for load in side if load.work] for side in (base, pr))
    if len(old) < len(base) or len(new) < len(pr) or len({work.requests for work in (*old, *new)}) != 1:
        return False
    sizes = [work.bytes for work in (*old, *new)]
    least, most = sorted(median(work.busy_ms for work in side) for side in (old, new))
    slack_ms = max(min(thresholds.fcp, thresholds.lcp) / 2, least / 4)
    return max(sizes) - min(sizes) < SAME_BYTES and most - least < slack_ms


def direction(metric: Metric) -> int:
    """1 if it passed its threshold, -1 if it improved by as much, else 0."""
    if metric.threshold is None or metric.low is None or metric.high is None:
        return 0
    # When the pairs run out, the median must pass the threshold, and the interval half of it.
    bar = metric.threshold / 2 if metric.pairs >= MAX_PAIRS else metric.threshold
    if metric.delta > metric.threshold and metric.low > bar:
        return 1
    return -1 if metric.delta < -metric.threshold and metric.high < -bar else 0


def diff_timings(base: Timings, pr: Timings, thresholds: Thresholds, pair: SamplePair | None = None) -> Result:
    """With the page's samples, a metric is tied to its element."""
    result = Result()
    if problem := base.problem or pr.problem:
        result.notes.append(Remark(category="performance", text=problem))
    for metric in measure(base.loads, pr.loads, thresholds):
        if sign := direction(metric):
            result.findings.append(_timing_finding(metric, sign, base, pr, pair.trees if pair else None))
        elif metric.threshold is not None and metric.low is not None and abs(metric.delta) > metric.threshold:
            result.set_aside(
                "performance", [f"{metric.name} {_signed(metric, metric.delta)}, too noisy to judge: {_spread(metric)}"]
            )
    return result


def diff_totals(pair: SamplePair) -> Result:
    """The number and weight of the load's requests, which are exact."""
    result, thresholds = Result(), pair.context.thresholds
    for name, threshold in (("Requests", thresholds.requests), ("Bytes", thresholds.bytes)):
        if threshold is None:
            continue
        loads = (
            [[one for one in sample.requests if one.at_load and not one.polled] for sample in side]
            for side in (pair.base, pair.pr)
        )
        old, new = (
            [len(load) if name == "Requests" else sum(one.bytes for one in load) for load in side] for side in loads
        )
        delta = max(0, min(new) - max(old)) or min(0, max(new) - min(old))
        if abs(delta) > threshold:
            unit = "count" if name == "Requests" else "bytes"
            metric = Metric(name=name, unit=unit, base=old[0], pr=old[0] + delta, delta=delta, threshold=threshold)
            result.findings.append(_finding(metric, name.lower(), delta))
    return result


def _pairs(base: Sequence[Load], pr: Sequence[Load], field: str) -> list[tuple[float, float]]:
    if field != "fcp":
        base, pr = whole_loads(base), whole_loads(pr)
    pairs = [(getattr(old, field), getattr(new, field)) for old, new in zip(base, pr, strict=False)]
    return [pair for pair in pairs if None not in pair]


def whole_loads(loads: Sequence[Load]) -> list[Load]:
    return [load for load in loads if not load.paint_only]


def _timing_finding(metric: Metric, sign: int, base: Timings, pr: Timings, trees: TreePair | None) -> Finding:
    rule = {"DOMContentLoaded": "domContentLoaded", "Script time": "scriptTime"}.get(metric.name, metric.name.lower())
    details: list[str] = []
    element = None
    old, new = (_node(trees.base.tree, base, metric), _node(trees.pr.tree, pr, metric)) if trees else (None, None)
    partner = trees.matching.partner if trees else {}
    if metric.name in SCRIPT_WORK and base.calls is not None and pr.calls is not None:
        details.append(f"Function calls in one load: {base.calls:,} → {pr.calls:,}")
    if metric.name == "CLS":
        element = mode(load.shifted_element for load in whole_loads((pr if sign > 0 else base).loads))
        details += [f"Largest shift: {element}"] if element else []
    if metric.name == "LCP":
        was, element = (mode(load.lcp_element for load in whole_loads(side.loads)) for side in (base, pr))
        same = partner.get(old) is new if old and new else was == element
        details += [] if same else [f"Largest element: {was} → {element}"]
        element = None if same else element
    node = old if metric.name == "CLS" and sign < 0 else new
    fields = {
        "subjects": names.subjects([node] if node else []),
        "details": details,
        "element": element and Element(label=element, selector=element.partition(" ")[0]),
    }
    return _finding(metric, rule, sign).model_copy(update=fields)


def _node(tree: Tree, timings: Timings, metric: Metric) -> Node | None:
    """The element that most loads name for the metric."""
    path = mode(tuple(load.paths.get(metric.name, ())) for load in whole_loads(timings.loads))
    node = tree.root
    for tag, place in path:
        if not (alike := [child for child in node.children if child.tag == tag][place : place + 1]):
            return None
        node = alike[0]
    return node if path else None


def _finding(metric: Metric, rule: str, sign: float) -> Finding:
    threshold = _signed(metric, metric.threshold or 0).lstrip("+")
    return Finding(
        category="performance",
        kind="regression" if sign > 0 else "improvement",
        rule=rule,
        evidence=MetricChange(name=metric.name, delta=_signed(metric, metric.delta), threshold=threshold),
        key=f"{rule} {'worse' if sign > 0 else 'better'}",
        metric=metric,
    )


def _spread(metric: Metric) -> str:
    return (
        f"Interval {_signed(metric, metric.low or 0)} to {_signed(metric, metric.high or 0)} over {metric.pairs} pairs"
    )


def _signed(metric: Metric, value: float) -> str:
    if metric.unit == "bytes":
        return f"{'-' if value < 0 else '+'}{size(abs(value))}"
    return f"{round(value, 3):+g}" + ("ms" if metric.unit == "ms" else "")
