"""Captures each page once a side, and again for as long as the sides differ."""

import asyncio
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count

from behaviordiff.capture.api.live_data import Fixes, LiveData
from behaviordiff.capture.collectors.open_page import Counterparts
from behaviordiff.capture.driver.visit import BrowserSide
from behaviordiff.capture.page import capture_page
from behaviordiff.capture.world.request_guard import without_held_errors
from behaviordiff.concurrency import count_workers, each
from behaviordiff.config.settings import Page, Viewport
from behaviordiff.diff.page import usable
from behaviordiff.diff.result import NOISY_SAMPLES, Result
from behaviordiff.diff.titles import title_of
from behaviordiff.diff.view import diff_view, with_same_data
from behaviordiff.model import signals
from behaviordiff.model.findings.finding import Finding
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.sample import Sample
from behaviordiff.model.signals import Signal
from behaviordiff.redaction.late import holds_secret
from behaviordiff.sampling.pages.links import check_links
from behaviordiff.sampling.pages.unknown_routes import is_unknown_to_base
from behaviordiff.search.confirm import Assessment, confirm
from behaviordiff.workspace.workspace import Workspace

Round = dict[Side, Sample]
UNKNOWN_ROUTE = {"unknown_route": True, "outcome": "failed", "problem": "shows the page for unknown addresses"}


async def sample_pages(
    workspace: Workspace,
    pages: list[Page],
    proved: Collection[tuple[str, str]] = (),
    viewports: Sequence[Viewport] = (),
) -> set[tuple[str, str]]:
    """Captures the pages, and returns the page and viewport names for which both sides showed the same page.

    `proved` are known to be identical and are not captured. `viewports` are by default those of the config.
    """
    viewports = viewports or workspace.config.viewports
    total, done, loaded = len(pages) * len(viewports) - len(proved), count(1), set(proved)
    # A capture waits longer than a scenario does: for what the load and the scroll have set in motion.
    at_once = count_workers(per_core=3) // 2
    room = asyncio.Semaphore(at_once)

    async def finish(view: _View) -> None:
        result, rounds = await view.finish()
        times = f", {rounds} times" if rounds > 1 else ""
        workspace.progress(f"Captured {view.page.name} ({view.viewport.name}){times} [{next(done)}/{total}]")
        if result.loads and all(finding.category != "page" for finding in result.findings):
            loaded.add((view.page.name, view.viewport.name))

    async def sample(page: Page) -> None:
        views = [_View(workspace, page, one, room) for one in viewports if (page.name, one.name) not in proved]
        found = [len(result.findings) for result in await each(views, _View.take_first_round, len(views))]
        if views:
            # Confirm the viewport with the most differences first, so that the others need not confirm those again.
            await finish(views.pop(found.index(max(found))))
            await each(views, finish, len(views))

    # One page more than there is room for, so that no room is idle while samples are compared.
    await each(pages, sample, at_once + 1)
    await check_links(workspace, [(page, viewport) for page in pages for viewport in viewports])
    return loaded


