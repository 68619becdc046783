"""Keeps writing requests on the servers that may be written to, and exploration on the app's origin."""

import asyncio
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext, ConsoleMessage, Error, WebSocketRoute, Worker

from behaviordiff.capture.api.requests import READING, is_read
from behaviordiff.capture.collectors import payloads
from behaviordiff.capture.driver import scripts
from behaviordiff.capture.driver.interception import FILE_TYPES, PausedRequest
from behaviordiff.config.settings import Explore
from behaviordiff.model.run import Server
from behaviordiff.model.sample import Exchange, Message
from behaviordiff.safety.policy import WritePolicy

MUTING_SECONDS = 2
_MUTED = f"{payloads.MARK}muted "
"""Begins a line that js/mute.js logs. The console's collector leaves out every line with that mark."""
REQUEST_FAILED = re.compile(r"Failed to fetch|Network ?Error|Load failed|Request aborted")


@dataclass
class RequestGuard:
    """Decides which requests may leave the browser, and remembers those that it held back."""

    policy: WritePolicy
    origins: set[str] | None
    """Those from which documents may be loaded. None for all."""
    writable: set[str]
    """Hosts, with or without a port."""
    held: dict[str, set[str]] = field(default_factory=dict)
    """By reason, the hosts for which something was held back."""
    reads_only: bool = False
    """For exploration that the config did not ask for. It sends GraphQL queries, and a listed page's load."""
    writes: set[tuple[str, str]] = field(default_factory=set)
    """The method and URL of each write that was held back."""
    has_written: bool = False
    """Whether a write was let through to one of the two sides."""
    _loading: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, servers: Iterable[Server], explore: Explore | None, policy: WritePolicy) -> "RequestGuard":
        """Without `explore` in the config, nothing may be written to."""
        servers = list(servers)
        started = {urlsplit(server.origin).netloc for server in servers if server.address}
        # Were one side to write and the other not, they would differ for no fault of the pull request.
        started = started if all(server.address for server in servers) else set()
        writable = started | {_host(name) for name in explore.allow_writes} if explore else set()
        return cls(policy, {server.origin for server in servers}, writable, reads_only=explore is None)

    @classmethod
    def for_loads(cls, servers: Iterable[Server], explore: Explore | None, policy: WritePolicy) -> "RequestGuard":
        """For the capture of a page that the user did not list. Its frames and redirects may lead anywhere."""
        return replace(cls.of(servers, explore, policy), origins=None, reads_only=True)

    @contextmanager
    def loading(self, frame: str) -> Iterator[None]:
        self._loading.add(frame)
        try:
            yield
        finally:
            self._loading.discard(frame)

    def _find_objection(self, request: PausedRequest) -> str | None:
        """Returns why a request may not be sent, `write` or `leave`, or None if it may."""
        method, url, parts = request.method, request.url, urlsplit(request.url)
        if method in READING:
            is_automatic = request.is_redirect or request.resource_type in (*FILE_TYPES, "Media")
            reads = self.policy.objection(url, is_automatic) is None
        else:
            reads = self.reads_only and is_read(method, url, request.body)
        if not reads and not self._may_write_to(url):
            return "write"
        self.has_written |= not reads and f"{parts.scheme}://{parts.netloc}" in (self.origins or ())
        leaves = self.origins is not None and f"{parts.scheme}://{parts.netloc}" not in self.origins
        return "leave" if leaves and request.resource_type == "Document" else None

    def allows(self, request: PausedRequest) -> bool:
        """Tells whether a request may be sent. One that may not is noted as held back."""
        if self.reads_only and request.frame in self._loading:
            return True
        if reason := self._find_objection(request):
            self.hold(reason, request.url, request.method)
        return reason is None

    def holds_message(self, url: str) -> bool:
        """Tells whether to hold back a socket's message that got past `guard_sockets`, as a worker's does."""
        if self._may_write_to(url) or (self.reads_only and self._loading):
            return False
        self.hold("write", url)
        return True

    def hold(self, reason: str, url: str, method: str = "WebSocket") -> None:
        self.held.setdefault(reason, set()).add(urlsplit(url).netloc.rpartition("@")[2])
        if reason == "write":
            self.writes.add((method, url))
            if method == "GET":
                self.policy.note_skipped(url)

    def _may_write_to(self, url: str) -> bool:
        parts = urlsplit(url)
        return not self.writable.isdisjoint({parts.netloc, parts.hostname})

    async def guard_sockets(self, context: BrowserContext, frame: str) -> None:
        """Holds back the messages on sockets to hosts that may not be written to, since any may be a write."""

        def hold(socket: WebSocketRoute) -> None:
            if not self.reads_only:
                return self.hold("write", socket.url)
            server = socket.connect_to_server()
            socket.on_message(
                lambda text: server.send(text) if frame in self._loading else self.hold("write", socket.url)
            )
            return None

        async def mute(worker: Worker) -> None:
            if not (self.reads_only and frame in self._loading):
                await self.mute_worker(worker)

        def note_muted(message: ConsoleMessage) -> None:
            with suppress(ValueError):
                if message.text.startswith(_MUTED):
                    self.hold("write", message.text.removeprefix(_MUTED))

        await context.route_web_socket(re.compile(self._guarded_sockets), hold)
        for page in context.pages:
            page.on("worker", mute)
        context.on("page", lambda popup: popup.on("worker", mute))
        context.on("serviceworker", mute)
        context.on("console", note_muted)

    async def mute_worker(self, worker: Worker) -> None:
        """Playwright does not route a worker's sockets, and the relay cannot see into an encrypted one."""
        with suppress(Error, TimeoutError):
            call = scripts.call("mute", {"mark": _MUTED, "guarded": self._guarded_sockets})
            await asyncio.wait_for(worker.evaluate(call), MUTING_SECONDS)

    @property
    def _guarded_sockets(self) -> str:
        hosts = "|".join(re.escape(host) + ("" if re.search(r":\d+$", host) else r"(:\d+)?") for host in self.writable)
        return f"^(?!wss?://({hosts})/)"


def without_held_errors(messages: list[Message], requests: list[Exchange]) -> list[Message]:
    """Drops the errors about failed requests where a guard held one back, which is no fault of the page."""
    if not any(request.held for request in requests):
        return messages
    return [message for message in messages if not REQUEST_FAILED.search(message.text)]


def _host(name: str) -> str:
    return urlsplit(name if "://" in name else f"//{name}").netloc.lower()
