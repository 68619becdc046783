"""Runs Playwright's runner once on one side, and records the tests that are wanted."""

import asyncio
import json
import os
import re
import signal
import tempfile
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from playwright.async_api import Page as Tab

from behaviordiff.capture.driver.browser import endpoint_of
from behaviordiff.capture.driver.visit import PAGE_ERRORS, BrowserSide, Visit, begin_visit
from behaviordiff.capture.driver.visitor import visitor_for_tests
from behaviordiff.capture.flows.packages import SOURCES, find_node
from behaviordiff.capture.flows.sign_in import learn_session
from behaviordiff.capture.flows.workers import MOST_MESSAGE_BYTES, Channel, WorkerLostError, WorkerMessage
from behaviordiff.capture.scrubber import Scrubber
from behaviordiff.capture.suite.project import Suite
from behaviordiff.model.failure import RunError
from behaviordiff.model.findings.finding import Source
from behaviordiff.model.record import Record
from behaviordiff.redaction.names import SECRET_NAME

MOST_SECONDS = 3 * 3600
LISTING_SECONDS = 120
LOG_CHARACTERS = 3000

PlayTest = Callable[[str, Visit, Channel], Awaitable[None]]
"""Gets a test's id as it is about to take its first action. If it returns early, the test goes on unobserved."""
PlayFurther = Callable[[str, int, Visit, Channel], Awaitable[None]]
"""The same for each further browser context that the test acts in, with its number from 2."""


class TestOutcome(Record):
    """See helper/suite/reporter.cjs."""

    id: str
    file: str
    line: int
    title: str
    project: str
    skipped: bool
    """Whether the test itself says so."""
    ran: bool
    error: str | None = None
    source: Source | None = None


class SuiteOutcome(Record):
    tests: list[TestOutcome] = []
    errors: list[str] = []
    """Those outside any test."""


@dataclass(frozen=True)
class SuiteRunner:
    suite: Suite
    side: BrowserSide
    config: Path
    """In this side's copy of the suite."""
    log: Path

    async def list_tests(self, options: Iterable[str]) -> list[TestOutcome]:
        """Raises RunError if the suite does not load."""
        outcome = await self._run(["--list", *options], {}, LISTING_SECONDS)
        if outcome.errors:
            raise self.failure("cannot be loaded", outcome.errors)
        return outcome.tests

    async def run(
        self,
        options: Iterable[str],
        files: Iterable[str],
        number: int,
        seed: str,
        play: PlayTest,
        further: PlayFurther | None = None,
    ) -> SuiteOutcome:
        """With no `files`, all are run."""
        served: list[asyncio.Task[None]] = []

        def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            served.append(asyncio.create_task(self._serve(_ContextChannel(reader, writer), number, play, further)))

        with tempfile.TemporaryDirectory(prefix="behaviordiff-") as work:
            told = {"socketPath": f"{work}/s", "endpoint": await endpoint_of(self.side.browser), "seed": seed}
            patterns = [re.escape(os.path.normpath(self.config.parent / file)) + "$" for file in files]
            async with await asyncio.start_unix_server(serve, told["socketPath"], limit=MOST_MESSAGE_BYTES):
                try:
                    outcome = await self._run([*options, *patterns], told, MOST_SECONDS)
                    await asyncio.gather(*served)
                finally:
                    for task in served:
                        task.cancel()
        return outcome

    def failure(self, what: str, errors: list[str]) -> RunError:
        log = "\n".join(errors).replace(f"{self.config.parent}/", "")
        return RunError(
            f"The tests of {self.suite.name} {what}.",
            step="tests",
            log_tail=self._scrub(log)[:LOG_CHARACTERS],
            advice=f"Check that `npx playwright test` runs them. The whole log is logs/{self.log.name}.",
        )

    async def _run(self, options: list[str], told: dict[str, str], seconds: float) -> SuiteOutcome:
        server = self.side.server
        with tempfile.TemporaryDirectory(prefix="behaviordiff-") as work, tempfile.TemporaryFile() as printed:
            settings: dict[str, object] = {
                **told,
                "packages": str(self.suite.packages),
                "baseURL": f"{server.origin}{server.prefix}/",
                "proxy": self.side.proxy,
                "visitor": visitor_for_tests(self.side.config, server),
                "output": f"{work}/output",
                "results": f"{work}/results.json",
                "secretName": SECRET_NAME,
            }
            env = {
                "BEHAVIORDIFF_SUITE": json.dumps(settings),
                "BEHAVIORDIFF_SIDE": server.side,
                "BEHAVIORDIFF_URL": server.origin + server.prefix,
                "NODE_OPTIONS": f"--import={(SOURCES / 'suite/preload.mjs').as_uri()}",
            }
            program = self.suite.packages / "node_modules/@playwright/test/cli.js"
            process = await asyncio.create_subprocess_exec(
                *map(str, (self.suite.node or find_node(), program, "test", "--config", self.config, *options)),
                cwd=self.config.parent,
                env=self.suite.env | env,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=printed,
                stderr=printed,
                start_new_session=True,
            )
            try:
                with suppress(TimeoutError):
                    await asyncio.wait_for(process.wait(), seconds)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            printed.seek(0)
            text = printed.read().decode(errors="replace")
            self.log.parent.mkdir(parents=True, exist_ok=True)
            results = Path(work, "results.json")
            outcome = SuiteOutcome.model_validate_json(results.read_bytes()) if results.is_file() else None
            with self.log.open("a", encoding="utf-8") as log:
                log.write(self._scrub("\n".join([text, *(outcome.errors if outcome else [])])))
        if not outcome:
            raise self.failure("cannot be loaded" if process.returncode else f"did not end in {seconds:g} s", [text])
        return outcome

    async def _serve(
        self, channel: "_ContextChannel", number: int, play: PlayTest, further: PlayFurther | None
    ) -> None:
        visit = None
        try:
            with suppress(WorkerLostError):
                tab = await self._find_tab((await channel.ask()).marker)
                with suppress(*PAGE_ERRORS):
                    visit = await begin_visit(
                        self.side, tab, number, hold=False, sizes_scripts=False, measure=number == 1
                    )
                    # Each side's setup project signs in by itself.
                    visit.scrubber.signed_in = True
                    learn_session(visit, await tab.context.storage_state(), {})
                while True:
                    if (message := await channel.ask()).kind != "test" or not visit:
                        continue
                    if message.context == 1:
                        await play(message.test, visit, channel)
                    elif further:
                        await further(message.test, message.context, visit, channel)
        finally:
            channel.close()
            if visit:
                visit.close()

    async def _find_tab(self, marker: str) -> Tab:
        async with asyncio.timeout(LISTING_SECONDS):
            while True:
                for tab in (tab for context in self.side.browser.contexts for tab in context.pages):
                    if tab.url == marker:
                        return tab
                await asyncio.sleep(0.01)

    def _scrub(self, text: str) -> str:
        return Scrubber(self.side.server, False, self.side.secrets, signed_in=True).log(text)


class _ContextChannel:
    """To one browser context of the runner, whose own timeouts end a test that hangs."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def ask(self, **order: object) -> WorkerMessage:
        with suppress(ConnectionError):
            self._writer.write(json.dumps(order).encode() + b"\n")
            if line := await self._reader.readline():
                return WorkerMessage.model_validate_json(line)
        raise WorkerLostError("failed", "the test's process ended")

    def close(self) -> None:
        self._writer.close()
