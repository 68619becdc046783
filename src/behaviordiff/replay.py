"""Plays a witness from an earlier run again, on both sides."""

import tempfile
from datetime import UTC, datetime
from pathlib import Path

from behaviordiff.analysis.assembly import build_report
from behaviordiff.analysis.exploration import stored_explorations, witness_key
from behaviordiff.calling import replay_calls
from behaviordiff.capture.api.playback import load_recording
from behaviordiff.capture.driver.browser import launch
from behaviordiff.capture.driver.sides import open_browser_sides
from behaviordiff.capture.flows.script import check_script
from behaviordiff.capture.flows.workers import open_workers
from behaviordiff.config.settings import Page
from behaviordiff.diff.pair import DiffContext
from behaviordiff.model.failure import RunError
from behaviordiff.model.finding import Finding
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.run import Run
from behaviordiff.model.scenario import ExplorationLog, StoredWitness
from behaviordiff.orchestrator import Progress, RunRequest
from behaviordiff.redaction.redactor import is_hidden
from behaviordiff.runner.checkout.sides import check_out
from behaviordiff.runner.environment import inherited_environment
from behaviordiff.runner.project.script_node import flows_node
from behaviordiff.runner.serving.servers import serve
from behaviordiff.sampling.explore.divergences import compare
from behaviordiff.sampling.explore.paired_play import PairedTraces, TabPair
from behaviordiff.sampling.flows import sign_in
from behaviordiff.sampling.session import Session
from behaviordiff.scenarios.wording import in_words


async def replay_witness(request: RunRequest, finding_id: str, headed: bool, progress: Progress) -> list[str]:
    """Return the lines to print. `request.out` is the earlier run's folder, and the sides default to its own."""
    run = RunFolder(request.out).run()
    finding = _find_witness(RunFolder(request.out), run, finding_id)
    base = request.base or run.base.commit or run.base.label
    pr = request.pr or ("." if run.pr.label == "working tree" else run.pr.commit or run.pr.label)
    if is_hidden(base + pr):
        raise RunError("The run folder does not keep the secret in a side's URL.", advice="Give --base and --pr.")
    with tempfile.TemporaryDirectory(prefix="behaviordiff-", ignore_cleanup_errors=True) as work:
        folder, copies = RunFolder(Path(work, "out")), Path(work, "sides")
        copies.mkdir()
        checkouts = check_out(base, pr, request.cwd, copies, request.config)
        if finding.category == "function":
            return await replay_calls(finding, RunFolder(request.out), run, checkouts, folder.root, progress)
        page, log, case = _find_case(RunFolder(request.out), run, finding)
        if is_hidden(page.url):
            page = _as_listed(page, checkouts.config.pages)
        # A run folder may have been downloaded, so what may be run or written to is for the config to say.
        blocked = {"third_party": "block"} if run.config.third_party == "block" else {}
        viewports = [one for one in run.config.viewports if one.name == log.viewport]
        config = checkouts.config.model_copy(update={"viewports": viewports} | blocked)
        script = await check_script(config, checkouts.config_folder, inherited_environment()) if config.setup else None
        recording = load_recording(config, checkouts.config_folder)
        async with (
            launch(headed) as browser,
            serve(checkouts, folder.root / "logs", progress) as running,
            open_workers(script, browser, config, flows_node(checkouts)) as workers,
            open_browser_sides(
                browser, running.servers, config, datetime.now(UTC).replace(second=0, microsecond=0), recording
            ) as sides,
        ):
            session = Session(sides, config, folder, DiffContext.of(run, folder.picture), progress)
            session.state.reset = running.reset if config.commands.reset else None
            for side in sides.values():
                side.extras = log.extras
            if workers and (missing := await sign_in(session, workers, [page])):
                raise RunError(f"The witness cannot be played: {missing[page.name]}.")
            async with session.guarded(config.explore) as guard:
                tabs = TabPair(session, page, config.viewports[0], guard)
                runs = range(1, config.confirmation_runs + 1)
                outcomes = [await tabs.replay(case.actions, number, watched=headed) for number in runs]
            running.check()
        return await _judge(case, outcomes, session)


def _find_case(folder: RunFolder, run: Run, finding: Finding) -> tuple[Page, ExplorationLog, StoredWitness]:
    assert finding.witness
    page, steps = next(page for page in run.pages if page.name == finding.page), finding.witness.steps
    stored = ((log, case) for log in stored_explorations(folder, page.name) for case in log.cases)
    alike = [(log, case) for log, case in stored if list(map(in_words, case.actions)) == steps]
    # The same steps may show another fault in another viewport.
    return page, *min(
        alike, key=lambda one: (one[0].viewport not in finding.viewports, witness_key(one[1]) != finding.key)
    )


def _as_listed(page: Page, listed: list[Page]) -> Page:
    """The run folder does not keep a secret in a page's address, but the config may."""
    if own := next((one for one in listed if one.name == page.name), None):
        return own
    raise RunError(f"The address of {page.name} holds a secret.", advice="List the page in the config's `pages`.")


def _find_witness(folder: RunFolder, run: Run, finding_id: str) -> Finding:
    witnesses = [finding for finding in build_report(folder, run).findings if finding.witness]
    chosen = [finding for finding in witnesses if finding_id and finding.id.startswith(finding_id)]
    if len(chosen) == 1:
        return chosen[0]
    known = "; ".join(f"{finding.id} ({finding.title})" for finding in witnesses[:10])
    advice = f"Its witnesses are: {known}" if known else "It has no witnesses. Name another run's folder with --out."
    raise RunError(f"{finding_id} does not name one witness in {folder.root}.", advice=advice)


async def _judge(case: StoredWitness, outcomes: list[PairedTraces], session: Session) -> list[str]:
    if problem := next((outcome.problem for outcome in outcomes if outcome.problem), None):
        raise RunError(f"The witness cannot be played: {problem}.")
    steps = [in_words(action) for action in case.actions]
    lines = [f"{number}. {words}" for number, words in enumerate(steps, 1)]
    divergences, diff = await compare(outcomes, session.context.noise)
    if divergences:
        first = next((seen for seen in divergences if seen.divergence.key == case.key), divergences[0])
        way = "still diverge" if first.divergence.key == case.key else "diverge in another way"
        lines.append(f"The sides {way}, after step {first.step}:")
        for seen in [first, *(seen for seen in divergences if seen.step == first.step and seen is not first)][:3]:
            lines += [f"base: {seen.divergence.base}", f"pr: {seen.divergence.pr}"]
        return lines
    for outcome in outcomes:
        taken = [step.action for step in outcome.base.steps[1:]]
        if taken != steps:
            lost = next(words for words, done in zip(steps, [*taken, ""], strict=False) if words != done)
            raise RunError(f"The witness cannot be played: this step is not possible on both sides: {lost}.")
    varying = [f"Set aside as unstable: {remark.text}" for remark in diff.unstable[:5]]
    return [*lines, "The sides no longer diverge.", *varying]
