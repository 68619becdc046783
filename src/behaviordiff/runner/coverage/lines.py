"""Turns what the pull request's Node processes ran into changed lines."""

import asyncio
import base64
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from behaviordiff.changes.sourcemaps import MOST_MAP_BYTES, SourceMap, parse
from behaviordiff.changes.syntax.tokens import Code
from behaviordiff.changes.tracker import LoadedScript, Seen, Tracker
from behaviordiff.model.coverage import ScriptCoverage
from behaviordiff.runner.coverage.server import ServerCoverage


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
                seen |= self._tracker.in_script(loaded, script.functions)
        return seen

    def _load(self, file: Path) -> LoadedScript | None:
        if (content := self._read(file)) is None:
            return None
        source = content.decode(errors="replace")
        return self._tracker.load(file.as_uri(), source, self._map_of(file, source))

    def _map_of(self, file: Path, source: str) -> SourceMap | None:
        link = "".join(re.findall(r"(?m)^//[#@] sourceMappingURL=(\S+)", source)[-1:])
        with suppress(ValueError):
            if link.startswith("data:"):
                return parse(base64.b64decode(link.partition(",")[2]))
            return parse(self._read(file.parent / (unquote(link) or f"{file.name}.map")) or b"")
        return None

    def _read(self, file: Path) -> bytes | None:
        with suppress(OSError):
            if file.resolve().is_relative_to(self._root) and file.is_file() and file.stat().st_size <= MOST_MAP_BYTES:
                return file.read_bytes()
        return None
