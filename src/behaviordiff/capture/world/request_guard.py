"""Keeps exploration on the app's origin, and its writing requests on the servers that the run started."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Browser, BrowserContext, Error, WebSocketRoute

from behaviordiff.model.run import Server

READING = ("GET", "HEAD", "OPTIONS")
WATCHED_TYPES = ("Document", "XHR", "Fetch", "Ping", "Other")
"""No other sort of request can write, and so no other pays for being looked at."""


@dataclass
class RequestGuard:
    origins: set[str]
    writable: set[str]
    """Hosts, with or without a port."""
    held: dict[str, set[str]] = field(default_factory=dict)
    """By reason, the hosts for which something was held back."""

    def objection(self, method: str, url: str, is_document: bool = False) -> str | None:
        parts = urlsplit(url)
        if method not in READING and not {parts.netloc, parts.hostname} & self.writable:
            return "write"
        return "leave" if is_document and f"{parts.scheme}://{parts.netloc}" not in self.origins else None

    def hold(self, reason: str, url: str) -> None:
        self.held.setdefault(reason, set()).add(urlsplit(url).netloc.rpartition("@")[2])

    async def guard_sockets(self, context: BrowserContext) -> None:
        """Any message on a socket may be a write. A routed socket that is never connected sends nothing."""
        hosts = "|".join(re.escape(host) + ("" if re.search(r":\d+$", host) else r"(:\d+)?") for host in self.writable)

        def hold(socket: WebSocketRoute) -> None:
            self.hold("write", socket.url)

        await context.route_web_socket(re.compile(f"^(?!wss?://({hosts})/)"), hold)


@asynccontextmanager
async def guard_requests(
    browser: Browser, servers: Iterable[Server], allowed: list[str]
) -> AsyncIterator[RequestGuard]:
    """Fence in the whole browser. Unlike a context's routes, that leaves the HTTP cache on."""
    servers = list(servers)
    started = {urlsplit(server.origin).netloc for server in servers if server.address}
    # Were one side to write and the other not, they would differ for no fault of the pull request.
    started = started if all(server.address for server in servers) else set()
    guard = RequestGuard({server.origin for server in servers}, started | {_host(name) for name in allowed})
    cdp = await browser.new_browser_cdp_session()

    async def decide(paused: dict[str, Any]) -> None:
        request, which = paused["request"], {"requestId": paused["requestId"]}
        # The page may have gone meanwhile, and its request with it.
        with suppress(Error):
            if reason := guard.objection(request["method"], request["url"], paused["resourceType"] == "Document"):
                guard.hold(reason, request["url"])
                await cdp.send("Fetch.failRequest", which | {"errorReason": "Aborted"})
            else:
                await cdp.send("Fetch.continueRequest", which)

    cdp.on("Fetch.requestPaused", decide)
    await cdp.send(
        "Fetch.enable", {"patterns": [{"urlPattern": "http*", "resourceType": kind} for kind in WATCHED_TYPES]}
    )
    try:
        yield guard
    finally:
        with suppress(Exception):
            await asyncio.wait_for(cdp.detach(), 10)


def _host(name: str) -> str:
    return urlsplit(name if "://" in name else f"//{name}").netloc.lower()