@dataclass
class _View:
    """One page in one viewport. A round holds a place in `room` while its pages are open."""

    workspace: Workspace
    page: Page
    viewport: Viewport
    room: asyncio.Semaphore
    data: LiveData = field(default_factory=LiveData)
    fixes: Fixes = field(default_factory=dict)
    _first: tuple[Round, Result] | None = field(default=None, init=False)
    _is_unknown_to_base: bool = field(default=False, init=False)
    _wanted: Sequence[Signal] = field(default_factory=lambda: signals.SIGNALS, init=False)

    async def take_first_round(self) -> Result:
        """Captures both sides once and returns what differs. `finish` goes on from this round."""
        taken = await self._take(1)
        self._is_unknown_to_base = await is_unknown_to_base(self.workspace, self.page, taken)
        if self._is_unknown_to_base:
            taken = await self._take(1)
        self._first = taken, await self._diff([taken])
        return self._first[1]

    async def finish(self) -> tuple[Result, int]:
        """Confirms what differs, and notes it in the workspace. Returns it with the number of rounds."""
        captured, page = self.workspace.captured, self.page
        result, rounds = await self._confirm()
        captured.results[page.name, self.viewport.name] = result
        if rounds[-1]["pr"].password_form and not result.loads:
            captured.sign_in_pages.append(page.url)
        # What varies with live data may hide a fault in showing it, so capture again with one answer for both sides.
        if result.unstable and (fixes := self.data.fixes()):
            captured.fixed_answers |= {address.partition(" ")[0] for _, address, _ in fixes}
            same_data, more = await replace(self, fixes=fixes)._confirm()
            result, rounds = with_same_data(result, same_data), rounds + more
        if result.findings:
            captured.differing.add(page.name)
            if self.workspace.announce:
                self.workspace.announce(
                    page.name, [title_of(one) for one in result.findings if not holds_secret(repr(one))]
                )
        if any((finding.category, finding.rule) == ("page", "new") for finding in result.findings):
            captured.new.add(page.name)
        return result, len(rounds)

    async def _confirm(self) -> tuple[Result, list[Round]]:
        runs = self.workspace.config.confirmation_runs
        # Where the base's captures are kept, a round opens only one page.
        at_once = 2 if self.workspace.kept_captures else 1
        rounds, result = await confirm(self._take, self._assess, runs, at_once)
        if len(rounds) >= runs:
            findings = (finding for finding in result.findings if finding.rule != "more")
            self.workspace.captured.confirmed.update(_confirmation_key(finding, self.page) for finding in findings)
        return result, rounds

    async def _take(self, number: int) -> Round:
        if self._first and number == 1:
            return self._first[0]
        workspace, page, viewport = self.workspace, self.page, self.viewport
        kept = None if self.fixes or workspace.sides["base"].session.storage else workspace.kept_captures
        # A capture that is kept will meet others than this one, so it may leave nothing out.
        both = None if kept else Counterparts(viewport == workspace.config.viewports[0])

        async def capture(side: BrowserSide) -> Sample:
            take = partial(capture_page, side, page, viewport, number, self._wanted, self.data, self.fixes, both)
            if kept and side.server.side == "base":
                options = *side.extras.properties, *side.watched, side.precaching.is_skipped
                key = page, viewport, number, tuple(self._wanted), options
                kept.keep(key, taken := kept.get(key) or await take())
            else:
                taken = await take()
            if both:
                both.leave()
            sample, png = taken
            sample = sample.model_copy(update={"messages": without_held_errors(sample.messages, sample.requests)})
            if self._is_unknown_to_base and side.server.side == "base":
                sample = sample.model_copy(update=UNKNOWN_ROUTE)
            place = workspace.folder.place(side.server.side, page.name, viewport.name, same_data=bool(self.fixes))
            return await asyncio.to_thread(workspace.folder.save_sample, place, number, sample, png)

        async with self.room:
            return await workspace.on_both(capture)

    async def _diff(self, rounds: list[Round]) -> Result:
        if self._first and len(rounds) == 1 and rounds[0] is self._first[0]:
            return self._first[1]
        base, pr = ([one[side] for one in rounds] for side in SIDES)
        return await asyncio.to_thread(diff_view, base, pr, self.viewport.name, self.workspace.context)

    async def _assess(self, rounds: list[Round]) -> Assessment[Result]:
        result = await self._diff(rounds)
        base, pr = ([one[side] for one in rounds] for side in SIDES)
        if not any(side[0].failed_requests or not usable(side[:1]) for side in (base, pr)):
            self._wanted = [one for one in signals.SIGNALS if not one.costly or one.name in result.signals]
        wanted = result.samples_wanted
        is_last_usual_round = len(rounds) == self.workspace.config.confirmation_runs
        if wanted == NOISY_SAMPLES and is_last_usual_round and await self._vary_together(rounds, result):
            wanted = 0
        if result.loads and (_may_be_cold(base) or _may_be_cold(pr)):
            wanted = max(wanted, len(rounds) + 1)
        loads = all(finding.category != "page" for finding in result.findings)
        spoilt = len(rounds) - min(len(usable(base)), len(usable(pr))) if loads else 0
        differs = not self.workspace.captured.confirmed.issuperset(
            _confirmation_key(one, self.page) for one in result.findings
        )
        return Assessment(result, differs, wanted, spoilt)

    async def _vary_together(self, rounds: list[Round], result: Result) -> bool:
        """Tells whether the sides agree in each round on all that is unstable, which is then due to its seed."""
        steady = set(map(_place_key, result.findings))
        for one in rounds:
            if not steady.issuperset(map(_place_key, (await self._diff([one])).findings)):
                return False
        return True


def _place_key(finding: Finding) -> Hashable:
    return finding.category, finding.rule, finding.element.selector if finding.element else finding.url


def _confirmation_key(finding: Finding, page: Page) -> Hashable:
    """Returns a key that is equal where one element or request differs by the same values, as noise would not."""
    values = finding.before, finding.after, finding.metric and finding.metric.delta
    # A finding about pixels alone has no values, so it confirms nothing on another page.
    only_on = page.name if finding.category == "visual" and finding.before is finding.after is None else None
    return _place_key(finding), finding.key, values, only_on


def _may_be_cold(samples: list[Sample]) -> bool:
    """Whether the first sample may have met a server that was still warming up. A further sample will tell."""
    if len(samples) == 1:
        return any((request.status or 0) >= 500 for request in samples[0].requests)
    return len(samples) == 2 and samples[0].failed_requests > samples[1].failed_requests
