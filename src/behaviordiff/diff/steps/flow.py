"""Judges the runs of one flow in one viewport: whether it passes, its steps, and the state that it ends in."""

from collections.abc import Sequence

from behaviordiff.diff.dom import names
from behaviordiff.diff.dom.tree import Tree
from behaviordiff.diff.network.backend import find_drift
from behaviordiff.diff.noise.presence import is_intermittent, samples_to_judge
from behaviordiff.diff.pair import DiffContext
from behaviordiff.diff.result import RACE_SAMPLES, Result
from behaviordiff.diff.steps.trace import describe_ending, diff_traces, step_words, stuck_divergence
from behaviordiff.diff.view import diff_state, dropped_from
from behaviordiff.model.findings.finding import Finding, Remark, Shots
from behaviordiff.model.sample import Sample
from behaviordiff.model.steps.flow_runs import FlowRun
from behaviordiff.model.steps.trace import Trace

RELIABLE_SHARE = 0.75
"""How often a flow must pass on one side for its failing on the other to mean anything."""


def diff_flow(
    base: Sequence[FlowRun],
    pr: Sequence[FlowRun],
    at_load: Sequence[Finding],
    viewport: str,
    context: DiffContext,
    runs: int,
) -> Result:
    """Compares a flow's runs. `at_load` is what its pages already showed, and `runs` how many confirm a finding."""
    old, new = ([play for play in side if play.passed] for side in (base, pr))
    if not old and not new:
        return _fails_on_both(base[-1].trace, pr[-1].trace)
    if not old or not new:
        return _fails_on_one(base, pr, at_load, viewport, context)
    result = _passes_on_both(old, new, at_load, viewport, context)
    if result.findings and min(len(old), len(new)) < min(runs, len(pr)):
        result = _not_compared("it differs, but passes too seldom for that to be confirmed", runs + len(pr))
    failures = [play for play in pr if not play.passed]
    if failures and len(old) == len(base):
        if is_intermittent(len(failures), len(pr)):
            (found,) = stuck_divergence(failures[0].trace, broken=True, intermittent=True).findings
            seen = f"It failed in {len(failures)} of {len(pr)} runs, and never on the base."
            fields = {"details": [seen, *found.details], "shots": _shots(old[0], failures[0], viewport)}
            return Result([found.model_copy(update=fields), *result.findings])
        result.samples_wanted = max(result.samples_wanted, samples_to_judge(len(failures), len(pr)))
    result.set_aside(
        "interaction", [f"one run {describe_ending(play.trace)}" for play in (*base, *pr) if not play.passed]
    )
    return result


def diff_setup(base: Sequence[FlowRun], pr: Sequence[FlowRun], viewport: str) -> Result:
    """Compares only whether `setup` passes. It is run until it does, so nothing else about it is confirmed."""
    old, new = base[-1], pr[-1]
    if old.passed == new.passed:
        return Result()
    (found,) = stuck_divergence((new if old.passed else old).trace, broken=old.passed).findings
    return Result([found.model_copy(update={"shots": _shots(old, new, viewport)})])


def describe_failure(*traces: Trace) -> str:
    """Says how the base's and the pr's trace ended, such as `on both sides it fails: …`. One trace names no side."""
    endings = []
    for trace in traces:
        where = f" ({source.file}:{source.line})" if (source := trace.problem_source) else ""
        endings.append("passes" if trace.ending == "done" else describe_ending(trace) + where)
    if len(endings) == 1:
        return f"it {endings[0]}"
    old, new = endings
    return f"on both sides it {new}" if old == new else f"on base it {old}; on pr it {new}"


def _fails_on_both(base: Trace, pr: Trace) -> Result:
    # One more run shows whether a server was only cold. A hang takes too long to be tried again.
    return _not_compared(describe_failure(base, pr), 0 if "hung" in (base.ending, pr.ending) else 2)


def _fails_on_one(
    base: Sequence[FlowRun], pr: Sequence[FlowRun], at_load: Sequence[Finding], viewport: str, context: DiffContext
) -> Result:
    """Reports a flow that never passes on one side as broken or mended, if it is reliable on the other."""
    broken = not any(play.passed for play in pr)
    other, failing = (base, pr) if broken else (pr, base)
    passing = [play for play in other if play.passed]
    stuck = failing[0].trace
    page = [finding for finding in at_load if finding.category == "page"]
    if page and (stuck.ending == "unloaded" or (broken and page[0].kind == "regression")):
        text = f"The flow passes on {'base' if broken else 'pr'}, and the other side does not show its page."
        return Result(notes=[Remark(text=text)])
    if len(passing) < len(other) and (len(other) < RACE_SAMPLES or len(passing) < RELIABLE_SHARE * len(other)):
        words = f"it passes in only {len(passing)} of {len(other)} runs on {'base' if broken else 'pr'}"
        return _not_compared(f"{words}, and on {'pr' if broken else 'base'} it {describe_ending(stuck)}", RACE_SAMPLES)
    old, new = (passing, failing) if broken else (failing, passing)
    traces = diff_traces([play.trace for play in old], [play.trace for play in new], context.noise)
    divergences = traces.divergences
    if not any(divergence.key in ("broken", "mended") for divergence in divergences):
        divergences = [*divergences, stuck_divergence(stuck, broken)]
    findings = [finding for one in divergences for finding in one.findings if not _is_reported(finding, at_load)]
    shots = {"shots": _shots(old[0], new[0], viewport)}
    findings = [one.model_copy(update=shots) if one.rule in ("broken", "mended") else one for one in findings]
    return Result(findings, traces.unstable, samples_wanted=traces.samples_wanted if len(findings) > 1 else 0)


