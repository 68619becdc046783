"""Lists the pages that are worth scouting, and those that are worth comparing."""

import math
import time
from collections.abc import Hashable, Iterator
from functools import partial

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hints.routes import paths_in_source, route_of, routes_declared_at
from behaviordiff.concurrency import count_workers
from behaviordiff.config.settings import Page
from behaviordiff.model.sample import MISSING
from behaviordiff.runner.discovery.pages import listed_pages
from behaviordiff.sampling.follow.answers import compare_answers
from behaviordiff.sampling.follow.scouting import ScoutedPage, scout
from behaviordiff.sampling.follow.state import FollowState, WantedCode
from behaviordiff.search import ranking
from behaviordiff.search.queue import Candidate
from behaviordiff.search.ranking import Kind


class PageSource:
    """A page is first loaded on the pull request alone, and is compared only if it runs something new or fails."""

    def __init__(self, state: FollowState) -> None:
        self._state, self._sides = state, state.workspace.sides
        self._scouted: dict[Page, ScoutedPage] = {}
        """The pages that may still be worth comparing."""
        self._loads = self._relevant_loads = 0
        self._load_seconds = 0.0
        self._seconds_at_start: dict[Kind, float] = {}
        """The time that was left when each kind of scouting began, of which a share is reserved."""
        self._has_discovered = False
        self._answering_otherwise: list[Page] = []
        self._answer_differences: set[Hashable] = set()
        tracker, project = state.meter.tracker, state.meter.tracker.project
        urls = [route for path in project.deleted if (route := route_of(path, project)) and "*" not in route]
        urls += [url for file in tracker.files for url in routes_declared_at(file, project)]
        routes = {side: stack.routes for side, stack in state.workspace.running.stacks.items()}
        self._routes = routes.get("pr", [])
        urls += [url for url in routes.get("base", []) if url not in self._routes]
        self._named = [page for url in urls if (page := state.frontier.take_at(url))]

    def list_candidates(self) -> Iterator[Candidate]:
        state, wanted = self._state, self._state.list_code_left()
        for page in self._named:
            yield Candidate(Kind.NAMED_PAGE, page, partial(self._compare_if_on_base, page))
        if not state.settings.pages:
            return
        for page, result in self._scouted.items():
            if not result.loads:
                yield Candidate(Kind.PROMISING_PAGE, page, partial(self._compare_if_only_pr_fails, page, result))
            elif page.name not in state.compared and self._runs_any(page, wanted):
                yield Candidate(Kind.PROMISING_PAGE, page, partial(state.compare_page, page))
        server_files = state.list_server_files()
        for page in self._answering_otherwise if server_files else ():
            yield Candidate(Kind.PROMISING_PAGE, page, partial(state.compare_page, page))
        wanted = {file: [] for file in server_files} | wanted
        for url, files in state.meter.first_run_at.items():
            if files - state.explained and state.frontier.is_untried(url):
                yield Candidate(Kind.REACHED_PAGE, ("reached", url), partial(self._compare_if_load_runs, url, files))
        if wanted and not self._has_discovered:
            yield Candidate(Kind.RELEVANT_PAGE, "discovery", self._discover_pages)
        elif wanted and not state.obstacles.page_limit_hit:
            yield from self._list_scouting(wanted)

    async def _discover_pages(self) -> None:
        """Fills the frontier from links, from the source, and from the sitemap or the stories."""
        state = self._state
        state.print_progress("looking for pages")
        self._has_discovered = True
        for file, entries in state.recall(state.list_code_left()).items():
            for entry in entries:
                state.frontier.remember(entry.url, file.path)
        self._add_links()
        state.frontier.add(self._routes)
        state.frontier.add(paths_in_source(state.meter.tracker.project))
        state.frontier.add(await listed_pages(self._sides["pr"].server, state.workspace.router.policy))

    def _add_links(self) -> None:
        for look in self._state.meter.looks.values():
            self._state.frontier.add(look.links)
            look.links.clear()

    def _list_scouting(self, wanted: WantedCode) -> Iterator[Candidate]:
        """Lists the frontier's best pages to scout, unless the time that is left is needed for scenarios."""
        state, paths = self._state, [file.path for file in wanted]
        self._add_links()
        if not (scores := state.frontier.score_pages(paths)):
            return
        has_page = [any(file in state.seen_on(page).nearness for page in state.shown) for file in wanted]
        without_page = [file.path for file, has in zip(wanted, has_page, strict=True) if not has]
        best = max(state.frontier.score_pages(without_page).values())
        has_time = state.budget.seconds_left > ranking.RESERVE_TO_COMPARE * state.settings.time_limit
        if best >= ranking.RELEVANT and has_time and self._relevant_loads < ranking.LOADS_FOR_A_FILE * len(wanted):
            scout_best = partial(self._scout_best, Kind.RELEVANT_PAGE, without_page, best)
            yield Candidate(Kind.RELEVANT_PAGE, ("scout", self._loads), scout_best)
        reserve, likely_score = 0.0, -math.inf
        if state.list_server_files():
            # Any page may show them, and the servers' answers tell which does.
            reserve = ranking.RESERVE_IF_SOME_HAVE_PAGES
        elif all(has_page):
            reserve, likely_score = ranking.RESERVE_IF_ALL_HAVE_PAGES, self._score_to_be_likely(paths)
        elif any(has_page):
            reserve = ranking.RESERVE_IF_SOME_HAVE_PAGES
        min_scores = {Kind.LIKELY_PAGE: likely_score}
        if not all(has_page) or not all(map(self._has_own_page, wanted)):
            min_scores[Kind.UNLIKELY_PAGE] = -math.inf
        for kind, min_score in min_scores.items():
            is_reserved = 0 < state.budget.seconds_left < reserve * self._seconds_at_start.get(kind, 0)
            if max(scores.values()) >= min_score and not is_reserved:
                yield Candidate(kind, ("scout", self._loads), partial(self._scout_best, kind, paths, min_score))

    def _has_own_page(self, file: ChangedFile) -> bool:
        """Whether the imports lead from the file to a known page, on which scenarios still have something to try."""
        state = self._state
        best = max((state.frontier.relevance(page.url, file.path) for page in state.shown), default=0)
        return best > ranking.BY_NAME_ALONE and file.kind != "server" and file not in state.obstacles.exhausted

    def _score_to_be_likely(self, paths: list[str]) -> float:
        """Returns the score that makes a page likely, given that each of these files has a page already."""
        frontier = self._state.frontier
        is_quick = self._load_seconds <= ranking.QUICK_LOAD_SECONDS * self._loads
        if is_quick and self._loads + len(frontier.waiting) <= ranking.FEW_PAGES:
            return -math.inf
        known = min(max(frontier.relevance(page.url, path) for page in self._state.shown) for path in paths)
        score = max(ranking.RELEVANT, known * ranking.SHARE_OF_KNOWN_RELEVANCE)
        return score + ranking.MARGIN_AFTER_FEW_PAGES if self._loads >= ranking.FEW_PAGES or not is_quick else score

    async def _scout_best(self, kind: Kind, paths: list[str], min_score: float) -> None:
        state = self._state
        self._seconds_at_start.setdefault(kind, state.budget.seconds_left)
        # What the server ran cannot be told apart by page.
        at_once = 1 if state.meter.tracker.sees_server else count_workers() // 2
        batch = state.frontier.take_best(paths, at_once, min_score)
        self._loads += len(batch)
        if kind is Kind.RELEVANT_PAGE:
            self._relevant_loads += len(batch)
        began = time.monotonic()
        results = await state.workspace.for_each(batch, partial(scout, self._sides["pr"]))
        self._load_seconds += time.monotonic() - began
        for page, result in zip(batch, results, strict=True):
            is_relevant = any(state.frontier.relevance(page.url, path) >= ranking.RELEVANT for path in paths)
            if state.list_server_files() and state.workspace.router.policy.may_open(page.url):
                is_relevant = True
                await self._note_answers(page)
            if result.redirect and is_relevant and self._sides["pr"].session.storage and not result.asks_for_password:
                # A sign-in form sends away whoever is signed in already.
                state.meter.looks.pop(page.name, None)
                page = page.model_copy(update={"signed_in": False})
                result = await scout(self._sides["pr"], page)
            self._note_scouted(page, result)

    async def _note_answers(self, page: Page) -> None:
        """Keeps the page for comparing if the servers' answers differ in a new way, for the session or a stranger."""
        workspace = self._state.workspace
        stranger = page.model_copy(update={"signed_in": False, "name": f"{page.name} (signed out)"})
        if workspace.data.is_own:
            await workspace.data.begin_play()
        for asked in (page, stranger) if page.signed_in and self._sides["pr"].session.storage else (page,):
            if differences := await compare_answers(workspace, asked):
                if not differences <= self._answer_differences:
                    self._answer_differences |= differences
                    self._answering_otherwise.append(asked)
                return

    def _note_scouted(self, page: Page, result: ScoutedPage) -> None:
        state = self._state
        state.meter.looks[page.name].seen |= state.meter.tracker.prerendered_for(page.url, state.meter.prerendered)
        if result.redirect:
            state.frontier.add([result.redirect.partition("?")[0]])
            if result.asks_for_password:
                state.obstacles.sign_in_pages.append(page.url)
            if result.asks_for_password or not result.redirect.startswith("/"):
                return
        elif result.loads:
            state.shown.append(page)
        self._scouted[page] = result
        state.print_progress(f"looked at {page.name}")

    def _runs_any(self, page: Page, wanted: WantedCode) -> bool:
        """Whether loading the page ran any of this code, or loaded one of these assets."""
        seen = self._state.seen_on(page)
        return any(
            seen.ran.get(file, set()).intersection(places) if places else file in seen.nearness
            for file, places in wanted.items()
        )

    async def _compare_if_on_base(self, page: Page) -> None:
        if (await scout(self._sides["base"], page)).shows_itself:
            await self._state.compare_page(page)

    async def _compare_if_only_pr_fails(self, page: Page, on_pr: ScoutedPage) -> None:
        """Compares a failing page if the base shows it, or if it is new. One that fails on both was a wrong guess."""
        on_base = await scout(self._sides["base"], page)
        is_new = on_base.status in MISSING and on_pr.status not in MISSING
        if on_base.shows_itself or (is_new and self._runs_any(page, self._state.list_code_left())):
            await self._state.compare_page(page)

    async def _compare_if_load_runs(self, url: str, files: set[ChangedFile]) -> None:
        """Compares the page at which a scenario ran lines of these files, if loading it runs them too."""
        page = self._state.frontier.take_at(url)
        if not page or not (await scout(self._sides["pr"], page)).shows_itself:
            return
        if any(self._state.seen_on(page).ran.get(file) for file in files):
            # The address may hold an id that only the pull request's server knows.
            await self._compare_if_on_base(page)
