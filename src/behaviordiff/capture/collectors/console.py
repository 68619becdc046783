"""Records a visit's console messages and uncaught errors, those of workers too."""

import re
from collections import Counter
from dataclasses import dataclass

from playwright.async_api import BrowserContext, ConsoleMessage, WebError

from behaviordiff.capture.collectors import payloads
from behaviordiff.capture.collectors.network import Traffic
from behaviordiff.capture.scrubber import Scrubber
from behaviordiff.model.findings.finding import Source
from behaviordiff.model.sample import Level, Message

STACK_MARK = "\u2063behaviordiff:"
MAX_MESSAGES = 1000
"""For each level."""
MAX_CHARACTERS = 1000
OPTIONS = {"stackMark": STACK_MARK, "repeats": 5, "alike": 100, "distinct": MAX_MESSAGES}
LEVELS: dict[str, Level] = {"error": "error", "assert": "error", "warning": "warning"}
# The network differ reports failed requests, and the rest depends on the machine, not on the page.
BROWSER_CHATTER = re.compile(
    r"Failed to load resource|\[Violation\]|\[Intervention\]|\[\.WebGL-|\[GroupMarkerNotSet|Automatic fallback to soft"
    r"|The resource \S+ was preloaded using link preload but not used"
)
_FRAME = re.compile(r"(https?://[^\s()]+):(\d+):(\d+)")

Frame = tuple[str, int, int]


@dataclass(frozen=True)
class RawMessage:
    level: Level
    text: str
    frames: list[Frame]
    after_failed: str | None


class Console:
    def __init__(self, context: BrowserContext, scrubber: Scrubber, traffic: Traffic) -> None:
        self.scrubber, self.traffic = scrubber, traffic
        self.lines: list[RawMessage] = []
        self.cut = False
        self._seen: Counter[tuple[Level, str]] = Counter()
        self._kept: Counter[Level] = Counter()
        context.on("console", self._note_message)
        context.on("weberror", self._throw)

    def message(self, line: RawMessage, source: Source | None = None) -> Message:
        """Returns a line as a message for the report, scrubbed and with its source."""
        script = self.scrubber.url(line.frames[0][0]) if line.frames else None
        if script and not source:
            source = Source(file=script, line=line.frames[0][1], column=line.frames[0][2])
        text = self.scrubber.text(line.text)[:MAX_CHARACTERS]
        return Message(level=line.level, text=text, source=source, script=script, after_failed=line.after_failed)

    def _note_message(self, message: ConsoleMessage) -> None:
        """Keeps a console message, unless it is the browser's chatter or our own."""
        text, _, stack = message.text.partition(STACK_MARK)
        if stack.startswith("cut "):
            self.cut = True
        elif not (BROWSER_CHATTER.match(text) or text.startswith(payloads.MARK)) and message.type not in (
            "endGroup",
            "timeEnd",
            "clear",
            "verbose",
        ):
            # A logged error's own stack says more than the place where it was logged.
            text, _, own_stack = text.partition("\n    at ")
            self._keep_line(LEVELS.get(message.type, "log"), text.strip(), own_stack + stack)

    def _throw(self, thrown: WebError) -> None:
        error = thrown.error
        text = f"{error.name}: {error.message}" if error.name else error.message
        self._keep_line("exception", text, (error.stack or "").partition("\n    at ")[2])

    def _keep_line(self, level: Level, text: str, stack: str) -> None:
        """Keeps a line, unless it has come often or its level is full."""
        text = text[: MAX_CHARACTERS * 4]
        if self._seen[level, text] >= 5:
            return
        if self._kept[level] >= MAX_MESSAGES:
            self.cut = True
            return
        self._seen[level, text] += 1
        self._kept[level] += 1
        frames = [(url, int(line), int(column)) for url, line, column in _FRAME.findall(stack)[:10]]
        self.lines.append(RawMessage(level, text, frames, self.traffic.just_failed()))
