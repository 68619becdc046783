"""Lists the pages at which the two builds differ, until a compared page has shown each difference."""

from collections.abc import Iterator
from functools import partial
from urllib.parse import quote

from behaviordiff.config.settings import Page
from behaviordiff.diff.page import usable
from behaviordiff.model.record import SIDES
from behaviordiff.sampling.follow.frontier import canonical_address
from behaviordiff.sampling.follow.scouting import scout
from behaviordiff.sampling.follow.state import FollowState
from behaviordiff.search.queue import Candidate
from behaviordiff.search.ranking import FEW_PAGES, Kind


class BuiltPageSource:
    def __init__(self, state: FollowState) -> None:
        self._state = state
        self._tries = 0

    def list_candidates(self) -> Iterator[Candidate]:
        """Lists one page for the built file that has the most left to show."""
        state, builds, max_pages = self._state, self._state.builds, self._state.settings.pages
        if not builds or not max_pages or state.obstacles.page_limit_hit or self._tries >= FEW_PAGES + max_pages:
            return
        count_built_files_shown(state)
        kind = Kind.FIRST_BUILT_PAGE if self._tries < FEW_PAGES else Kind.BUILT_PAGE
        scouted = {canonical_address(page.url): page for page in state.shown if page.name not in state.compared}
        for file in builds.left():
            for path in [file.path] if file.is_page else builds.pages_naming(file.path):
                url = quote(f"/{path}")
                url = url.removesuffix("index.html") if url.endswith("/index.html") else url
                if (page := scouted.get(canonical_address(url))) or state.frontier.is_untried(url):
                    yield Candidate(kind, ("built", self._tries), partial(self._compare, url, page))
                    return

    async def _compare(self, url: str, scouted: Page | None) -> None:
        self._tries += 1
        if page := scouted or await self._find_served_page(url):
            await self._state.compare_page(page)

    async def _find_served_page(self, url: str) -> Page | None:
        """Returns the page at the address where a side shows it. A server may drop the suffix, or not serve it."""
        if not (page := self._state.frontier.take_at(url)):
            return None
        for spelling in dict.fromkeys([page.url, page.url.removesuffix(".html")]):
            page = page.model_copy(update={"url": spelling})
            for side in ("pr", "base"):
                if (await scout(self._state.workspace.sides[side], page)).shows_itself:
                    return page
        return None


def count_built_files_shown(state: FollowState) -> None:
    """Counts as shown the built files that the compared pages have loaded."""
    workspace, builds = state.workspace, state.builds
    if not builds or not builds.files:
        return
    for view in (state.loaded | workspace.captured.results.keys()) - state.counted_views:
        state.counted_views.add(view)
        result = workspace.captured.results.get(view)
        if result and not result.loads:
            continue
        for side in SIDES:
            for sample in usable(workspace.folder.samples(workspace.folder.place(side, *view)))[:1]:
                # A picture may be requested and never shown. One that was shown makes its page differ.
                loaded = [one.url for one in sample.requests if one.type != "image" or (result and result.findings)]
                builds.count([sample.asked, sample.url, *loaded])
