"""Answers requests from a recording."""

from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path

from behaviordiff.capture.api.answers import is_preflight, with_cors_headers
from behaviordiff.capture.api.credentials import credentials_in
from behaviordiff.capture.api.har import Entry, read_har
from behaviordiff.capture.api.play import ApiPlay
from behaviordiff.capture.api.requests import is_persisted, is_read, operation_of, origin_of, request_key
from behaviordiff.capture.api.secrets import secrets_in, with_secrets_alike
from behaviordiff.capture.driver.interception import Answer, PausedRequest
from behaviordiff.config.settings import Config

REFUSALS = (401, 403)


class Recording:
    """A play moves through it from write to write, and gets the answers that lie in between, in their order."""

    def __init__(self, entries: list[Entry], seed: str) -> None:
        self.seed = seed
        self._entries = [entry for entry in entries if entry.method != "OPTIONS"]
        self.secrets = secrets_in(entries)
        self.origins = {origin_of(entry.url) for entry in entries}
        self._credentials = [set(credentials_in(entry.headers)) for entry in self._entries]
        self._places: dict[Hashable, list[int]] = defaultdict(list)
        self._writes: dict[str, list[int]] = defaultdict(list)
        self._starts: dict[str, int] = {}
        for place, entry in enumerate(self._entries):
            self._starts.setdefault(entry.label, place)
            for key in _match_keys(entry.method, entry.url, entry.body):
                self._places[key].append(place)
            if not is_read(entry.method, entry.url, entry.body):
                self._writes[origin_of(entry.url)].append(place)

    def start_of(self, label: str) -> int | None:
        return self._starts.get(label)

    def answer_for(self, request: PausedRequest, play: ApiPlay) -> Answer | None:
        if is_preflight(request):
            return with_cors_headers(Answer(204), request) if origin_of(request.url) in self.origins else None
        keys = _match_keys(request.method, request.url, request.body)
        if not (places := next(filter(None, map(self._places.get, keys)), None)):
            return None
        if not (places := [at for at in places if _matches_range(self._entries[at], request)]):
            return None
        places = self._for_this_visitor(places, set(credentials_in(request.headers.items())), play.signed_in)
        ahead = [at for at in places if at >= play.place and at not in play.used]
        if is_read(request.method, request.url, request.body):
            end = next((at for at in self._writes[origin_of(request.url)] if at >= play.place), len(self._entries))
            earlier = [at for at in places if at < end]
            place = ahead[0] if ahead and (ahead[0] < end or not earlier) else (earlier or places)[-1]
        else:
            place = ahead[0] if ahead else places[-1]
            play.place = max(play.place, place + 1)
        play.used.add(place)
        return with_cors_headers(self._entries[place].answer, request)

    def _for_this_visitor(self, places: list[int], credentials: set[str], signed_in: bool) -> list[int]:
        """Keeps the entries whose requests carried the credentials most like these."""
        unlike = {at: len(self._credentials[at] ^ credentials) for at in places}
        fewest = min(unlike.values())
        places = [at for at in places if unlike[at] == fewest]
        # Chrome exports no Cookie, Set-Cookie or Authorization header, so all its entries look signed out.
        # The refusals that came before the first success are then those of the visitor who had not yet signed in.
        if signed_in or credentials - self._credentials[places[0]]:
            first = next((at for at in places if self._entries[at].answer.status not in REFUSALS), places[0])
            return [at for at in places if at >= first or _has_a_session(self._credentials[at])]
        return places


def _match_keys(method: str, url: str, body: str | None) -> list[Hashable]:
    """Lists the keys to look a request up by, the best first. A write also matches with another body."""
    key = request_key(method, with_secrets_alike(url), body and with_secrets_alike(body), loose=True)
    keys: list[Hashable] = [(*request_key(method, url, body), "exact"), key]
    if is_read(method, url, body) or is_persisted(method, url, body):
        return keys
    return [*keys, (*key[:2], operation_of(method, url, body), "any body")]


def _has_a_session(credentials: set[str]) -> bool:
    return any(name.startswith(("authorization", "cookie ")) for name in credentials)


def _matches_range(entry: Entry, request: PausedRequest) -> bool:
    """Tells whether the entry holds the byte range that the request asks for."""
    asked = next((value for name, value in entry.headers if name.lower() == "range"), "")
    return entry.answer.status != 206 or (bool(asked) and asked == request.headers.get("range"))


def load_recording(config: Config, folder: Path) -> Recording | None:
    """Raises RunError for a file that cannot be played."""
    return Recording(*read_har(folder / config.api.har, config.api.har)) if config.api.har else None
