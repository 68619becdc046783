"""Runs every signal's differ on the samples of one page in one viewport."""

from collections.abc import Iterable, Sequence
from pkgutil import resolve_name

from behaviordiff.diff.page import diff_page, usable, with_blanks
from behaviordiff.diff.pair import DiffContext, SamplePair
from behaviordiff.diff.result import Result
from behaviordiff.model import signals
from behaviordiff.model.finding import Remark
from behaviordiff.model.sample import Sample


def diff_view(base: Sequence[Sample], pr: Sequence[Sample], viewport: str, context: DiffContext) -> Result:
    base, pr = with_blanks(base, pr), with_blanks(pr, base)
    result, comparable = diff_page(base, pr, context.noise, viewport)
    if not comparable:
        return result
    base, pr = usable(base), usable(pr)
    result += _diff_signals(SamplePair(base, pr, viewport, context), signals.SIGNALS)
    result.notes += {note.text: note for sample in (base[0], pr[0]) for note in sample.notes}.values()
    result.not_compared += dropped_from(base, pr)
    return result


def dropped_from(base: Sequence[Sample], pr: Sequence[Sample]) -> list[Remark]:
    return list({one.text: one for sample in (base[0], pr[0]) for one in sample.dropped}.values())


def diff_state(base: Sequence[Sample], pr: Sequence[Sample], viewport: str, context: DiffContext) -> Result:
    """Compares the pages as a flow left them, for samples whose outcome is `ok`."""
    return _diff_signals(SamplePair(base, pr, viewport, context), (one for one in signals.SIGNALS if one.at_flow_end))


def _diff_signals(pair: SamplePair, chosen: Iterable[signals.Signal]) -> Result:
    result = Result()
    for signal in chosen:
        if signal.differ:
            own: Result = resolve_name(f"behaviordiff.diff.{signal.differ}")(pair)
            result += own
            result.signals |= {signal.name} if own.findings else set()
    return result
