"""Visits the app, and writes what other hosts answered as a HAR file."""

import asyncio
import tempfile
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from behaviordiff.capture.api.har import write_har
from behaviordiff.capture.api.requests import origin_of
from behaviordiff.capture.api.secrets import without_secrets
from behaviordiff.capture.driver.browser import launch
from behaviordiff.capture.driver.loading import load_page
from behaviordiff.capture.driver.page_visit import open_page_visit
from behaviordiff.capture.driver.sides import open_browser_sides
from behaviordiff.capture.driver.visit import PAGE_ERRORS, Visit, open_visit
from behaviordiff.capture.flows.player import FlowPlayer
from behaviordiff.capture.flows.script import check_script, flow_of
from behaviordiff.capture.flows.workers import Channel, Workers, open_workers
from behaviordiff.capture.page import scroll_through
from behaviordiff.capture.suite.project import Suite
from behaviordiff.config.settings import Page
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.pair import DiffContext
from behaviordiff.diff.steps.trace import trouble
from behaviordiff.model.failure import RunError
from behaviordiff.model.folder import RunFolder
from behaviordiff.orchestrator import Progress, RunRequest, find_suite
from behaviordiff.runner.checkout.sides import check_out
from behaviordiff.runner.discovery.pages import find_pages
from behaviordiff.runner.environment import inherited_environment
from behaviordiff.runner.project.script_node import flows_node, script_node
from behaviordiff.runner.serving.servers import serve
from behaviordiff.sampling.flows import sign_in
from behaviordiff.sampling.session import Session
from behaviordiff.sampling.suite import open_runners

DEFAULT_NAME = "api.har"


async def record_api(request: RunRequest, har: Path | None, headed: bool, progress: Progress) -> list[str]:
    """Return the lines to print. `request.pr` is the app, and an earlier recording stays until the new one is whole."""
    with tempfile.TemporaryDirectory(prefix="behaviordiff-", ignore_cleanup_errors=True) as work:
        folder, copies = RunFolder(Path(work, "out")), Path(work, "sides")
        copies.mkdir()
        checkouts = check_out(request.pr or ".", request.pr or ".", request.cwd, copies, request.config)
        config = checkouts.config.model_copy(update={"third_party": "allow"} | request.overrides)
        beside = (request.cwd / request.config).parent if request.config else request.cwd
        file = har or beside / (config.api.har or DEFAULT_NAME)
        if not file.parent.is_dir() or file.is_dir():
            raise RunError(f"The recording cannot be written to {file}.", advice="Name a file in a folder that exists.")
        script = await check_script(config, checkouts.config_folder, inherited_environment())
        suite = None if headed else await find_suite(checkouts, config)
        async with (
            launch(headed) as browser,
            serve(checkouts, folder.root / "logs", progress, pr_alone=True) as running,
            open_workers(script, browser, config, flows_node(checkouts)) as workers,
            open_browser_sides(browser, running.servers, config, datetime.now(UTC)) as sides,
        ):
            suite = suite and replace(suite, node=script_node(suite.tests_folder, config).program)
            context = DiffContext(config.thresholds, BuildNoise(), folder.picture)
            session = Session(sides, config, folder, context, progress)
            session.state.reset = running.reset if config.commands.reset else None
            session.router.taped = []
            pages, _ = await find_pages(config, dict.fromkeys(("base", "pr"), running.servers["pr"]))
            await (_let_the_user_click(session, pages[0]) if headed else _visit_all(session, pages, workers, suite))
            entries = [entry for entry in session.router.taped if entry]
    if not entries:
        advice = "Check that the backend runs, and that `env` points the app at it. Its own origin is not recorded."
        raise RunError("No other host answered a request of the app, so nothing was written.", advice=advice)
    write_har(file, without_secrets(entries, running.servers["pr"].access.secrets), session.router.seed)
    hosts = ", ".join(dict.fromkeys(origin_of(entry.url).rpartition("@")[2] for entry in entries))
    lines = [f"Wrote {len(entries)} answers from {hosts} to {file.name}. Read it before you commit it."]
    return lines + [f"To play it, add this to the config:  api: {{ har: ./{file.name} }}"] * (not config.api.har)


async def _let_the_user_click(session: Session, page: Page) -> None:
    side = session.sides["pr"]
    async with open_visit(side, side.config.viewports[0], 1, hold=False, weigh=False) as visit:
        # Without a listener, each dialog would be dismissed.
        visit.context.on("dialog", lambda _: None)
        session.progress("Use the app, and close its window to end the recording.")
        with suppress(*PAGE_ERRORS):
            await visit.goto(page.url)
        while visit.context.pages and side.browser.is_connected():
            await asyncio.sleep(0.2)


async def _visit_all(session: Session, pages: list[Page], workers: Workers | None, suite: Suite | None) -> None:
    """One thing at a time, since a recording is played in its order."""
    await _load_pages(session, [page for page in pages if not page.signed_in])
    if workers and (missing := await sign_in(session, workers, pages)):
        raise RunError(f"The app cannot be recorded: {next(iter(missing.values())).replace('on both sides ', '')}.")
    await _load_pages(session, [page for page in pages if page.signed_in])
    side = session.sides["pr"]
    for page in pages:
        if workers and (name := flow_of(page, workers.exports)) and name != session.config.setup:
            await session.state.begin_play()
            visiting = open_visit(side, side.config.viewports[0], 1, signed_in=page.signed_in, hold=False, weigh=False)
            async with workers.borrow() as worker, visiting as visit:
                trace = await FlowPlayer(visit, worker, page).play(name, None)
            session.progress(f"Recorded the flow {name}" + (f", which {trouble(trace)}" if trace.problem else ""))
    if suite:
        await _run_tests(session, suite)


async def _load_pages(session: Session, pages: list[Page]) -> None:
    for page in pages:
        for viewport in session.config.viewports:
            async with open_page_visit(session.sides["pr"], page, viewport, 1, weigh=False) as visit:
                with suppress(*PAGE_ERRORS):
                    await load_page(visit, page)
                    await scroll_through(visit, page)
        session.progress(f"Recorded {page.name}")


async def _run_tests(session: Session, suite: Suite) -> None:
    async with open_runners(session, suite) as runners:
        titles = {test.id: test.title for test in await runners["pr"].list_tests([])}

        async def play(name: str, visit: Visit, channel: Channel) -> None:
            await FlowPlayer(visit, channel, Page(url="/", name="test"), under_way=True).play(titles[name], None)

        await session.state.begin_play()
        outcome = await runners["pr"].run([], [], 1, session.router.seed, play)
    failed = sum(bool(test.error) for test in outcome.tests)
    session.progress(f"Recorded {len(outcome.tests)} tests" + f", of which {failed} failed" * bool(failed))
