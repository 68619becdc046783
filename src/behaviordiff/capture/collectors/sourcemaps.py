"""Finds the original file and line of a stack frame, where the build has source maps."""

import base64
import bisect
import json
import re
from dataclasses import dataclass
from urllib.parse import urljoin

from playwright.async_api import APIRequestContext, Error

from behaviordiff.capture.collectors.console import Frame
from behaviordiff.model.finding import Source

DIGITS = {
    digit: value for value, digit in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
}
MOST_MAP_BYTES = 30_000_000


@dataclass(frozen=True)
class SourceMap:
    sources: list[str]
    lines: list[list[tuple[int, int, int, int]]]
    """For each generated line: generated column, source, line and column, all from 0."""

    def original(self, line: int, column: int) -> Source | None:
        segments = self.lines[line - 1] if 0 < line <= len(self.lines) else []
        if not (place := bisect.bisect_right(segments, column - 1, key=lambda segment: segment[0])):
            return None
        _, source, line, column = segments[place - 1]
        if not 0 <= source < len(self.sources):
            return None
        file = re.sub(r"^(\w+://[^/]*/+(\[project\]/)?)?(\.{1,2}/)*", "", self.sources[source])
        return Source(file=file, line=line + 1, column=column + 1, mapped=True)


class SourceMaps:
    def __init__(self, origin: str) -> None:
        self.origin = origin
        self._maps: dict[str, SourceMap | None] = {}

    async def locate(self, frames: list[Frame], requests: APIRequestContext) -> Source | None:
        """The first frame that is the project's own code, else the first that a map covers."""
        found = []
        for url, line, column in frames:
            if url not in self._maps:
                self._maps[url] = await self._fetch(url, requests)
            if (known := self._maps[url]) and (source := known.original(line, column)):
                found.append(source)
        return min(found, key=lambda source: "node_modules" in source.file, default=None)

    async def _fetch(self, url: str, requests: APIRequestContext) -> SourceMap | None:
        if not url.startswith(self.origin + "/") or not re.search(r"\.[cm]?[jt]sx?($|\?)", url):
            return None
        try:
            script = await requests.get(url, timeout=5000)
            links = re.findall(r"[#@] sourceMappingURL=(\S+)", (await script.body()).decode(errors="replace"))
            link = script.headers.get("sourcemap") or (links[-1] if links else url.partition("?")[0] + ".map")
            if link.startswith("data:"):
                return parse(base64.b64decode(link.partition(",")[2]))
            if not urljoin(url, link).startswith(self.origin + "/"):
                return None
            body = await (await requests.get(urljoin(url, link), timeout=5000)).body()
            return parse(body) if len(body) <= MOST_MAP_BYTES else None
        except (Error, ValueError, LookupError, TypeError, AttributeError):
            # With no usable map, the message keeps the position in the built script.
            return None


def parse(text: bytes) -> SourceMap:
    document = json.loads(text)
    sources: list[str] = []
    lines: list[list[tuple[int, int, int, int]]] = []
    for section in document.get("sections") or [{"offset": {"line": 0, "column": 0}, "map": document}]:
        source, line, column = len(sources), 0, 0
        sources += map(str, section["map"]["sources"])
        for number, group in enumerate(section["map"]["mappings"].split(";")):
            row = section["offset"]["line"] + number
            if row > 2_000_000:
                raise ValueError("no script has so many lines")
            lines += ([] for _ in range(row + 1 - len(lines)))
            generated = 0 if number else section["offset"]["column"]
            for segment in filter(None, group.split(",")):
                steps = _numbers(segment)
                generated += steps[0]
                if len(steps) >= 4:
                    source, line, column = source + steps[1], line + steps[2], column + steps[3]
                    lines[row].append((generated, source, line, column))
    return SourceMap(sources, lines)


def _numbers(segment: str) -> list[int]:
    numbers, value, shift = [], 0, 0
    for digit in segment:
        value |= (DIGITS[digit] & 31) << shift
        shift += 5
        if not DIGITS[digit] & 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return numbers
