"""The order of everything that a run does in the browser."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from behaviordiff.capture.coverage.meter import CoverageMeter
from behaviordiff.capture.scrubber import Scrubber
from behaviordiff.changes.coverage.advice import Obstacles, write_log
from behaviordiff.changes.coverage.builds import Builds
from behaviordiff.config.settings import Follow, Page
from behaviordiff.functions.calling import call_helpers
from behaviordiff.model.coverage import Added
from behaviordiff.model.run import Run, phase
from behaviordiff.runner.discovery.pages import listed_pages
from behaviordiff.runner.serving.outputs import compare_builds
from behaviordiff.sampling.explore.pages import explore_pages
from behaviordiff.sampling.flows import sample_flows, sign_in
from behaviordiff.sampling.follow.builds import count_compared
from behaviordiff.sampling.follow.candidates import Candidates
from behaviordiff.sampling.follow.follower import follow_pages, follow_scenarios
from behaviordiff.sampling.follow.search import Search
from behaviordiff.sampling.held import notes_on_writes
from behaviordiff.sampling.pages.capture import sample_pages
from behaviordiff.sampling.pages.identical import prove_identical
from behaviordiff.sampling.pages.timing import time_pages
from behaviordiff.sampling.suite import sample_tests
from behaviordiff.sampling.unfinished import drop_unfinished
from behaviordiff.workspace.workspace import Workspace

MOST_NAMED = 10
LEAST_CALLING_SECONDS = 10


@dataclass
class _Progress:
    """What the phases have come to so far."""

    builds: Builds | None = None
    missing: dict[str, str] = field(default_factory=dict)
    search: Search | None = None


async def sample_run(workspace: Workspace) -> Run:
    """Returns the run with what was missed, what was added, and the time that each phase took.

    If it is cancelled or fails, it stores the run as far as it got.
    """
    progress = _Progress()
    try:
        await _go_through_phases(workspace, progress)
    except (asyncio.CancelledError, Exception):
        workspace.folder.save_run(drop_unfinished(workspace, _wrap_up(workspace, progress, ended_early=True)))
        raise
    return _wrap_up(workspace, progress, ended_early=False)


async def _go_through_phases(workspace: Workspace, progress: _Progress) -> None:
    run, meter, workers = workspace.run, workspace.meter, workspace.flows
    config, pages, seconds = run.config, run.pages, run.seconds
    if meter:
        progress.builds = await asyncio.to_thread(
            compare_builds,
            workspace.checkouts,
            workspace.running.sites,
            meter.tracker,
            workspace.context.noise.canonical,
        )
    if workers:
        with phase(seconds, "setup"):
            progress.missing = await sign_in(workspace, workers, pages)
        pages = [page for page in pages if page.name not in progress.missing]
    if meter:
        # The health check, discovery and `setup` were compared with nothing.
        await meter.look_at_server()
    with phase(seconds, "capture"):
        identical = await prove_identical(workspace, pages)
        loaded = await sample_pages(workspace, pages, identical)
    search = progress.search = _open_search(workspace, meter, progress.builds, pages, loaded) if meter else None
    left = search.aims() if search else {}
    at_load = (
        {file for file in search.meter.tracker.files if file not in left and not file.alters_logic} if search else set()
    )
    with phase(seconds, "timing"):
        await time_pages(workspace, pages, loaded - identical)
    # What follows may change what the servers hold, so the pages are compared first.
    if workers:
        with phase(seconds, "flows"):
            await sample_flows(workspace, workers, pages)
    if workspace.suite:
        with phase(seconds, "tests"):
            await sample_tests(workspace, workspace.suite, pages, run.shard)
    # Without its session, following would find only sign-in forms.
    follows = config.follow and not progress.missing
    if search and follows:
        with phase(seconds, "follow"):
            await follow_pages(search, partial(listed_pages, workspace.sides["pr"].server, workspace.router.policy))
    if config.explore:
        with phase(seconds, "explore"):
            witnesses = await explore_pages(workspace, pages, loaded)
        if search:
            search.count_witnesses(witnesses)
    if search and follows:
        with phase(seconds, "follow"):
            await follow_scenarios(search, at_load, f"{run.shard.index}-" if run.shard else "")
            tracker = search.meter.tracker
            files = [file for file in tracker.files if file not in search.explained]
            time_left = max(search.seconds_left, LEAST_CALLING_SECONDS)
            await call_helpers(workspace.checkouts, tracker, workspace.folder, workspace.progress, files, time_left)


def _wrap_up(workspace: Workspace, progress: _Progress, ended_early: bool) -> Run:
    """Stores which lines ran, and adds to the run what the phases learnt."""
    added = Added()
    if meter := workspace.meter:
        search = progress.search or _open_search(workspace, meter, progress.builds, [], set())
        added = Added(pages=search.added_pages, viewports=search.added_viewports)
        search.obstacles.ended_early = ended_early
        count_compared(search)
        side = workspace.sides["pr"]
        scrubber = Scrubber(side.server, False, side.secrets | meter.secrets)
        workspace.folder.save_coverage(write_log(meter.tracker, search.obstacles, scrubber.code, search.builds))
    notes, warnings = _about_answers(workspace)
    run = workspace.run.model_copy(update={"missing": progress.missing, "added": added})
    return run.with_more(notes=notes + notes_on_writes(workspace), warnings=warnings)


def _about_answers(workspace: Workspace) -> tuple[list[str], list[str]]:
    """Notes on the answers that were shared, and a warning about those that the recording lacks."""
    side, router = workspace.sides["pr"], workspace.router
    scrubber = Scrubber(side.server, False, side.secrets | workspace.sides["base"].secrets, signed_in=True)

    def say(opening: str, urls: Iterable[str], ending: str = "") -> list[str]:
        names = sorted({scrubber.url(url.partition("?")[0])[:200] for url in urls})
        more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
        return [f"{opening} {', '.join(names[:MOST_NAMED])}{more}.{ending}"] * bool(names)

    notes = say("Both sides got the same answer, fetched once, from", router.shared.given)
    notes += say(
        "Pages were captured again with the same live data on both sides, from", workspace.captured.fixed_answers
    )
    for host in dict.fromkeys(server.host for server in router.servers if server.host):
        notes.append(f"{host}'s toolbar, its noindex header and its Strict-Transport-Security were left out.")
    fate = "not sent" if workspace.config.third_party == "block" else "sent to the real host"
    advice = f" These requests were {fate}. The command behaviordiff record adds them."
    return notes, say(f"The recording {workspace.config.api.har} lacks", router.lacking, advice)


def _open_search(
    workspace: Workspace, meter: CoverageMeter, builds: Builds | None, pages: list[Page], loaded: set[tuple[str, str]]
) -> Search:
    config = workspace.config
    search = Search(
        workspace,
        meter,
        config.follow or Follow(),
        Candidates(meter.tracker.project, config.pages, workspace.router.policy),
        shown=[page for page in pages if (page.name, config.viewports[0].name) in loaded],
        loaded=set(loaded),
        compared={page.name for page in pages},
        builds=builds,
        obstacles=Obstacles(turned_off=not config.follow, sign_in_pages=list(workspace.captured.sign_in_pages)),
    )
    for page in search.shown:
        search.count_prerendered(page)
    return search
