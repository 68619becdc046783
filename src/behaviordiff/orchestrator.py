"""The whole run: config, two builds, samples or calls on disk, report."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from behaviordiff.analysis.assembly import build_report
from behaviordiff.analysis.since import on_pages, read_earlier
from behaviordiff.calling import call_helpers, call_library
from behaviordiff.capture.api.playback import load_recording
from behaviordiff.capture.coverage.meter import CoverageMeter
from behaviordiff.capture.driver.browser import launch
from behaviordiff.capture.driver.sides import check_selectors, open_browser_sides
from behaviordiff.capture.driver.visitor import with_devices
from behaviordiff.capture.flows.script import check_script, unmatched_warnings
from behaviordiff.capture.flows.workers import open_workers
from behaviordiff.capture.suite.project import Suite, check_suite
from behaviordiff.changes.tracker import Tracker
from behaviordiff.config.settings import Config, FailOn, Page
from behaviordiff.diff.pair import DiffContext
from behaviordiff.diff.result import Results
from behaviordiff.model.failure import Failure, RunError
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.report import Report
from behaviordiff.model.review import KeptRule
from behaviordiff.model.run import Build, Run, Server, Shard
from behaviordiff.report.files import write_report
from behaviordiff.report.formats.templating import compile_templates
from behaviordiff.runner.checkout.changes import track_changes
from behaviordiff.runner.checkout.sides import Checkout, Checkouts, check_out, with_wider_config
from behaviordiff.runner.coverage.lines import ServerLines
from behaviordiff.runner.discovery.pages import find_pages, listed_pages
from behaviordiff.runner.environment import inherited_environment
from behaviordiff.runner.kept_stories import with_kept_stories
from behaviordiff.runner.library.modules import has_nothing_to_serve
from behaviordiff.runner.project.script_node import flows_node, script_node
from behaviordiff.runner.serving.health import connect
from behaviordiff.runner.serving.outputs import compare_builds
from behaviordiff.runner.serving.servers import RunningServers, serve
from behaviordiff.safety.policy import WritePolicy
from behaviordiff.sampling.phases import Leads, phase, sample_run
from behaviordiff.sampling.session import Session
from behaviordiff.sampling.unfinished import drop_unfinished

Progress = Callable[[str], None]
INTERRUPTED = "The run was interrupted."


@dataclass(frozen=True)
class RunRequest:
    """What the user asked for."""

    cwd: Path
    out: Path
    base: str | None = None
    pr: str | None = None
    config: Path | None = None
    overrides: dict[str, object] = field(default_factory=dict)
    pages: list[str] = field(default_factory=list)
    shard: Shard | None = None
    functions: bool = False
    """Whether exports are called even if there are pages."""
    only: list[str] = field(default_factory=list)
    """The exports to call."""
    seed: int | None = None


async def compare_sides(request: RunRequest, progress: Progress) -> Report:
    folder = RunFolder(request.out)
    with tempfile.TemporaryDirectory(prefix="behaviordiff-", ignore_cleanup_errors=True) as work:
        started = datetime.now().astimezone()
        seconds: dict[str, float] = {}
        with phase(seconds, "checkout"):
            checkouts = check_out(request.base, request.pr, request.cwd, Path(work), request.config)
        checkouts, earlier = with_wider_config(checkouts), read_earlier(folder)
        calls = request.functions or (not request.pages and has_nothing_to_serve(checkouts))
        known: Results = {}
        work_out = _call if calls else partial(_capture, results=known)
        try:
            run = await work_out(request, checkouts, started, seconds, progress)
        except (asyncio.CancelledError, RunError) as error:
            _publish_unfinished(folder, started, error, progress)
            raise
        if folder.hide_late_secrets():
            # What was compared during the run still held those secrets.
            known.clear()
        # A run of some pages, or of some exports, cannot say that a finding elsewhere is gone.
        if earlier and (request.pages or request.shard):
            earlier = on_pages(earlier, {page.name for page in run.pages})
        run = run.model_copy(update={"earlier": None if request.only else earlier})
        folder.save_run(run)
        seconds = dict(run.seconds)
        with phase(seconds, "report"):
            report = publish(folder, checkouts.config_folder, progress, known=known)
        folder.save_run(run.model_copy(update={"seconds": seconds}))
        return report


def _publish_unfinished(folder: RunFolder, started: datetime, error: BaseException, progress: Progress) -> None:
    """Reports what a run had compared when a signal or a failure ended it. It still ends as a failure."""
    with suppress(RunError):
        if (run := folder.run()).started != started:
            return
        if not folder.functions() and not any(folder.root.glob("samples/*/*/*/*.json")):
            (folder.root / "run.json").unlink()
            return
        folder.hide_late_secrets()
        failure = error.failure if isinstance(error, RunError) else Failure(message=INTERRUPTED)
        folder.save_run(run.model_copy(update={"ended_early": failure.message}))
        folder.save(folder.root / "error.json", failure, indent=2)
        publish(folder, None, progress)
        progress(f"What had been compared until then is in {folder.root / 'report.html'}")


def publish(
    folder: RunFolder,
    config_folder: Path | None,
    progress: Progress,
    fail_on: FailOn | None = None,
    known: Results | None = None,
) -> Report:
    """Write a run folder's report. Reporter plugins are code, so they run only beside the config that names them."""
    run = folder.run()
    if fail_on:
        run = run.model_copy(update={"config": run.config.model_copy(update={"fail_on": fail_on})})
    report = build_report(folder, run, known)
    reporters = run.config.reporters
    if config_folder is None:
        reporters = [name for name in reporters if not name.endswith(".py")]
    for warning in write_report(report, folder.root, reporters, config_folder or folder.root):
        progress(warning)
    return report


