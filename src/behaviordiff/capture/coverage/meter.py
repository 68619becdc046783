"""Collects the evidence of what ran from the pull request's pages and server, and has the tracker's sources read it."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from playwright.async_api import CDPSession, Error

from behaviordiff.capture.collectors.links import read_links
from behaviordiff.capture.coverage.profiler import Profiler, ProfilerCache
from behaviordiff.capture.coverage.sessions import InnerSession, InnerSessions
from behaviordiff.capture.driver.visit import PAGE_ERRORS, Visit
from behaviordiff.capture.world.relay import is_third_party
from behaviordiff.changes.coverage.functions import Function, FunctionFinder, Reach
from behaviordiff.changes.coverage.probes import Breakpoint
from behaviordiff.changes.coverage.sources.interface import PageEvidence
from behaviordiff.changes.coverage.sources.scripts import LoadedScript
from behaviordiff.changes.coverage.tracker import Seen, ServerLines, Tracker
from behaviordiff.changes.coverage.v8 import ScriptCoverage
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.syntax.tokens import Code
from behaviordiff.model.coverage import LineRange
from behaviordiff.model.sample import Snapshot


@dataclass
class PageLook:
    """What loading a page showed."""

    seen: Seen = field(default_factory=Seen)
    links: list[str] = field(default_factory=list)
    new_functions: set[Function] = field(default_factory=set)
    """The app's functions in which it ran something that nothing had run before."""
    has_fields: bool = False


async def open_meter(tracker: Tracker, servers: Sequence[ServerLines], measures_all: bool = False) -> "CoverageMeter":
    """Makes the meter of a side whose server is running. `servers` are the ways in which that is measured."""
    meter = CoverageMeter(tracker, servers, measures_all)
    tracker.list_built_sources = lambda: {path for server in servers for path in server.built_sources}
    tracker.sees_server = any(server.is_active for server in servers)
    for server in servers:
        meter.prerendered |= await server.prerendered(tracker)
    return meter


