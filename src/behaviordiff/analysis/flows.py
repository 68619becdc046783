"""Compares the stored runs of the flows and of `setup`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from behaviordiff.analysis.finding_set import FindingSet
from behaviordiff.analysis.fingerprints import without_digests
from behaviordiff.config.settings import Page
from behaviordiff.diff.network.backend import find_dead_api_in_flow
from behaviordiff.diff.pair import DiffContext
from behaviordiff.diff.result import Result
from behaviordiff.diff.steps.flow import diff_flow, diff_setup
from behaviordiff.diff.steps.trace import step_words
from behaviordiff.model.findings.finding import Finding, Remark, Video
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.record import SIDES
from behaviordiff.model.report import FlowResult
from behaviordiff.model.run import Run
from behaviordiff.model.steps.flow_runs import (
    BASE_SUFFIX,
    FlowRun,
    FlowRunFolder,
    base_version_of,
    stored_flow,
    stored_tests,
)

EDITED_TEST = "This pull request adds or edits this test, and its version was run on both sides."


@dataclass(frozen=True)
class _StoredFlow:
    """A flow or a test, with its runs in each viewport. For a test, `page` is its file."""

    page: str
    name: str
    stores: list[FlowRunFolder]
    is_base_version: bool
    is_test: bool = False
    details: tuple[str, ...] = ()


def compare_flows(folder: RunFolder, run: Run, context: DiffContext, found: FindingSet) -> list[FlowResult]:
    """Adds the findings of `setup`, the flows and the tests to `found`, and returns a summary of each.

    Call it once the pages' findings are gathered, so that no flow repeats them.
    """
    at_load = found.findings()
    results = _compare_setup(folder, run, found)
    for flow in _list_flows(folder, run):
        if flow.is_base_version:
            # A version that fails on the base judged nothing, and the pull request is right to edit or drop it.
            flow = replace(flow, stores=[store for store in flow.stores if not _fails_on_base(store)])
        if flow.stores:
            results.append(_compare_flow(flow, at_load, run, context, found))
    return results


def _list_flows(folder: RunFolder, run: Run) -> Iterator[_StoredFlow]:
    """Yields the flows and tests. A base's version comes after the pr's, as it adds only what that has not found."""
    for page in run.pages:
        for owner in (page.name, base_version_of(page.name)):
            if not (flow := stored_flow(folder, owner)):
                break
            stores = [FlowRunFolder(folder, owner, viewport.name) for viewport in run.config.viewports]
            yield _StoredFlow(page.name, flow.name, stores, is_base_version=owner != page.name)
    for test in sorted(stored_tests(folder), key=lambda test: test.kept_despite is not None):
        stores = [FlowRunFolder(folder, test.owner, test.project)]
        details = (EDITED_TEST,) if test.edited and not test.kept_despite else ()
        yield _StoredFlow(test.file, test.title, stores, bool(test.kept_despite), is_test=True, details=details)


def _fails_on_base(store: FlowRunFolder) -> bool:
    plays = store.plays("base")
    return bool(plays) and not any(play.passed for play in plays)


def _compare_flow(
    flow: _StoredFlow, at_load: list[Finding], run: Run, context: DiffContext, found: FindingSet
) -> FlowResult:
    """Adds one flow's findings in each viewport to `found`, and returns its summary."""
    pr_version = (flow.page, flow.name.replace(BASE_SUFFIX, "")) if flow.is_base_version else None
    reported = {(one.category, one.rule, one.key) for one in found.findings() if (one.page, one.flow) == pr_version}
    compared, steps, videos = True, list[str](), list[Video]()
    for store in flow.stores:
        viewport, (base, pr) = store.viewport, map(store.plays, SIDES)
        if base and pr:
            # A test has a project in place of a viewport, so what a page shows in any viewport is known.
            here = [one for one in at_load if flow.is_test or viewport in one.viewports]
            known = _on_visited_pages(here, run.pages, flow.page, pr[0])
            result = diff_flow(base, pr, known, viewport, context, run.config.confirmation_runs)
            rounds_needed = max(run.config.confirmation_runs, result.samples_wanted)
            if run.ended_early and result.findings and min(len(base), len(pr)) < rounds_needed:
                result = Result(not_compared=[Remark(text="it differs, but the run ended before that was confirmed")])
            result += find_dead_api_in_flow([play.trace for play in base], [play.trace for play in pr])
            result.findings = [
                _with_lines(one, pr[0]).model_copy(update={"details": [*flow.details, *one.details]})
                for one in _with_first_divergence(result.findings)
                if (one.category, one.rule, without_digests(one.key)) not in reported
            ]
        elif base or pr:
            side = "base" if base else "pr"
            result = Result(not_compared=[Remark(text=f"it ran on {side} only, or the other side's runs are missing")])
        else:
            result = Result(not_compared=[Remark(text="its runs are missing from the run folder")])
        own = _pick_videos(base, pr, viewport, result)
        found.add(_with_flow_name(result, flow.name, own), flow.page, viewport)
        compared, steps, videos = compared and not result.not_compared, steps or _describe_steps(base, pr), videos + own
    return FlowResult(name=flow.name, page=flow.page, compared=compared, steps=steps, videos=videos)


