"""Explores each page: generates scenarios on both sides at once, and hands what differs to the witness finder."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from behaviordiff.capture.driver.visitor import with_device
from behaviordiff.capture.world.request_guard import RequestGuard
from behaviordiff.config.settings import Explore, Page, Viewport
from behaviordiff.model.steps.scenario import (
    WAIT_MS,
    Control,
    ExplorationLog,
    PageControls,
    Scenario,
    StoredWitness,
    exploration_file,
)
from behaviordiff.sampling.explore.divergences import ActionDivergence
from behaviordiff.sampling.explore.paired_play import PairedTraces, TabPair
from behaviordiff.sampling.explore.witnesses import WitnessFinder
from behaviordiff.scenarios.explorer import Explorer
from behaviordiff.workspace.workspace import Workspace

MOST_WITNESSES = 10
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


@dataclass(frozen=True)
class Goal:
    """What an exploration is after. By default, that is everything that the page does."""

    name: str = ""
    """Sets its files apart from those of the page's other explorations."""
    explorer: Explorer | None = None
    """One that knows the page already."""
    pull: Callable[[Control], float | None] = lambda control: None
    reached: Callable[[int], bool] = lambda witnesses: False
    """Asked before each scenario, with the number of witnesses so far."""
    most_witnesses: int = MOST_WITNESSES
    played: Callable[[PairedTraces], None] = lambda play: None
    told: list[ActionDivergence] = field(default_factory=list)
    """What has a witness already. Each exploration adds its own."""


async def explore_pages(
    workspace: Workspace, pages: list[Page], loaded: set[tuple[str, str]], most_witnesses: int = MOST_WITNESSES
) -> list[StoredWitness]:
    """One page after the other, since what a scenario leaves on the server shows on every page."""
    if not (settings := workspace.config.explore):
        return []
    witnesses: list[StoredWitness] = []
    share = {"scenario_budget": math.ceil(settings.scenario_budget / 4), "time_limit": settings.time_limit / 4}
    async with workspace.guarded(settings) as guard:
        for done, page in enumerate(pages, 1):
            goal = Goal(most_witnesses=most_witnesses)
            for place, viewport in enumerate(workspace.config.viewports):
                name = f"viewport-{place}" if place else ""
                log = ExplorationLog(
                    viewport=viewport.name, skipped=["everything: the sides do not show the same page"]
                )
                if (page.name, viewport.name) in loaded:
                    where, count = f"{page.name} ({viewport.name})" if place else page.name, f"[{done}/{len(pages)}]"
                    workspace.progress(f"Exploring {where} {count}")
                    own = settings.model_copy(update=share) if place else settings
                    log = await explore_page(workspace, page, viewport, own, guard, replace(goal, name=name))
                    workspace.progress(f"Explored {where}: {len(log.scenarios)} scenarios {count}")
                elif place:
                    continue
                workspace.folder.save(exploration_file(workspace.folder, page.name, name), log)
                witnesses += log.cases
    return witnesses


async def explore_page(
    workspace: Workspace, page: Page, viewport: Viewport, settings: Explore, guard: RequestGuard, goal: Goal
) -> ExplorationLog:
    deadline = time.monotonic() + settings.time_limit
    tab_pairs = [
        TabPair(workspace, page, viewport, guard) for _ in range(workspace.plays_at_once(bool(guard.writable)))
    ]
    explorer = goal.explorer or Explorer(f"{settings.seed} {page.name}{goal.name}", settings.max_steps)
    finder = WitnessFinder(workspace, page, tab_pairs, deadline, goal.most_witnesses, goal.name, goal.told)
    scenarios: list[Scenario] = []
    others = [] if workspace.config.explore else workspace.config.viewports
    skipped: Skipped = {("viewport", other.name) for other in others if other != viewport}
    touch = bool(with_device(workspace.sides["pr"].browser, viewport).has_touch)
    failed_loads, problem = 0, ""
    dropped: set[str] = set()
    guard.held.clear()
    try:
        while len(scenarios) < settings.scenario_budget and not explorer.exhausted and not finder.is_full:
            if time.monotonic() >= deadline or failed_loads >= MOST_FAILED_LOADS or goal.reached(len(finder.witnesses)):
                break
            outcome = await _generate(tab_pairs[0], explorer, goal, deadline, skipped, touch)
            problem = outcome.problem
            failed_loads = failed_loads + 1 if problem else 0
            if not problem:
                scenarios.append(outcome.actions)
                goal.played(outcome)
                dropped |= {remark.text for trace in (outcome.base, outcome.pr) for remark in trace.dropped}
                if step := await finder.examine(outcome, len(scenarios)):
                    explorer.shun(step)
        late = time.monotonic() >= deadline
    except asyncio.CancelledError:
        # What was confirmed before Ctrl-C, or before a server died, is still reported.
        if finder.witnesses:
            extras = workspace.sides["pr"].extras
            log = ExplorationLog(viewport=viewport.name, extras=extras, scenarios=scenarios, cases=finder.witnesses)
            workspace.folder.save(exploration_file(workspace.folder, page.name, goal.name), log)
        raise
    finally:
        await asyncio.gather(*(tabs.close() for tabs in tab_pairs))

    goal.told.extend(finder.explained)
    skipped |= {(reason, host) for reason, hosts in guard.held.items() for host in hosts}
    skipped |= {("unused", name) for name in explorer.unused} | explorer.follow_ups.skipped
    lines = _in_words(skipped)
    if finder.is_full:
        lines.append(f"the rest, after {goal.most_witnesses} divergences")
    elif finder.passed_over:
        lines.append(f"further differences {'at the time limit' if late else 'behind a reported one'}")
    if problem and "write" in guard.held:
        problem += "; writing requests were held back, which explore.allowWrites can change"
    return ExplorationLog(
        viewport=viewport.name,
        extras=workspace.sides["pr"].extras,
        scenarios=scenarios,
        states=len(explorer.states),
        controls=len(explorer.tried.used),
        skipped=lines,
        dropped=sorted(dropped),
        time_limit_hit=late,
        problem=problem or "the time limit came before the first step" * (late and not any(scenarios)),
        unstable=list(dict.fromkeys(finder.unstable.values())),
        cases=finder.witnesses,
    )


async def _generate(
    tabs: TabPair, explorer: Explorer, goal: Goal, deadline: float, skipped: Skipped, touch: bool
) -> PairedTraces:
    def steered(listed: PageControls) -> PageControls:
        controls = [
            one.model_copy(
                update={
                    "pull": one.pull or goal.pull(one),
                    "uses": [use for use in one.uses if not (touch and use == "hover")],
                }
            )
            for one in listed.controls
        ]
        return listed.model_copy(update={"controls": controls})

    async with tabs.paired_play() as paired_play:
        if paired_play.offer:
            explorer.begin()
        refusals = 0
        while paired_play.offer and refusals < MOST_REFUSALS and time.monotonic() < deadline:
            if not (action := explorer.choose(steered(paired_play.offer))):
                break
            if touch and action.use in ("click", "toggle"):
                action = action.model_copy(update={"tap": True})
            if await paired_play.step(action):
                explorer.learn(paired_play.offer and steered(paired_play.offer), paired_play.effect)
            else:
                explorer.refuse()
                refusals += 1
        outcome = await paired_play.finish()
        skipped |= paired_play.skipped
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