async def _call(
    request: RunRequest, checkouts: Checkouts, started: datetime, seconds: dict[str, float], progress: Progress
) -> Run:
    folder, config = RunFolder(request.out), checkouts.config.model_copy(update=request.overrides | {"pages": []})
    if request.seed is not None:
        config = config.model_copy(update={"functions": config.functions.model_copy(update={"seed": request.seed})})
    run = Run(
        tool_version=version("behaviordiff"),
        base=Build(label=checkouts.base.label, commit=checkouts.base.commit),
        pr=Build(label=checkouts.pr.label, commit=checkouts.pr.commit),
        config=config,
        config_edited=checkouts.config_edited,
        kept_rules=_kept_rules(checkouts, request),
        changed_files=checkouts.changed_files,
        gaps=checkouts.gaps,
        started=started,
        clock_start=started,
        warnings=checkouts.warnings,
        shard=request.shard,
    )
    try:
        with phase(seconds, "functions"):
            await call_library(replace(checkouts, config=config), folder, request.only, progress)
    except asyncio.CancelledError:
        # An earlier run's files are still there if this one never got as far as clearing the folder.
        if not (folder.root / "run.json").exists():
            folder.save_run(run)
        raise
    return run.model_copy(update={"seconds": seconds})


async def _capture(
    request: RunRequest,
    checkouts: Checkouts,
    started: datetime,
    seconds: dict[str, float],
    progress: Progress,
    results: Results,
) -> Run:
    folder = RunFolder(request.out)
    config = checkouts.config.model_copy(update=request.overrides)
    if request.pages and config.follow:
        config = config.model_copy(update={"follow": config.follow.model_copy(update={"pages": 0})})
    script = await check_script(
        config, checkouts.folder_for("interactions"), inherited_environment(), checkouts.base_interactions
    )
    kept = _kept_rules(checkouts, request)
    watched = [rule.selector for rule in kept if rule.selector]
    recording = await asyncio.to_thread(load_recording, config, checkouts.config_folder)
    suite = None if request.pages else await find_suite(checkouts, config)
    tracker = await asyncio.to_thread(track_changes, checkouts)
    changed = tracker.files if tracker else []
    has_code = any(file.has_code for file in changed)
    asyncio.get_running_loop().run_in_executor(None, compile_templates)
    async with launch() as browser:
        await check_selectors(browser, config, watched)
        config = await with_devices(browser, config)
        if not config.discover:
            _chosen(config.pages, request.pages)
        # Not before the inputs are known to be good.
        folder.clear()
        async with (
            serve(checkouts, request.out / "logs", progress, measure=has_code, changed=changed) as running,
            open_workers(script, browser, config, flows_node(checkouts)) as workers,
        ):
            policy = WritePolicy(running.servers.values(), [*(page.url for page in config.pages), *request.pages])
            pages, warnings = await _find_pages(config, checkouts, running, policy)
            pages, kept_stories = await with_kept_stories(pages, checkouts, running.servers, policy)
            if script or suite:
                node = script_node(suite.tests_folder if suite else checkouts.config_folder, config)
                suite = suite and replace(suite, node=node.program)
                warnings += node.warnings
            warnings += unmatched_warnings(workers.script, config, pages, workers.exports) if workers else []
            config = config.model_copy(update={"pages": _chosen(pages, request.pages)})
            run = Run(
                tool_version=version("behaviordiff"),
                browser=f"Chromium {browser.version}",
                base=_build(checkouts.base, running.servers["base"]),
                pr=_build(checkouts.pr, running.servers["pr"]),
                config=config,
                config_edited=checkouts.config_edited,
                kept_rules=kept + kept_stories,
                discovered=[page.name for page in pages if page not in checkouts.config.pages],
                changed_files=checkouts.changed_files,
                gaps=checkouts.gaps + (workers.setup_gaps(config) if workers else []),
                written_times=checkouts.written_times,
                started=started,
                cached_builds=running.cached_builds,
                # On the minute, so that a page which shows the minute shows the same one throughout a capture.
                clock_start=datetime.now(UTC).replace(second=0, microsecond=0),
                seconds=seconds | running.seconds,
                warnings=[*running.warnings, *warnings],
                shard=request.shard,
            )
            context, leads = DiffContext.of(run, folder.picture), None
            if tracker:
                builds = await asyncio.to_thread(
                    compare_builds, checkouts, running.sites, tracker, context.noise.canonical
                )
                calls = partial(call_helpers, checkouts, tracker, folder, progress)
                leads = replace(await _leads(tracker, running, checkouts, policy), call_helpers=calls, builds=builds)
            async with (
                open_browser_sides(browser, running.servers, config, run.clock_start, recording, policy) as sides,
                connect(running.servers["base"]) as to_base,
                connect(running.servers["pr"]) as to_pr,
            ):
                for side in sides.values():
                    side.watched = watched
                session = Session(sides, config, folder, context, progress, results=results)
                session.clients = {"base": to_base, "pr": to_pr}
                session.state.reset = running.reset if config.commands.reset else None
                run = await _while_serving(running, sample_run(session, run, workers, leads, suite))
                try:
                    running.check()
                except RunError:
                    # The port closed some time ago, while the server's process lived on.
                    folder.save_run(drop_unfinished(session, run))
                    raise
                return run


