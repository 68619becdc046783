"""Finds the steps at which the sides' traces part."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from behaviordiff.diff.keys import key_of
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.noise.words import readable
from behaviordiff.diff.result import MAX_FINDINGS, NOISY_SAMPLES, RACE_SAMPLES, Result, and_more
from behaviordiff.diff.steps.flaws import diff_flaws
from behaviordiff.diff.steps.signals import Difference
from behaviordiff.diff.steps.step import diff_step
from behaviordiff.diff.titles import title_of
from behaviordiff.model.findings.evidence import StepChange
from behaviordiff.model.findings.finding import Finding, Kind, Remark
from behaviordiff.model.steps.trace import Step, Trace

ANOTHER_PAGE_EDITS = 3
"""With more edits than this at another URL, the sides show two pages and not two versions of one."""
VERBS = {"failed": "fails", "hung": "hangs", "crashed": "fails", "unloaded": "cannot start"}


@dataclass(frozen=True)
class Divergence:
    """One difference between the sides' traces, at the step where it first shows."""

    step: int
    """From 1: the action after which it first shows. 0 for what a script does before its first action."""
    key: str
    """The same for this divergence after other steps, or with other values typed.

    `broken` if only pr cannot get past the step, and `mended` if only base cannot.
    """
    base: str
    """What base did, in words."""
    pr: str
    findings: list[Finding]
    """Each with its `step` and `action`."""

    @property
    def kind(self) -> Kind:
        return "regression" if any(finding.kind == "regression" for finding in self.findings) else "change"


@dataclass
class TraceDiff:
    """The result of comparing the sides' traces of the same steps."""

    divergences: list[Divergence] = field(default_factory=list)
    """By step, and within a step the most telling first."""
    unstable: list[Remark] = field(default_factory=list)
    steps: int = 0
    """How many steps after the load were compared."""
    repeatable: bool = True
    """False if one side's traces take different steps or end differently. Up to there they are compared."""
    apart: bool = False
    """Whether the sides end on different pages, or after different steps."""
    samples_wanted: int = 0
    """How many traces a side it takes to be sure, where the usual number may be too few."""


def diff_traces(base: Sequence[Trace], pr: Sequence[Trace], noise: BuildNoise) -> TraceDiff:
    """Returns what every trace of one side shows and none of the other. With one trace a side, that is unconfirmed."""
    result = TraceDiff(repeatable=all(len({_identify_run(trace) for trace in side}) == 1 for side in (base, pr)))
    known: set[Hashable] = set()
    unsettled: set[str] = set()
    rest = Result()
    for number in range(max(len(trace.steps) for trace in (*base, *pr))):
        steps = [{_identify_step(trace, number) for trace in side} for side in (base, pr)]
        if any(len(side) > 1 for side in steps) or not (base[0].steps and pr[0].steps):
            break
        if steps[0] != steps[1]:
            result.divergences.append(_next_step_divergence(base[0], pr[0], number))
            result.apart = True
            break
        old, new = ([trace.steps[number] for trace in side] for side in (base, pr))
        if new[0].taken_by == "base":
            break
        if new[0].taken_by == "pr" and not number:
            # No capture reports the errors of a new page, so they must still be new at the step that opens it.
            new = [step.model_copy(update={"messages": [], "requests": []}) for step in new]
        if new[0].taken_by == "pr" and unsettled:
            old = [_with_requests_caught_up(trace, number, new[0]) for trace in base]
        differences = diff_step(old, new, noise, known)
        found = [one for one in differences.found if number or one.key == "emitted"]
        if new[0].taken_by == "pr":
            # A new control is meant to change the page. What still differs since the step before is compared, since
            # this step may be one that the pull request needs to catch up, such as a new confirmation.
            found = [
                one for one in found if _is_error(one.finding) or one.finding.rule == "body" or one.key in unsettled
            ]
        unsettled = set() if new[0].taken_by else {one.key for one in found}
        found += diff_flaws(new, known)
        elsewhere = path_of(old[0]) != path_of(new[0])
        result.apart = elsewhere and (
            result.apart or sum(one.finding.category == "dom" for one in found) > ANOTHER_PAGE_EDITS
        )
        if elsewhere:
            found = [one for one in found if not _follows_from_url(one.finding, old[0], new[0], result.apart)]
        stuck = [{_is_stuck(trace, number) for trace in side} for side in (base, pr)]
        if any(True in side for side in stuck):
            # One side has waited for its timeout, so all else that differs may be the time that has passed.
            faults = [one for one in found if one.finding.kind == "regression"]
            result.divergences += _group_by_key(faults, number, new[0])
            if len(stuck[0]) == len(stuck[1]) == 1 and stuck[0] != stuck[1]:
                broken = True in stuck[1]
                also = [one.finding for one in found if broken and one not in faults]
                result.divergences.append(stuck_divergence(pr[0] if broken else base[0], broken, also))
            break
        result.steps = number
        result.divergences += _group_by_key(found, number, new[0])
        if number:
            rest += differences.rest
        if any(_comes_at_another_step(one.finding, base[0], pr[0], number) for one in found):
            rest.samples_wanted = max(rest.samples_wanted, RACE_SAMPLES)
    result.unstable = list({remark.text: remark for remark in rest.unstable}.values())[:40]
    # Where something changes by itself, a divergence may be only the moment at which each side was looked at.
    result.samples_wanted = max(rest.samples_wanted, NOISY_SAMPLES if result.divergences and result.unstable else 0)
    return result


