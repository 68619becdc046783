"""Records a visit's requests, and knows which of them are worth waiting for."""

import asyncio
import json
import re
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext, Error, Request, Response

from behaviordiff.capture.api.credentials import credentials_in
from behaviordiff.capture.api.play import ApiPlay
from behaviordiff.capture.api.requests import RequestKey, is_read, operation_of, request_key
from behaviordiff.capture.scrubber import Scrubber, shortened
from behaviordiff.capture.world.relay import is_third_party
from behaviordiff.model.sample import Exchange

MAX_REQUESTS = 3000
MAX_BODY_CHARACTERS = 20_000
MAX_DATA_BYTES = 2_000_000
POLL_AFTER = 10
POLL_SECONDS = 1.5
"""An endpoint is polled once it has been called this often and for this long, each time after the last answer."""
PATIENCE_SECONDS = 10.0
SHORT_PATIENCE_SECONDS = 3.0

ScriptSizes = dict[tuple[str, int], tuple[int, int]]


@dataclass
class TrackedRequest:
    request: Request
    endpoint: str
    operation: str | None
    at_load: bool
    started: float
    patience: float
    third_party: bool
    repeat: int
    """How many requests with this method and URL came before it."""
    ended: float | None = None
    status: int | None = None
    failure: str | None = None
    bytes: int = 0
    sizes: tuple[int, int] = (0, 0)
    from_worker: bool = False


