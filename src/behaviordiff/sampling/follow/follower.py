"""The order in which following tries things: the cheapest first, and nothing once no line is left."""

from collections.abc import Awaitable, Callable

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.hints.routes import paths_in_source
from behaviordiff.changes.syntax.tokens import Code
from behaviordiff.config.settings import Page
from behaviordiff.sampling.follow.builds import compare_built_pages
from behaviordiff.sampling.follow.faults import FaultSearch
from behaviordiff.sampling.follow.pages import (
    FEW_PAGES,
    compare_named_pages,
    compare_pages_reached,
    find_pages,
    find_viewports,
)
from behaviordiff.sampling.follow.scenarios import ScenarioSearch
from behaviordiff.sampling.follow.search import Aims, Search


async def follow_pages(search: Search, listed: Callable[[], Awaitable[list[Page]]]) -> None:
    """`listed` gives the pages of the sitemap and the stories."""
    with search.timed():
        await compare_named_pages(search)
        # The other built pages wait until the changed lines have had their share of the time.
        await compare_built_pages(search, FEW_PAGES)
        await find_viewports(search)
        if search.aims() and search.settings.pages:
            search.say("looking for pages")
            search.candidates.offer(link for look in search.meter.looks.values() for link in look.links)
            search.candidates.offer(paths_in_source(search.meter.tracker.project))
            search.candidates.offer(await listed())
            await find_pages(search, only_likely=True)
            await find_viewports(search)


async def follow_scenarios(search: Search, settled: set[ChangedFile], label: str) -> None:
    """`settled` holds the files whose changes all ran as the configured pages loaded, and look like a refactoring."""
    faults = FaultSearch(search, label)
    scenarios = ScenarioSearch(search, label, faults.learn)
    search.meter.first_run_at.clear()
    with search.timed():
        # No click reaches the lines that handle a failure, and a fault costs less than a scenario.
        await faults.take_turn(search.aims(), only_hinted=True)
        sure = not search.candidates or scenarios.has_good_pages(search.aims())
        await scenarios.take_turn(search.aims(), share=1 if sure else 0.4)
        await find_pages(search, only_likely=False)
        await find_viewports(search)
        await faults.take_turn(search.aims(), only_hinted=True)
        while await scenarios.take_turn(search.aims()):
            await faults.take_turn(search.aims(), only_hinted=True)
        await faults.take_turn(search.aims(), only_hinted=False)
        await compare_pages_reached(search)
        await compare_built_pages(search, search.settings.pages)
        cut = search.obstacles.time_limit_hit
        # A check that was dropped leaves no line to run.
        await faults.take_turn(_unproven(search, search.explained), only_hinted=True, context=0)
        while aims := _unproven(search, settled | scenarios.probed | search.explained):
            if not await scenarios.take_turn(aims):
                break
        search.obstacles.time_limit_hit = cut


def _unproven(search: Search, done: set[ChangedFile]) -> Aims:
    """Code that ran and showed no difference, but may with another input."""
    tracker = search.meter.tracker
    aims = {
        file: [place for place in sorted(places) if isinstance(file.wanted[place].proof, Code)]
        for file, places in tracker.total.ran.items()
        if file not in done
    }
    return {file: places for file, places in aims.items() if places}
