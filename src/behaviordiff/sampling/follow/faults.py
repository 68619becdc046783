"""Gives the requests near the changed lines failing, slow and empty answers."""

import time
from dataclasses import dataclass, field
from typing import get_args

from behaviordiff.changes.hints.faults import CONTEXT_LINES, hinted_faults, nearness
from behaviordiff.config.settings import Page
from behaviordiff.model.record import SIDES
from behaviordiff.model.sample import Exchange
from behaviordiff.model.steps.scenario import Action, ExplorationLog, Fault, FaultKind, Scenario, exploration_file
from behaviordiff.sampling.explore.pages import MOST_WITNESSES
from behaviordiff.sampling.explore.paired_play import PairedTraces, TabPair
from behaviordiff.sampling.explore.witnesses import WitnessFinder
from behaviordiff.sampling.follow.search import Aims, Search
from behaviordiff.scenarios.wording import in_words

MOST_REQUESTS_FOR_A_FILE = 3
KINDS: tuple[FaultKind, ...] = get_args(FaultKind)
FAILURES: tuple[FaultKind, ...] = ("500", "dropped", "401")


@dataclass(frozen=True)
class _Call:
    """A request for data that both sides make, and the shortest known way to it."""

    page: Page
    endpoint: str
    steps: Scenario = ()


@dataclass
class FaultSearch:
    search: Search
    label: str
    _calls: dict[tuple[str, str], _Call] = field(default_factory=dict)
    _read: set[str] = field(default_factory=set)
    """The pages whose loads are among the calls."""
    _tried: set[tuple[str, Fault]] = field(default_factory=set)

    def learn(self, page: Page, play: PairedTraces) -> None:
        for number, (old, new) in enumerate(zip(play.base.steps, play.pr.steps, strict=False)):
            self._add(page, old.requests, new.requests, play.actions[:number])

    async def take_turn(self, aims: Aims, *, only_hinted: bool, context: int = CONTEXT_LINES) -> None:
        """Tries the likeliest faults first. A file is done with at its first difference, or once its lines have run."""
        search, tracker = self.search, self.search.meter.tracker
        if not search.workspace.config.api.faults:
            return
        self._read_loads()
        sought = {file for file, places in aims.items() if set(places).intersection(tracker.left(file))}
        plans = []
        for file in (file for file in aims if file.has_code or file.kind == "markup"):
            hinted = hinted_faults(file, aims[file], context)
            on_its_pages = (
                one for one in self._calls.values() if file in search.meter.looks[one.page.name].seen.nearness
            )
            near = {call: nearness(call.endpoint, file, tracker.project) for call in on_its_pages}
            firsts = {call.endpoint: call for call in sorted(near, key=lambda call: -len(call.steps))}
            for call in sorted(firsts.values(), key=near.__getitem__, reverse=True)[:MOST_REQUESTS_FOR_A_FILE]:
                kinds = [kind for kind in KINDS if kind in hinted or (not only_hinted and near[call] > 0)]
                kinds = [kind for kind in kinds if kind != "empty" or _reads(call.endpoint)]
                plans += [(2 * (kind in hinted) + near[call], file, call, kind) for kind in kinds]
        for _, file, call, kind in sorted(plans, key=lambda plan: -plan[0]):
            fault = Fault(request=call.endpoint, kind=kind)
            is_done = file in search.witnessed or (file in sought and not tracker.left(file))
            if not is_done and (call.page.name, fault) not in self._tried and search.may_go_on():
                self._tried.add((call.page.name, fault))
                if await self._play(call, fault):
                    # The reload runs every file of the page, so only this one's words tie it to the difference.
                    search.witnessed |= {file} if nearness(call.endpoint, file, tracker.project) else set()
                    alike = FAILURES if kind in FAILURES else ()
                    self._tried |= {(call.page.name, Fault(request=call.endpoint, kind=other)) for other in alike}

    def _read_loads(self) -> None:
        search, viewport = self.search, self.search.workspace.config.viewports[0].name
        for page in search.shown:
            if page.name not in self._read and (page.name, viewport) in search.loaded:
                self._read.add(page.name)
                folder = search.workspace.folder
                old, new = (folder.samples(folder.place(side, page.name, viewport))[0].requests for side in SIDES)
                self._add(page, old, new, ())

    def _add(self, page: Page, base: list[Exchange], pr: list[Exchange], steps: Scenario) -> None:
        """What a service worker answers never reaches the network, where faults are made."""
        on_base = {one.endpoint for one in base}
        for one in pr:
            if one.is_data and not one.from_worker and one.endpoint in on_base:
                known = self._calls.get((page.name, one.endpoint))
                if not known or len(steps) < len(known.steps):
                    self._calls[page.name, one.endpoint] = _Call(page, one.endpoint, steps)

    async def _play(self, call: _Call, fault: Fault) -> bool:
        """Whether it brought out a difference."""
        search, workspace, page = self.search, self.search.workspace, call.page
        first, name = Action(use="fault", fault=fault), f"{self.label}fault-{len(self._tried)}"
        search.say(f"{in_words(first)} on {page.name}")
        viewport = workspace.config.viewports[0]
        async with workspace.guarded(workspace.config.explore) as guard:
            tabs = TabPair(workspace, page, viewport, guard)
            finder = WitnessFinder(
                workspace, page, [tabs], time.monotonic() + search.seconds_left, MOST_WITNESSES, name
            )
            try:
                async with tabs.paired_play() as paired_play:
                    for action in (first, *call.steps):
                        await paired_play.step(action)
                    if fault.kind == "slow":
                        await paired_play.step(Action(use="wait"))
                    elif await paired_play.has_late_timers():
                        await paired_play.step(Action(use="retries"))
                    play = await paired_play.finish()
                if play.actions:
                    await finder.examine(play, 1)
            finally:
                await tabs.close()
        log = ExplorationLog(
            viewport=viewport.name,
            extras=workspace.sides["pr"].extras,
            scenarios=[play.actions] * bool(play.actions),
            unstable=list(dict.fromkeys(finder.unstable.values())),
            cases=finder.witnesses,
        )
        workspace.folder.save(exploration_file(workspace.folder, page.name, name), log)
        return bool(finder.witnesses)


def _reads(endpoint: str) -> bool:
    return endpoint.startswith("GET ") or endpoint.endswith(")")
