"""Runs the team's suite once a side, and again the files of those tests on which the sides differ."""

import asyncio
import re
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from behaviordiff.capture.driver.visit import BrowserSide, Visit
from behaviordiff.capture.flows.player import FlowPlayer
from behaviordiff.capture.flows.workers import Channel
from behaviordiff.capture.scrubber import Scrubber
from behaviordiff.capture.suite.project import Suite
from behaviordiff.capture.suite.runner import SuiteRunner, TestOutcome
from behaviordiff.config.settings import Page
from behaviordiff.diff.result import Result
from behaviordiff.diff.steps.flow import diff_flow
from behaviordiff.model import signals
from behaviordiff.model.finding import Finding
from behaviordiff.model.flow_runs import FlowRun, FlowRunFolder, save_test
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.run import Shard
from behaviordiff.model.sample import Sample
from behaviordiff.model.signals import Signal
from behaviordiff.model.trace import Step, SuiteTest, Trace
from behaviordiff.sampling.confirm import Assessment, confirm, rounds_wanted
from behaviordiff.sampling.flows import found_at_load
from behaviordiff.sampling.session import Session

AT_END = [signal for signal in signals.SIGNALS if signal.at_flow_end]
Played = tuple[Trace, Sample, bytes | None]


@dataclass
class _Test:
    about: SuiteTest
    store: FlowRunFolder
    runs: dict[Side, list[FlowRun]] = field(default_factory=lambda: defaultdict(list))
    signals: list[Signal] = field(default_factory=lambda: AT_END)


@asynccontextmanager
async def open_runners(session: Session, suite: Suite) -> AsyncIterator[dict[Side, SuiteRunner]]:
    with tempfile.TemporaryDirectory(prefix="behaviordiff-tests-", ignore_cleanup_errors=True) as work:

        async def copy(side: BrowserSide) -> SuiteRunner:
            name = side.server.side
            config = await asyncio.to_thread(suite.copy_to, Path(work).resolve() / name)
            return SuiteRunner(suite, side, config, session.folder.root / "logs" / f"{name}-tests.log")

        yield await session.on_both(copy)


async def sample_tests(session: Session, suite: Suite, pages: list[Page], shard: Shard | None) -> None:
    async with open_runners(session, suite) as runners:
        options = [f"--shard={shard.index}/{shard.count}", "--pass-with-no-tests"] if shard else []
        tests = {}
        for listed in await runners["pr"].list_tests(options):
            about = SuiteTest(
                file=listed.file,
                line=listed.line,
                title=listed.title,
                project=listed.project or "default",
                edited=suite.is_edited(listed.file, listed.line),
            )
            tests[listed.id] = _Test(about, FlowRunFolder(session.folder, about.owner, about.project))
        differing = [page for page in pages if page.name in session.differing]
        at_load = [one for page in differing for one in found_at_load(session, page, session.config.viewports[0])]
        if tests:
            await _SuiteSampler(session, runners, options, tests, at_load).sample()
    await session.state.restore()


@dataclass
class _SuiteSampler:
    session: Session
    runners: dict[Side, SuiteRunner]
    options: list[str]
    open: dict[str, _Test]
    """By id, the tests that need another run."""
    at_load: list[Finding]
    seed_pattern: str = ""
    """What the seed of the tests' made-up data depends on. Data that varies would be set aside as unstable."""

    async def sample(self) -> None:
        await confirm(self._take, self._compare, self.session.config.confirmation_runs)

    async def _take(self, number: int) -> None:
        count = len(self.open)
        self.session.progress(f"Running {count} test{'s' * (count != 1)}{' again' * (number > 1)} on both sides")
        await self.session.state.begin_play()
        await self.session.on_both(lambda side: self._run(side, number))
        refused = any(_was_refused(test.runs[side][number - 1 :]) for test in self.open.values() for side in SIDES)
        if refused and not self.seed_pattern and not self.session.router.recording:
            # Made-up data that the backend has seen before, from the other side or from the round before.
            self.seed_pattern = "{number} {side}" if number == 1 else "{number}"
            for runs in (runs for test in self.open.values() for runs in test.runs.values()):
                del runs[number - 1 :]
            await self._take(number)

    async def _run(self, browser_side: BrowserSide, number: int) -> None:
        side, played = browser_side.server.side, dict[str, Played]()

        async def play(name: str, visit: Visit, channel: Channel) -> None:
            if test := self.open.get(name):
                player = FlowPlayer(visit, channel, Page(url="/", name=test.about.file), under_way=True)
                # Most tests agree at once, and nobody would watch those.
                trace = await player.play(test.about.title, test.store.video(side, number) if number == 2 else None)
                played[name] = trace, *await player.end_state(test.signals if trace.ending == "done" else ())

        seed = self.session.router.seed + self.seed_pattern.format(number=number, side=side)
        files = sorted({test.about.file for test in self.open.values()}) if number > 1 else []
        runner = self.runners[side]
        outcome = await runner.run(self.options * (number == 1), files, number, seed, play)
        if outcome.errors and not any(one.ran for one in outcome.tests):
            raise runner.failure(f"did not start on the {side} side", outcome.errors)
        for ended in outcome.tests:
            if (test := self.open.get(ended.id)) and not ended.skipped:
                save_test(self.session.folder, test.about)
                trace, end, png = played.get(ended.id) or (Trace(steps=[Step(action="start")]), Sample(), None)
                trace = _with_ending(trace, ended, Scrubber(browser_side.server, False, browser_side.secrets, True))
                test.runs[side].append(await asyncio.to_thread(test.store.save, side, number, trace, end, png))

    async def _compare(self, rounds: list[None]) -> Assessment[None]:
        runs = self.session.config.confirmation_runs
        wanted = {}
        for name, test in self.open.items():
            base, pr = (test.runs[side] for side in SIDES)
            result = Result()
            if base and pr:
                context, project = self.session.context, test.about.project
                result = await asyncio.to_thread(diff_flow, base, pr, self.at_load, project, context, runs)
            if all(play.passed for play in (*base, *pr)):
                differing = {finding.category for finding in result.findings}
                test.signals = [signal for signal in AT_END if not signal.costly or signal.category in differing]
            wanted[name] = rounds_wanted(Assessment(result, bool(result.findings), result.samples_wanted), runs)
        self.open = {name: test for name, test in self.open.items() if wanted[name] > len(rounds)}
        return Assessment(None, False, max(wanted.values(), default=0))


def _with_ending(trace: Trace, ended: TestOutcome, scrubber: Scrubber) -> Trace:
    """The runner has the last word, as a hook may fail after the page has closed."""
    if not ended.ran:
        problem = "a test that it depends on failed"
        return Trace(ending="unloaded", problem=problem)
    if not ended.error or trace.ending in ("hung", "crashed"):
        return trace
    # Playwright's call log quotes what was typed.
    problem = re.sub(r'\b(fill|type|pressSequentially)\(".*"\)', r"\1(…)", scrubber.text(ended.error))
    return trace.model_copy(update={"ending": "failed", "problem": problem, "problem_source": ended.source})


def _was_refused(plays: list[FlowRun]) -> bool:
    calls = (call for play in plays if not play.passed for step in play.trace.steps for call in step.requests)
    return any(call.method != "GET" and (call.status or 0) >= 400 for call in calls)
