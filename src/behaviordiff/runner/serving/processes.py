"""Runs a shell command, keeps its log, and ends everything that it started."""

import asyncio
import math
import os
import subprocess
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from behaviordiff.runner.serving import watchdog
from behaviordiff.runner.serving.descendants import MARK, find_descendants, in_session, is_alive

POLL_SECONDS = 0.025
GRACE_SECONDS = 1.0
KILL_SECONDS = 1.0
DRAIN_SECONDS = 0.5
"""For a pipe that a process which got away holds open."""
MAX_DRAIN_SECONDS = 3.0
"""While output is still being redacted, which on a busy machine takes longer. Its end says why a command failed."""
MAX_LOG_BYTES = 10_000_000
MAX_LINE_BYTES = 1_000_000
TAIL_LINES = 40
TAIL_LINE_LENGTH = 500


class Command:
    """A command and all its descendants, wherever they go."""

    def __init__(self, line: str, folder: Path, env: dict[str, str], log: Path, scrub: Callable[[str], str]) -> None:
        self.line = scrub(line)
        self._mark = uuid.uuid4().hex
        self._seen: set[psutil.Process] = set()
        self._over = False
        self._busy_until = 0.0
        """When the reader last finished with some output. Infinite while it is at work."""
        self._tail: deque[str] = deque(maxlen=TAIL_LINES)
        self._shell = subprocess.Popen(
            line,
            shell=True,
            cwd=folder,
            env=env | {MARK: self._mark, "PWD": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        watchdog.watch(self._mark, self._shell.pid)
        self._reader = threading.Thread(target=self._keep_log, args=(log, scrub), daemon=True)
        self._reader.start()

    def status(self) -> int | None:
        """The command's exit status, or None while it runs."""
        return self._shell.poll()

    async def finish(self) -> int:
        while (status := self.status()) is None:
            await asyncio.sleep(POLL_SECONDS)
        # A command that is seen to be over now is never looked for again, when its ids may have gone to strangers.
        self.processes()
        return status

    def processes(self) -> set[psutil.Process]:
        if not self._over:
            ended = self.status() is not None
            # A process that forks and exits can slip through one search.
            self._seen = self._search() or self._search()
            self._over = ended and not self._seen
            if self._over:
                watchdog.release(self._mark)
        return set(self._seen)

    def log_tail(self) -> str:
        """Complete once the command is stopped."""
        return "\n".join(self._tail.copy())

    def close(self, stopped_at: float) -> None:
        """Waits for the rest of a stopped command's output."""
        self._shell.poll()
        while self._reader.is_alive():
            quiet_since = max(stopped_at, self._busy_until)
            if time.monotonic() > min(quiet_since + DRAIN_SECONDS, stopped_at + MAX_DRAIN_SECONDS):
                return
            self._reader.join(POLL_SECONDS)

    def _search(self) -> set[psutil.Process]:
        shell, runs = self._shell.pid, self._shell.returncode is None
        return find_descendants(self._mark, lambda process: process in self._seen or in_session(process, shell, runs))

    def _keep_log(self, log: Path, scrub: Callable[[str], str]) -> None:
        assert self._shell.stdout
        with self._shell.stdout as output, log.open("ab", buffering=0) as file:
            written = file.write(f"$ {self.line}\n".encode(errors="replace"))
            for chunk in _whole_lines(output.fileno()):
                self._busy_until = math.inf
                text = scrub(chunk.decode(errors="replace"))
                self._tail.extend(line[:TAIL_LINE_LENGTH] for line in text.splitlines() if line.strip())
                if written < MAX_LOG_BYTES:
                    written += file.write(text.encode())
                self._busy_until = time.monotonic()
            if written >= MAX_LOG_BYTES:
                file.write(f"\n[The log is cut here. Its last lines follow.]\n{self.log_tail()}\n".encode())


def stop(commands: Iterable[Command]) -> None:
    """Ends the commands and all that they started. It blocks, so that a cancelled run cannot stop half way."""
    commands = list(commands)
    for send, seconds in ((psutil.Process.terminate, GRACE_SECONDS), (psutil.Process.kill, KILL_SECONDS)):
        deadline = time.monotonic() + seconds
        # A dying process may start another, so look again until none is found.
        while time.monotonic() < deadline and (
            left := [process for command in commands for process in command.processes()]
        ):
            for process in left:
                with suppress(psutil.Error):
                    send(process)
            while time.monotonic() < deadline and any(map(is_alive, left)):
                time.sleep(0.005)
    stopped_at = time.monotonic()
    for command in commands:
        command.close(stopped_at)


def _whole_lines(pipe: int) -> Iterator[bytes]:
    """Reads a pipe in chunks that end at a line break, since a secret that is cut in two is not recognised."""
    pending = b""
    while chunk := os.read(pipe, 65536):
        pending += chunk
        end = len(pending) if len(pending) > MAX_LINE_BYTES else pending.rfind(b"\n") + 1
        yield pending[:end]
        pending = pending[end:]
    yield pending


def describe_exit(status: int) -> str:
    # A shell reports a child's signal as 128 plus its number.
    if status in (-9, 137):
        return "was killed, perhaps for lack of memory"
    return f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
