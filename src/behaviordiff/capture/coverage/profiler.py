"""Has V8 count which blocks of a page's scripts run, and records the exceptions and probe hits that correct them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import Error

from behaviordiff.capture.coverage.sessions import InnerSession
from behaviordiff.capture.driver import scripts
from behaviordiff.changes.coverage.probes import Breakpoint
from behaviordiff.changes.coverage.v8 import Events, ScriptCoverage, StackFrame, Throw

ANSWER_SECONDS = 10
MAX_THROWS = 500
"""For one take. Each pauses the page for some milliseconds."""
MAX_FUNCTIONS = 150_000
"""For one take. V8 cannot be asked for only some scripts, and so many functions cost seconds in every load."""
HUGE_SCRIPT = 5_000_000
"""In characters. Only such a script is blamed for a take that was too large or too slow."""
_TAKE_HITS = 'globalThis[Symbol.for("behaviordiff.probes")]?.take() ?? []'

Json = dict[str, Any]
Planner = Callable[[ScriptCoverage], Awaitable[list[Breakpoint]]]
"""Gives the breakpoints for a script that is about to run."""


@dataclass
class ProfilerCache:
    """What the profilers of all tabs have learned. Scripts are known by their hash."""

    sources: dict[str, str] = field(default_factory=dict)
    too_costly: dict[str, str] = field(default_factory=dict)
    """The addresses of the scripts beside which nothing is counted any more."""
    is_needed: bool = True
    """False if no code changed. Counts then only steer the search, and are not worth a huge script's cost."""


