"""Settles which pages are compared: those that the config lists, and those found on either side."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from urllib.parse import quote

from behaviordiff.config.patterns import matches_page
from behaviordiff.config.settings import Config, Discover, Page, page_name
from behaviordiff.model.failure import RunError
from behaviordiff.model.record import Side
from behaviordiff.model.run import Server
from behaviordiff.runner.discovery.listings import Listing, Story, follow_links, read_sitemap, read_stories
from behaviordiff.runner.discovery.patterns import identity, sample
from behaviordiff.runner.serving.health import connect
from behaviordiff.safety.policy import WritePolicy

SEARCH_SECONDS = 120
LISTING_SECONDS = 10
MIN_LINK_BUDGET = 200
MAX_NAMED_PATTERNS = 5

# The second class is there so that a story that throws is captured with its error, and not waited for.
_STORY_SHOWN = "body.sb-show-main, body.sb-show-errordisplay"
_STORY_ROOT = "#storybook-root"

Found = tuple[list[Page], list[str]]


async def find_pages(config: Config, servers: dict[Side, Server], policy: WritePolicy | None = None) -> Found:
    """The pages, and warnings that say what discovery left out. The policy keeps the links that were skipped."""
    policy = policy or WritePolicy(servers.values(), (page.url for page in config.pages))
    listed = [] if config.pages == Config().pages else config.pages
    discover = config.discover
    if discover is None:
        # The home page of a Storybook is its own interface, which nobody means to compare.
        stories = {} if listed else await _stories(servers, policy)
        return _story_pages(stories, [], Discover()) if any(stories.values()) else (config.pages, [])
    if discover.source == "storybook":
        return _story_pages(await _stories(servers, policy), listed, discover)
    searches = (_search(server, policy, config.pages, discover) for server in servers.values())
    listings = dict(zip(servers, await asyncio.gather(*searches), strict=True))
    # A link that was read later, or on the other side, may have said more of a page.
    for listing in listings.values():
        listing.paths = set(filter(policy.may_open, listing.paths))
    return _site_pages(listings, config.pages if "pages" in config.model_fields_set else listed, discover)


async def listed_pages(server: Server, policy: WritePolicy) -> list[Page]:
    """Every page in a side's sitemap and every story, for following the diff to choose from."""
    found = Listing()
    with suppress(TimeoutError):
        async with asyncio.timeout(LISTING_SECONDS), connect(server) as client:
            if stories := await read_stories(client, server, policy):
                return _story_pages({server.side: stories}, [], Discover(limit=5000))[0]
            await read_sitemap(client, server, policy, found)
    return [Page(url=path, name=_printable(page_name(path))) for path in sorted(found.paths)]


async def _stories(servers: dict[Side, Server], policy: WritePolicy) -> dict[Side, list[Story]]:
    async def read(server: Server) -> list[Story]:
        async with connect(server) as client:
            return await read_stories(client, server, policy)

    return dict(zip(servers, await asyncio.gather(*map(read, servers.values())), strict=True))


async def _search(server: Server, policy: WritePolicy, pages: list[Page], discover: Discover) -> Listing:
    found = Listing()
    try:
        async with asyncio.timeout(SEARCH_SECONDS), connect(server) as client:
            if discover.source == "sitemap":
                await read_sitemap(client, server, policy, found)
            else:
                starts = list(dict.fromkeys(["/", *(page.url.partition("#")[0] for page in pages)]))
                budget = max(MIN_LINK_BUDGET, 4 * discover.limit)
                excluded = partial(matches_page, discover.exclude)
                await follow_links(client, server, policy, found, starts, excluded, budget)
    except TimeoutError:
        found.complete = False
    return found


def _site_pages(listings: dict[Side, Listing], listed: list[Page], discover: Discover) -> Found:
    what = "sitemap with pages in it" if discover.source == "sitemap" else "page to start from"
    warnings = _require_any({side: bool(listing.paths) for side, listing in listings.items()}, what)
    warnings += [
        f"Discovery could not read all of the {side} side's {discover.source}, so pages may be missing."
        for side, listing in listings.items()
        if listing.paths and not listing.complete
    ]
    sides = [{identity(path): path for path in sorted(listing.paths, reverse=True)} for listing in listings.values()]
    every = sides[0] | sides[1]
    if discover.source == "links" and len(every) == 1:
        warnings.append("Discovery found no links. It does not see those that scripts add, so list such pages.")
    known = {identity(page.url) for page in listed}
    wanted = sorted(path for key, path in every.items() if key not in known and _wanted(discover, path))
    one_sided = {every[key] for key in sides[0].keys() ^ sides[1].keys()}
    chosen, left_out = sample(wanted, one_sided, discover.samples)
    if left_out:
        largest = sorted(left_out.items(), key=lambda each: -each[1])[:MAX_NAMED_PATTERNS]
        named = ", ".join(f"{count} of {pattern}" for pattern, count in largest)
        warnings.append(
            f"Discovery took {discover.samples} of each URL pattern (discover.samples) "
            f"and left out {sum(left_out.values())}: {named}{', …' if len(left_out) > len(largest) else '.'}"
        )
    found = [(path, page_name(path)) for path in sorted(chosen[: discover.limit])]
    pages = _joined(listed, (Page(url=path, name=_printable(name)) for path, name in found))
    return pages, warnings + _over_limit(len(chosen), discover, "pages")


def _story_pages(sides: dict[Side, list[Story]], listed: list[Page], discover: Discover) -> Found:
    warnings = _require_any({side: bool(stories) for side, stories in sides.items()}, "Storybook index with stories")
    every = {story.id: story for stories in sides.values() for story in stories}
    shared = set.intersection(*({story.id for story in stories} for stories in sides.values()))
    wanted = [story for story in every.values() if _wanted(discover, story.id)]
    chosen = set(sorted(wanted, key=lambda story: story.id in shared)[: discover.limit])
    found = (
        Page(
            url=f"/iframe.html?id={quote(story.id, safe='', errors='replace')}&viewMode=story",
            name=_printable(story.name),
            selector=_STORY_ROOT,
            wait_for=_STORY_SHOWN,
        )
        for story in wanted
        if story in chosen
    )
    return _joined(listed, found), warnings + _over_limit(len(wanted), discover, "stories")


def _require_any(found: dict[Side, bool], what: str) -> list[str]:
    if not any(found.values()):
        advice = "Choose another discover.source, or list the pages under `pages`."
        raise RunError(f"Neither side has a {what}.", step="discover", advice=advice)
    return [
        f"The {side} side has no {what}, so pages that only it has are not seen." for side in found if not found[side]
    ]


def _joined(listed: list[Page], found: Iterable[Page]) -> list[Page]:
    pages = {page.name: page for page in listed}
    for page in found:
        name, count = page.name, 1
        while name in pages:
            count += 1
            name = f"{page.name} ({count})"
        pages[name] = page.model_copy(update={"name": name})
    if not pages:
        advice = "Check discover.include and discover.exclude. A pattern must match the whole path, as /blog/* does."
        raise RunError("No page that discovery found is wanted.", step="discover", advice=advice)
    return list(pages.values())


def _over_limit(count: int, discover: Discover, things: str) -> list[str]:
    if count <= discover.limit:
        return []
    return [f"Discovery stopped at {discover.limit} {things} (discover.limit) and left out {count - discover.limit}."]


def _wanted(discover: Discover, path: str) -> bool:
    return matches_page(discover.include or ["*"], path) and not matches_page(discover.exclude, path)


def _printable(name: str) -> str:
    return "".join(char if char.isprintable() else "?" for char in name[:200]).strip() or "?"
