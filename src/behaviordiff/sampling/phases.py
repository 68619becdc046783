"""The order of everything that a run does in the browser."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from behaviordiff.capture.coverage.meter import CoverageMeter
from behaviordiff.capture.flows.workers import Workers
from behaviordiff.capture.scrubber import Scrubber
from behaviordiff.capture.suite.project import Suite
from behaviordiff.changes.advice import Obstacles, write_log
from behaviordiff.changes.builds import Builds
from behaviordiff.changes.conditions import extras_for
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.tracker import Seen
from behaviordiff.config.settings import Follow, Page
from behaviordiff.model.coverage import Added
from behaviordiff.model.run import Run
from behaviordiff.sampling.explore.pages import explore_pages
from behaviordiff.sampling.flows import sample_flows, sign_in
from behaviordiff.sampling.follow.builds import count_compared
from behaviordiff.sampling.follow.candidates import Candidates
from behaviordiff.sampling.follow.follower import follow_pages, follow_scenarios
from behaviordiff.sampling.follow.search import Search
from behaviordiff.sampling.held import notes_on_writes
from behaviordiff.sampling.identical import prove_identical
from behaviordiff.sampling.pages import sample_pages
from behaviordiff.sampling.session import Session
from behaviordiff.sampling.suite import sample_tests
from behaviordiff.sampling.timing import time_pages
from behaviordiff.sampling.unfinished import drop_unfinished

MOST_NAMED = 10
LEAST_CALLING_SECONDS = 10


async def _nothing_listed() -> list[Page]:
    return []


@dataclass(frozen=True)
class Leads:
    """What following the diff starts from."""

    meter: CoverageMeter
    listed: Callable[[], Awaitable[list[Page]]] = _nothing_listed
    """Gives the pages of the sitemap, and the stories."""
    prerendered: Seen = field(default_factory=Seen)
    call_helpers: Callable[[list[ChangedFile], float], Awaitable[None]] | None = None
    """Calls the changed exports of these files, for so many seconds."""
    builds: Builds | None = None


@dataclass
class _Progress:
    """What the phases have come to so far."""

    seconds: dict[str, float]
    missing: dict[str, str] = field(default_factory=dict)
    search: Search | None = None


async def sample_run(
    session: Session,
    run: Run,
    workers: Workers | None,
    leads: Leads | None,
    suite: Suite | None = None,
) -> Run:
    """Returns the run with what was missed, what was added, and the time that each phase took.

    If it is cancelled or fails, it stores the run as far as it got.
    """
    progress = _Progress(dict(run.seconds))
    try:
        await _go_through_phases(session, run, workers, leads, suite, progress)
    except (asyncio.CancelledError, Exception):
        session.folder.save_run(drop_unfinished(session, _wrap_up(session, run, leads, progress, ended_early=True)))
        raise
    return _wrap_up(session, run, leads, progress, ended_early=False)


async def _go_through_phases(
    session: Session, run: Run, workers: Workers | None, leads: Leads | None, suite: Suite | None, progress: _Progress
) -> None:
    config, pages, seconds = session.config, run.pages, progress.seconds
    if workers:
        with phase(seconds, "setup"):
            progress.missing = await sign_in(session, workers, pages)
        pages = [page for page in pages if page.name not in progress.missing]
    if leads and leads.meter.tracker.files:
        await _start_measuring(session, leads.meter)
    with phase(seconds, "capture"):
        identical = await prove_identical(session, pages)
        loaded = await sample_pages(session, pages, identical)
    search = progress.search = _open_search(session, leads, pages, loaded) if leads else None
    left = search.aims() if search else {}
    at_load = (
        {file for file in search.meter.tracker.files if file not in left and not file.alters_logic} if search else set()
    )
    with phase(seconds, "timing"):
        await time_pages(session, pages, loaded - identical)
    # What follows may change what the servers hold, so the pages are compared first.
    if workers:
        with phase(seconds, "flows"):
            await sample_flows(session, workers, pages)
    if suite:
        with phase(seconds, "tests"):
            await sample_tests(session, suite, pages, run.shard)
    # Without its session, following would find only sign-in forms.
    follows = config.follow and not progress.missing
    if leads and search and follows:
        with phase(seconds, "follow"):
            await follow_pages(search, leads.listed)
    if config.explore:
        with phase(seconds, "explore"):
            witnesses = await explore_pages(session, pages, loaded)
        if search:
            search.count_witnesses(witnesses)
    if search and follows:
        with phase(seconds, "follow"):
            await follow_scenarios(search, at_load, f"{run.shard.index}-" if run.shard else "")
            if leads and leads.call_helpers:
                files = [file for file in leads.meter.tracker.files if file not in search.explained]
                await leads.call_helpers(files, max(search.seconds_left, LEAST_CALLING_SECONDS))


def _wrap_up(session: Session, run: Run, leads: Leads | None, progress: _Progress, ended_early: bool) -> Run:
    """Stores which lines ran, and adds to the run what the phases learnt."""
    added = Added()
    if leads:
        search = progress.search or _open_search(session, leads, [], set())
        added = Added(pages=search.added_pages, viewports=search.added_viewports)
        search.obstacles.ended_early = ended_early
        count_compared(search)
        side = session.sides["pr"]
        scrubber = Scrubber(side.server, False, side.secrets | search.meter.secrets)
        session.folder.save_coverage(write_log(search.meter.tracker, search.obstacles, scrubber.code, search.builds))
    notes, warnings = _about_answers(session)
    notes += notes_on_writes(session)
    seen = {"seconds": progress.seconds, "missing": progress.missing, "added": added}
    return run.model_copy(update=seen | {"notes": notes, "warnings": run.warnings + warnings})


def _about_answers(session: Session) -> tuple[list[str], list[str]]:
    """Notes on the answers that were shared, and a warning about those that the recording lacks."""
    side, router = session.sides["pr"], session.router
    scrubber = Scrubber(side.server, False, side.secrets | session.sides["base"].secrets, signed_in=True)

    def say(opening: str, urls: Iterable[str], ending: str = "") -> list[str]:
        names = sorted({scrubber.url(url.partition("?")[0])[:200] for url in urls})
        more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
        return [f"{opening} {', '.join(names[:MOST_NAMED])}{more}.{ending}"] * bool(names)

    notes = say("Both sides got the same answer, fetched once, from", router.shared.given)
    notes += say("Pages were captured again with the same live data on both sides, from", session.fixed_answers)
    for host in dict.fromkeys(server.host for server in router.servers if server.host):
        notes.append(f"{host}'s toolbar, its noindex header and its Strict-Transport-Security were left out.")
    fate = "not sent" if session.config.third_party == "block" else "sent to the real host"
    advice = f" These requests were {fate}. The command behaviordiff record adds them."
    return notes, say(f"The recording {session.config.api.har} lacks", router.lacking, advice)


@contextmanager
def phase(seconds: dict[str, float], name: str) -> Iterator[None]:
    start = time.monotonic()
    yield
    seconds[name] = round(seconds.get(name, 0) + time.monotonic() - start, 2)


async def _start_measuring(session: Session, meter: CoverageMeter) -> None:
    # The health check, discovery and `setup` were compared with nothing.
    await meter.look_at_server()
    session.sides["pr"].meter = meter
    for side in session.sides.values():
        side.extras = extras_for(meter.tracker.files)


def _open_search(session: Session, leads: Leads, pages: list[Page], loaded: set[tuple[str, str]]) -> Search:
    config = session.config
    search = Search(
        session,
        leads.meter,
        config.follow or Follow(),
        Candidates(leads.meter.tracker.project, config.pages, session.router.policy),
        shown=[page for page in pages if (page.name, config.viewports[0].name) in loaded],
        loaded=set(loaded),
        compared={page.name for page in pages},
        prerendered=leads.prerendered,
        builds=leads.builds,
        obstacles=Obstacles(turned_off=not config.follow, sign_in_pages=list(session.sign_in_pages)),
    )
    for page in search.shown:
        search.count_prerendered(page)
    return search