class Profiler:
    """Measures one worker, or one tab through all its navigations."""

    def __init__(self, cdp: InnerSession, cache: ProfilerCache, plan: Planner | None = None) -> None:
        self._cdp, self._cache, self._plan = cdp, cache, plan
        self._parsed: dict[str, Json] = {}
        self._ids: dict[str, str] = {}
        """V8's id of each script, by its hash, which is the same in every load."""
        self._of_left_documents: list[ScriptCoverage] = []
        self._throws: list[Json] = []

    async def start(self, is_page: bool) -> None:
        self._cdp.on("Debugger.scriptParsed", self._note_script)
        self._cdp.on("Debugger.paused", self._resume)
        # Sent together, since Playwright lets a new worker go without waiting for us.
        await asyncio.gather(
            self._send("Profiler.enable"),
            self._send("Profiler.startPreciseCoverage", {"callCount": True, "detailed": True}),
            self._send("Debugger.enable"),
            self._send("Debugger.setPauseOnExceptions", {"state": "all" if self._cache.is_needed else "none"}),
        )
        if is_page:
            await self._send("Page.enable")
            leaving = {"source": scripts.call("leaving"), "worldName": "behaviordiff-profiler"}
            await self._send("Page.addScriptToEvaluateOnNewDocument", leaving)
        if self._plan:
            await self._send("Debugger.setInstrumentationBreakpoint", {"instrumentation": "beforeScriptExecution"})

    async def stop(self) -> None:
        await self._send("Profiler.stopPreciseCoverage")
        await self._send("Debugger.disable")

    async def take(self) -> list[ScriptCoverage]:
        """Returns what ran since the last take, in scripts that have an address."""
        found, self._of_left_documents = self._of_left_documents, []
        counted = await self._take_counts()
        events = await self._take_events() if counted else Events()
        for script in counted:
            if (parsed := self._parsed.get(script["scriptId"])) and parsed["url"]:
                self._ids[parsed["hash"]] = script["scriptId"]
                functions = [
                    [(one["startOffset"], one["endOffset"], one["count"]) for one in function["ranges"]]
                    for function in script["functions"]
                ]
                found.append(ScriptCoverage(parsed["hash"], parsed["url"], functions, events))
        return found

    async def source(self, script: ScriptCoverage) -> tuple[str, str]:
        """Returns the text of a script from the last take, and the link to its source map if it has one."""
        script_id = self._ids[script.id]
        return await self._fetch_source(script_id), self._parsed[script_id].get("sourceMapURL", "")

    async def _take_counts(self) -> list[Json]:
        """Takes V8's counts, unless the page has a huge script that made an earlier take too costly."""
        served = (one for one in self._parsed.values() if one["url"])
        huge = {one["hash"]: one["url"] for one in served if one.get("length", 0) > HUGE_SCRIPT}
        if huge and (not self._cache.is_needed or huge.keys() & self._cache.too_costly.keys()):
            return []
        try:
            counted: list[Json] = (await self._send("Profiler.takePreciseCoverage"))["result"]
        except TimeoutError:
            self._cache.too_costly |= huge
            if not huge:
                raise
            return []
        if sum(len(script["functions"]) for script in counted) > MAX_FUNCTIONS:
            self._cache.too_costly |= huge
        return counted

    async def _fetch_source(self, script_id: str) -> str:
        if (key := self._parsed[script_id]["hash"]) not in self._cache.sources:
            reply = await self._send("Debugger.getScriptSource", {"scriptId": script_id})
            self._cache.sources[key] = reply["scriptSource"]
        return self._cache.sources[key]

    async def _take_events(self) -> Events:
        paused, self._throws = self._throws, []
        if too_many := len(paused) >= MAX_THROWS:
            await self._send("Debugger.setPauseOnExceptions", {"state": "all"})
        throws = []
        for one in () if too_many else paused:
            frames = [await self._read_frame(frame["location"]) for frame in one["callFrames"]]
            throws.append(Throw(tuple(frames), rejects=one["reason"] == "promiseRejection"))
        hits = []
        if self._plan:
            reply = await self._send("Runtime.evaluate", {"expression": _TAKE_HITS, "returnByValue": True})
            hits = reply["result"].get("value")
        return Events(throws, too_many, frozenset(map(str, hits)) if isinstance(hits, list) else frozenset())

    async def _read_frame(self, location: Json) -> StackFrame:
        if not (parsed := self._parsed.get(location["scriptId"])):
            return StackFrame("", "", 0, 0)
        source = ""
        with suppress(Error):
            source = await self._fetch_source(location["scriptId"])
        # The places in an inline script count from the start of its page.
        line = location["lineNumber"] - parsed["startLine"]
        column = location["columnNumber"] - (0 if line else parsed["startColumn"])
        return StackFrame(parsed["hash"], source, line, column)

    async def _resume(self, paused: Json) -> None:
        """Handles a pause, and always resumes, since the page's own `debugger` statements pause it too."""
        try:
            with suppress(Error, TimeoutError):
                await self._handle_pause(paused)
        finally:
            with suppress(Error, TimeoutError):
                await self._send("Debugger.resume")

    async def _handle_pause(self, paused: Json) -> None:
        frames = paused["callFrames"]
        if paused["reason"] == "instrumentation":
            await self._set_probes(paused["data"]["scriptId"])
            return
        if paused["reason"] in ("exception", "promiseRejection"):
            # Our own scripts have no address, and what they throw among themselves skips nothing of the page's.
            if any(self._parsed.get(frame["location"]["scriptId"], {}).get("url") for frame in frames):
                self._throws.append(paused)
            if len(self._throws) >= MAX_THROWS:
                await self._send("Debugger.setPauseOnExceptions", {"state": "none"})
        elif frames and frames[0]["functionName"] == "behaviordiffLeaving":
            self._of_left_documents = await self.take()
        for finished in paused.get("hitBreakpoints", ()):
            await self._send("Debugger.removeBreakpoint", {"breakpointId": finished})

    async def _set_probes(self, script_id: str) -> None:
        if not self._plan or not (parsed := self._parsed.get(script_id)) or not parsed["url"]:
            return
        self._ids[parsed["hash"]] = script_id
        # The page must not be taken for hung. A plan that comes too late is kept for the next load.
        planning = asyncio.shield(self._plan(ScriptCoverage(parsed["hash"], parsed["url"], [])))
        for one in await asyncio.wait_for(planning, ANSWER_SECONDS):
            column = one.column + (0 if one.line else parsed["startColumn"])
            start = {"scriptId": script_id, "lineNumber": one.line + parsed["startLine"], "columnNumber": column}
            with suppress(Error):
                found = await self._send(
                    "Debugger.getPossibleBreakpoints", {"start": start, "restrictToFunction": True}
                )
                for location in found["locations"][:1]:
                    await self._send("Debugger.setBreakpoint", {"location": location, "condition": one.condition})

    def _note_script(self, parsed: Json) -> None:
        # A new process uses the old one's ids again.
        self._parsed[parsed["scriptId"]] = parsed

    async def _send(self, method: str, parameters: Json | None = None) -> Json:
        async with asyncio.timeout(ANSWER_SECONDS):
            return await self._cdp.send(method, parameters)
