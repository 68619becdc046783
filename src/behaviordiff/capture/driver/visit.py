"""One fresh browser context on one side, in the world that both sides share."""

import asyncio
import copy
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from types import SimpleNamespace
from typing import Any, Protocol

from playwright.async_api import Browser, BrowserContext, CDPSession, Error, Page, Response, StorageState

from behaviordiff.capture.api.play import ApiPlay
from behaviordiff.capture.api.router import Router
from behaviordiff.capture.collectors import console, effect_log, payloads
from behaviordiff.capture.collectors.network import ScriptSizes, Traffic
from behaviordiff.capture.collectors.sourcemaps import SourceMaps
from behaviordiff.capture.driver import scripts
from behaviordiff.capture.driver.visitor import context_options, screen_of, with_device
from behaviordiff.capture.scrubber import Scrubber
from behaviordiff.changes.coverage.functions import Reach
from behaviordiff.config.settings import Config, Viewport
from behaviordiff.model.coverage import AddedViewport, LineRange
from behaviordiff.model.run import Server
from behaviordiff.model.sample import Snapshot
from behaviordiff.model.steps.scenario import Extras

HORIZON_MS = 2000
"""Timers that are due within this time are waited for."""
REAL_TIME_ROUND = 2
WORLD = "behaviordiff"
ANSWER_SECONDS = 15
"""A page that does not answer for so long has hung."""


class ScriptError(Exception):
    """One of our scripts threw in the page."""


PAGE_ERRORS = (TimeoutError, Error, ScriptError)
"""What a page that hangs, crashes or goes away makes a call raise."""


class Meter(Protocol):
    """What a visit needs of `coverage/meter.py`, which counts the changed lines that run in it."""

    async def start(self, visit: "Visit") -> None: ...

    async def stop(self, visit: "Visit") -> None: ...

    async def count(self, visit: "Visit", snapshot: Snapshot | None, page: str | None) -> list[LineRange]: ...

    def take_reach(self, visit: "Visit") -> Reach: ...

    async def look(self, visit: "Visit", snapshot: Snapshot | None = None, page: str | None = None) -> object: ...


@dataclass
class SignInSession:
    """What `setup` left on one side. It is empty until `setup` has run, and is made again after a reset."""

    storage: StorageState | None = None
    restore: Callable[[BrowserContext], Awaitable[None]] | None = None
    """Restores what a storage state cannot hold."""
    tab_storage: dict[str, list[list[str]]] = field(default_factory=dict)
    """By origin, the items of sessionStorage, which a storage state cannot hold."""
    stored_fields: set[tuple[str, str]] = field(default_factory=set)
    recording_place: int = 0
    """How far `setup` got in the recording."""


@dataclass
class Precaching:
    """A service worker that only fills a cache costs each new context more than the page itself does."""

    is_seen: bool = False
    is_skipped: bool = False
    """Whether the worker is no longer installed."""


@dataclass(frozen=True)
class BrowserSide:
    """What all the visits to one side share."""

    browser: Browser
    server: Server
    proxy: str
    config: Config
    clock_start: datetime
    even_origin: bool
    """Whether the sides have different origins."""
    source_maps: SourceMaps
    router: Router
    secrets: set[str]
    extras: Extras
    watched: list[str]
    """Selectors whose matches the snapshot marks."""
    meter: Meter | None
    """On the pull request's side, if it has changed lines."""
    precaching: Precaching = field(default_factory=Precaching)
    script_sizes: ScriptSizes = field(default_factory=dict)
    sessions: list[SignInSession] = field(default_factory=lambda: [SignInSession()])
    """`setup` adds one each time that it runs."""

    @property
    def session(self) -> SignInSession:
        return self.sessions[-1]

    def is_blocked(self, method: str, url: str) -> bool:
        """For a request to another host."""
        return self.config.third_party == "block" and (method, url) not in self.router.unsent


