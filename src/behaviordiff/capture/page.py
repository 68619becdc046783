"""Captures one sample of a page."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import TypeVar

from playwright.async_api import Error

from behaviordiff.capture import keyboard
from behaviordiff.capture.a11y import Auditor
from behaviordiff.capture.aftermath import fast_forward
from behaviordiff.capture.console import MOST_MESSAGES
from behaviordiff.capture.landing import Landing, land
from behaviordiff.capture.rules import apply_rules
from behaviordiff.capture.settle import settle
from behaviordiff.capture.snapshot import take_screenshot, take_snapshot
from behaviordiff.capture.traffic import MOST_REQUESTS
from behaviordiff.capture.visit import HORIZON_MS, ScriptError, Stage, Visit, open_visit
from behaviordiff.model.finding import Category, Remark
from behaviordiff.model.sample import Message, Sample
from behaviordiff.model.settings import Page, Viewport

DEADLINE_SECONDS = 240
SCROLL_ROUNDS = 3
MOST_SCROLL_PIXELS = 50_000
T = TypeVar("T")


@dataclass(frozen=True)
class Collectors:
    """The costly collectors, which a confirming capture leaves out unless they differed."""

    auditor: Auditor | None
    keyboard: bool = True


async def capture_page(
    stage: Stage, page: Page, viewport: Viewport, number: int, collectors: Collectors
) -> tuple[Sample, bytes | None]:
    """Return the sample and its screenshot. Whatever goes wrong with the page is the sample's outcome."""
    async with open_visit(stage, viewport, number, signed_in=page.signed_in) as visit:
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                landing = await land(visit, page)
                if landing.outcome == "ok":
                    landing.notes += await scroll_through(visit)
                    sample, png = await observe(visit, page, landing, collectors)
                    return await _with_aftermath(visit, page, sample), png
        except (TimeoutError, Error, ScriptError) as error:
            landing = Landing.after(error, visit)
        return await describe(visit, page, landing), None


async def _with_aftermath(visit: Visit, page: Page, sample: Sample) -> Sample:
    await visit.activity("begin", HORIZON_MS)
    late = apply_rules(await fast_forward(visit, page.selector), visit.stage.config.ignore)
    added = {"messages": sample.messages + late.messages, "requests": sample.requests + late.requests}
    return sample.model_copy(update=added | {"late_text": late.late_text})


async def scroll_through(visit: Visit) -> list[str]:
    visit.traffic.loading = False
    await visit.activity("begin", HORIZON_MS)
    notes = []
    for done in range(SCROLL_ROUNDS + 1):
        if done == SCROLL_ROUNDS:
            notes.append(f"The page keeps growing as it is scrolled; its end was reached {SCROLL_ROUNDS} times.")
        elif await _scroll_to_the_end(visit):
            await settle(visit, quiet=0.06, cap=5)
            continue
        if done:
            await visit.inspect("scroll", {"back": True})
            await settle(visit, quiet=0.04, cap=5)
        break
    return notes


async def _scroll_to_the_end(visit: Visit) -> bool:
    """False if there was nothing to scroll."""
    states = ["underway"]
    while states[-1] == "underway":
        states.append(await visit.inspect("scroll", {"mostPixels": MOST_SCROLL_PIXELS}))
    return states != ["underway", "still"]


async def observe(visit: Visit, page: Page, landing: Landing, collectors: Collectors) -> tuple[Sample, bytes | None]:
    """Run the collectors on a page that has settled. One that fails is noted, and the others go on."""
    notes: list[Remark] = []

    async def attempt(name: str, category: Category, work: Awaitable[T]) -> T | None:
        try:
            return await work
        except (TimeoutError, Error, ScriptError) as error:
            if visit.crashed:
                raise
            if isinstance(error, TimeoutError):
                # Otherwise its script would run on, and the page would seem to have hung.
                await asyncio.wait_for(visit.cdp.send("Runtime.terminateExecution"), 5)
            reason = visit.scrubber.text(str(error).partition("\n")[0]) or "it took too long"
            notes.append(Remark(category=category, text=f"{name} failed, and was not compared: {reason}"))
            return None

    await visit.activity("freeze")
    await visit.inspect("still", seconds=30)
    taken = await take_snapshot(visit, page.selector)
    sample = await describe(visit, page, landing)
    png = await attempt("The screenshot", "visual", take_screenshot(visit, taken))
    violations = walk = None
    if collectors.auditor and (
        audit := await attempt("axe", "a11y", collectors.auditor.audit(visit, taken, page.selector))
    ):
        violations = audit[0]
        notes += [Remark(category="a11y", text=text) for text in audit[1]]
    if collectors.keyboard:
        await visit.activity("begin", HORIZON_MS)
        walk = await attempt("The keyboard walk", "a11y", keyboard.walk(visit))
        if walk and walk.end == "cut":
            notes.append(
                Remark(category="a11y", text=f"The keyboard walk stopped after {keyboard.MOST_PRESSES} presses of Tab.")
            )
    seen = {
        "snapshot": taken.snapshot,
        "violations": violations,
        "walk": walk,
        "notes": [*sample.notes, *taken.notes, *notes],
        "hidden": {"elements": taken.hidden},
    }
    return apply_rules(sample.model_copy(update=seen), visit.stage.config.ignore), png


async def describe(visit: Visit, page: Page, landing: Landing) -> Sample:
    """What is known of a visit without asking the page, which may have hung."""
    await visit.learn_cookies()
    notes = [Remark(text=text) for text in landing.notes]
    if visit.console.cut:
        text = f"The console was flooded: like messages were thinned, and at most {MOST_MESSAGES:,} of a level kept."
        notes.append(Remark(category="console", text=text))
    if visit.traffic.cut:
        notes.append(Remark(category="network", text=f"Only the first {MOST_REQUESTS:,} requests were compared."))
    sample = Sample(
        outcome=landing.outcome,
        problem=visit.scrubber.text(landing.problem),
        status=visit.status,
        asked=visit.scrubber.url(visit.address(page.url)),
        url=visit.scrubber.url(visit.page.url),
        password_form=landing.password_form,
        characters=landing.characters,
        stunted=landing.stunted,
        requests=await visit.traffic.exchanges(),
        messages=await messages(visit),
        notes=notes,
    )
    # `observe` applies the rules once it has added the violations.
    return sample if landing.outcome == "ok" else apply_rules(sample, visit.stage.config.ignore)


async def messages(visit: Visit, start: int = 0) -> list[Message]:
    """The console messages so far, from the one at `start`, each with its original source where that is known."""
    locate = visit.stage.source_maps.locate
    lines = visit.console.lines[start:]
    return [visit.console.message(line, await locate(line.frames, visit.context.request)) for line in lines]
