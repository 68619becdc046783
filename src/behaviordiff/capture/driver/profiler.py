"""Has V8 count which blocks of a page's scripts run."""

import asyncio
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error

from behaviordiff.capture.driver import scripts
from behaviordiff.model.coverage import ScriptCoverage

ANSWER_SECONDS = 10


class Profiler:
    """Stays with its tab through navigations."""

    def __init__(self, cdp: CDPSession) -> None:
        self._cdp = cdp
        self._parsed: dict[str, dict[str, Any]] = {}
        self._ids: dict[str, str] = {}
        """By a script's hash, which is the same in every load."""
        self._left: list[ScriptCoverage] = []
        """Of the documents that were left since the last take."""

    async def start(self) -> None:
        self._cdp.on("Debugger.scriptParsed", self._note)
        self._cdp.on("Debugger.paused", self._resume)
        await self._send("Debugger.enable")
        await self._send("Page.enable")
        leaving = {"source": scripts.call("leaving"), "worldName": "behaviordiff-profiler"}
        await self._send("Page.addScriptToEvaluateOnNewDocument", leaving)
        await self._send("Profiler.enable")
        await self._send("Profiler.startPreciseCoverage", {"callCount": True, "detailed": True})

    async def stop(self) -> None:
        await self._send("Profiler.stopPreciseCoverage")
        await self._send("Debugger.disable")

    async def take(self) -> list[ScriptCoverage]:
        """What ran since the last take, in scripts that have an address."""
        found, self._left = self._left, []
        for script in (await self._send("Profiler.takePreciseCoverage"))["result"]:
            if parsed := self._parsed.get(script["scriptId"]):
                self._ids[parsed["hash"]] = script["scriptId"]
                functions = [
                    [(one["startOffset"], one["endOffset"], one["count"]) for one in function["ranges"]]
                    for function in script["functions"]
                ]
                found.append(ScriptCoverage(parsed["hash"], parsed["url"], functions))
        return found

    async def source(self, script: ScriptCoverage) -> tuple[str, str]:
        """The text of a script from the last take, and the link to its source map if it has one."""
        which = self._ids[script.id]
        reply = await self._send("Debugger.getScriptSource", {"scriptId": which})
        return reply["scriptSource"], self._parsed.get(which, {}).get("sourceMapURL", "")

    async def _resume(self, paused: dict[str, Any]) -> None:
        """The page's own `debugger` statements pause it too."""
        with suppress(Error, TimeoutError):
            if paused["callFrames"][0]["functionName"] == "behaviordiffLeaving":
                self._left = await self.take()
        with suppress(Error, TimeoutError):
            await self._send("Debugger.resume")

    def _note(self, parsed: dict[str, Any]) -> None:
        # A new process uses the old one's ids again.
        if parsed["url"]:
            self._parsed[parsed["scriptId"]] = parsed
        else:
            self._parsed.pop(parsed["scriptId"], None)

    async def _send(self, method: str, parameters: dict[str, Any] | None = None) -> dict[str, Any]:
        async with asyncio.timeout(ANSWER_SECONDS):
            return await self._cdp.send(method, parameters)
