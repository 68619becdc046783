"""Fetches a side's source maps, and finds the original file and line of a stack frame."""

import asyncio
import base64
import re
from urllib.parse import urljoin

from playwright.async_api import APIRequestContext, APIResponse, Error

from behaviordiff.capture.collectors.console import Frame
from behaviordiff.changes.sourcemaps import SourceMap, parse
from behaviordiff.model.findings.finding import Source


class SourceMaps:
    """The maps of the scripts on one origin, each fetched once."""

    def __init__(self, origin: str, headers: dict[str, str] | None = None) -> None:
        self.origin, self._headers = origin, headers or {}
        self._maps: dict[str, SourceMap | None] = {}

    async def locate(self, frames: list[Frame], requests: APIRequestContext) -> Source | None:
        """The first frame that is the project's own code, else the first that a map covers."""
        found = []
        for url, line, column in frames:
            if (known := await self.map_of(url, requests)) and (source := known.original(line, column)):
                found.append(source)
        return min(found, key=lambda source: "node_modules" in source.file, default=None)

    async def map_of(self, url: str, requests: APIRequestContext, link: str | None = None) -> SourceMap | None:
        """`link` is what the script says of its map, where the caller has read it already."""
        if url not in self._maps:
            try:
                text = await self._fetch(url, requests, link)
            except (Error, ValueError):
                text = None
            self._maps[url] = await asyncio.to_thread(parse, text) if text else None
        return self._maps[url]

    async def _fetch(self, url: str, requests: APIRequestContext, link: str | None) -> bytes | None:
        if not link and not (url.startswith(self.origin + "/") and re.search(r"\.[cm]?[jt]sx?($|\?)", url)):
            return None
        if link is None:
            script = await self._get(url, requests, 5000)
            links = re.findall(r"[#@] sourceMappingURL=(\S+)", (await script.body()).decode(errors="replace"))
            link = script.headers.get("sourcemap") or "".join(links[-1:])
        if link.startswith("data:"):
            return base64.b64decode(link.partition(",")[2])
        address = urljoin(url, link or url.partition("?")[0] + ".map")
        if not address.startswith(self.origin + "/"):
            return None
        return await (await self._get(address, requests, 15_000)).body()

    async def _get(self, url: str, requests: APIRequestContext, timeout_ms: int) -> APIResponse:
        # Compressing megabytes for a neighbour on the same machine would only cost time.
        headers = {"accept-encoding": "identity"} | self._headers
        # A redirect would take the config's headers along to another host.
        return await requests.get(url, timeout=timeout_ms, headers=headers, max_redirects=0 if self._headers else None)
