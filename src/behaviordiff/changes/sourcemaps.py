"""Reads source maps, with Sentry's `symbolic`."""

import posixpath
import re
from array import array
from collections.abc import Collection
from functools import cached_property
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray
from symbolic._lowlevel import lib
from symbolic.exceptions import SymbolicError
from symbolic.sourcemap import SourceMapView

from behaviordiff.model.findings.finding import Source

MAX_MAP_BYTES = 60_000_000
MAX_SEGMENTS = 4_000_000
"""Listing a million takes about two seconds."""
Numbers = NDArray[np.int64]
BUNDLER_PREFIX = re.compile(r"(\w+://)?/?\[project\]/|webpack[\w-]*://(@[^/]+/)?[^/]*/|file://")
"""What stands before a path that does not start at the map. Webpack puts the package's name there."""
_BEFORE_THE_JSON = re.compile(rb"\A(\xef\xbb\xbf)?(\)\]\}'[^\n{]*)?")
_NOWHERE = 2**32 - 1
"""The source and line of a segment that stands for generated code alone."""


class SourceMap:
    """A parsed map. The sections of an index map are joined, and `sourceRoot` is part of each name."""

    def __init__(self, view: SourceMapView) -> None:
        self._view = view
        self.names = [name or "" for _, name in view.iter_sources()]
        """The sources, as the bundler spells them."""
        self.sources = [_strip_bundler_prefix(name) for name in self.names]
        """Paths, without what bundlers put around them."""

    def content(self, source: int) -> str | None:
        return self._view.get_source_contents(source)

    def segments_of(self, sources: Collection[int]) -> Numbers:
        """Lists these sources' segments: generated line and column, source, original line and column, from 0."""
        return self._segments[np.isin(self._segments[:, 2], list(sources))].astype(np.int64)

    def original(self, line: int, column: int) -> Source | None:
        """Maps a place in the generated script to its source. Lines and columns count from 1."""
        if not (0 < line <= _NOWHERE and 0 < column <= _NOWHERE):
            return None
        found = self._view.lookup(line - 1, column - 1)
        if not found or found.dst_line != line - 1:
            return None
        if found.src_id is None or _NOWHERE in (found.src_id, found.src_line):
            return None
        return Source(file=self.sources[found.src_id], line=found.src_line + 1, column=found.src_col + 1, mapped=True)

    @cached_property
    def _segments(self) -> NDArray[np.uint32]:
        # Iterating over the view makes these same two calls, but decodes three strings for each segment as well,
        # and so takes four times as long.
        numbers, view = array("I"), self._view._objptr
        for index in range(len(self._view)):
            one = lib.symbolic_sourcemapview_get_token(view, index)
            numbers.extend((one.dst_line, one.dst_col, one.src_id, one.src_line, one.src_col))
            lib.symbolic_token_match_free(one)
        return np.array(numbers, np.uint32).reshape(-1, 5)


def parse(text: bytes) -> SourceMap | None:
    """Parses a source map. None for one that is invalid or too large."""
    if len(text) > MAX_MAP_BYTES:
        return None
    try:
        view = SourceMapView.from_json_bytes(_BEFORE_THE_JSON.sub(b"", text))
    except SymbolicError:
        return None
    return SourceMap(view) if view.source_count and len(view) <= MAX_SEGMENTS else None


def _strip_bundler_prefix(name: str) -> str:
    path = unquote(name).partition("?")[0]
    prefix = BUNDLER_PREFIX.match(path) or re.match(r"\w+://[^/]*/+", path)
    return re.sub(r"^(\.\./)+", "", posixpath.normpath(path[prefix.end() if prefix else 0 :]))