def _with_first_divergence(findings: list[Finding]) -> list[Finding]:
    """Adds an interaction finding for the first step at which the content differs, unless there is one already."""
    first = next((one for one in findings if one.category == "dom" and one.rule in ("text", "added", "removed")), None)
    if not first or any(one.category == "interaction" for one in findings):
        return findings
    return [*findings, first.model_copy(update={"category": "interaction", "rule": "first-divergence"})]


def _compare_setup(folder: RunFolder, run: Run, found: FindingSet) -> list[FlowResult]:
    """Adds a finding if `setup` passes on one side only. Returns its summary, unless it passes on both."""
    viewport = run.config.viewports[0].name
    base, pr = map(FlowRunFolder(folder, None, viewport).plays, SIDES)
    page = next((page.name for page in run.pages if page.signed_in), None)
    if not (run.config.setup and page and base and pr) or (base[-1].passed and pr[-1].passed):
        return []
    result = diff_setup(base, pr, viewport)
    videos = _pick_videos(base[-1:], pr[-1:], viewport, result)
    found.add(_with_flow_name(result, run.config.setup, videos), page, viewport)
    steps, compared = _describe_steps(base, pr), bool(result.findings)
    return [FlowResult(name=run.config.setup, page=page, compared=compared, steps=steps, videos=videos)]


def _on_visited_pages(findings: list[Finding], pages: list[Page], own: str, play: FlowRun) -> list[Finding]:
    """Returns the findings of the flow's own page, and of the other pages that it passes through."""
    urls = {step.url for step in play.trace.steps}
    visited = {page.name for page in pages if page.url in urls}
    return [one for one in findings if one.page == own or (one.page in visited and one.category != "page")]


def _with_lines(finding: Finding, first: FlowRun) -> Finding:
    """Returns a finding with the changed lines that ran at its step, or else at the flow's end."""
    steps = first.trace.steps[finding.step or 0 :][:1]
    ran = [lines for step in steps for lines in step.ran] or first.end.ran
    return finding.model_copy(update={"changed_lines": ran})


def _describe_steps(base: Sequence[FlowRun], pr: Sequence[FlowRun]) -> list[str]:
    longest = max((play.trace.steps for play in (*pr, *base)), key=len, default=[])
    return [step_words(step) for step in longest[1:]]


def _pick_videos(base: Sequence[FlowRun], pr: Sequence[FlowRun], viewport: str, result: Result) -> list[Video]:
    """Returns for each side the video of the first run that shows what was found."""
    fails = any(finding.rule == "broken" for finding in result.findings)
    videos = []
    for side, plays in zip(SIDES, (base, pr), strict=True):
        ordered = sorted(plays, key=lambda play: play.passed == (fails and side == "pr"))
        filmed = [(play.trace.video, play.trace.step_seconds) for play in ordered if play.trace.video]
        videos += [Video(viewport=viewport, side=side, path=path, step_seconds=starts) for path, starts in filmed[:1]]
    return videos


def _with_flow_name(result: Result, name: str, videos: list[Video]) -> Result:
    def named(remarks: list[Remark]) -> list[Remark]:
        return [remark.model_copy(update={"flow": name}) for remark in remarks]

    findings = [finding.model_copy(update={"flow": name, "videos": videos}) for finding in result.findings]
    return Result(
        findings, named(result.unstable), named(result.notes), named(result.not_compared), doubts=named(result.doubts)
    )
