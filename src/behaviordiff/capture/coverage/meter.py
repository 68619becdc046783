"""Reads V8's coverage, the style sheets and the markup of the pull request's pages, and tells the tracker."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from playwright.async_api import CDPSession, Error

from behaviordiff.capture.collectors.links import read_links
from behaviordiff.capture.driver.profiler import Profiler, Shared
from behaviordiff.capture.driver.visit import PAGE_ERRORS, Visit
from behaviordiff.capture.world.relay import is_third_party
from behaviordiff.changes.coverage.probes import Breakpoint
from behaviordiff.changes.coverage.stylesheets import FoundRules
from behaviordiff.changes.coverage.tracker import LoadedScript, Seen, Tracker, is_picture
from behaviordiff.changes.coverage.v8 import ScriptCoverage
from behaviordiff.changes.files import ChangedFile
from behaviordiff.model.coverage import LineRange
from behaviordiff.model.sample import Snapshot


@dataclass
class PageLook:
    """What loading a page showed."""

    seen: Seen = field(default_factory=Seen)
    links: list[str] = field(default_factory=list)


class CoverageMeter:
    """A visit is measured only after `start`. For any other, every method does nothing."""

    def __init__(
        self, tracker: Tracker, server: Callable[[], Awaitable[Seen]] | None = None, prerendered: Seen | None = None
    ) -> None:
        """`server` gives what ran in the pull request's server since it was last asked."""
        self.tracker, self._server = tracker, server
        self.prerendered = prerendered or Seen()
        """What the pull request's build ran while it wrote pages."""
        self.looks: dict[str, PageLook] = defaultdict(PageLook)
        """By page name."""
        self.first_run_at: dict[str, set[ChangedFile]] = defaultdict(set)
        """By URL, the files of which a step ran lines that nothing had run before."""
        self.secrets: set[str] = set()
        """Those that the measured pages gave away. The diff may hold them too."""
        self._profilers: WeakKeyDictionary[CDPSession, Profiler] = WeakKeyDictionary()
        self._scripts: dict[str, LoadedScript] = {}
        self._shared = Shared(is_needed=any(file.has_code for file in tracker.files))
        self._loading = asyncio.Lock()
        self._ahead: dict[str, Seen] = {}

    async def start(self, visit: Visit) -> None:
        async def plan(script: ScriptCoverage) -> list[Breakpoint]:
            loaded = None
            with suppress(*PAGE_ERRORS):
                loaded = await self._load(script, profiler, visit)
            # For the page the script arrives only now, and what it then draws is no endless change.
            visit.traffic.active_at = time.monotonic()
            return loaded.probes.breakpoints if loaded else []

        # Probes make each script wait before it runs, so they are set only while there is a use for them.
        profiler = Profiler(visit.cdp, self._shared, plan if self.tracker.has_lazy_code_left else None)
        self._profilers[visit.cdp] = profiler
        await profiler.start()

    async def stop(self, visit: Visit) -> None:
        if profiler := self._profilers.pop(visit.cdp, None):
            with suppress(*PAGE_ERRORS):
                await profiler.stop()

    async def count(self, visit: Visit, snapshot: Snapshot | None = None, page: str | None = None) -> list[LineRange]:
        """Like `look`, for something that is compared with the base. Returns the changed lines that ran."""
        seen = await self.look(visit, snapshot, page)
        fresh = {file for file, places in seen.ran.items() if places - self.tracker.total.ran.get(file, set())}
        if fresh and not page:
            self.first_run_at[visit.scrubber.url(visit.page.url)] |= fresh
        self.tracker.total |= seen
        return seen.lines

    async def look(self, visit: Visit, snapshot: Snapshot | None = None, page: str | None = None) -> Seen:
        """What ran since the last look, and what the snapshot shows. With `page`, it is kept as that page's."""
        seen = Seen()
        if not (profiler := self._profilers.get(visit.cdp)):
            return seen
        self.secrets |= visit.scrubber.secrets.keys()
        seen |= await self.look_at_server()
        seen |= self._ahead.pop(page or "", Seen())
        # What cannot be read is not counted, and the page's own trouble is for others to report.
        with suppress(*PAGE_ERRORS):
            for script in await profiler.take():
                if loaded := await self._load(script, profiler, visit):
                    seen |= self.tracker.in_script(loaded, script)
            self.tracker.too_costly |= {visit.scrubber.url(url) for url in self._shared.too_costly.values()}
            if snapshot:
                # A rule counts only where styles are compared.
                rules = await self._rules(visit) if snapshot.styles else {}
                requested = [entry.request.url for entry in visit.traffic.entries.values()]
                # A page has its pixels compared, and a step has not.
                shown = await visit.inspect("pictures") if page and any(map(is_picture, self.tracker.files)) else []
                seen |= self.tracker.on_page(visit.scrubber.url(visit.page.url), snapshot.xml, rules, requested, shown)
            if page and snapshot:
                self.looks[page].links += await read_links(visit)
        if page:
            self.looks[page].seen |= seen
        return seen

    async def keep_for(self, page: str) -> None:
        """For a page that was asked for without the browser: what the server ran counts when the page is looked at."""
        self._ahead[page] = await self.look_at_server()

    async def look_at_server(self) -> Seen:
        return await self._server() if self._server else Seen()

    async def _rules(self, visit: Visit) -> FoundRules:
        rules = self.tracker.rules
        states = await visit.inspect("rules", [asdict(rule) for rule in rules]) if rules else []
        return {rule: state for rule, state in zip(rules, states, strict=True) if state}

    async def _load(self, script: ScriptCoverage, profiler: Profiler, visit: Visit) -> LoadedScript | None:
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
                self._scripts[script.id] = await asyncio.to_thread(self.tracker.load, script.url, source, source_map)
        return self._scripts[script.id]
