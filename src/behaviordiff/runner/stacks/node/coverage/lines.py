"""Turns what the pull request's Node processes ran into changed lines."""

import asyncio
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
from behaviordiff.changes.coverage.tracker import LoadedScript, Seen, Tracker
from behaviordiff.changes.coverage.v8 import ScriptCoverage
from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.sourcemaps import MOST_MAP_BYTES, SourceMap, parse
from behaviordiff.changes.syntax.tokens import Code, Text
from behaviordiff.runner.stacks.node.coverage.server import ServerCoverage
from behaviordiff.runner.stacks.node.coverage.sources import list_files

PLANNING_SECONDS = 20


class ServerLines:
    def __init__(self, tracker: Tracker, coverage: ServerCoverage, root: Path) -> None:
        self._tracker, self._coverage = tracker, coverage
        self._judge = ScriptFiles(tracker, root).judge
        self._turn = asyncio.Lock()

    async def take(self) -> Seen:
        """What ran since the last take. A module's top level runs only once, so it counts whoever made it run."""
        async with self._turn:
            seen = await asyncio.to_thread(self._judge, await self._coverage.take())
        for file, places in seen.ran.items():
            proofs = ((place, file.wanted[place].proof) for place in places)
            self._tracker.total.ran[file] |= {at for at, proof in proofs if isinstance(proof, Code) and proof.at_top}
        return seen

    async def prerendered(self) -> Seen:
        return await asyncio.to_thread(self._judge, self._coverage.prerendered())


class ScriptFiles:
    """Reads the scripts that Node ran from the pull request's copy, each once."""

    def __init__(self, tracker: Tracker, root: Path) -> None:
        self._tracker, self._root = tracker, root
        self._scripts: dict[str, LoadedScript | None] = {}

    def judge(self, scripts: list[ScriptCoverage]) -> Seen:
        seen = Seen()
        for script in scripts:
            if script.url not in self._scripts:
                self._scripts[script.url] = self._load(Path(script.url))
            if loaded := self._scripts[script.url]:
                seen |= self._tracker.in_script(loaded, script)
        return seen

    def _load(self, file: Path) -> LoadedScript | None:
        if (content := _read(file, self._root)) is None:
            return None
        source = content.decode(errors="replace")
        return self._tracker.load(file.as_uri(), source, _map_of(file, source, self._root))


def write_probes(files: list[ChangedFile], root: Path, planned: Path) -> None:
    """Plans the breakpoints for the scripts that Node may load. It needs them before a script runs."""
    lazy = [file for file in files if any(isinstance(one.proof, Code) and one.proof.lazy for one in file.changed)]
    root, plan, deadline = root.resolve(), {}, time.monotonic() + PLANNING_SECONDS
    for script in _scripts_with(lazy, root):
        if time.monotonic() > deadline:
            break
        source = (_read(script, root) or b"").decode(errors="replace")
        text, source_map = Text(source), _map_of(script, source, root)
        placements = {file: found for file in lazy if (found := place_in(file, script.as_uri(), text, source_map))}
        plan[str(script)] = [asdict(one) for one in plan_probes(source, placements).breakpoints]
    with suppress(OSError):
        planned.write_text(json.dumps(plan), encoding="utf-8")


def _scripts_with(files: list[ChangedFile], root: Path) -> Iterator[Path]:
    """The files themselves, and the scripts whose map has one of their names in it."""
    yield from (root / file.path for file in files)
    names = [Path(file.path).name.encode() for file in files]
    for path in sorted(list_files(root)) if files else ():
        if path.endswith("js.map") and (content := _read(root / path, root)) and any(name in content for name in names):
            yield root / path.removesuffix(".map")


def _map_of(file: Path, source: str, root: Path) -> SourceMap | None:
    link = "".join(re.findall(r"(?m)^//[#@] sourceMappingURL=(\S+)", source)[-1:])
    with suppress(ValueError):
        if link.startswith("data:"):
            return parse(base64.b64decode(link.partition(",")[2]))
        return parse(_read(file.parent / (unquote(link) or f"{file.name}.map"), root) or b"")
    return None


def _read(file: Path, root: Path) -> bytes | None:
    with suppress(OSError):
        if file.resolve().is_relative_to(root) and file.is_file() and file.stat().st_size <= MOST_MAP_BYTES:
            return file.read_bytes()
    return None