class Visit:
    """One open tab on one side, with the requests and console messages of its browser context."""

    def __init__(
        self,
        browser_side: BrowserSide,
        context: BrowserContext,
        page: Page,
        cdp: CDPSession,
        sizes_scripts: bool,
        number: int = 1,
    ) -> None:
        self.browser_side, self.context, self.page, self.cdp = browser_side, context, page, cdp
        self._listeners: list[tuple[Any, Callable[..., Any]]] = []
        events: Any = SimpleNamespace(on=self.listen)
        recording = browser_side.router.recording
        self.scrubber = Scrubber(
            browser_side.server,
            browser_side.even_origin,
            browser_side.secrets,
            bool(browser_side.session.storage),
            shared=recording.secrets if recording else (),
        )
        self.api = ApiPlay(browser_side.server.side, number, self.scrubber.url)
        sizes = browser_side.script_sizes if sizes_scripts else None
        self.traffic = Traffic(events, self.scrubber, browser_side.is_blocked, sizes, self.api)
        self.payloads = payloads.Payloads(events, self.scrubber, self.traffic)
        self.console = console.Console(events, self.scrubber, self.traffic)
        self.effects = effect_log.EffectLog(events)
        self.status: int | None = None
        self.headers: dict[str, str] = {}
        """Of the last document's answer."""
        self.screen: dict[str, Any] | None = None
        """The emulated screen as the DevTools protocol describes it, unless it is a plain desktop's."""
        self.media = ""
        """The emulated media type, such as "print"."""
        self.documents = 0
        self.searched_document: int | None = None
        """The last of them that was searched for closed shadow roots."""
        self.crashed = False
        self.has_sockets = False
        self.horizon_ms = HORIZON_MS
        """Timers and animations that end within this time are waited for."""
        self.in_real_time = False
        """Whether timers take their time. Otherwise the clock jumps ahead while the page only waits for one."""
        self.dom_never_settles = False
        """Whether the DOM has been seen to change without end, so that nobody waits for it again."""
        self._frame_id = ""
        self._worlds: dict[str, int] = {}
        """By frame, the id of our own world in it."""
        page.on("response", self._note_document)
        page.on("crash", lambda _: setattr(self, "crashed", True))
        page.on("websocket", lambda _: setattr(self, "has_sockets", True))

    @property
    def is_mobile(self) -> bool:
        return bool(self.screen and self.screen["mobile"])

    @property
    def event_counts(self) -> tuple[int, int]:
        """How many console messages and requests there have been so far."""
        return len(self.console.lines), len(self.traffic.entries)

    def listen(self, event: Any, listener: Callable[..., Any]) -> None:
        """Listen to an event of the browser context until the visit is closed."""
        self.context.on(event, listener)
        self._listeners.append((event, listener))

    @asynccontextmanager
    async def reuse_tab(self) -> AsyncIterator["Visit"]:
        """Open a new visit in this one's tab. It records only what happens from now on."""
        visit = Visit(self.browser_side, self.context, self.page, self.cdp, sizes_scripts=False)
        visit.api.place, visit.screen, visit.media = self.api.place, self.screen, self.media
        await visit.route_api()
        try:
            yield visit
        finally:
            visit.api.released.set()
            for event, listener in visit._listeners:
                self.context.remove_listener(event, listener)

    async def beside(self, page: Page) -> "Visit":
        """This visit as seen from another of its tabs, such as a popup."""
        tab = copy.copy(self)
        tab.page, tab.cdp = page, await self.context.new_cdp_session(page)
        tab._frame_id, tab.dom_never_settles, tab.searched_document = "", False, None
        page.on("crash", lambda _: setattr(tab, "crashed", True))
        await tab.prepare_session(tab.cdp.send)
        return tab

    async def prepare_session(self, send: Callable[[str, dict[str, Any]], Awaitable[object]]) -> None:
        """Gives a new DevTools session this visit's media type. After a navigation, each restores its own."""
        if self.media:
            await send("Emulation.setEmulatedMedia", {"media": self.media})

    async def route_api(self) -> None:
        """From now on, this tab's requests count as this visit's."""
        self.browser_side.router.plays[await self.frame_id()] = self.api

    def name_play(self, label: str) -> None:
        """The first name holds, so that a flow keeps its own when it loads its page."""
        if not self.api.label:
            self.browser_side.router.name_play(self.api, label)

    def release_slow_answers(self) -> None:
        self.traffic.wait_for_slow_answers()
        self.api.released.set()

    def close(self) -> None:
        self.traffic.close()
        self.api.released.set()
        self.browser_side.router.plays.pop(self._frame_id, None)

    def address(self, path: str) -> str:
        return (
            path
            if "://" in path.partition("?")[0]
            else self.browser_side.server.origin + self.browser_side.server.prefix + path
        )

    async def goto(self, path: str) -> None:
        await self.page.goto(self.address(path), wait_until="commit", timeout=30_000)

    async def changed_lines(self, snapshot: Snapshot | None = None, page: str | None = None) -> list[LineRange]:
        """Counts the changed lines that ran since the last call, for a state that is going to be compared."""
        return await meter.count(self, snapshot, page) if (meter := self.browser_side.meter) else []

    async def frame_id(self) -> str:
        self._frame_id = self._frame_id or (await self.cdp.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        return self._frame_id

    async def learn_cookies(self) -> None:
        for cookie in await self.context.cookies():
            self.scrubber.learn_named("cookie" if cookie.get("httpOnly") else cookie["name"], cookie["value"])

    async def inspect(self, name: str, argument: object = None, *, frame: str = "", seconds: float = 0) -> Any:
        """Run a script from js/ in a world of our own, which the page's changes to built-ins do not reach."""
        return await self.evaluate(scripts.call(name, argument), frame=frame, seconds=seconds)

    async def evaluate(self, expression: str, *, frame: str = "", seconds: float = 0) -> Any:
        """Evaluates an expression in our own world, which is made on first use, and returns its value."""
        async with asyncio.timeout(seconds or ANSWER_SECONDS):
            frame = frame or await self.frame_id()
            # One JSON string crosses the protocol many times faster than the objects would.
            code = f"Promise.resolve({expression}).then((value) => JSON.stringify(value ?? null))"
            if not (answer := await self._run_in_known_world(frame, code)):
                made = await self.cdp.send("Page.createIsolatedWorld", {"frameId": frame, "worldName": WORLD})
                world = self._worlds[frame] = made["executionContextId"]
                code = f"{scripts.library()}; bd.frame = {json.dumps(frame)}; {code}"
                answer = await self._run({"expression": code, "contextId": world, "awaitPromise": True})
            return json.loads(answer)

    async def own_world(self) -> int:
        """The id of the execution context in which `inspect` runs."""
        await self.evaluate("0")
        return self._worlds[await self.frame_id()]

    async def _run_in_known_world(self, frame: str, code: str) -> str | None:
        """Runs code in the world that this frame had. None if a navigation has taken that world away."""
        if frame not in self._worlds:
            return None
        expression = f"globalThis.bd?.frame === {json.dumps(frame)} && {code}"
        try:
            parameters = {"expression": expression, "contextId": self._worlds[frame], "awaitPromise": True}
            return await self._run(parameters) or None
        except Error as error:
            if "Cannot find context" in error.message:
                return None
            raise

    async def evaluate_in_page(self, expression: str) -> Any:
        """Evaluate in the page's own world as the DevTools console does: as a user's gesture, with its helpers."""
        async with asyncio.timeout(ANSWER_SECONDS):
            return await self._run({"expression": expression, "includeCommandLineAPI": True, "userGesture": True})

    async def activity(self, method: str, argument: object = None) -> Any:
        """Call world/js/activity.js, which lives in the page's own world."""
        async with asyncio.timeout(ANSWER_SECONDS):
            return await self._run({"expression": f"window.__behaviordiff?.{method}({json.dumps(argument)})"})

    async def begin(self, horizon_ms: float) -> None:
        """Start the count of what is waited for anew, and let the page go on if it was frozen."""
        self.horizon_ms = round(horizon_ms)
        await self.activity("begin", horizon_ms)

    async def _run(self, parameters: dict[str, object]) -> Any:
        reply = await self.cdp.send("Runtime.evaluate", parameters | {"returnByValue": True})
        if thrown := reply.get("exceptionDetails"):
            raise ScriptError(thrown.get("exception", {}).get("description", thrown["text"]).splitlines()[0])
        return reply["result"].get("value")

    def _note_document(self, response: Response) -> None:
        """Keeps the status and headers of each document that the main frame loads."""
        request = response.request
        if request.service_worker or not request.is_navigation_request() or 300 <= response.status < 400:
            return
        with suppress(Error):
            if request.frame == self.page.main_frame:
                self.status, self.headers = response.status, response.headers
                self.documents += 1


@asynccontextmanager
async def open_visit(
    browser_side: BrowserSide,
    viewport: Viewport,
    number: int,
    *,
    signed_in: bool = True,
    hold: bool = True,
    sizes_scripts: bool = True,
    measure: bool = False,
) -> AsyncIterator[Visit]:
    """Open a blank page. Visits with the same `number` get the same clock and random values on both sides.

    From one number to the next these differ, so that whatever depends on them shows up as unstable.
    `hold` stops long and endless timers; see world/js/activity.js. `measure` counts the changed lines that run.
    """
    added = viewport if isinstance(viewport, AddedViewport) else None
    viewport = with_device(browser_side.browser, viewport)
    context = await browser_side.browser.new_context(
        **context_options(browser_side.config, viewport, browser_side.server),
        reduced_motion="reduce" if added and added.reduced_motion else None,
        base_url=browser_side.server.origin + browser_side.server.prefix + "/",
        proxy={"server": browser_side.proxy},
        storage_state=browser_side.session.storage if signed_in else None,
    )
    visit = None
    try:
        if signed_in and browser_side.session.restore:
            await browser_side.session.restore(context)
        if signed_in and any(browser_side.session.tab_storage.values()):
            await context.add_init_script(scripts.call("session", browser_side.session.tab_storage))
        page, prints = await context.new_page(), bool(added and added.prints)
        visit = await begin_visit(browser_side, page, number, hold, sizes_scripts, measure, viewport.clock, prints)
        if viewport.is_mobile or (viewport.device_scale_factor or 1) != 1:
            visit.screen = screen_of(viewport)
        visit.api.place = browser_side.session.recording_place if signed_in else 0
        visit.api.signed_in = signed_in and bool(browser_side.session.storage)
        yield visit
    finally:
        if visit:
            visit.close()
        with suppress(Exception):
            await asyncio.wait_for(context.close(), 10)


async def begin_visit(
    browser_side: BrowserSide,
    page: Page,
    number: int,
    hold: bool,
    sizes_scripts: bool,
    measure: bool,
    clock: datetime | None = None,
    prints: bool = False,
) -> Visit:
    """Gives the context of a blank page the world of that number, and starts to watch it."""
    start = clock or browser_side.config.clock or browser_side.clock_start
    offset_ms = round((start.timestamp() - time.time()) * 1000) + (number - 1) * 1337
    world = [
        scripts.call("random", {"seed": number}),
        scripts.call("payloads", payloads.OPTIONS),
        scripts.call("effects", effect_log.OPTIONS),
        scripts.call("history"),
        scripts.call("console", console.OPTIONS | {"ignore": browser_side.config.ignore.messages}),
        scripts.call("activity", {"hold": hold, "horizonMs": HORIZON_MS, "framesMs": HORIZON_MS + number * 137}),
        # Last, so that the scripts above keep the real clock.
        scripts.call("clock", {"offsetMs": offset_ms}),
    ]
    if browser_side.precaching.is_skipped:
        world.append(scripts.call("no_worker"))
    await page.context.add_init_script(";\n".join(world))
    visit = Visit(browser_side, page.context, page, await page.context.new_cdp_session(page), sizes_scripts, number)
    # A difference counts only if it also shows when no wait is skipped.
    visit.in_real_time = number == min(REAL_TIME_ROUND, browser_side.config.confirmation_runs)
    await visit.route_api()
    if prints:
        visit.media = "print"
        await page.emulate_media(media="print")
        await visit.prepare_session(visit.cdp.send)
    if measure and browser_side.meter:
        await browser_side.meter.start(visit)
    return visit
