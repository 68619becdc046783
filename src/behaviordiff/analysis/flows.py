"""Compares the stored runs of the flows and of `setup`."""

from collections.abc import Sequence

from behaviordiff.analysis.finding_set import FindingSet
from behaviordiff.analysis.fingerprints import without_digests
from behaviordiff.diff.network.backend import dead_api_in_flow
from behaviordiff.diff.pair import DiffContext
from behaviordiff.diff.result import Result
from behaviordiff.diff.steps.flow import diff_flow, diff_setup
from behaviordiff.diff.steps.trace import step_words
from behaviordiff.model.findings.finding import Finding, Remark, Video
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.record import SIDES
from behaviordiff.model.report import FlowResult
from behaviordiff.model.run import Run
from behaviordiff.model.steps.flow_runs import FlowRun, FlowRunFolder, base_version_of, stored_flow, stored_tests


def compare_flows(folder: RunFolder, run: Run, context: DiffContext, found: FindingSet) -> list[FlowResult]:
    """Call it once the pages' findings are gathered, so that no flow repeats them."""
    at_load = found.findings()
    results = _compare_setup(folder, run, found)
    for page in run.pages:
        if not (flow := stored_flow(folder, page.name)):
            continue
        stores = [FlowRunFolder(folder, page.name, viewport.name) for viewport in run.config.viewports]
        results.append(_compare_flow(stores, page.name, flow.name, at_load, run, context, found))
        if kept := stored_flow(folder, owner := base_version_of(page.name)):
            stores = [FlowRunFolder(folder, owner, viewport.name) for viewport in run.config.viewports]
            if stores := [store for store in stores if not _fails_on_base(store)]:
                told = _found_by_own_version(found, page.name, kept.name)
                results.append(_compare_flow(stores, page.name, kept.name, at_load, run, context, found, told=told))
    # The base's versions come last, as they add only what the pull request's own have not found.
    for test in sorted(stored_tests(folder), key=lambda test: test.kept_despite is not None):
        # What a page shows in any viewport is no news in a project's.
        known = [finding.model_copy(update={"viewports": [test.project]}) for finding in at_load]
        details = ["This pull request adds or edits this test, and its version was run on both sides."] * test.edited
        stores = [FlowRunFolder(folder, test.owner, test.project)]
        if not test.kept_despite:
            results.append(_compare_flow(stores, test.file, test.title, known, run, context, found, details))
        elif not _fails_on_base(stores[0]):
            told = _found_by_own_version(found, test.file, test.title)
            results.append(_compare_flow(stores, test.file, test.title, known, run, context, found, told=told))
    return results


def _fails_on_base(store: FlowRunFolder) -> bool:
    """Such a version judged nothing, and the pull request is right to edit or drop it."""
    plays = store.plays("base")
    return bool(plays) and not any(play.passed for play in plays)


def _found_by_own_version(found: FindingSet, page: str, base_name: str) -> list[Finding]:
    return [one for one in found.findings() if (one.page, one.flow) == (page, base_name.replace(" (base)", ""))]


def _compare_flow(
    stores: list[FlowRunFolder],
    page: str,
    name: str,
    at_load: list[Finding],
    run: Run,
    context: DiffContext,
    found: FindingSet,
    details: Sequence[str] = (),
    told: Sequence[Finding] = (),
) -> FlowResult:
    """`told` is what another version of the flow has found, and which is not said again."""
    repeats = {(one.category, one.rule, one.key) for one in told}
    compared, steps, videos = True, list[str](), list[Video]()
    for store in stores:
        viewport, (base, pr) = store.viewport, map(store.plays, SIDES)
        if base and pr:
            known = _known(at_load, run, page, viewport, pr)
            result = diff_flow(base, pr, known, viewport, context, run.config.confirmation_runs)
            rounds_needed = max(run.config.confirmation_runs, result.samples_wanted)
            if run.ended_early and result.findings and min(len(base), len(pr)) < rounds_needed:
                result = Result(not_compared=[Remark(text="it differs, but the run ended before that was confirmed")])
            result += dead_api_in_flow([play.trace for play in base], [play.trace for play in pr])
            result.findings = [
                _with_lines(one, pr[0]).model_copy(update={"details": [*details, *one.details]})
                for one in _with_first_divergence(result.findings)
                if (one.category, one.rule, without_digests(one.key)) not in repeats
            ]
        elif base or pr:
            side = "base" if base else "pr"
            result = Result(not_compared=[Remark(text=f"it ran on {side} only, or the other side's runs are missing")])
        else:
            result = Result(not_compared=[Remark(text="its runs are missing from the run folder")])
        own = _videos(base, pr, viewport, result)
        found.add(_of_flow(result, name, own), page, viewport)
        compared, steps, videos = compared and not result.not_compared, steps or _steps(base, pr), videos + own
    return FlowResult(name=name, page=page, compared=compared, steps=steps, videos=videos)


def _with_first_divergence(findings: list[Finding]) -> list[Finding]:
    """The step at which the sides first show something else is a finding of the interaction too."""
    first = next((one for one in findings if one.category == "dom" and one.rule in ("text", "added", "removed")), None)
    if not first or any(one.category == "interaction" for one in findings):
        return findings
    return [*findings, first.model_copy(update={"category": "interaction", "rule": "first-divergence"})]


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


def _known(at_load: list[Finding], run: Run, page: str, viewport: str, plays: list[FlowRun]) -> list[Finding]:
    """The findings of the flow's page, and of the other pages that it passes through."""
    visited = {step.url for step in plays[0].trace.steps}
    others = {other.name for other in run.pages if other.url in visited}
    return [
        finding
        for finding in at_load
        if viewport in finding.viewports
        and (finding.page == page or (finding.page in others and finding.category != "page"))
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
    return Result(
        findings, named(result.unstable), named(result.notes), named(result.not_compared), doubts=named(result.doubts)
    )
