"""Takes in what js/payloads.js tells of a visit's Blob bodies, stream messages and shared workers."""

import json
import re
from contextlib import suppress

from playwright.async_api import BrowserContext, ConsoleMessage

from behaviordiff.capture.collectors.network import MAX_BODY_CHARACTERS, Traffic
from behaviordiff.capture.scrubber import Scrubber, shortened
from behaviordiff.model.observations import Streams

MARK = "\u2063behaviordiff-payload:"
MAX_STREAMED = 1000
MAX_BYTES = 5_000_000
OPTIONS = {"mark": MARK, "mostMessages": MAX_STREAMED, "mostCharacters": 200_000, "mostBytes": MAX_BYTES}
CUTS = {
    "messages": f"Only the first {MAX_STREAMED:,} messages of a stream were compared.",
    "bytes": f"Only the first {MAX_BYTES // 1_000_000} MB of an upload or a binary message were compared.",
}


class Payloads:
    def __init__(self, context: BrowserContext, scrubber: Scrubber, traffic: Traffic) -> None:
        self._scrubber, self._traffic = scrubber, traffic
        self._messages: list[tuple[str, str, str]] = []
        self.cuts: list[str] = []
        """What was not compared, in sentences for the report."""
        context.on("console", self._note)

    def take(self) -> Streams:
        """The messages since the last take."""
        found: dict[str, dict[str, list[str]]] = {"sent": {}, "received": {}}
        for kind, url, text in self._messages:
            address = self._scrubber.url(re.sub("^ws", "http", url).partition("?")[0])
            found[kind].setdefault(address, []).append(shortened(self._scrubber.text(text), MAX_BODY_CHARACTERS))
        self._messages = []
        return Streams(sent=found["sent"], received=found["received"])

    def _note(self, message: ConsoleMessage) -> None:
        # The page could write such a line itself.
        with suppress(ValueError, RecursionError):
            match json.loads(message.text.removeprefix(MARK)) if message.text.startswith(MARK) else None:
                case ["body", str(url), str(text)]:
                    self._traffic.told_bodies[url].append(text)
                case ["worker", str(url), str(state)]:
                    self._traffic.note_shared_worker(url, has_failed=state == "failed")
                case ["cut", _, str(limit)] if limit in CUTS and CUTS[limit] not in self.cuts:
                    self.cuts.append(CUTS[limit])
                case [("sent" | "received") as kind, str(url), str(text)]:
                    self._messages.append((kind, url, text))
