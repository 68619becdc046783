"""Captures each page once a side, and again for as long as the sides differ."""

import asyncio
from itertools import product

from behaviordiff.capture.driver.visit import BrowserSide
from behaviordiff.capture.page import Collectors, capture_page
from behaviordiff.config.settings import Page, Viewport
from behaviordiff.diff.page import usable
from behaviordiff.diff.result import INTERMITTENT_SAMPLES, Result
from behaviordiff.diff.view import diff_view
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.sample import Sample
from behaviordiff.sampling.session import Session

Samples = dict[Side, list[Sample]]


async def sample_pages(session: Session, pages: list[Page]) -> set[tuple[str, str]]:
    """Return the page and viewport names for which both sides showed the same page."""
    views = list(product(pages, session.config.viewports))
    done = 0

    async def sample(view: tuple[Page, Viewport]) -> bool:
        nonlocal done
        result, rounds = await _confirm(session, *view)
        done += 1
        session.progress(
            f"Captured {view[0].name} ({view[1].name}){f', {rounds} times' * (rounds > 1)} [{done}/{len(views)}]"
        )
        return not result.not_compared and all(finding.category != "page" for finding in result.findings)

    loaded = await session.for_each(views, sample)
    return {(page.name, viewport.name) for (page, viewport), fine in zip(views, loaded, strict=True) if fine}


async def _confirm(session: Session, page: Page, viewport: Viewport) -> tuple[Result, int]:
    samples: Samples = {side: [] for side in SIDES}
    collectors = Collectors(session.axe_runner)

    async def capture(browser_side: BrowserSide) -> None:
        taken = samples[browser_side.server.side]
        sample, png = await capture_page(browser_side, page, viewport, len(taken) + 1, collectors)
        place = session.folder.place(browser_side.server.side, page.name, viewport.name)
        taken.append(await asyncio.to_thread(session.folder.save_sample, place, len(taken) + 1, sample, png))

    while True:
        await session.on_both(capture)
        result = await asyncio.to_thread(diff_view, samples["base"], samples["pr"], viewport.name, session.context)
        if _is_settled(result, samples, session.config.confirmation_runs):
            return result, len(samples["pr"])
        collectors = _still_needed(result, samples, session)


def _is_settled(result: Result, samples: Samples, runs: int) -> bool:
    rounds = len(samples["pr"])
    if runs == 1 or rounds >= max(runs + 2, INTERMITTENT_SAMPLES):
        return True
    # A third sample shows whether the first was only cold, and then it is dropped and hides nothing.
    cold = rounds == 2 and any(side[0].failed_requests > side[1].failed_requests for side in samples.values())
    cold |= rounds == 1 and any(
        (request.status or 0) >= 500 for side in samples.values() for request in side[0].requests
    )
    if rounds < result.samples_wanted or (cold and not result.not_compared):
        return False
    if not result.findings:
        return True
    if result.findings[0].category == "page":
        return rounds >= runs
    return all(len(usable(side)) >= runs for side in samples.values())


def _still_needed(result: Result, samples: Samples, session: Session) -> Collectors:
    if any(side[0].failed_requests or not usable(side[:1]) for side in samples.values()):
        return Collectors(session.axe_runner)
    rules = [finding.rule for finding in result.findings if finding.category == "a11y"]
    axe = any(not rule.startswith("keyboard-") for rule in rules)
    return Collectors(session.axe_runner if axe else None, keyboard=any(rule.startswith("keyboard-") for rule in rules))
