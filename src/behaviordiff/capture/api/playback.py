"""Answers requests from a recording."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from pathlib import Path

from behaviordiff.capture.api.answers import allowed_for, is_preflight
from behaviordiff.capture.api.har import Entry, read_har
from behaviordiff.capture.api.play import ApiPlay
from behaviordiff.capture.api.requests import is_persisted, is_read, operation_of, origin_of, request_key
from behaviordiff.capture.api.secrets import secrets_in
from behaviordiff.capture.driver.interception import Answer, PausedRequest
from behaviordiff.config.settings import Config


class Recording:
    """A play moves through it from write to write, and gets the answers that lie in between, in their order."""

    def __init__(self, entries: list[Entry], seed: str) -> None:
        self.seed = seed
        self._entries = [entry for entry in entries if entry.method != "OPTIONS"]
        self.secrets = secrets_in(entries)
        self.origins = {origin_of(entry.url) for entry in entries}
        self._places: dict[Hashable, list[int]] = defaultdict(list)
        self._writes: dict[str, list[int]] = defaultdict(list)
        self._starts: dict[str, int] = {}
        for place, entry in enumerate(self._entries):
            self._starts.setdefault(entry.label, place)
            for key in _keys(entry.method, entry.url, entry.body):
                self._places[key].append(place)
            if not is_read(entry.method, entry.url, entry.body):
                self._writes[origin_of(entry.url)].append(place)

    def start_of(self, label: str) -> int | None:
        return self._starts.get(label)

    def answer_for(self, request: PausedRequest, play: ApiPlay) -> Answer | None:
        if is_preflight(request):
            return allowed_for(Answer(204), request) if origin_of(request.url) in self.origins else None
        keys = _keys(request.method, request.url, request.body)
        if not (places := next(filter(None, map(self._places.get, keys)), None)):
            return None
        signed = _is_signed(request.headers)
        places = [at for at in places if _is_signed(dict(self._entries[at].headers)) == signed] or places
        ahead = [at for at in places if at >= play.place and at not in play.used]
        if is_read(request.method, request.url, request.body):
            end = next((at for at in self._writes[origin_of(request.url)] if at >= play.place), len(self._entries))
            earlier = [at for at in places if at < end]
            place = ahead[0] if ahead and (ahead[0] < end or not earlier) else (earlier or places)[-1]
        else:
            place = ahead[0] if ahead else places[-1]
            play.place = max(play.place, place + 1)
        play.used.add(place)
        return allowed_for(self._entries[place].answer, request)


def _keys(method: str, url: str, body: str | None) -> list[Hashable]:
    """The best match first. What a write sends may be new each time, so any like write will do."""
    key = request_key(method, url, body, loose=True)
    keys: list[Hashable] = [(*request_key(method, url, body), "exact"), key]
    if is_read(method, url, body) or is_persisted(method, url, body):
        return keys
    return [*keys, (*key[:2], operation_of(method, url, body), "any body")]


def _is_signed(headers: Iterable[str]) -> bool:
    return any(name.lower() == "authorization" for name in headers)


def load_recording(config: Config, folder: Path) -> Recording | None:
    """Raises RunError for a file that cannot be played."""
    return Recording(*read_har(folder / config.api.har, config.api.har)) if config.api.har else None
