"""Asks the Node processes of a running server what they ran."""

import asyncio
import json
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from behaviordiff.changes.coverage.v8 import Events, ScriptCoverage, read_events

TAKE_SECONDS = 5.0
MAX_ANSWER_BYTES = 100_000_000
MAX_SOCKET_PATH_BYTES = 100
"""The limit is 104 on macOS and 108 on Linux."""


class ServerCoverage:
    """The coverage of the project's own scripts, in every Node process of one side's start command.

    Left out are worker threads, and scripts that a loader such as tsx compiles in memory.
    """

    def __init__(self, scratch: Path) -> None:
        self.socket: Path | None = None
        self.ended_folder = scratch / "ended"
        """Where a process that ends files what it was not asked for."""
        self.prerendered_folder = scratch / "prerendered"
        self.planned = scratch / "probes.json"
        """Where the processes find their breakpoints."""
        self._scratch = scratch
        self._short_folder: str | None = None
        self._listener: asyncio.Server | None = None
        self._processes: dict[asyncio.StreamWriter, asyncio.Event] = {}
        """Each event is set while its process owes no answer."""
        self._answers: list[ScriptCoverage] = []

    @property
    def active(self) -> bool:
        """Whether any Node process is measured."""
        return bool(self._processes)

    async def take(self) -> list[ScriptCoverage]:
        """What ran since the last take, or since the start. One script may be listed more than once.

        A process that is too busy to answer in time is not waited for again. Its answer comes with a later take.
        """
        asked = {writer: answered for writer, answered in self._processes.items() if answered.is_set()}
        for writer, answered in asked.items():
            answered.clear()
            writer.write(b"\n")
        with suppress(TimeoutError):
            async with asyncio.timeout(TAKE_SECONDS):
                for answered in asked.values():
                    await answered.wait()
        scripts, self._answers = self._answers, []
        return scripts + _read_saved(self.ended_folder, remove=True)

    def prerendered(self) -> list[ScriptCoverage]:
        """What the build ran of the server's scripts to prerender pages. One script may be listed more than once."""
        return _read_saved(self.prerendered_folder, remove=False)

    async def open(self) -> None:
        """Listens for the processes. If that fails, `socket` stays None and nothing is measured."""
        with suppress(OSError):
            self.ended_folder.mkdir(parents=True, exist_ok=True)
            self.prerendered_folder.mkdir(exist_ok=True)
            socket = self._scratch.resolve() / "socket"
            if len(os.fsencode(socket)) > MAX_SOCKET_PATH_BYTES:
                # Not $TMPDIR, which is likely what made the path long.
                self._short_folder = tempfile.mkdtemp(prefix="behaviordiff-", dir="/tmp")
                socket = Path(self._short_folder, "socket")
            self._listener = await asyncio.start_unix_server(self._listen_to, socket, limit=MAX_ANSWER_BYTES)
            self.socket = socket

    def close(self) -> None:
        if self._listener:
            self._listener.close()
        for writer in self._processes:
            writer.close()
        if self._short_folder:
            shutil.rmtree(self._short_folder, ignore_errors=True)

    async def _listen_to(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        answered = self._processes[writer] = asyncio.Event()
        answered.set()
        # Python 3.11 logs an error for a handler that ends by being cancelled.
        with suppress(OSError, ValueError, asyncio.CancelledError):
            while line := await reader.readline():
                self._answers += _parse(line)
                answered.set()
        del self._processes[writer]
        answered.set()
        writer.close()


def _read_saved(folder: Path, remove: bool) -> list[ScriptCoverage]:
    scripts = []
    for file in sorted(folder.glob("*.jsonl")):
        with suppress(OSError):
            content = file.read_bytes() if file.stat().st_size <= MAX_ANSWER_BYTES else b"\n"
            # Without its line's end, the file is still being written.
            if remove and content.endswith(b"\n"):
                file.unlink()
            elif remove:
                continue
            scripts += [script for line in content.splitlines() for script in _parse(line)]
    return scripts


def _parse(line: bytes) -> list[ScriptCoverage]:
    try:
        answer = json.loads(line)
        events = read_events(answer["events"]) if answer["events"] else Events()
        return [
            ScriptCoverage(
                script["id"],
                script["url"],
                [[(start, end, count) for start, end, count in ranges] for ranges in script["functions"]],
                events,
            )
            for script in answer["scripts"]
            if _has_size(script["url"], script["size"])
        ]
    except (ValueError, LookupError, TypeError):
        return []


def _has_size(file: str, size: int) -> bool:
    """A later step of the build may rewrite or remove a script that prerendering ran."""
    try:
        return Path(file).stat().st_size == size
    except OSError:
        return False
