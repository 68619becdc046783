"""The timing rule, proved by seeded simulation."""

import random

import pytest

from behaviordiff.capture.collectors.timing import interactivity, worst_shift_window
from behaviordiff.config.settings import Thresholds
from behaviordiff.diff.performance import diff_timings, interval, next_pair
from behaviordiff.diff.titles import title_of
from behaviordiff.model.sample import Load, Timings, Work

SAME_WORK = Work(requests=9, bytes=90_000, busy_ms=200)


def simulate(dice, slower_ms, spread_ms, work=None):
    """One page's timing phase. Each load has skewed noise, and one in ten a stall of up to a second."""

    def load(extra):
        paint = 400 + extra + dice.expovariate(1 / spread_ms) + (dice.random() < 0.1) * dice.uniform(0, 1000)
        return Load(fcp=paint, lcp=paint, work=work) if extent == "whole" else Load(fcp=paint, paint_only=True)

    base, pr, extent = [], [], "whole"
    while extent:
        base.append(load(0))
        pr.append(load(slower_ms))
        extent = next_pair(base, pr, Thresholds())
    return diff_timings(Timings(loads=base), Timings(loads=pr), Thresholds()).findings


@pytest.mark.parametrize(("spread_ms", "work", "most"), [(40, None, 0), (150, None, 12), (150, SAME_WORK, 4)])
def test_false_alarms_in_2000_unchanged_pages(spread_ms, work, most):
    dice = random.Random(7)
    assert sum(bool(simulate(dice, 0, spread_ms, work)) for _ in range(2000)) <= most


@pytest.mark.parametrize("work", [None, SAME_WORK])
def test_a_regression_of_twice_the_threshold_is_found(work):
    dice = random.Random(7)
    runs = [simulate(dice, 400, 40, work) for _ in range(300)]
    assert sum(any(one.rule == "lcp" and one.kind == "regression" for one in found) for found in runs) >= 291


@pytest.mark.parametrize(
    ("fcp", "lcp", "extent"), [(440, 940, None), (470, 970, "paint"), (470, 1050, "whole"), (100, 950, "whole")]
)
def test_loads_end_at_the_first_paint_only_if_no_other_metric_is_in_doubt(fcp, lcp, extent):
    assert next_pair([Load(fcp=400, lcp=900)], [Load(fcp=fcp, lcp=lcp)], Thresholds()) == extent


def test_a_stall_that_could_hide_a_change_in_a_metric_with_a_low_threshold_gets_whole_loads():
    base, pr = [Load(fcp=490, dom_content_loaded=590)], [Load(fcp=400, dom_content_loaded=630)]
    assert next_pair(base, pr, Thresholds(dom_content_loaded=100)) == "whole"


def test_loads_that_ended_at_the_first_paint_count_for_no_other_metric():
    ended = [Load(fcp=400, paint_only=True)] * 6
    base, pr = (Timings(loads=[Load(fcp=400, cls=cls, shifted_element="h1")] * 5 + ended) for cls in (0, 0.3))
    (finding,) = diff_timings(base, pr, Thresholds()).findings
    assert (finding.rule, finding.metric.pairs, finding.details) == ("cls", 5, ["Largest shift: h1"])


def test_a_finding_gives_its_interval():
    base, pr = Timings(loads=[Load(lcp=500)] * 5), Timings(loads=[Load(lcp=900 + 10 * n) for n in range(5)])
    (finding,) = diff_timings(base, pr, Thresholds()).findings
    assert title_of(finding) == "LCP +420ms (threshold: 200ms)"
    assert (finding.metric.low, finding.metric.high) == (400, 440)


@pytest.mark.parametrize(("count", "ends"), [(5, (0, 4)), (8, (0, 7)), (9, (1, 7)), (15, (3, 11))])
def test_interval_is_the_sign_tests(count, ends):
    assert interval(range(count)) == ends


def test_cls_is_the_worst_window():
    shifts = [(100, 0.1, "a"), (600, 0.1, "b"), (2000, 0.25, "c"), (2500, 0.05, "d")]
    assert worst_shift_window(shifts) == (0.3, "c")


def test_tti_ends_with_the_last_long_task():
    assert interactivity(200, 300, [(400, 120), (900, 60)]) == (960, 80)
