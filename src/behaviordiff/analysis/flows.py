"""Compares the stored runs of the flows and of `setup`."""

from collections.abc import Sequence

from behaviordiff.analysis.finding_set import FindingSet
from behaviordiff.config.settings import Page
from behaviordiff.diff.pair import DiffContext
from behaviordiff.diff.result import Result
from behaviordiff.diff.steps.flow import diff_flow, diff_setup
from behaviordiff.diff.steps.trace import step_words
from behaviordiff.model.finding import Finding, Remark, Video
from behaviordiff.model.flow_runs import FlowRun, FlowRunFolder, stored_flow
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.record import SIDES
from behaviordiff.model.report import FlowResult
from behaviordiff.model.run import Run


def compare_flows(folder: RunFolder, run: Run, context: DiffContext, found: FindingSet) -> list[FlowResult]:
    """Call it once the pages' findings are gathered, so that no flow repeats them."""
    at_load = found.findings()
    results = _compare_setup(folder, run, found)
    for page in run.pages:
        if not (flow := stored_flow(folder, page.name)):
            continue
        compared, steps, videos = True, list[str](), list[Video]()
        for viewport in (viewport.name for viewport in run.config.viewports):
            base, pr = map(FlowRunFolder(folder, page.name, viewport).plays, SIDES)
            if base and pr:
                known = _known(at_load, run, page, viewport, pr)
                result = diff_flow(base, pr, known, viewport, context, run.config.confirmation_runs)
                result.findings = [_with_lines(finding, pr[0]) for finding in result.findings]
            else:
                result = Result(not_compared=[Remark(text="its runs are missing from the run folder")])
            own = _videos(base, pr, viewport, result)
            found.add(_of_flow(result, flow.name, own), page.name, viewport)
            compared, steps, videos = compared and not result.not_compared, steps or _steps(base, pr), videos + own
        results.append(FlowResult(name=flow.name, page=page.name, compared=compared, steps=steps, videos=videos))
    return results


def _compare_setup(folder: RunFolder, run: Run, found: FindingSet) -> list[FlowResult]:
    """A `setup` that passes on both sides is not listed."""
    viewport = run.config.viewports[0].name
    base, pr = map(FlowRunFolder(folder, None, viewport).plays, SIDES)
    page = next((page.name for page in run.pages if page.signed_in), None)
    if not (run.config.setup and page and base and pr) or (base[-1].passed and pr[-1].passed):
        return []
    result = diff_setup(base, pr, viewport)
    videos = _videos(base[-1:], pr[-1:], viewport, result)
    found.add(_of_flow(result, run.config.setup, videos), page, viewport)
    steps, compared = _steps(base, pr), bool(result.findings)
    return [FlowResult(name=run.config.setup, page=page, compared=compared, steps=steps, videos=videos)]


def _known(at_load: list[Finding], run: Run, page: Page, viewport: str, plays: list[FlowRun]) -> list[Finding]:
    """The findings of the flow's page, and of the other pages that it passes through."""
    visited = {step.url for step in plays[0].trace.steps}
    others = {other.name for other in run.pages if other.url in visited}
    return [
        finding
        for finding in at_load
        if viewport in finding.viewports
        and (finding.page == page.name or (finding.page in others and finding.category != "page"))
    ]


def _with_lines(finding: Finding, first: FlowRun) -> Finding:
    steps = first.trace.steps[finding.step or 0 :][:1]
    ran = [lines for step in steps for lines in step.ran] or first.end.ran
    return finding.model_copy(update={"changed_lines": ran})


def _steps(base: Sequence[FlowRun], pr: Sequence[FlowRun]) -> list[str]:
    longest = max((play.trace.steps for play in (*pr, *base)), key=len, default=[])
    return [step_words(step) for step in longest[1:]]


def _videos(base: Sequence[FlowRun], pr: Sequence[FlowRun], viewport: str, result: Result) -> list[Video]:
    """Of each side, the first run that shows what was found."""
    fails = any(finding.rule == "broken" for finding in result.findings)
    videos = []
    for side, plays in zip(SIDES, (base, pr), strict=True):
        ordered = sorted(plays, key=lambda play: play.passed == (fails and side == "pr"))
        filmed = [(play.trace.video, play.trace.step_seconds) for play in ordered if play.trace.video]
        videos += [Video(viewport=viewport, side=side, path=path, step_seconds=starts) for path, starts in filmed[:1]]
    return videos


def _of_flow(result: Result, name: str, videos: list[Video]) -> Result:
    def named(remarks: list[Remark]) -> list[Remark]:
        return [remark.model_copy(update={"flow": name}) for remark in remarks]

    findings = [finding.model_copy(update={"flow": name, "videos": videos}) for finding in result.findings]
    return Result(findings, named(result.unstable), named(result.notes), named(result.not_compared))