def _passes_on_both(
    base: list[FlowRun], pr: list[FlowRun], at_load: Sequence[Finding], viewport: str, context: DiffContext
) -> Result:
    """Compares the steps of the passing runs, and then the state that they end in."""
    traces = diff_traces([play.trace for play in base], [play.trace for play in pr], context.noise)
    findings = [finding for one in traces.divergences for finding in one.findings if not _is_reported(finding, at_load)]
    result = Result(findings, traces.unstable, samples_wanted=traces.samples_wanted)
    if traces.unstable:
        result += find_drift([play.trace for play in base], [play.trace for play in pr])
    result.notes += {
        note.text: note for play in (base[0], pr[0]) for note in (*play.trace.notes, *play.end.notes)
    }.values()
    result.not_compared += {one.text: one for play in (base[0], pr[0]) for one in play.trace.dropped}.values()
    if not traces.repeatable:
        text = f"The flow takes other steps from run to run. After step {traces.steps}, only its end was compared."
        result.notes.append(Remark(category="interaction", text=text))
    old, new = ([play.end for play in side if play.end.outcome == "ok"] for side in (base, pr))
    if not any(play.trace.steps[-1].snapshot for play in (*base, *pr)):
        # The script closed its last tab, and the step before that was compared.
        return result
    if not old or not new:
        problem = (pr if old else base)[0].end.problem
        result += _not_compared(f"its end state was not compared: the page {problem}", 2)
    elif not traces.apart:
        old, new = ([_without_load_violations(one, at_load) for one in side] for side in (old, new))
        end = diff_state(old, new, viewport, context)
        fresh = _new_at_end(end.findings, findings, at_load, traced=traces.repeatable)
        last = {"step": len(pr[0].trace.steps) - 1, "action": step_words(pr[0].trace.steps[-1])}
        unstable = [remark for remark in end.unstable if remark.category != "dom"]
        findings = [finding.model_copy(update=last) for finding in fresh]
        # A canvas that the last step drew differently is reported once, with the pictures.
        result.findings = [one for one in result.findings if one.rule != "paint" or not _is_reported(one, findings)]
        result += Result(
            findings, unstable, end.notes, dropped_from(old, new), samples_wanted=end.samples_wanted if fresh else 0
        )
    return result


def _new_at_end(end: list[Finding], reported: list[Finding], at_load: Sequence[Finding], traced: bool) -> list[Finding]:
    """Returns the end state's findings that neither the load nor a step has shown.

    If the steps were `traced`, they compared the DOM. The pixels of an edit that they found are kept as its picture.
    """
    edits = {finding.key for finding in end if finding.category == "dom"}
    edited, diverged = (
        {subject for finding in reported if finding.category == category for subject in finding.subjects}
        for category in ("dom", "interaction")
    )

    def is_new(finding: Finding) -> bool:
        if _is_reported(finding, at_load):
            return False
        if finding.category == "dom":
            return not traced and not _is_reported(finding, reported)
        if finding.category != "visual" or not traced:
            return True
        if finding.rule in ("shown", "hidden") and diverged.intersection(finding.subjects):
            return False
        if finding.key in edits:
            return bool(edited.intersection(finding.subjects))
        # Their keys hold counts and sizes, which the flow changes.
        known = {
            one
            for other in at_load
            if (other.category, other.rule) == ("visual", finding.rule)
            for one in other.subjects
        }
        return finding.rule in ("style", "more") or not known.issuperset(finding.subjects)

    return list(filter(is_new, end))


def _is_reported(finding: Finding, others: Sequence[Finding]) -> bool:
    # "0" → "1" in one element says nothing of another.
    return any(
        (other.category, other.rule, other.key) == (finding.category, finding.rule, finding.key)
        and (
            finding.category != "dom"
            or not set(finding.subjects).isdisjoint(s for s in other.subjects if s.startswith("node:"))
        )
        for other in others
    )


def _without_load_violations(sample: Sample, at_load: Sequence[Finding]) -> Sample:
    """Removes the violations that the load had. One rule's violations make one finding, which would hide new ones."""
    known = {(one.rule, subject) for one in at_load if one.category == "a11y" for subject in one.subjects}
    if not known or not sample.violations or not sample.snapshot:
        return sample
    elements = Tree(sample.snapshot).elements
    fresh = [one for one in sample.violations if (one.rule, *names.subjects([elements[one.element]])) not in known]
    return sample.model_copy(update={"violations": fresh})


def _shots(base: FlowRun, pr: FlowRun, viewport: str) -> list[Shots]:
    shots = Shots(viewport=viewport, base=base.end.screenshot, pr=pr.end.screenshot)
    return [shots] if shots.base or shots.pr else []


def _not_compared(reason: str, samples_wanted: int) -> Result:
    return Result(not_compared=[Remark(category="interaction", text=reason)], samples_wanted=samples_wanted)
