"""Reads the scripts that Node runs, with their source maps, from the pull request's copy."""

import base64
import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from urllib.parse import unquote

from behaviordiff.changes.coverage.placement import place_in
from behaviordiff.changes.coverage.probes import plan_probes
from behaviordiff.changes.coverage.sources.scripts import LoadedScript
from behaviordiff.changes.coverage.tracker import Seen, Tracker
from behaviordiff.changes.coverage.v8 import ScriptCoverage
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.sourcemaps import MAX_MAP_BYTES, SourceMap, parse
from behaviordiff.changes.syntax.tokens import Text
from behaviordiff.runner.stacks.node.coverage.sources import list_files

PLANNING_SECONDS = 20


class ScriptFiles:
    """Turns V8's counts for files on disk into the changed pieces that ran. Each file is loaded once."""

    def __init__(self, tracker: Tracker, root: Path) -> None:
        self._v8, self._root = tracker.v8, root
        self._scripts: dict[str, LoadedScript | None] = {}

    def read(self, scripts: list[ScriptCoverage]) -> Seen:
        seen = Seen()
        for script in scripts:
            if script.url not in self._scripts:
                self._scripts[script.url] = self._load(Path(script.url))
            if loaded := self._scripts[script.url]:
                seen |= self._v8.read((loaded, script))
        return seen

    def _load(self, file: Path) -> LoadedScript | None:
        if (content := _read_inside(file, self._root)) is None:
            return None
        source = content.decode(errors="replace")
        return self._v8.load(file.as_uri(), source, _read_map(file, source, self._root))


def write_probes(files: list[ChangedFile], root: Path, planned: Path) -> None:
    """Plans the breakpoints for the scripts that Node may load. It needs them before a script runs."""
    lazy = [file for file in files if file.lazy_code]
    root, plan, deadline = root.resolve(), {}, time.monotonic() + PLANNING_SECONDS
    for script in _find_scripts_with(lazy, root):
        if time.monotonic() > deadline:
            break
        source = (_read_inside(script, root) or b"").decode(errors="replace")
        text, source_map = Text(source), _read_map(script, source, root)
        placements = {file: found for file in lazy if (found := place_in(file, script.as_uri(), text, source_map))}
        plan[str(script)] = [asdict(one) for one in plan_probes(source, placements).breakpoints]
    with suppress(OSError):
        planned.write_text(json.dumps(plan), encoding="utf-8")


def _find_scripts_with(files: list[ChangedFile], root: Path) -> Iterator[Path]:
    """Yields the files themselves, and the scripts whose map has one of their names in it."""
    yield from (root / file.path for file in files)
    names = [Path(file.path).name.encode() for file in files]
    for path in sorted(list_files(root)) if files else ():
        content = _read_inside(root / path, root) if path.endswith("js.map") else None
        if content and any(name in content for name in names):
            yield root / path.removesuffix(".map")


def _read_map(file: Path, source: str, root: Path) -> SourceMap | None:
    link = "".join(re.findall(r"(?m)^//[#@] sourceMappingURL=(\S+)", source)[-1:])
    with suppress(ValueError):
        if link.startswith("data:"):
            return parse(base64.b64decode(link.partition(",")[2]))
        return parse(_read_inside(file.parent / (unquote(link) or f"{file.name}.map"), root) or b"")
    return None


def _read_inside(file: Path, root: Path) -> bytes | None:
    """Reads a file, unless it is too large or lies outside the root."""
    with suppress(OSError):
        if file.resolve().is_relative_to(root) and file.is_file() and file.stat().st_size <= MAX_MAP_BYTES:
            return file.read_bytes()
    return None
