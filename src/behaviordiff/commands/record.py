"""`record`: visits the app, and writes what other hosts answered as a HAR file."""

import asyncio
from contextlib import suppress
from pathlib import Path

from behaviordiff.capture.api.har import write_har
from behaviordiff.capture.api.requests import origin_of
from behaviordiff.capture.api.secrets import without_secrets
from behaviordiff.capture.driver.loading import load_page
from behaviordiff.capture.driver.page_visit import open_page_visit
from behaviordiff.capture.driver.visit import PAGE_ERRORS, Visit, open_visit
from behaviordiff.capture.flows.channel import Channel
from behaviordiff.capture.flows.playback import ScriptPlayback, open_playback
from behaviordiff.capture.flows.script import flow_of
from behaviordiff.capture.page import scroll_through
from behaviordiff.capture.suite.project import Suite
from behaviordiff.config.settings import Page, ThirdParty
from behaviordiff.diff.steps.trace import describe_ending
from behaviordiff.model.failure import RunError
from behaviordiff.model.folder import RunFolder
from behaviordiff.model.record import SIDES
from behaviordiff.model.run import Progress
from behaviordiff.runner.discovery.pages import find_pages
from behaviordiff.sampling.flows import sign_in
from behaviordiff.sampling.suite import open_runners
from behaviordiff.workspace.copies import ChosenSides, begin_run, checked_out, temporary_folder
from behaviordiff.workspace.opening import open_workspace, read_inputs
from behaviordiff.workspace.workspace import Workspace

DEFAULT_NAME = "api.har"


async def record_api(
    sides: ChosenSides, har: Path | None, third_party: ThirdParty, headed: bool, progress: Progress
) -> list[str]:
    """Records the pr side, and returns the lines to print. An earlier recording stays until the new one is whole."""
    with checked_out(sides) as checkouts, temporary_folder() as out:
        config = checkouts.config
        beside = (sides.cwd / sides.config).parent if sides.config else sides.cwd
        file = har or beside / (config.api.har or DEFAULT_NAME)
        if not file.parent.is_dir() or file.is_dir():
            raise RunError(f"The recording cannot be written to {file}.", advice="Name a file in a folder that exists.")
        unrecorded = config.api.model_copy(update={"har": None})
        run = begin_run(checkouts, third_party=third_party, api=unrecorded, tests=None if headed else config.tests)
        inputs = await read_inputs(checkouts, run)
        async with open_workspace(inputs, RunFolder(out), progress, headed=headed, pr_alone=True) as workspace:
            server, router = workspace.sides["pr"].server, workspace.router
            router.taped = []
            pages, _ = await find_pages(workspace.config, dict.fromkeys(SIDES, server))
            if headed:
                await _let_the_user_click(workspace, pages[0])
            else:
                await _visit_all(workspace, pages)
            entries = [entry for entry in router.taped if entry]
    if not entries:
        advice = "Check that the backend runs, and that `env` points the app at it. Its own origin is not recorded."
        raise RunError("No other host answered a request of the app, so nothing was written.", advice=advice)
    write_har(file, without_secrets(entries, server.access.secrets), router.seed)
    hosts = ", ".join(dict.fromkeys(origin_of(entry.url).rpartition("@")[2] for entry in entries))
    lines = [f"Wrote {len(entries)} answers from {hosts} to {file.name}. Read it before you commit it."]
    if not config.api.har:
        lines.append(f"To play it, add this to the config:  api: {{ har: ./{file.name} }}")
    return lines


async def _let_the_user_click(workspace: Workspace, page: Page) -> None:
    side = workspace.sides["pr"]
    async with open_visit(side, side.config.viewports[0], 1, hold=False, sizes_scripts=False) as visit:
        # Without a listener, each dialog would be dismissed.
        visit.context.on("dialog", lambda _: None)
        workspace.progress("Use the app, and close its window to end the recording.")
        with suppress(*PAGE_ERRORS):
            await visit.goto(page.url)
        while visit.context.pages and side.browser.is_connected():
            await asyncio.sleep(0.2)


async def _visit_all(workspace: Workspace, pages: list[Page]) -> None:
    """Loads each page, and runs each flow and test. They go one at a time, as a recording is played in its order."""
    workers = workspace.flows
    await _load_pages(workspace, [page for page in pages if not page.signed_in])
    if workers and (missing := await sign_in(workspace, workers, pages)):
        raise RunError(f"The app cannot be recorded: {next(iter(missing.values()))}.")
    await _load_pages(workspace, [page for page in pages if page.signed_in])
    side, viewport = workspace.sides["pr"], workspace.config.viewports[0]
    for page in pages:
        if workers and (name := flow_of(page, workers.exports)) and name != workspace.config.setup:
            await workspace.data.begin_play()
            async with open_playback(workers, side, page, viewport, 1, signed_in=page.signed_in) as playback:
                trace = await playback.play(name)
            failure = f", which {describe_ending(trace)}" if trace.problem else ""
            workspace.progress(f"Recorded the flow {name}{failure}")
    if workspace.suite:
        await _run_tests(workspace, workspace.suite)


async def _load_pages(workspace: Workspace, pages: list[Page]) -> None:
    for page in pages:
        for viewport in workspace.config.viewports:
            async with open_page_visit(workspace.sides["pr"], page, viewport, 1, sizes_scripts=False) as visit:
                with suppress(*PAGE_ERRORS):
                    await load_page(visit, page)
                    await scroll_through(visit, page)
        workspace.progress(f"Recorded {page.name}")


async def _run_tests(workspace: Workspace, suite: Suite) -> None:
    async with open_runners(workspace, suite) as runners:
        titles = {test.id: test.title for test in await runners["pr"].list_tests([])}

        async def play(test_id: str, context: int, visit: Visit, channel: Channel) -> None:
            if context == 1:
                await ScriptPlayback(visit, channel, Page(url="/", name="test"), is_test=True).play(titles[test_id])

        await workspace.data.begin_play()
        outcome = await runners["pr"].run([], [], 1, workspace.router.seed, play)
    failed = sum(bool(test.error) for test in outcome.tests)
    workspace.progress(f"Recorded {len(outcome.tests)} tests" + (f", of which {failed} failed" if failed else ""))
