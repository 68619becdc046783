"""Lists failing, slow and empty answers to give the requests near the changed lines."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import get_args

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hints.faults import CONTEXT_LINES, guess_faults, score_request
from behaviordiff.config.settings import Page
from behaviordiff.model.record import SIDES
from behaviordiff.model.sample import Exchange
from behaviordiff.model.steps.scenario import Fault, FaultKind
from behaviordiff.sampling.explore.pages import open_exploration
from behaviordiff.sampling.explore.paired_play import PairedTraces
from behaviordiff.sampling.follow.state import FollowState, WantedCode
from behaviordiff.scenarios.actions.base import Scenario
from behaviordiff.scenarios.actions.faults import InjectFault
from behaviordiff.scenarios.actions.waits import Wait, WaitForRetries
from behaviordiff.search.queue import Candidate
from behaviordiff.search.ranking import Kind

MAX_REQUESTS_FOR_A_FILE, MAX_NEW_REQUESTS = 3, 5
FAILURES: tuple[FaultKind, ...] = ("500", "dropped", "401")
"""An app mostly handles these alike, so once one has shown a difference the others are not tried."""


@dataclass(frozen=True)
class _DataRequest:
    """A request for data, and the shortest known way to it."""

    page: Page
    endpoint: str
    steps: Scenario
    is_new: bool
    """Whether only the pull request makes it."""


class FaultSource:
    def __init__(self, state: FollowState) -> None:
        self._state = state
        self._score_request = cache(partial(score_request, project=state.meter.tracker.project))
        self._requests: dict[tuple[Page, str], _DataRequest] = {}
        self._pages_read: set[Page] = set()
        self._needless: set[tuple[Page, Fault]] = set()
        self._plays = 0

    def list_candidates(self) -> Iterator[Candidate]:
        if self._state.workspace.config.api.faults:
            self._read_page_loads()
            yield from self._list_faults(self._state.list_code_left(), has_run=False)
            yield from self._list_faults(self._state.list_code_without_difference(), has_run=True)
            yield from self._list_faults_of_new_requests()

    def note_requests(self, page: Page, play: PairedTraces) -> None:
        """Remembers the requests that a scenario made, with the steps that led to each."""
        for number, (base, pr) in enumerate(zip(play.base.steps, play.pr.steps, strict=False)):
            self._add_requests(page, base.requests, pr.requests, play.actions[:number])

    def _list_faults(self, wanted: WantedCode, has_run: bool) -> Iterator[Candidate]:
        """Lists faults for the requests nearest to each file, until the file has shown a difference."""
        for file, places in wanted.items():
            if file in self._state.witnessed or not (file.has_code or file.kind == "markup"):
                continue
            requests = self._find_nearest_requests(file)
            hinted = guess_faults(file, places, 0 if has_run else CONTEXT_LINES) if requests else set()
            for request in requests:
                score = self._score_request(request.endpoint, file)
                for fault in _list_possible_faults(request.endpoint):
                    key, play = (request.page, fault), partial(self._play, request, fault, file)
                    if key in self._needless:
                        continue
                    if fault.kind in hinted:
                        yield Candidate(Kind.EXTRA_FAULT if has_run else Kind.HINTED_FAULT, key, play, score)
                    elif score and not has_run:
                        yield Candidate(Kind.FAULT, key, play, score)

    def _list_faults_of_new_requests(self) -> Iterator[Candidate]:
        """Lists a failing and an empty answer for each new request. Code that handles neither has no line to run."""
        new = {request.endpoint: request for request in reversed(self._requests.values()) if request.is_new}
        for request in list(new.values())[:MAX_NEW_REQUESTS]:
            for fault in _list_possible_faults(request.endpoint):
                if fault.kind in ("500", "empty") and (request.page, fault) not in self._needless:
                    yield Candidate(Kind.FAULT, (request.page, fault), partial(self._play, request, fault, None))

    def _find_nearest_requests(self, file: ChangedFile) -> list[_DataRequest]:
        """Returns the requests whose words best match the file, of the pages that load it."""
        on_its_pages = [one for one in self._requests.values() if file in self._state.seen_on(one.page).nearness]
        shortest = {one.endpoint: one for one in sorted(on_its_pages, key=lambda one: -len(one.steps))}
        nearest = sorted(shortest.values(), key=lambda one: self._score_request(one.endpoint, file), reverse=True)
        return nearest[:MAX_REQUESTS_FOR_A_FILE]

    def _read_page_loads(self) -> None:
        """Remembers the requests that the compared pages made as they loaded."""
        folder, viewport = self._state.workspace.folder, self._state.workspace.config.viewports[0].name
        for page in self._state.shown:
            if page not in self._pages_read and page.name in self._state.compared:
                self._pages_read.add(page)
                base, pr = (folder.samples(folder.place(side, page.name, viewport)) for side in SIDES)
                if base and pr:
                    self._add_requests(page, base[0].requests, pr[0].requests, ())

    def _add_requests(self, page: Page, base: list[Exchange], pr: list[Exchange], steps: Scenario) -> None:
        on_base, on_pr = ({request.endpoint for request in side if request.is_data} for side in (base, pr))
        # A request that has only moved would fail on one side, though the base may cope no better.
        for request in (one for one in pr if one.endpoint in on_base or on_base <= on_pr):
            # What a service worker answers never reaches the network, where faults are made.
            is_new = request.endpoint not in on_base
            is_answered = request.status is not None and not request.failed
            if request.is_data and not request.from_worker and (is_answered or not is_new):
                known = self._requests.get((page, request.endpoint))
                if not known or len(steps) < len(known.steps):
                    self._requests[page, request.endpoint] = _DataRequest(page, request.endpoint, steps, is_new)

    async def _play(self, request: _DataRequest, fault: Fault, file: ChangedFile | None) -> None:
        """Loads the page with the fault in force, takes the steps to the request, and stores what differs."""
        state, page, viewport = self._state, request.page, self._state.workspace.config.viewports[0]
        self._plays += 1
        name, injection = (
            f"{state.file_prefix}fault-{self._plays}",
            InjectFault(fault=fault, is_new_request=request.is_new),
        )
        state.print_progress(f"{injection.describe()} on {page.name}")
        async with open_exploration(state.workspace, page, viewport, name, state.budget.seconds_left) as exploration:
            async with exploration.tabs.paired_play() as paired_play:
                for action in (injection, *request.steps):
                    await paired_play.step(action)
                if fault.kind == "slow":
                    await paired_play.step(Wait())
                elif await paired_play.has_late_timers():
                    await paired_play.step(WaitForRetries())
                play = await paired_play.finish()
            if play.actions:
                await exploration.examine(play)
        state.refund(exploration.finder.seconds_spent)
        exploration.save(log := exploration.log_scenarios())
        # The reload runs every file of the page, so only the request's words tie the difference to this one.
        if log.cases and file and self._score_request(request.endpoint, file):
            state.witnessed.add(file)
        if log.cases and fault.kind in FAILURES:
            self._needless |= {(page, Fault(request=request.endpoint, kind=kind)) for kind in FAILURES}


def _list_possible_faults(endpoint: str) -> list[Fault]:
    """Returns a fault of each kind. Only a GET or a GraphQL operation can answer with empty lists."""
    reads = endpoint.startswith("GET ") or endpoint.endswith(")")
    return [Fault(request=endpoint, kind=kind) for kind in get_args(FaultKind) if reads or kind != "empty"]
