"""Captures each page once a side, and again for as long as the sides differ."""

import asyncio
from collections.abc import Collection, Hashable, Sequence

from behaviordiff.capture.api.live_data import Fixes, LiveData
from behaviordiff.capture.driver.visit import BrowserSide
from behaviordiff.capture.page import capture_page
from behaviordiff.config.settings import Page, Viewport
from behaviordiff.diff.page import usable
from behaviordiff.diff.result import Result
from behaviordiff.diff.view import diff_view, with_same_data
from behaviordiff.model import signals
from behaviordiff.model.finding import Finding
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.sample import Sample
from behaviordiff.model.signals import Signal
from behaviordiff.sampling.confirm import Assessment, confirm
from behaviordiff.sampling.session import Session

Round = dict[Side, Sample]


async def sample_pages(
    session: Session, pages: list[Page], proved: Collection[tuple[str, str]] = ()
) -> set[tuple[str, str]]:
    """Return the page and viewport names for which both sides showed the same page. `proved` are not captured."""
    # Viewport by viewport, so that the later ones find their differences confirmed.
    views = [(page, one) for one in session.config.viewports for page in pages if (page.name, one.name) not in proved]
    done = 0

    async def sample(view: tuple[Page, Viewport]) -> bool:
        nonlocal done
        result, rounds = await sample_view(session, *view)
        done += 1
        session.progress(
            f"Captured {view[0].name} ({view[1].name}){f', {rounds} times' * (rounds > 1)} [{done}/{len(views)}]"
        )
        return result.loads and all(finding.category != "page" for finding in result.findings)

    loaded = await session.for_each(views, sample)
    return {(page.name, viewport.name) for (page, viewport), fine in zip(views, loaded, strict=True) if fine} | set(
        proved
    )


async def sample_view(session: Session, page: Page, viewport: Viewport) -> tuple[Result, int]:
    """Returns what differs, and how many rounds it took."""
    data = LiveData()
    result, rounds = await _confirm_view(session, page, viewport, data, {})
    session.sign_in_pages += [page.url] * (rounds[-1]["pr"].password_form and not result.loads)
    # What was set aside for varying with the data may hide a fault in showing it.
    if result.unstable and (fixes := data.fixes()):
        session.fixed_answers |= dict.fromkeys(address.partition(" ")[0] for _, address, _ in fixes)
        same_data, more = await _confirm_view(session, page, viewport, data, fixes)
        result, rounds = with_same_data(result, same_data), rounds + more
    session.differing |= {page.name} if result.findings else set()
    return result, len(rounds)


async def _confirm_view(
    session: Session, page: Page, viewport: Viewport, data: LiveData, fixes: Fixes
) -> tuple[Result, list[Round]]:
    wanted: Sequence[Signal] = signals.SIGNALS

    async def take(number: int) -> Round:
        async def capture(browser_side: BrowserSide) -> Sample:
            sample, png = await capture_page(browser_side, page, viewport, number, wanted, data, fixes)
            place = session.folder.place(browser_side.server.side, page.name, viewport.name, same_data=bool(fixes))
            return await asyncio.to_thread(session.folder.save_sample, place, number, sample, png)

        return await session.on_both(capture)

    async def compare(rounds: list[Round]) -> Assessment[Result]:
        nonlocal wanted
        base, pr = ([one[side] for one in rounds] for side in SIDES)
        result = await asyncio.to_thread(diff_view, base, pr, viewport.name, session.context)
        if not any(side[0].failed_requests or not usable(side[:1]) for side in (base, pr)):
            wanted = [signal for signal in signals.SIGNALS if not signal.costly or signal.name in result.signals]
        cold = result.loads and (_may_be_cold(base) or _may_be_cold(pr))
        loads = all(finding.category != "page" for finding in result.findings)
        spoilt = len(rounds) - min(len(usable(base)), len(usable(pr))) if loads else 0
        differs = not session.confirmed.issuperset(map(_sameness, result.findings))
        return Assessment(result, differs, max(result.samples_wanted, (len(rounds) + 1) * cold), spoilt)

    rounds, result = await confirm(take, compare, session.config.confirmation_runs)
    if len(rounds) >= session.config.confirmation_runs:
        session.confirmed.update(_sameness(one) for one in result.findings if one.rule != "more")
    return result, rounds


def _sameness(finding: Finding) -> Hashable:
    """Equal where the same element, request or page differs by the same values, which noise would not hit upon."""
    where = finding.element.selector if finding.element else finding.url
    return finding.category, finding.rule, finding.key, where, finding.before, finding.after


def _may_be_cold(samples: list[Sample]) -> bool:
    """A third sample shows whether the first was only cold, and then it is dropped and hides nothing."""
    if len(samples) == 1:
        return any((request.status or 0) >= 500 for request in samples[0].requests)
    return len(samples) == 2 and samples[0].failed_requests > samples[1].failed_requests
