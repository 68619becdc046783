"""Runs every signal's differ on the samples of one page in one viewport."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pkgutil import resolve_name

from behaviordiff.diff.network.backend import find_dead_api
from behaviordiff.diff.page import diff_page, usable, with_blanks
from behaviordiff.diff.pair import DiffContext, SamplePair
from behaviordiff.diff.play import failing_on_both, with_failed_plays
from behaviordiff.diff.result import Result
from behaviordiff.model import signals
from behaviordiff.model.findings.finding import Remark
from behaviordiff.model.sample import Sample


def diff_view(base: Sequence[Sample], pr: Sequence[Sample], viewport: str, context: DiffContext) -> Result:
    """Compares one page's samples in one viewport: first whether it loads, and then each signal."""
    base, pr = with_failed_plays(with_blanks(base, pr), with_blanks(pr, base))
    result, comparable = diff_page(base, pr, context.noise, viewport)
    if not comparable:
        return result
    base, pr = usable(base), usable(pr)
    result += _diff_signals(SamplePair(base, pr, viewport, context), signals.SIGNALS)
    result.notes += {note.text: note for sample in (base[0], pr[0]) for note in sample.notes}.values()
    result.notes += failing_on_both(base, pr)
    result.not_compared += dropped_from(base, pr)
    result += find_dead_api(base, pr)
    return result


def with_same_data(live: Result, same_data: Result) -> Result:
    """Adds what shows once both sides get the same live data.

    Not if a request then fails on one side alone, as its server may not know an id from the other's answer.
    """
    known = {(one.category, one.rule, one.element.selector if one.element else one.key) for one in live.findings}
    fresh = [
        one
        for one in same_data.findings
        if (one.category, one.rule, one.element.selector if one.element else one.key) not in known
    ]
    if not same_data.loads or any(one.category == "network" and one.kind != "change" for one in fresh):
        return live
    return replace(live, findings=live.findings + fresh, unstable=same_data.unstable)


def dropped_from(base: Sequence[Sample], pr: Sequence[Sample]) -> list[Remark]:
    return list({one.text: one for sample in (base[0], pr[0]) for one in sample.dropped}.values())


def diff_state(base: Sequence[Sample], pr: Sequence[Sample], viewport: str, context: DiffContext) -> Result:
    """Compares the pages as a flow left them, for samples whose outcome is `ok`."""
    return _diff_signals(SamplePair(base, pr, viewport, context), (one for one in signals.SIGNALS if one.at_flow_end))


def run_differ(signal: signals.Signal, pair: SamplePair) -> Result:
    """Runs the differ that one row of the table of signals names. A row without a differ finds nothing."""
    if not signal.differ:
        return Result()
    result: Result = resolve_name(f"behaviordiff.diff.{signal.differ}")(pair)
    if result.findings:
        result.signals.add(signal.name)
    return result


def _diff_signals(pair: SamplePair, chosen: Iterable[signals.Signal]) -> Result:
    result = Result()
    for signal in chosen:
        result += run_differ(signal, pair)
    return result
