"""Reads every answer that a visit got, so that two loads can be told to have had the same."""

import asyncio
import hashlib
from dataclasses import dataclass

from behaviordiff.capture.collectors.network import TrackedRequest
from behaviordiff.capture.driver.visit import Visit

_OF_ONE_ANSWER = frozenset(
    [
        "date",
        "age",
        "etag",
        "last-modified",
        "expires",
        "server",
        "server-timing",
        "via",
        "connection",
        "keep-alive",
        "transfer-encoding",
        "content-length",
        "x-request-id",
        "x-runtime",
        "x-response-time",
        "x-cache",
        "x-vercel-id",
        "x-vercel-cache",
        "x-nf-request-id",
        "cache-status",
        "cf-ray",
        "cf-cache-status",
    ]
)
"""Headers that tell of the answer's own making and way, and change nothing on the page."""
_MADE_ANEW = ("document", "fetch", "xhr")


@dataclass(frozen=True)
class Content:
    """All of an answer that a page can depend on."""

    status: int
    headers: frozenset[tuple[str, str]]
    digest: bytes
    size: int

    @classmethod
    def of(cls, status: int, headers: list[tuple[str, str]], body: bytes) -> "Content":
        kept = frozenset((name.lower(), value) for name, value in headers if name.lower() not in _OF_ONE_ANSWER)
        # The browser does not keep a redirect's body.
        body = b"" if 300 <= status < 400 else body
        return cls(status, kept, hashlib.sha256(body).digest(), len(body))


@dataclass(frozen=True)
class Answered:
    """A request, and what came of it."""

    tracked: TrackedRequest
    content: Content | None = None
    """None if it failed."""
    wait_ms: float = 0
    """How long the server took to begin a file, or to finish a document or data, which it may be streaming."""
    html: bytes = b""
    """The body, if it is a document's."""

    @property
    def is_made_anew(self) -> bool:
        return self.tracked.request.resource_type in _MADE_ANEW


async def read_answers(visit: Visit) -> list[Answered] | None:
    """None if one is still open or cannot be read, as then nothing can be said of the whole."""
    entries = list(visit.traffic.entries.values())
    if visit.traffic.cut or not all(entry.ended for entry in entries):
        return None
    answers = await asyncio.gather(*map(_read, entries), return_exceptions=True)
    readable = [answer for answer in answers if isinstance(answer, Answered)]
    return readable if len(readable) == len(answers) else None


async def _read(entry: TrackedRequest) -> Answered:
    if entry.failure or not (response := await entry.request.response()):
        return Answered(entry)
    headers = [(one["name"], one["value"]) for one in await response.headers_array()]
    body = b"" if 300 <= response.status < 400 else await response.body()
    timing = entry.request.timing
    content, html = (
        Content.of(response.status, headers, body),
        body if entry.request.resource_type == "document" else b"",
    )
    end = max(timing["responseStart"], timing["responseEnd"] if entry.request.resource_type in _MADE_ANEW else 0)
    return Answered(entry, content, end - timing["requestStart"], html)
