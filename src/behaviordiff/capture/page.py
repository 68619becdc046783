"""Captures one sample of a page."""

import asyncio
from collections.abc import Iterable
from pkgutil import resolve_name

from playwright.async_api import Error

from behaviordiff.capture.api.live_data import Fixes, LiveData
from behaviordiff.capture.collectors.console import MAX_MESSAGES
from behaviordiff.capture.collectors.ignore_rules import apply_rules
from behaviordiff.capture.collectors.late_timers import has_late_timers
from behaviordiff.capture.collectors.network import MAX_REQUESTS
from behaviordiff.capture.collectors.open_page import Counterparts, OpenPage
from behaviordiff.capture.collectors.snapshot import take_screenshot, take_snapshot
from behaviordiff.capture.driver.loading import LoadResult, load_page
from behaviordiff.capture.driver.page_visit import open_page_visit
from behaviordiff.capture.driver.settle import settle
from behaviordiff.capture.driver.visit import HORIZON_MS, BrowserSide, ScriptError, Visit
from behaviordiff.config.settings import Page, Viewport
from behaviordiff.model import signals as table
from behaviordiff.model.findings.finding import Remark
from behaviordiff.model.sample import Message, Sample
from behaviordiff.model.signals import Signal

DEADLINE_SECONDS = 240
SCROLL_ROUNDS = 3
MAX_SCROLL_PIXELS = 50_000


async def capture_page(
    browser_side: BrowserSide,
    page: Page,
    viewport: Viewport,
    number: int,
    signals: Iterable[Signal],
    data: LiveData,
    fixes: Fixes,
    counterparts: Counterparts | None = None,
) -> tuple[Sample, bytes | None]:
    """Return the sample and its screenshot. Whatever goes wrong with the page is the sample's outcome."""
    async with open_page_visit(browser_side, page, viewport, number, measure=number == 1) as visit:
        visit.api.fixes = fixes
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                loaded = await load_page(visit, page)
                if loaded.outcome == "ok":
                    loaded.notes += await scroll_through(visit, page)
                    observed = await observe(visit, page, loaded, signals, counterparts=counterparts)
                    data.learn(browser_side.server.side, visit.traffic.data)
                    return observed
                # The line that leaves a page blank has run.
                ran = await visit.changed_lines(page=page.name) if loaded.outcome != "hung" else []
                return (await describe(visit, page, loaded)).model_copy(update={"ran": ran}), None
        except (TimeoutError, Error, ScriptError) as error:
            loaded = LoadResult.after(error, visit)
        return await describe(visit, page, loaded), None


async def scroll_through(visit: Visit, page: Page) -> list[str]:
    """Scrolls to the end of the page and back, so that lazy content loads. Returns notes for the report."""
    visit.traffic.loading = False
    await visit.begin(HORIZON_MS)
    notes = []
    for done in range(SCROLL_ROUNDS + 1):
        if done == SCROLL_ROUNDS:
            notes.append(f"The page keeps growing as it is scrolled; its end was reached {SCROLL_ROUNDS} times.")
        elif await _scroll_to_the_end(visit, page):
            await settle(visit, quiet=0.06, cap=5)
            continue
        if done:
            await visit.inspect("scroll", {"back": True})
            await settle(visit, quiet=0.04, cap=5)
            await visit.evaluate("bd.watching?.stop()")
        break
    return notes


async def _scroll_to_the_end(visit: Visit, page: Page) -> bool:
    """Scrolls the page and its panels to their ends. Returns False if there was nothing to scroll."""
    states = ["underway"]
    options = {
        "mostPixels": MAX_SCROLL_PIXELS,
        "selector": page.selector,
        "ignore": visit.browser_side.config.ignore.selectors,
    }
    while states[-1] == "underway":
        states.append(await visit.inspect("scroll", options))
    return states != ["underway", "still"]


