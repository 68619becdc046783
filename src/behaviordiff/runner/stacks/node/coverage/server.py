"""Asks the Node processes of a running server what they ran."""

import asyncio
import json
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from behaviordiff.changes.coverage.v8 import Events, ScriptCoverage, read_events, read_ranges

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
        """Where a process saves the counts that nobody took before it ended."""
        self.prerendered_folder = scratch / "prerendered"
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
        """Returns what ran since the last take, or since the start. One script may be listed more than once.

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
        """Returns what the build ran to prerender pages. One script may be listed more than once."""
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
                self._answers += _parse_answer(line)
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
            if remove and not content.endswith(b"\n"):
                continue
            if remove:
                file.unlink()
            scripts += [script for line in content.splitlines() for script in _parse_answer(line)]
    return scripts


def _parse_answer(line: bytes) -> list[ScriptCoverage]:
    """Reads a line that js/profiler.cjs wrote. A damaged one gives nothing."""
    try:
        answer = json.loads(line)
        events = read_events(answer["events"]) if answer["events"] else Events()
        scripts = (one for one in answer["scripts"] if _has_size(one["url"], one["size"]))
        return [ScriptCoverage(one["id"], one["url"], read_ranges(one["functions"]), events) for one in scripts]
    except (ValueError, LookupError, TypeError):
        return []


def _has_size(file: str, size: int) -> bool:
    """Whether a script is still the one that ran. A later step of the build may rewrite or remove it."""
    try:
        return Path(file).stat().st_size == size
    except OSError:
        return False
