"""The Node processes that run flows. Each runs one at a time, so that ending a script which hangs ends no other."""

import asyncio
import json
import os
import signal
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Literal, Protocol

from playwright.async_api import Browser

from behaviordiff.capture.driver.browser import endpoint_of
from behaviordiff.capture.flows.script import Script, compile_script, require_setup, script_error
from behaviordiff.config.settings import Config
from behaviordiff.model.failure import RunError
from behaviordiff.model.findings.finding import Remark, Source
from behaviordiff.model.record import Record
from behaviordiff.model.steps.trace import TraceEnding

SILENCE_SECONDS = 60.0
"""A script that takes so long over one step has hung."""
MOST_MESSAGE_BYTES = 64_000_000


class WorkerMessage(Record):
    """What a worker says. See helper/worker.mjs and helper/suite/recorder.mjs."""

    kind: Literal["exports", "ready", "test", "pause", "action", "end"]
    marker: str = ""
    test: str = ""
    context: int = 1
    """Counts the browser contexts that a test has acted in."""
    exports: list[str] = []
    emitted: list[str] = []
    action: str = ""
    tab: int = -1
    typed: str | None = None
    """What the action types, if that is not to be shown."""
    password: bool = False
    source: Source | None = None
    error: str | None = None


class WorkerLostError(Exception):
    """The script hung, or ended its process."""

    def __init__(self, ending: TraceEnding, problem: str) -> None:
        super().__init__(problem)
        self.ending = ending


class Channel(Protocol):
    """The way to a script that is being played."""

    async def ask(self, **order: object) -> WorkerMessage: ...


class FlowWorker:
    """One Node process that runs flows."""

    def __init__(
        self,
        process: asyncio.subprocess.Process,
        streams: tuple[asyncio.StreamReader, asyncio.StreamWriter],
        log: IO[bytes],
    ) -> None:
        self._process, (self._reader, self._writer), self._log = process, streams, log
        self.idle = True

    async def ask(self, **order: object) -> WorkerMessage:
        """With no order, let the script go on."""
        self.idle = False
        self._writer.write(json.dumps(order).encode() + b"\n")
        try:
            line = await asyncio.wait_for(self._reader.readline(), SILENCE_SECONDS)
        except TimeoutError:
            raise WorkerLostError(
                "hung", f"the script got no further in {SILENCE_SECONDS:g} s, and was ended"
            ) from None
        except ConnectionError:
            line = b""
        if not line:
            status = await self._process.wait()
            self._log.seek(0)
            errors = [text for text in self._log.read().decode(errors="replace").splitlines() if "Error" in text]
            raise WorkerLostError(
                "failed", ": ".join([f"the script's process exited with status {status}", *errors[-1:]])
            )
        message = WorkerMessage.model_validate_json(line)
        # A script that failed may still be running, or may have thrown inside Playwright.
        self.idle = message.kind in ("exports", "end") and not message.error
        return message

    async def stop(self) -> None:
        # The group holds whatever the script started, too.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._writer.close()
        self._log.close()
        await self._process.wait()


class FlowWorkers:
    """A pool of workers for one interactions file."""

    def __init__(self, script: Script, bundle: Path, endpoint: str) -> None:
        self.script, self._bundle, self._endpoint = script, bundle, endpoint
        self._idle: list[FlowWorker] = []
        self.exports: list[str] = []
        """The names of the script's functions."""
        self.base: FlowWorkers | None = None
        """Those for the base's version of the file, if the pull request edits it."""

    def edits(self, name: str) -> bool:
        """Whether the base has another version of one of this file's exports."""
        on_both = self.base is not None and name in self.base.exports and name in self.exports
        return on_both and name not in self.script.unedited

    def setup_gaps(self, config: Config) -> list[Remark]:
        """A side has one session, so the base's version of an edited `setup` cannot run beside it."""
        if not (config.setup and self.edits(config.setup)):
            return []
        edit = f"edits the setup {config.setup}"
        text = f"the pull request {edit}, so what only the base's session shows was not seen"
        return [Remark(page=self.script.name, text=text, hidden_by=edit)]

    async def load(self) -> None:
        """Raises RunError if the script fails as it is imported."""
        async with self.borrow() as worker:
            try:
                message = await worker.ask()
            except WorkerLostError as error:
                raise script_error(self.script, None, str(error)) from None
        if message.error:
            raise script_error(self.script, message.source, message.error.partition("\n")[0])
        self.exports = message.exports

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[FlowWorker]:
        worker = self._idle.pop() if self._idle else await self._start()
        try:
            yield worker
        finally:
            if worker.idle:
                self._idle.append(worker)
            else:
                await worker.stop()

    async def rest(self) -> None:
        """End the idle workers, each of which hears every event of the browser. Others start when they are needed."""
        while self._idle:
            await self._idle.pop().stop()
        if self.base:
            await self.base.rest()

    async def _start(self) -> FlowWorker:
        ours, theirs = socket.socketpair()
        log = tempfile.TemporaryFile()  # noqa: SIM115 - the worker closes it
        with theirs:
            process = await asyncio.create_subprocess_exec(
                *self.script.command("worker.mjs", self._bundle, self._endpoint, theirs.fileno()),
                cwd=self.script.folder,
                env=self.script.env,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.DEVNULL,
                stderr=log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        return FlowWorker(process, await asyncio.open_connection(sock=ours, limit=MOST_MESSAGE_BYTES), log)


@asynccontextmanager
async def open_workers(
    script: Script | None, browser: Browser, config: Config, node: str | None = None
) -> AsyncIterator[FlowWorkers | None]:
    """Call it once the project's packages are installed, as the script may import them."""
    if not script:
        yield None
        return
    async with AsyncExitStack() as stack:

        async def load(version: Script) -> FlowWorkers:
            work = stack.enter_context(tempfile.TemporaryDirectory(prefix="behaviordiff-flows-"))
            bundle = Path(work).resolve() / "interactions.bundle.mjs"
            await compile_script(version := replace(version, node=node), bundle)
            workers = FlowWorkers(version, bundle, await endpoint_of(browser))
            stack.push_async_callback(workers.rest)
            await workers.load()
            return workers

        workers = await load(script)
        if script.base:
            # A version that does not load judged nothing, and the pull request may be what mends it.
            with suppress(RunError):
                workers.base = await load(script.base)
        require_setup(script, config, workers.exports + (workers.base.exports if workers.base else []))
        yield workers
