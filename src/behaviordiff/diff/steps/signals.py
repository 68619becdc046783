"""Compares one step through the table of signals, and words what each side did."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from behaviordiff.config.settings import Thresholds
from behaviordiff.diff.console import is_dialog
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.noise.words import readable
from behaviordiff.diff.pair import DiffContext, SamplePair
from behaviordiff.diff.result import Result
from behaviordiff.diff.view import run_differ
from behaviordiff.model import signals
from behaviordiff.model.findings.evidence import ElementChange, Restyling, ValueChange
from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.sample import Sample
from behaviordiff.model.signals import Signal
from behaviordiff.model.steps.trace import Step


@dataclass(frozen=True)
class Difference:
    """One way in which the sides differ after a step, with what each did in words."""

    key: str
    """What sort of difference it is and where, without the values, which depend on the steps before."""
    parts: frozenset[Hashable]
    """If an earlier step showed all of these, it is nothing new. Empty if it is known to be new."""
    finding: Finding
    base: str
    pr: str
    samples_wanted: int = field(default=0, kw_only=True)


def diff_step_signals(
    base: Sequence[Step], pr: Sequence[Step], noise: BuildNoise
) -> Iterator[tuple[Signal, list[Difference], Result]]:
    """Runs the differ of each `after_steps` signal. Yields its differences, and its result without the findings."""
    context = DiffContext(Thresholds(), noise, _refuse_screenshot)
    old, new = ([_as_sample(step) for step in side] for side in (base, pr))
    every = SamplePair(old, new, "", context)
    # A step has its messages and requests even if the page could not be read, but no collector's record.
    read = SamplePair([one for one in old if one.snapshot], [one for one in new if one.snapshot], "", context)
    observed = [signal for signal in signals.SIGNALS if signal.after_steps]
    # A witness is named after its first difference, and an event explains most.
    for signal in sorted(observed, key=lambda signal: signal.name not in _EVENT_READERS):
        pair = read if signal.collector else every
        if not pair.base or not pair.pr:
            continue
        result = run_differ(signal, pair)
        rest = Result(unstable=result.unstable)
        if read_events := _EVENT_READERS.get(signal.name):
            rest.samples_wanted = result.samples_wanted
            yield signal, list(read_events(result.findings, base, pr)), rest
        else:
            yield signal, list(_read_findings(signal, result)), rest


def _as_sample(step: Step) -> Sample:
    return Sample(snapshot=step.snapshot, records=step.records, messages=step.messages, requests=step.requests)


def _read_findings(signal: Signal, result: Result) -> Iterator[Difference]:
    """Turns the findings of any signal that has no reader of its own into differences."""
    for finding in result.findings:
        key = f"{signal.name} {finding.key}"
        part: Hashable = key
        if finding.subjects:
            # An element's name and its values change as the page is used, and it stays the same difference.
            key, seen = f"{signal.name} {finding.rule}", finding.evidence
            part = seen.properties if isinstance(seen, Restyling) else (key, finding.subjects[0])
        elif not signal.secondary:
            part = (key, finding.before, finding.after)
        shown = finding.model_copy(update={"shots": []})
        yield Difference(key, frozenset([part]), shown, *describe_sides(finding), samples_wanted=result.samples_wanted)


def _read_console(findings: list[Finding], base: Sequence[Step], pr: Sequence[Step]) -> Iterator[Difference]:
    shared = {"exception", "error"}.intersection(*({one.level for one in step.messages} for step in (*base, *pr)))
    for finding in findings:
        # Under a fault, two sides that both log an error have failed alike, whatever its text.
        if pr[0].faulted and finding.severity in shared:
            continue
        verb, noun = ("shows", "dialog") if is_dialog(finding.before or finding.after or "") else ("logs", finding.rule)
        texts = finding.before, finding.after
        said = (f"{verb} {readable(text, 200)}" if text else f"{verb} no such {noun}" for text in texts)
        yield Difference("console " + re.sub(r"\d+", "0", finding.key), frozenset([finding.key]), finding, *said)


def _read_requests(findings: list[Finding], base: Sequence[Step], pr: Sequence[Step]) -> Iterator[Difference]:
    for finding in findings:
        path = (finding.url or "").partition("?")[0]
        key = f"network {finding.rule} {re.sub(r'[0-9]+', '0', path)}"
        # A field that is added, or a call that is doubled, is the same difference whatever the values.
        changes = [re.sub(r"=.* (added|removed)$", r" \1", change) for change in finding.details]
        parts = frozenset((key, change) for change in changes or [re.sub(r"\d+", "0", finding.key)])
        yield Difference(key, parts, finding, _describe_calls(base[0], path), _describe_calls(pr[0], path))


def _read_streams(findings: list[Finding], base: Sequence[Step], pr: Sequence[Step]) -> Iterator[Difference]:
    for finding in findings:
        texts = finding.before, finding.after
        said = (f"sends {text or 'no such message'} to {finding.url}" for text in texts)
        yield Difference(f"stream {finding.key}", frozenset([(finding.key, *texts)]), finding, *said)


_EVENT_READERS: dict[str, Callable[[list[Finding], Sequence[Step], Sequence[Step]], Iterator[Difference]]] = {
    "console": _read_console,
    "network": _read_requests,
    "streams": _read_streams,
}
"""By name, the signals of events. Their differences have keys and words of their own, which ids are made from."""


def _describe_calls(step: Step, path: str) -> str:
    calls = [request for request in step.requests if request.url.partition("?")[0] == path]
    if not calls:
        return f"does not request {readable(path)}"
    first = next((call for call in calls if call.failed), calls[0])
    words = f"sends {first.method} {readable(first.url, 120)}"
    if len(calls) > 1:
        words += f" {len(calls)} times"
    if first.body:
        words += f" with {readable(first.body, 200)}"
    return f"{words}, which fails ({first.failure or first.status})" if first.failed else words


def describe_sides(finding: Finding) -> tuple[str, str]:
    """Returns what the base does and what the pull request does, as a witness words it."""
    seen = finding.evidence
    if isinstance(seen, Restyling):
        before, after = (
            f"gives {seen.subject} " + ", ".join(f"{one.name} {getattr(one, side)}" for one in seen.properties)
            for side in ("before", "after")
        )
        return before, after
    if isinstance(seen, ValueChange):
        return _describe_value(finding, seen, seen.before), _describe_value(finding, seen, seen.after)
    if isinstance(seen, ElementChange):
        return f"draws {seen.subject} in one way", f"draws {seen.subject} in another way"
    return "differs in more", "differs in more"


def _describe_value(finding: Finding, seen: ValueChange, value: str | None) -> str:
    if finding.rule == "storage":
        return f"keeps no {finding.key}" if value is None else f'keeps "{value}" in {finding.key}'
    subject = f"{seen.subject} {seen.property}".strip()
    if value is None:
        return f"has no {subject}"
    if not value:
        return f"has the {subject}"
    return f'has the {subject}: "{value}"' if seen.quoted else f"{subject} {value}"


def _refuse_screenshot(path: str) -> bytes:
    raise LookupError(f"A step has no screenshot, but {path} was asked for.")
