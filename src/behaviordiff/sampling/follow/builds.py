"""Compares the pages at which the two builds differ."""

from urllib.parse import quote

from behaviordiff.changes.coverage.builds import Builds
from behaviordiff.config.settings import Page
from behaviordiff.diff.page import usable
from behaviordiff.model.record import SIDES
from behaviordiff.sampling.follow.candidates import place_of
from behaviordiff.sampling.follow.pages import shows_itself
from behaviordiff.sampling.follow.scouting import scout
from behaviordiff.sampling.follow.search import Search


async def compare_built_pages(search: Search, most: int) -> None:
    """Tries at most so many pages, until every difference between the builds has been shown by one."""
    for _ in range(most if search.settings.pages else 0):
        count_compared(search)
        page = _next_page(search, search.builds) if search.builds else None
        if not page or search.obstacles.page_limit_hit or not search.may_go_on():
            return
        if page in search.shown or (page := await _as_served(search, page)):
            await search.compare(page)


def count_compared(search: Search) -> None:
    """Tells the builds what the pages that were compared have loaded."""
    workspace, builds = search.workspace, search.builds
    if not builds or not builds.files:
        return
    for view in (search.loaded | workspace.captured.results.keys()) - search.counted_views:
        search.counted_views.add(view)
        result = workspace.captured.results.get(view)
        if result and not result.loads:
            continue
        for side in SIDES:
            for sample in usable(workspace.folder.samples(workspace.folder.place(side, *view)))[:1]:
                # A picture may be requested and never shown. One that was shown makes its page differ.
                loaded = [one.url for one in sample.requests if one.type != "image" or (result and result.findings)]
                builds.count([sample.asked, sample.url, *loaded])


def _next_page(search: Search, builds: Builds) -> Page | None:
    """One that the search has only looked at so far, or one that is new to it."""
    looked_at = {place_of(page.url): page for page in search.shown if page.name not in search.compared}
    for file in builds.left():
        for path in [file.path] if file.is_page else builds.pages_naming(file.path):
            url = quote(f"/{path}")
            url = url.removesuffix("index.html") if url.endswith("/index.html") else url
            if page := looked_at.get(place_of(url)) or search.candidates.take_at(url):
                return page
    return None


async def _as_served(search: Search, page: Page) -> Page | None:
    """The page at the address where a side shows it. A server may drop the suffix, or not serve the file at all."""
    for url in dict.fromkeys([page.url, page.url.removesuffix(".html")]):
        spelling = page.model_copy(update={"url": url})
        for side in ("pr", "base"):
            if shows_itself(await scout(search.workspace.sides[side], spelling)):
                return spelling
    return None