async def observe(
    visit: Visit,
    page: Page,
    loaded: LoadResult,
    signals: Iterable[Signal],
    looks: bool = True,
    counterparts: Counterparts | None = None,
) -> tuple[Sample, bytes | None]:
    """Takes the snapshot and the screenshot of a page that has settled, and runs the signals' collectors.

    Without `looks`, there is no screenshot, and the snapshot has no styles or boxes.
    """
    signals = list(signals)
    await watch(visit, signals)
    await visit.activity("freeze")
    await visit.inspect("still", seconds=30)
    taken = await take_snapshot(visit, page.selector, looks=looks)
    sample = await describe(visit, page, loaded)
    sample = sample.model_copy(update={"ran": await visit.changed_lines(taken.snapshot, page.name)})
    if (meter := visit.browser_side.meter) and not await has_late_timers(visit):
        # Counting would slow axe down.
        await meter.stop(visit)
    open_page = OpenPage(visit, page, taken, [*taken.notes], counterparts)
    png = await open_page.attempt("The screenshot", "visual", take_screenshot(visit, taken)) if looks else None
    sample = await collect(open_page, signals, sample)
    seen = {
        "snapshot": taken.snapshot,
        "dropped": sample.dropped + taken.dropped + open_page.dropped,
        "notes": sample.notes + open_page.notes,
        "hidden": {"elements": taken.hidden},
    }
    return apply_rules(sample.model_copy(update=seen), visit.browser_side.config.ignore), png


async def observe_step(visit: Visit, selector: str | None, *, styled: bool = False) -> Sample:
    """Return the snapshot after a step, with the records of the `after_steps` signals. The page stays as it is."""
    observed = [signal for signal in table.SIGNALS if signal.after_steps]
    await watch(visit, observed)
    taken = await take_snapshot(visit, selector, looks=False, styled=styled)
    opened = OpenPage(visit, Page(url="/", name="/", selector=selector), taken, is_step=True)
    sample = await collect(opened, observed, Sample(snapshot=taken.snapshot))
    return sample.model_copy(update={"notes": taken.notes, "dropped": taken.dropped + opened.dropped})


async def read_events(visit: Visit, start: tuple[int, int] = (0, 0), end: tuple[int, int] | None = None) -> Sample:
    """Return the messages and requests between two of the visit's `event_counts`, without the ignored ones."""
    end = end or visit.event_counts
    events = Sample(
        messages=(await read_messages(visit, start[0]))[: end[0] - start[0]],
        requests=(await visit.traffic.exchanges(start[1]))[: end[1] - start[1]],
        dropped=list_dropped(visit),
    )
    return apply_rules(events, visit.browser_side.config.ignore)


async def watch(visit: Visit, signals: Iterable[Signal]) -> None:
    for signal in signals:
        if signal.watcher:
            await resolve_name(f"behaviordiff.capture.collectors.{signal.watcher}")(visit)


async def collect(page: OpenPage, signals: Iterable[Signal], sample: Sample) -> Sample:
    """Adds the record of each signal to the sample."""
    for signal in signals:
        if signal.collector:
            record = await resolve_name(f"behaviordiff.capture.collectors.{signal.collector}")(page)
            sample = sample.with_record(signal.name, record)
    return sample


async def describe(visit: Visit, page: Page, loaded: LoadResult) -> Sample:
    """Returns what is known of a visit without asking the page, which may have hung."""
    await visit.learn_cookies()
    notes = [Remark(text=text) for text in loaded.notes]
    sample = Sample(
        outcome=loaded.outcome,
        problem=visit.scrubber.text(loaded.problem),
        status=visit.status,
        asked=visit.scrubber.url(visit.address(page.url)),
        url=visit.scrubber.url(visit.page.url),
        password_form=loaded.password_form,
        characters=loaded.characters,
        broken_by_script=loaded.broken_by_script,
        play_failure=loaded.play_failure,
        requests=await visit.traffic.exchanges(),
        messages=await read_messages(visit),
        notes=notes,
        dropped=list_dropped(visit),
    )
    # `observe` applies the rules once it has added the violations.
    return sample if loaded.outcome == "ok" else apply_rules(sample, visit.browser_side.config.ignore)


def list_dropped(visit: Visit) -> list[Remark]:
    """Lists the console messages and requests that were too many to keep."""
    flood = f"The console was flooded: like messages were thinned, and at most {MAX_MESSAGES:,} of a level kept."
    requests = f"Only the first {MAX_REQUESTS:,} requests were compared."
    advice = "The key ignore.messages can leave a flood out."
    remarks = [Remark(category="console", text=f"{flood} {advice}")] if visit.console.cut else []
    cuts = [requests] if visit.traffic.cut else []
    cuts += visit.payloads.cuts
    return remarks + [Remark(category="network", text=text) for text in cuts]


async def read_messages(visit: Visit, start: int = 0) -> list[Message]:
    """Returns the console messages from the one at `start`, each with its original source where that is known."""
    locate = visit.browser_side.source_maps.locate
    lines = visit.console.lines[start:]
    return [visit.console.message(line, await locate(line.frames, visit.context.request)) for line in lines]