class Traffic:
    def __init__(
        self,
        context: BrowserContext,
        scrubber: Scrubber,
        is_blocked: Callable[[str, str], bool],
        scripts: ScriptSizes | None,
        api: ApiPlay,
    ) -> None:
        """`scripts` is shared by a side's visits, so that each script is read once. With None, nothing is weighed."""
        self.scrubber, self.scripts, self._is_blocked, self._api = scrubber, scripts, is_blocked, api
        self.data: dict[RequestKey, bytes] = {}
        """The first answer to each request for data, where they are weighed."""
        self.entries: dict[Request, TrackedRequest] = {}
        self.told_bodies: dict[str, list[str]] = defaultdict(list)
        """By URL, the bodies that the page itself has told of, since the browser keeps those of Blobs to itself."""
        self.loading = True
        self.worker_requests = 0
        """How many a service worker made by itself. They are not among the entries."""
        self.cut = False
        self.began = self.active_at = time.monotonic()
        self._open: dict[Request, TrackedRequest] = {}
        self._rounds: Counter[str] = Counter()
        self._repeats: Counter[tuple[str, str]] = Counter()
        self._first_called: dict[str, float] = {}
        self._polls: set[str] = set()
        self._shared_workers: set[str] = set()
        """The URLs of their scripts."""
        self._weighing: list[asyncio.Task[None]] = []
        self._last_failed: TrackedRequest | None = None
        context.on("request", self._start)
        context.on("response", self._answer)
        context.on("requestfinished", self._end)
        context.on("requestfailed", self._end)

    def pending(self) -> list[TrackedRequest]:
        now = time.monotonic()
        return [entry for entry in self._open.values() if now - entry.started < entry.patience]

    def wait_for_slow_answers(self) -> None:
        for entry in self._open.values():
            if self._api.is_slow(*_parts(entry.request)):
                entry.started, entry.patience = time.monotonic(), PATIENCE_SECONDS

    def overdue(self) -> list[str]:
        """The URLs that were waited for in vain."""
        urls = (entry.request.url for entry in self._open.values() if entry.patience and not entry.status)
        return [self.scrubber.url(url) for url in urls if url not in self._shared_workers]

    def note_shared_worker(self, url: str, has_failed: bool) -> None:
        """The browser tells of the request for its script, but of the answer only to the worker."""
        self._shared_workers.add(url)
        for entry in self._open.values():
            if entry.request.url == url:
                entry.patience = min(entry.patience, SHORT_PATIENCE_SECONDS)
                if has_failed:
                    entry.failure = "the shared worker did not start"

    def just_failed(self) -> str | None:
        entry = self._last_failed
        recent = entry and time.monotonic() - (entry.ended or entry.started) < 2
        return self.scrubber.url(entry.request.url) if entry and recent else None

    async def exchanges(self, start: int = 0) -> list[Exchange]:
        """The requests so far, from the one at `start`."""
        if self._weighing:
            await asyncio.wait(self._weighing, timeout=10)
        return [self._exchange(entry) for entry in list(self.entries.values())[start:]]

    def close(self) -> None:
        for task in self._weighing:
            task.cancel()

    def _start(self, request: Request) -> None:
        if request.service_worker:
            self.worker_requests += 1
        if not request.url.startswith("http") or request.service_worker:
            return
        if len(self.entries) >= MAX_REQUESTS:
            self.cut = True
            return
        self.scrubber.learn_url(request.url)
        for name, value in request.headers.items():
            self.scrubber.learn_named(name, value)
        self.scrubber.learn_from((_parts(request)[2] or "")[:MAX_BODY_CHARACTERS])
        operation = operation_of(*_parts(request))
        endpoint = f"{request.method} {request.url.partition('?')[0]} {operation}"
        if all(entry.endpoint != endpoint for entry in self._open.values()):
            self._rounds[endpoint] += 1
        third_party = is_third_party(urlsplit(request.url).hostname or "", self.scrubber.server)
        first = self._first_called.setdefault(endpoint, time.monotonic())
        if self._rounds[endpoint] > POLL_AFTER and time.monotonic() - first > POLL_SECONDS:
            self._polls.add(endpoint)
        if request.resource_type in ("media", "ping") or endpoint in self._polls or self._api.is_slow(*_parts(request)):
            patience = 0.0
        elif request.resource_type in ("font", "eventsource") or (third_party and request.resource_type == "image"):
            patience = SHORT_PATIENCE_SECONDS
        elif request.url in self._shared_workers:
            # Time for the worker to start and to reply.
            patience = SHORT_PATIENCE_SECONDS
        else:
            patience = PATIENCE_SECONDS
        repeat = self._repeats[request.method, request.url]
        self._repeats[request.method, request.url] += 1
        entry = TrackedRequest(
            request, endpoint, operation, self.loading, time.monotonic(), patience, third_party, repeat
        )
        self.entries[request] = self._open[request] = entry
        if patience:
            self.active_at = entry.started

    def _answer(self, response: Response) -> None:
        if entry := self.entries.get(response.request):
            entry.status = response.status
            entry.from_worker = response.from_service_worker
            if response.status >= 400:
                self._last_failed = entry
            if "event-stream" in response.headers.get("content-type", ""):
                entry.patience = 0
            elif response.request.resource_type in ("fetch", "xhr"):
                # Chromium never calls a fetch finished if the page does not read its body, or if it is a stream.
                waited = time.monotonic() - entry.started
                length = response.headers.get("content-length", "")
                small = response.status >= 400 or (length.isdigit() and int(length) < 16_000)
                entry.patience = min(entry.patience, waited + (0.25 if small else 2))

    def _end(self, request: Request) -> None:
        if not (entry := self._open.pop(request, None)):
            return
        entry.ended = time.monotonic()
        if entry.patience:
            self.active_at = entry.ended
        # An aborted request is one that the page no longer wanted.
        if request.failure and "ERR_ABORTED" not in request.failure:
            entry.failure = request.failure.replace("ERR_SOCKS_CONNECTION_FAILED", "ERR_CONNECTION_FAILED")
            self._last_failed = entry
        elif not request.failure and self.scripts is not None:
            self._weighing.append(asyncio.create_task(self._weigh(entry, self.scripts)))

    async def _weigh(self, entry: TrackedRequest, scripts: ScriptSizes) -> None:
        request = entry.request
        # A navigation takes the bodies of the page before it away.
        with suppress(Error):
            entry.bytes = max(0, (await request.sizes())["responseBodySize"])
            if request.resource_type == "script" and entry.status == 200:
                key = (request.url, entry.bytes)
                if key not in scripts and (response := await request.response()):
                    body = await response.body()
                    scripts[key] = (len(body), len(await asyncio.to_thread(zlib.compress, body, 6, 31)))
                entry.sizes = scripts.get(key, (0, 0))
            elif _is_data(entry) and (response := await request.response()):
                self.data.setdefault(request_key(*_parts(request)), await response.body())

    def _told_body(self, request: Request) -> str | None:
        if not (told := self.told_bodies.get(request.url)):
            return None
        lacking = [one for one in self.entries if one.url == request.url and one.method != "GET" and not _body(one)]
        return dict(zip(lacking, told, strict=False)).get(request)

    def _credentials(self, entry: TrackedRequest) -> list[str] | None:
        """None for a request that never left the page, or that a service worker sent on in its own way."""
        request = entry.request
        if entry.from_worker or not (entry.status or entry.failure):
            return None
        cookies = self._api.cookies.get((request.method, request.url), [])[entry.repeat : entry.repeat + 1]
        headers = request.headers | {"cookie": "".join(cookies)}
        return [self.scrubber.text(name) for name in credentials_in(headers.items())]

    def _exchange(self, entry: TrackedRequest) -> Exchange:
        request, headers = entry.request, entry.request.headers
        prefetch = "next-router-prefetch" in headers or "prefetch" in headers.get("sec-purpose", "")
        body = self._told_body(request) or _body(request)
        waited = (entry.ended or time.monotonic()) - entry.started
        unanswered = not entry.ended and not entry.status and waited >= entry.patience == PATIENCE_SECONDS
        held = entry.status is None and (request.method, request.url, entry.operation) in self._api.held
        failure = f"no answer in {PATIENCE_SECONDS:.0f} s" if unanswered else entry.failure
        return Exchange(
            method=request.method,
            url=self.scrubber.url(request.url),
            type="prefetch" if prefetch else request.resource_type,
            status=entry.status,
            failure=None if held else failure,
            held=held,
            blocked=entry.third_party and not entry.from_worker and self._is_blocked(request.method, request.url),
            from_worker=entry.from_worker,
            at_load=entry.at_load,
            polled=entry.endpoint in self._polls,
            operation=entry.operation and self.scrubber.text(entry.operation),
            body=body and shortened(self.scrubber.text(body), MAX_BODY_CHARACTERS),
            credentials=self._credentials(entry),
            bytes=entry.bytes,
            raw_bytes=entry.sizes[0],
            gzip_bytes=entry.sizes[1],
            start_ms=round((entry.started - self.began) * 1000),
            duration_ms=round(waited * 1000),
        )


def _body(request: Request) -> str | None:
    if not (data := request.post_data_buffer):
        return None
    text = data.decode(errors="backslashreplace")
    if "multipart/form-data" not in request.headers.get("content-type", ""):
        return text
    fields = defaultdict(list)
    for name, value in re.findall(r'; name="([^"]*)"[^\r]*(?:\r\n[^\r]+)*\r\n\r\n(.*?)\r\n--', text, re.S):
        fields[name].append(value)
    return json.dumps({name: own if len(own) > 1 else own[0] for name, own in fields.items()}, ensure_ascii=False)


def _parts(request: Request) -> tuple[str, str, str | None]:
    data = request.post_data_buffer
    return request.method, request.url, data.decode(errors="replace") if data else None


def _is_data(entry: TrackedRequest) -> bool:
    is_answer = entry.status == 200 and entry.bytes < MAX_DATA_BYTES and not entry.from_worker
    return entry.request.resource_type in ("fetch", "xhr") and is_answer and is_read(*_parts(entry.request))