class CoverageMeter:
    """A visit is measured only after `start`. For any other, every method does nothing."""

    def __init__(self, tracker: Tracker, servers: Sequence[ServerLines], measures_all: bool = False) -> None:
        self.tracker, self._servers = tracker, servers
        self.is_needed = measures_all or bool(tracker.files)
        self._reaches: WeakKeyDictionary[CDPSession, Reach] = WeakKeyDictionary()
        self._functions = FunctionFinder(tracker.project)
        self.prerendered = Seen()
        """What the pull request's build ran while it wrote pages."""
        self.looks: dict[str, PageLook] = defaultdict(PageLook)
        """By page name."""
        self.first_run_at: dict[str, set[ChangedFile]] = defaultdict(set)
        """By URL, the files of which a step ran lines that nothing had run before."""
        self.secrets: set[str] = set()
        """The secrets that were learnt on the measured pages. The diff may hold them too."""
        self._profilers: WeakKeyDictionary[CDPSession, Profiler] = WeakKeyDictionary()
        self._workers: WeakKeyDictionary[CDPSession, list[Profiler]] = WeakKeyDictionary()
        self._scripts: dict[str, LoadedScript] = {}
        self._cache = ProfilerCache(is_needed=measures_all or any(file.has_script_code for file in tracker.files))
        self._loading, self._asking_server = asyncio.Lock(), asyncio.Lock()
        self._kept_for_pages: dict[str, Seen] = {}

    async def start(self, visit: Visit) -> None:
        async def plan(script: ScriptCoverage) -> list[Breakpoint]:
            loaded = None
            with suppress(*PAGE_ERRORS):
                loaded = await self._load(script, profiler, visit)
            # Planning held the script back. Restart the wait, or what it draws would look like a page that never rests.
            visit.traffic.active_at = time.monotonic()
            return loaded.probes.breakpoints if loaded else []

        # Probes make each script wait before it runs, so they are set only while there is a use for them.
        sessions = InnerSessions(visit.cdp)
        session = await sessions.attach_to_page()
        await visit.prepare_session(session.send)
        profiler = Profiler(session, self._cache, plan if self.tracker.has_lazy_code_left else None)
        self._profilers[visit.cdp] = profiler
        await profiler.start(is_page=True)
        if self._cache.is_needed:
            await sessions.watch_workers(partial(self._start_in_worker, self._workers.setdefault(visit.cdp, [])))

    async def _start_in_worker(self, profilers: list[Profiler], worker: InnerSession) -> None:
        await (profiler := Profiler(worker, self._cache)).start(is_page=False)
        profilers.append(profiler)

    async def stop(self, visit: Visit) -> None:
        if profiler := self._profilers.pop(visit.cdp, None):
            with suppress(*PAGE_ERRORS):
                await profiler.stop()

    async def count(self, visit: Visit, snapshot: Snapshot | None = None, page: str | None = None) -> list[LineRange]:
        """Adds what `look` finds to the total, for a state that is compared. Returns the changed lines that ran."""
        seen = await self.look(visit, snapshot, page)
        fresh = {file for file, places in seen.ran.items() if places - self.tracker.total.ran.get(file, set())}
        if fresh and not page:
            self.first_run_at[visit.scrubber.url(visit.page.url)] |= fresh
        self.tracker.total |= seen
        return seen.lines

    def take_reach(self, visit: Visit) -> Reach:
        """Returns what the looks at this tab have found since this was last called."""
        return self._reaches.pop(visit.cdp, Reach())

    async def look(self, visit: Visit, snapshot: Snapshot | None = None, page: str | None = None) -> Seen:
        """Returns what ran since the last look and what the snapshot shows, and keeps it in `looks` for a `page`."""
        seen = Seen()
        if not (profiler := self._profilers.get(visit.cdp)):
            return seen
        reach = self._reaches.setdefault(visit.cdp, Reach())
        self.secrets |= visit.scrubber.secrets.keys()
        seen |= await self.look_at_server()
        seen |= self._kept_for_pages.pop(page or "", Seen())
        # What cannot be read is not counted, and the page's own trouble is for others to report.
        with suppress(*PAGE_ERRORS):
            seen |= await self._read_scripts(profiler, visit)
            for worker in list(workers := self._workers.get(visit.cdp, [])):
                try:
                    seen |= await self._read_scripts(worker, visit)
                except (Error, TimeoutError):
                    # It has ended, or is too busy to answer.
                    workers.remove(worker)
            self.tracker.v8.too_costly |= {visit.scrubber.url(url) for url in self._cache.too_costly.values()}
            if snapshot:
                seen |= self.tracker.read_page(await self._inspect_page(visit, snapshot, is_step=not page))
            if page and snapshot:
                self.looks[page].links += await read_links(visit)
                self.looks[page].has_fields = bool(re.search(r'<e t="(input|textarea|select)"', snapshot.xml))
        reach.changed |= {(file, place) for file, places in seen.ran.items() for place in places}
        if page:
            self.looks[page].seen |= seen
            self.looks[page].new_functions |= reach.advanced
        return seen

    async def keep_for(self, page: str) -> None:
        """Keeps what the server ran for a page that was fetched without the browser, until the page is looked at."""
        self._kept_for_pages[page] = await self.look_at_server()

    async def look_at_server(self) -> Seen:
        """Returns what the server ran since it was last asked."""
        seen = Seen()
        async with self._asking_server:
            for server in self._servers:
                seen |= await server.take(self.tracker)
        # A module's top level runs only once, so it counts even if what made it run is not compared.
        for file, places in seen.ran.items():
            self.tracker.total.ran[file] |= {place for place, code in file.proofs(Code, places).items() if code.at_top}
        return seen

    async def _read_scripts(self, profiler: Profiler, visit: Visit) -> Seen:
        seen, reach = Seen(), self._reaches.setdefault(visit.cdp, Reach())
        for script in await profiler.take():
            if loaded := await self._load(script, profiler, visit):
                seen |= self.tracker.v8.read((loaded, script))
                reach |= self._functions.read(loaded, script)
        return seen

    async def _inspect_page(self, visit: Visit, snapshot: Snapshot, is_step: bool) -> PageEvidence:
        # A rule counts only where styles are compared, and a picture where pixels are. A step compares those of <img>.
        rules = self.tracker.rules.sought if snapshot.styles else []
        states = await visit.inspect("rules", [asdict(rule) for rule in rules]) if rules else []
        requested = [entry.request.url for entry in visit.traffic.entries.values()]
        pictures = await visit.inspect("pictures", {"isStep": is_step}) if self.tracker.assets.pictures else []
        url = visit.scrubber.url(visit.page.url)
        return PageEvidence(url, snapshot.xml, dict(zip(rules, states, strict=True)), requested, pictures)

    async def _load(self, script: ScriptCoverage, profiler: Profiler, visit: Visit) -> LoadedScript | None:
        """Finds the changed files in a script, once. None for a third party's, and for one that is gone."""
        side, address = visit.browser_side, urlsplit(script.url)
        if address.scheme.startswith("http") and is_third_party(address.hostname or "", side.server):
            return None
        async with self._loading:
            if script.id not in self._scripts:
                try:
                    source, link = await profiler.source(script)
                except Error:
                    return None
                as_is = not link and self.tracker.project.has_script(address.path.rpartition("/")[2], source)
                source_map = None if as_is else await side.source_maps.map_of(script.url, visit.context.request, link)
                self._scripts[script.id] = await asyncio.to_thread(self.tracker.v8.load, script.url, source, source_map)
        return self._scripts[script.id]
