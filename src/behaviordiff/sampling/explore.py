"""Explores each page: generates scenarios on both sides at once, and hands what differs to the casebook."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable

from behaviordiff.capture.fence import Fence, fenced
from behaviordiff.model.scenario import WAIT_MS, Expedition, Scenario, expedition_file
from behaviordiff.model.settings import Explore, Page
from behaviordiff.sampling.explore_cases import Casebook
from behaviordiff.sampling.explore_duet import Lane, Outcome
from behaviordiff.sampling.session import Session, count_workers
from behaviordiff.scenarios.explorer import Explorer

MOST_CASES = 10
MOST_REFUSALS = 20
"""In one scenario: controls that turn out to be covered once they are scrolled to."""
MOST_FAILED_LOADS = 3
MOST_NAMED = 4
REASONS = {
    "avoid": "avoided by the config",
    "signOut": "sign-out",
    "download": "downloads",
    "upload": "file pickers",
    "elsewhere": "links to other sites",
    "tab": "links to a new tab",
    "frame": "the content of frames",
    "many": "more controls than are listed at a time",
    "base": "within reach only on base",
    "pr": "within reach only on pr",
    "options": "options in the middle of a long drop-down",
    "timer": "timers that were not waited for",
    "longTimer": f"timers of more than {WAIT_MS // 1000} s",
    "dialog": "dialogs that were only dismissed",
    "unread": "steps after which the page could not be read",
    "write": "writing requests, held back",
    "leave": "documents from other origins, not loaded",
    "unused": "controls that no scenario got to",
    "viewport": "other viewports",
}

Skipped = set[tuple[str, str]]


async def explore_pages(
    session: Session, pages: list[Page], loaded: set[tuple[str, str]], most_cases: int = MOST_CASES
) -> None:
    """One page after the other, since what a scenario leaves on the server shows on every page."""
    if not (settings := session.config.explore):
        return
    viewport = session.config.viewports[0].name
    servers = [stage.server for stage in session.stages.values()]
    async with fenced(session.stages["base"].browser, servers, settings.allow_writes) as fence:
        for done, page in enumerate(pages, 1):
            expedition = Expedition(viewport=viewport, skipped=["everything: the sides do not show the same page"])
            if (page.name, viewport) in loaded:
                session.progress(f"Exploring {page.name} [{done}/{len(pages)}]")
                expedition = await _explore(session, page, settings, fence, most_cases)
                session.progress(f"Explored {page.name}: {len(expedition.scenarios)} scenarios [{done}/{len(pages)}]")
            session.folder.save(expedition_file(session.folder, page.name), expedition)


async def _explore(session: Session, page: Page, settings: Explore, fence: Fence, most_cases: int) -> Expedition:
    viewport, *other_viewports = session.config.viewports
    deadline = time.monotonic() + settings.time_limit
    lanes = [Lane(session, page, viewport, fence) for _ in range(count_workers() // 2)]
    explorer = Explorer(f"{settings.seed} {page.name}", settings.max_steps)
    casebook = Casebook(session, page, lanes, deadline, most_cases)
    scenarios: list[Scenario] = []
    skipped: Skipped = {("viewport", other.name) for other in other_viewports}
    failed_loads, problem = 0, ""
    fence.held.clear()
    try:
        while len(scenarios) < settings.scenario_budget and not explorer.exhausted and not casebook.is_full:
            if time.monotonic() >= deadline or failed_loads >= MOST_FAILED_LOADS:
                break
            outcome = await _generate(lanes[0], explorer, deadline, skipped)
            problem = outcome.problem
            failed_loads = failed_loads + 1 if problem else 0
            if not problem:
                scenarios.append(outcome.actions)
                if step := await casebook.examine(outcome, len(scenarios)):
                    explorer.shun(step)
        late = time.monotonic() >= deadline
    finally:
        await asyncio.gather(*(lane.close() for lane in lanes))

    skipped |= {(reason, host) for reason, hosts in fence.held.items() for host in hosts}
    skipped |= {("unused", name) for name in explorer.unused} | explorer.follow_ups.skipped
    lines = _in_words(skipped)
    if casebook.is_full:
        lines.append(f"the rest, after {most_cases} divergences")
    elif casebook.passed_over:
        lines.append(f"further differences {'at the time limit' if late else 'behind a reported one'}")
    if problem and "write" in fence.held:
        problem += "; writing requests were held back, which explore.allowWrites can change"
    return Expedition(
        viewport=viewport.name,
        scenarios=scenarios,
        states=len(explorer.states),
        controls=len(explorer.coverage.used),
        skipped=lines,
        time_limit_hit=late,
        problem=problem or "the time limit came before the first step" * (late and not any(scenarios)),
        unstable=list(dict.fromkeys(casebook.unstable.values())),
        cases=casebook.cases,
    )


async def _generate(lane: Lane, explorer: Explorer, deadline: float, skipped: Skipped) -> Outcome:
    async with lane.duet() as duet:
        if duet.offer:
            explorer.begin()
        refusals = 0
        while duet.offer and refusals < MOST_REFUSALS and time.monotonic() < deadline:
            if not (action := explorer.choose(duet.offer)):
                break
            if await duet.step(action):
                explorer.learn(duet.offer, duet.effect)
            else:
                explorer.refuse()
                refusals += 1
        outcome = await duet.finish()
        skipped |= duet.skipped
        return outcome


def _in_words(skipped: Iterable[tuple[str, str]]) -> list[str]:
    names: dict[str, list[str]] = defaultdict(list)
    for reason, name in sorted(skipped):
        names[reason].append(name or "unnamed")
    lines = []
    for reason, words in REASONS.items():
        if own := names[reason]:
            more = f" and {len(own) - MOST_NAMED} more" * (len(own) > MOST_NAMED)
            lines.append(f"{words} ({', '.join(own[:MOST_NAMED])}{more})")
    return lines
