"""Runs the differs of the signals that are observed after each step."""

from collections.abc import Iterator, Sequence
from pkgutil import resolve_name

from behaviordiff.config.settings import Thresholds
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.pair import DiffContext, SamplePair
from behaviordiff.diff.result import Result
from behaviordiff.model import signals
from behaviordiff.model.findings.evidence import ElementChange, Restyling, ValueChange
from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.sample import Sample
from behaviordiff.model.signals import Signal
from behaviordiff.model.steps.trace import Step


def diff_step_signals(base: Sequence[Step], pr: Sequence[Step], noise: BuildNoise) -> Iterator[tuple[Signal, Result]]:
    old, new = (
        [Sample(snapshot=step.snapshot, records=step.records) for step in side if step.snapshot] for side in (base, pr)
    )
    if not old or not new:
        return
    pair = SamplePair(old, new, "", DiffContext(Thresholds(), noise, _no_pictures))
    for signal in signals.SIGNALS:
        if signal.after_steps and signal.differ and signal.category not in ("console", "network"):
            yield signal, resolve_name(f"behaviordiff.diff.{signal.differ}")(pair)


def what_each_does(finding: Finding) -> tuple[str, str]:
    """What the base and the pull request do, as a witness says it."""
    seen = finding.evidence
    if isinstance(seen, Restyling):
        before, after = (
            f"gives {seen.subject} " + ", ".join(f"{one.name} {getattr(one, side)}" for one in seen.properties)
            for side in ("before", "after")
        )
        return before, after
    if isinstance(seen, ValueChange):
        return _does(finding, seen, seen.before), _does(finding, seen, seen.after)
    if isinstance(seen, ElementChange):
        return f"draws {seen.subject} in one way", f"draws {seen.subject} in another way"
    return "differs in more", "differs in more"


def _does(finding: Finding, seen: ValueChange, value: str | None) -> str:
    if finding.rule == "storage":
        return f"keeps no {finding.key}" if value is None else f'keeps "{value}" in {finding.key}'
    subject = f"{seen.subject} {seen.property}".strip()
    if value is None:
        return f"has no {subject}"
    if not value:
        return f"has the {subject}"
    return f'has the {subject}: "{value}"' if seen.quoted else f"{subject} {value}"


def _no_pictures(path: str) -> bytes:
    raise LookupError(f"A step has no screenshot, but {path} was asked for.")