def stuck_divergence(
    stuck: Trace, broken: bool, also: Sequence[Finding] = (), intermittent: bool = False
) -> Divergence:
    """Returns the divergence for a trace that ends where the other side goes on. It is the pr's if `broken`."""
    number, rule, words = max(0, len(stuck.steps) - 1), "broken" if broken else "mended", describe_ending(stuck)
    seen = (
        StepChange(change="broken", after=words, intermittent=intermittent)
        if broken
        else StepChange(change="mended", before=words)
    )
    finding = Finding(
        category="interaction",
        kind="regression" if broken else "change",
        rule=rule,
        evidence=seen,
        key=key_of(seen),
        intermittent=intermittent,
        source=stuck.problem_source,
        details=[*(f"On pr: {title_of(other)}" for other in also[:5]), *stuck.problem.splitlines()[1:12]],
    )
    said = ("goes on", words) if broken else (words, "goes on")
    return Divergence(number, rule, *said, [_at_step(finding, number, stuck.steps[-1]) if number else finding])


def describe_ending(trace: Trace) -> str:
    """Says how a trace ended, in words that follow "it", such as `fails: no such button`."""
    summary = readable(trace.problem.partition("\n")[0], 300)
    return f"{VERBS[trace.ending]}: {summary}".removesuffix(": ")


def step_words(step: Step) -> str:
    """Returns a step's action, with its place in the script."""
    return f"{step.action} ({step.source.file}:{step.source.line})" if step.source else step.action


def _with_requests_caught_up(base: Trace, number: int, pr: Step) -> Step:
    """Returns the base's step with those requests of its step before that the pull request makes only now."""
    before, step = base.steps[number - 1 : number + 1]
    late = {request.endpoint for request in pr.requests} - {request.endpoint for request in step.requests}
    return step.model_copy(
        update={"requests": [one for one in before.requests if one.endpoint in late] + step.requests}
    )


def _is_error(finding: Finding) -> bool:
    return finding.kind == "regression" and finding.category in ("console", "network")


def _identify_run(trace: Trace) -> tuple[Hashable, ...]:
    return trace.ending, *(_identify_step(trace, number) for number in range(len(trace.steps)))


def _identify_step(trace: Trace, number: int) -> Hashable:
    """Returns a step's line in the script, as a script may type another value each time, or else its words."""
    return next((step.source or step.action for step in trace.steps[number : number + 1]), None)


def _is_stuck(trace: Trace, number: int) -> bool:
    return trace.ending != "done" and len(trace.steps) == number + 1


def path_of(step: Step) -> str:
    """Returns a step's URL without its query, and without its fragment unless that is a route."""
    return re.sub(r"\?[^#]*|#(?!!?/).*", "", step.url)


def _follows_from_url(finding: Finding, base: Step, pr: Step, apart: bool) -> bool:
    """Tells whether a finding is only due to the sides being at two URLs. Regressions and sent data never are."""
    is_url = isinstance(finding.evidence, StepChange) and finding.evidence.change == "url"
    if is_url or finding.kind == "regression" or finding.rule in ("emitted", "body"):
        return False
    return apart or (finding.category == "network" and finding.url in (base.url, pr.url))


def _group_by_key(found: list[Difference], number: int, step: Step) -> list[Divergence]:
    groups: dict[str, list[Difference]] = {}
    for one in found[:MAX_FINDINGS]:
        groups.setdefault(one.key, []).append(one)
    divergences = [
        Divergence(number, key, group[0].base, group[0].pr, [_at_step(one.finding, number, step) for one in group])
        for key, group in groups.items()
    ]
    for more in and_more("dom", len(found) - MAX_FINDINGS, "differences"):
        divergences[-1].findings.append(_at_step(more, number, step))
    return divergences


def _next_step_divergence(base: Trace, pr: Trace, number: int) -> Divergence:
    old, new = (step_words(trace.steps[number]) if number < len(trace.steps) else None for trace in (base, pr))
    before, after = ("ends" if step is None else f"goes on to {step}" for step in (old, new))
    seen = StepChange(change="next-step", before=old, after=new)
    finding = Finding(category="interaction", kind="change", rule="diverged", evidence=seen, key=key_of(seen))
    return Divergence(number - 1, "another way", before, after, [_at_step(finding, number - 1, pr.steps[number - 1])])


def _comes_at_another_step(finding: Finding, base: Trace, pr: Trace, number: int) -> bool:
    """Whether the side that lacks a request or a message has it a step earlier or later, as a slow timer's would."""
    is_new = finding.rule == "added" or (finding.category == "console" and finding.before is None)
    steps = (base if is_new else pr).steps
    around = steps[max(1, number - 1) : number] + steps[number + 1 : number + 2]
    if finding.category == "console":
        return any(message.text in (finding.before, finding.after) for step in around for message in step.messages)
    requested = {request.url.partition("?")[0] for step in around for request in step.requests}
    return finding.rule in ("added", "removed") and (finding.url or "").partition("?")[0] in requested


def _at_step(finding: Finding, number: int, step: Step) -> Finding:
    if not number:
        return finding
    return finding.model_copy(update={"step": number, "action": step_words(step)})
