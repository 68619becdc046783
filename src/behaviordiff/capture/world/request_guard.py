"""Keeps exploration on the app's origin, and its writing requests on the servers that the run started."""

import re
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from playwright.async_api import Browser, BrowserContext, WebSocketRoute

from behaviordiff.capture.driver.interception import PausedRequest, intercept_requests
from behaviordiff.model.run import Server

READING = ("GET", "HEAD", "OPTIONS")
WATCHED_TYPES = ("Document", "XHR", "Fetch", "Ping", "Other")
"""No other sort of request can write, and so no other pays for being looked at."""


@dataclass
class RequestGuard:
    """Decides which requests may leave the browser, and remembers those that it held back."""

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

    def allows(self, request: PausedRequest) -> bool:
        """A request that is not allowed is noted as held back."""
        if reason := self.objection(request.method, request.url, request.resource_type == "Document"):
            self.hold(reason, request.url)
        return reason is None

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
    """Guard the requests of the whole browser. `allowed` names further hosts that may be written to."""
    servers = list(servers)
    started = {urlsplit(server.origin).netloc for server in servers if server.address}
    # Were one side to write and the other not, they would differ for no fault of the pull request.
    started = started if all(server.address for server in servers) else set()
    guard = RequestGuard({server.origin for server in servers}, started | {_host(name) for name in allowed})
    async with intercept_requests(browser, WATCHED_TYPES, guard.allows):
        yield guard


def _host(name: str) -> str:
    return urlsplit(name if "://" in name else f"//{name}").netloc.lower()