async def _find_pages(
    config: Config, checkouts: Checkouts, running: RunningServers, policy: WritePolicy
) -> tuple[list[Page], list[str]]:
    """If the base's way to discover pages finds none, the pull request that mends it must still be compared."""
    try:
        return await find_pages(config, running.servers, policy)
    except RunError as error:
        own = checkouts.pr.config.discover
        if error.failure.step != "discover" or own == config.discover:
            raise
        pages, warnings = await find_pages(config.model_copy(update={"discover": own}), running.servers, policy)
        return pages, [f"Pages were found as the pr's config says, because the base's finds none: {error}", *warnings]


async def find_suite(checkouts: Checkouts, config: Config) -> Suite | None:
    if not config.tests:
        return None
    folder, (root, base) = checkouts.folder_for("tests"), checkouts.suite_roots()
    return await asyncio.to_thread(check_suite, config.tests, folder, root, base, inherited_environment())


async def _leads(tracker: Tracker, running: RunningServers, checkouts: Checkouts, policy: WritePolicy) -> Leads:
    tracker.built = cache(running.built_sources)
    listed = partial(listed_pages, running.servers["pr"], policy)
    if not (coverage := running.server_coverage) or not checkouts.pr.root:
        return Leads(CoverageMeter(tracker), listed)
    tracker.sees_server = coverage.active
    server = ServerLines(tracker, coverage, checkouts.pr.root)
    return Leads(CoverageMeter(tracker, server.take), listed, await server.prerendered())


async def _while_serving(running: RunningServers, work: Awaitable[Run]) -> Run:
    """A server that dies ends the run at once, since every later capture would blame the pages."""
    try:
        async with asyncio.TaskGroup() as group:
            watch = group.create_task(running.watch())
            run = await work
            watch.cancel()
    except ExceptionGroup as errors:
        error: BaseException = errors.subgroup(RunError) or errors
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise error from None
    return run


def _kept_rules(checkouts: Checkouts, request: RunRequest) -> list[KeptRule]:
    return [rule for rule in checkouts.kept_rules if not (rule.key == "failOn" and "fail_on" in request.overrides)]


def _chosen(pages: list[Page], wanted: list[str]) -> list[Page]:
    """The pages that --page names, by name or by path. A path need not be in the config."""
    chosen = {}
    for name in wanted:
        page = next((page for page in pages if name in (page.name, page.url)), None)
        if not page and not name.startswith("/"):
            known = ", ".join(page.name for page in pages[:20])
            raise RunError(f"There is no page named {name}.", advice=f"Give a path such as /about, or one of: {known}.")
        page = page or Page(url=name, name=name)
        chosen[page.name] = page
    return list(chosen.values()) or pages


def _build(checkout: Checkout, server: Server) -> Build:
    port = server.address[1] if server.address else None
    return Build(label=checkout.label, commit=checkout.commit, origin=server.origin, port=port)
