"""Pauses the whole browser's requests, so that each can be sent on, answered or aborted."""

import asyncio
import re
from base64 import b64decode, b64encode
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Browser, CDPSession, Error

DATA_TYPES = ("XHR", "Fetch")
FILE_TYPES = ("Script", "Stylesheet", "Image", "Font")
PATTERNS = [
    *({"urlPattern": "http*", "resourceType": kind} for kind in (*DATA_TYPES, "Document", "Ping", "Other")),
    # The app's own files, on localhost, do not pay for being looked at.
    *({"urlPattern": "http*://*.*/*", "resourceType": kind} for kind in FILE_TYPES),
]
FILE_PATTERNS = [{"urlPattern": "http*", "resourceType": kind} for kind in (*FILE_TYPES, "Media", "CSPViolationReport")]
"""What `PATTERNS` leave out."""
MAX_BYTES = 20_000_000
ANSWER_SECONDS = 120
_OF_THE_TRANSFER = ("content-encoding", "content-length", "transfer-encoding", "connection", "keep-alive")
_BY_THE_BROWSER = ("user-agent", "accept-language", "referer")
_STREAM = re.compile(r"event-stream|ndjson|jsonl|json-seq|stream\+json|multipart/|grpc|^(audio|video)/")

Event = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    """A whole response, with its body decoded."""

    status: int
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""

    def header(self, name: str) -> str:
        return next((value for own, value in self.headers if own.lower() == name), "")


class PausedRequest:
    """A request that the browser has not sent yet. Unless it is answered or aborted, it goes on as it is."""

    def __init__(self, event: Event, cdp: CDPSession, waiting: dict[str, asyncio.Future[Event]]) -> None:
        request = event["request"]
        self.method: str = request["method"]
        self.url: str = request["url"]
        self.body: str | None = request.get("postData")
        self.headers: dict[str, str] = {name.lower(): value for name, value in request["headers"].items()}
        self.resource_type: str = event["resourceType"]
        """As the DevTools protocol names it, such as "Document" or "XHR"."""
        self.frame: str = event.get("frameId", "")
        self.is_redirect = "redirectedRequestId" in event
        self._changes: Event = {}
        self._id, self._cdp, self._waiting = event["requestId"], cdp, waiting
        self._settled = False

    def add_headers(self, headers: dict[str, str]) -> None:
        """For this hop alone: a redirect is paused anew, without them. The page's own headers win."""
        own = {name: value for name, value in self.headers.items() if not (name in headers and name in _BY_THE_BROWSER)}
        self._changes = {"headers": [{"name": name, "value": value} for name, value in (headers | own).items()]}

    async def opener(self) -> str | None:
        """For a request of a popup, the main frame of the tab that opened it."""
        # A tab has the id of its main frame. Most other frames are no target at all.
        with suppress(Error):
            target = (await self._cdp.send("Target.getTargetInfo", {"targetId": self.frame}))["targetInfo"]
            return str(target["openerId"]) if "openerId" in target else None
        return None

    async def fetch(self) -> Answer | None:
        """Sends it, and keeps the answer from the page. A failure or a stream is None, and is let through."""
        self._waiting[self._id] = asyncio.get_running_loop().create_future()
        try:
            await self._cdp.send(
                "Fetch.continueRequest", {"requestId": self._id, "interceptResponse": True} | self._changes
            )
            # A request that the page gives up makes no event.
            event = await asyncio.wait_for(self._waiting[self._id], ANSWER_SECONDS)
        except TimeoutError:
            event = {}
        finally:
            del self._waiting[self._id]
            self._changes = {}
        headers = tuple((one["name"], one["value"]) for one in event.get("responseHeaders", []))
        head = Answer(event.get("responseStatusCode", 0), headers)
        is_huge = (length := head.header("content-length")).isdigit() and int(length) > MAX_BYTES
        if not head.status or is_huge or _STREAM.search(head.header("content-type")):
            await self.go_on()
            return None
        if 300 <= head.status < 400:
            return head
        read = await self._cdp.send("Fetch.getResponseBody", {"requestId": self._id})
        return Answer(head.status, headers, b64decode(read["body"]) if read["base64Encoded"] else read["body"].encode())

    async def answer(self, answer: Answer) -> None:
        """Gives the page this answer in place of the server's."""
        kept = [(name, value) for name, value in answer.headers if name.lower() not in _OF_THE_TRANSFER]
        headers = [{"name": name, "value": value} for name, value in (*kept, ("Content-Length", str(len(answer.body))))]
        fields = {"responseCode": answer.status, "responseHeaders": headers, "body": b64encode(answer.body).decode()}
        # Without a phrase, Chromium refuses a status that it does not know.
        await self._settle("fulfillRequest", fields | ({} if answer.status < 300 else {"responsePhrase": " "}))

    async def abort(self, reason: str = "Aborted") -> None:
        await self._settle("failRequest", {"errorReason": reason})

    async def go_on(self) -> None:
        await self._settle("continueRequest", self._changes)

    async def _settle(self, method: str, fields: Event) -> None:
        if not self._settled:
            self._settled = True
            await self._cdp.send(f"Fetch.{method}", {"requestId": self._id} | fields)


@asynccontextmanager
async def intercept_requests(
    browser: Browser, handle: Callable[[PausedRequest], Awaitable[object]], patterns: Iterable[dict[str, str]]
) -> AsyncIterator[None]:
    """Hands each matching request to `handle`. Unlike Playwright's routes, it keeps the cache and sees workers."""
    cdp = await browser.new_browser_cdp_session()
    waiting: dict[str, asyncio.Future[Event]] = {}
    tasks: set[asyncio.Task[None]] = set()

    async def decide(event: Event) -> None:
        request = PausedRequest(event, cdp, waiting)
        # The page may have gone meanwhile, and its request with it.
        with suppress(Error):
            if "responseStatusCode" not in event and "responseErrorReason" not in event:
                await handle(request)
        with suppress(Error):
            await request.go_on()

    def paused(event: Event) -> None:
        if (future := waiting.get(event["requestId"])) and not future.done():
            future.set_result(event)
        else:
            tasks.add(task := asyncio.create_task(decide(event)))
            task.add_done_callback(tasks.discard)

    cdp.on("Fetch.requestPaused", paused)
    await cdp.send("Fetch.enable", {"patterns": list(patterns)})
    try:
        yield
    finally:
        for task in list(tasks):
            task.cancel()
        with suppress(Exception):
            await asyncio.wait_for(cdp.detach(), 10)
