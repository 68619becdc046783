"""Decides, for each request of the browser, where its answer comes from."""

import uuid
from collections.abc import Iterable
from functools import partial

from behaviordiff.capture.api import answers
from behaviordiff.capture.api.har import Entry
from behaviordiff.capture.api.live_data import with_fixed_values
from behaviordiff.capture.api.play import ApiPlay
from behaviordiff.capture.api.playback import Recording
from behaviordiff.capture.api.requests import is_read, operation_of, origin_of, request_key
from behaviordiff.capture.api.sharing import SharedAnswers
from behaviordiff.capture.driver.interception import DATA_TYPES, FILE_TYPES, PATTERNS, Answer, PausedRequest
from behaviordiff.capture.world.gate import Gate
from behaviordiff.model.previews import TOOLBAR_URLS
from behaviordiff.model.run import Server
from behaviordiff.model.sample import endpoint_name
from behaviordiff.safety.policy import WritePolicy

_NO_TOOLBAR = Answer(200, (("Content-Type", "text/javascript"), ("Access-Control-Allow-Origin", "*")))


class Router:
    """In this order: a fault, the recording, the request guard, an answer that the other side got, the server."""

    def __init__(self, servers: Iterable[Server], gate: Gate, recording: Recording | None = None) -> None:
        self.servers, self.gate, self.recording = list(servers), gate, recording
        self.plays: dict[str, ApiPlay] = {}
        """By frame."""
        self.shared = SharedAnswers()
        self.taped: list[Entry | None] | None = None
        """While a recording is made, its entries in the order of their requests."""
        self.unsent: set[tuple[str, str]] = set()
        """The methods and URLs that were answered here."""
        self.lacking: dict[str, None] = {}
        """The endpoints that the recording does not have."""
        self.seed = recording.seed if recording else uuid.uuid4().hex
        """For the data that tests make up. It is new in each run, unless a recording holds the answers to it."""
        self._own = {origin: server for server in self.servers for origin in (server.origin, *server.aliases)}
        self._toolbars = TOOLBAR_URLS if any(server.host for server in self.servers) else []

    @property
    def policy(self) -> WritePolicy:
        return self.gate.load_guard.policy

    @property
    def patterns(self) -> list[dict[str, str]]:
        """The URL patterns of the requests that must come to `handle`, which some of the app's own do too."""
        own = [f"{origin}/*" for origin, server in self._own.items() if server.access.headers]
        toolbars = [f"*{url}*" for url in self._toolbars]
        return [*PATTERNS, *({"urlPattern": url} for url in own + toolbars)]

    def name_play(self, play: ApiPlay, label: str) -> None:
        """Labels a play with its page or flow, so that a recording which has that label is played from there."""
        play.label = label
        if self.recording and (place := self.recording.start_of(label)) is not None:
            play.place, play.used = place, set()

    async def handle(self, request: PausedRequest) -> None:
        if any(url in request.url for url in self._toolbars):
            return await request.answer(_NO_TOOLBAR)
        if (own := self._own.get(origin_of(request.url))) and own.access.headers:
            request.add_headers(own.access.headers)
        play = self.plays.setdefault(request.frame, ApiPlay())
        is_data = request.resource_type in DATA_TYPES
        if is_data:
            play.cookies[request.method, request.url].append(request.headers.get("cookie", ""))
        fault = play.fault_for(request.method, request.url, request.body) if is_data else None
        kind = fault.kind if fault else None
        if kind in ("dropped", "500", "401"):
            self.unsent.add((request.method, request.url))
            if kind == "dropped":
                return await request.abort("ConnectionReset")
            return await request.answer(answers.with_cors_headers(answers.failure(int(kind)), request))
        if kind == "slow":
            await play.released.wait()
        values = play.fixes.get(request_key(request.method, request.url, request.body)) if play.fixes else None
        if answer := await self._answer_for(request, play, is_needed=kind == "empty" or bool(values)):
            answer = answers.with_json(answer, partial(with_fixed_values, values=values)) if values else answer
            await request.answer(answers.with_json(answer, answers.emptied) if kind == "empty" else answer)
        return None

    async def holds_back(self, request: PausedRequest) -> bool:
        """Aborts the request if the guard in force does not allow it."""
        await self.gate.notice_popup(request)
        guard = self.gate.guard_for(request.frame, request.resource_type == "Document")
        if not guard or guard.allows(request):
            return False
        # A request from a worker or an inner frame does not tell whose it is.
        for play in self.plays.values():
            play.held.add((request.method, request.url, operation_of(request.method, request.url, request.body)))
        await request.abort()
        return True

    async def _answer_for(self, request: PausedRequest, play: ApiPlay, is_needed: bool) -> Answer | None:
        """Returns the answer to give, or None to let the request go to its server."""
        origin, is_data = origin_of(request.url), request.resource_type in DATA_TYPES
        is_foreign = origin not in self._own and (is_data or request.resource_type in FILE_TYPES)
        is_preflight = answers.is_preflight(request)
        if self.recording and origin not in self._own and request.resource_type != "Document":
            if recorded := self.recording.answer_for(request, play):
                self.unsent.add((request.method, request.url))
                return recorded
            if is_foreign and not is_preflight and (is_data or origin in self.recording.origins):
                operation = operation_of(request.method, request.url, request.body)
                self.lacking[endpoint_name(request.method, request.url, operation)] = None
        if await self.holds_back(request):
            return None
        if is_preflight:
            return None
        if not is_read(request.method, request.url, request.body):
            play.written.add(origin)
        if is_foreign and self.taped is not None:
            return await _tape(request, play, self.taped)
        # What a play has written, it must be able to read.
        if is_foreign and origin not in play.written and (is_data or play.shares_files):
            return await self.shared.answer_for(request, play)
        return await request.fetch() if is_needed else None


async def _tape(request: PausedRequest, play: ApiPlay, taped: list[Entry | None]) -> Answer | None:
    place = len(taped)
    taped.append(None)
    if answer := await request.fetch():
        taped[place] = Entry(request.method, request.url, (*request.headers.items(),), request.body, answer, play.label)
    return answer
