"""Fetches a read from another host once, and gives both sides that answer."""

import asyncio
import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field

from behaviordiff.capture.api.answers import with_cors_headers
from behaviordiff.capture.api.play import ApiPlay
from behaviordiff.capture.api.requests import request_key
from behaviordiff.capture.driver.interception import Answer, PausedRequest
from behaviordiff.model.record import Side

MAX_BYTES = 200_000_000
PATIENCE_SECONDS = 2
"""How long one side waits for the other's request, which its page may have given up."""
_INCIDENTAL = re.compile(
    r"referer|origin|sec-.*|trace(parent|state)|sentry-trace|baggage|b3|x-b3-.*|x-datadog-.*|.*(request|correlation)-id"
)


@dataclass
class _Shared:
    number: int
    """Of the play that asked first."""
    origin: str | None
    answer: Answer | None = None
    done: asyncio.Event = field(default_factory=asyncio.Event)
    sides: set[Side | None] = field(default_factory=set)


class SharedAnswers:
    def __init__(self) -> None:
        self.session_secrets: list[set[str]] = []
        """Each side signs in by itself, and that must not keep it from the other's answers."""
        self.given: dict[str, None] = {}
        """The addresses whose answer both sides got."""
        self._entries: dict[Hashable, _Shared] = {}
        self._bytes = 0

    async def answer_for(self, request: PausedRequest, play: ApiPlay) -> Answer | None:
        """The nth like request of each play gets the same answer, so that polling still makes progress."""
        asked = request_key(request.method, request.url, request.body), self._asker(request)
        play.asked[asked] += 1
        key = asked, play.asked[asked]
        entry = self._entries.get(key)
        # Were an answer kept that only one side asks for, live data would look like a steady difference.
        if not entry or (entry.sides == {play.side} and entry.number != play.number):
            entry = self._entries[key] = _Shared(play.number, request.headers.get("origin"))
        else:
            with suppress(TimeoutError):
                await asyncio.wait_for(entry.done.wait(), PATIENCE_SECONDS)
        entry.sides.add(play.side)
        if not entry.answer:
            try:
                own = await request.fetch()
            finally:
                entry.done.set()
            if not entry.answer:
                # One bad moment of the server's must not last for the whole run.
                if not own or own.status >= 500 or own.status == 429 or self._bytes > MAX_BYTES:
                    return own
                entry.answer, entry.origin = own, request.headers.get("origin")
                self._bytes += len(own.body)
        if len(entry.sides) > 1:
            self.given[request.url] = None
        is_for_another = (
            entry.origin == entry.answer.header("access-control-allow-origin") != request.headers.get("origin")
        )
        return with_cors_headers(entry.answer, request) if is_for_another else entry.answer

    def _asker(self, request: PausedRequest) -> Hashable:
        """Returns a key for the request's headers, so that a side which leaves one out gets its own answer."""
        headers = {name: value for name, value in request.headers.items() if not _INCIDENTAL.fullmatch(name)}
        headers["cookie"] = " ".join(sorted(re.findall(r"([^;= ]+)=[^;]*", headers.get("cookie", ""))))
        text = repr(sorted(headers.items()))
        for secret in sorted(set[str]().union(*self.session_secrets), key=len, reverse=True):
            text = text.replace(secret, "*")
        return text
