"""Lists one side's pages: from its sitemap, by following its links, or from its Storybook index."""

import asyncio
import json
import re
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import quote, urljoin, urlsplit

import httpx
import lxml.html
from lxml import etree

from behaviordiff.model.run import Server
from behaviordiff.runner.serving.site import names_a_file
from behaviordiff.safety.policy import ENDS_SESSION, Link, WritePolicy, cleared_by

MAX_BYTES = 50_000_000
"""The most that the sitemap protocol allows."""
MAX_SITEMAPS = 50
MAX_REDIRECTS = 5
REQUEST_SECONDS = 15
AT_ONCE = 6

_SITEMAPS = ("/sitemap.xml", "/sitemap-index.xml", "/sitemap_index.xml")


@dataclass
class Listing:
    """The pages that were found on one side. It fills as the search goes, so that they outlast a deadline."""

    paths: set[str] = field(default_factory=set)
    complete: bool = True


@dataclass(frozen=True)
class Story:
    """One story in a Storybook index."""

    id: str
    name: str


@dataclass(frozen=True)
class _Answer:
    """A server's response to one request of the search."""

    path: str
    """Where it came from after redirects, with the prefix."""
    is_html: bool
    body: bytes
    cleared: set[str]
    """The session cookies that it, or a redirect on the way, took away."""


async def read_sitemap(client: httpx.AsyncClient, server: Server, policy: WritePolicy, found: Listing) -> None:
    robots = await _get(client, server, policy, f"{server.prefix}/robots.txt")
    named = re.findall(r"(?im)^sitemap:\s*(\S+)", robots.body.decode(errors="replace")) if robots else []
    # A sitemap names the production host. Only its paths are used, so that host is never asked for anything.
    queue = list(dict.fromkeys([*filter(None, (_app_path(url, server) for url in named)), *_SITEMAPS]))
    for count, path in enumerate(queue):
        if count == MAX_SITEMAPS:
            found.complete = False
            return
        answer = await _get(client, server, policy, server.prefix + path)
        root = _xml(answer.body) if answer else None
        if root is None:
            found.complete &= path in _SITEMAPS
            continue
        for location in root.iterfind("{*}sitemap/{*}loc"):
            if (inner := _app_path(location.text or "", server)) and inner not in queue:
                queue.append(inner)
        pages = (_app_path(location.text or "", server) for location in root.iterfind("{*}url/{*}loc"))
        found.paths.update(page for page in pages if page and _may_be_page(page) and policy.may_open(page))


async def follow_links(
    client: httpx.AsyncClient,
    server: Server,
    policy: WritePolicy,
    found: Listing,
    starts: list[str],
    excluded: Callable[[str], bool],
    budget: int,
) -> None:
    """Crawls the HTML as it is served, and adds each page that answers without an error to `found`."""
    queue = [(0, path) for path in starts]
    seen = set(starts)
    siblings: Counter[str] = Counter()
    always_cleared: set[str] = set()
    while queue and budget > 0:
        # Each folder's first links go before any folder's later ones, so a long blog cannot use up the budget.
        queue.sort(key=lambda each: each[0])
        batch, queue = queue[:AT_ONCE], queue[AT_ONCE:]
        budget -= len(batch)
        answers = await asyncio.gather(*(_get(client, server, policy, server.prefix + path) for _, path in batch))
        for (_, asked), answer in zip(batch, answers, strict=True):
            if not answer or not answer.is_html or not (path := _app_path(answer.path, server)):
                continue
            # The crawl has no session to lose, but the browser that would open the page next may have one.
            if asked in starts:
                always_cleared |= answer.cleared
            elif answer.cleared - always_cleared:
                policy.refuse(asked, ENDS_SESSION)
                policy.note_skipped(asked)
                continue
            found.paths.add(path)
            links = _links(answer, server)
            policy.read_links(links)
            for url in (one.url for one in links):
                link = _app_path(urlsplit(url).path, server) or "/"
                if link not in seen and _may_be_page(link) and not excluded(link) and policy.may_open(url):
                    seen.add(link)
                    folder = link.rstrip("/").rpartition("/")[0]
                    siblings[folder] += 1
                    queue.append((siblings[folder], link))
    found.complete = not queue


async def read_stories(client: httpx.AsyncClient, server: Server, policy: WritePolicy) -> list[Story]:
    """The stories in the index that Storybook has written since version 7. Empty for any other app."""
    answer = await _get(client, server, policy, f"{server.prefix}/index.json")
    try:
        entries = json.loads(answer.body)["entries"].values() if answer else []
        stories = [entry for entry in entries if entry["type"] == "story"]
        return [Story(str(each["id"]), f"{each['title']}/{each['name']}") for each in stories]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


async def _get(client: httpx.AsyncClient, server: Server, policy: WritePolicy, path: str) -> _Answer | None:
    """Fetches a path, or returns None. Redirects are followed only within the side and where the policy allows."""
    cleared: set[str] = set()
    try:
        async with asyncio.timeout(REQUEST_SECONDS):
            for hop in range(MAX_REDIRECTS):
                if not policy.may_open(server.origin + path, is_redirect=hop > 0):
                    return None
                async with client.stream("GET", path) as response:
                    cleared |= cleared_by(response.headers.multi_items())
                    if response.is_success:
                        is_html = "html" in response.headers.get("content-type", "")
                        return _Answer(path, is_html, await _body(response), cleared)
                    target = _own_path(response.headers.get("location", ""), server.origin + path, server)
                    if not response.has_redirect_location or target is None:
                        return None
                    path = target
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError):
        return None
    return None


async def _body(response: httpx.Response) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_BYTES:
            break
    return bytes(body)


def _xml(body: bytes) -> etree._Element | None:
    try:
        if body.startswith(b"\x1f\x8b"):
            body = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, MAX_BYTES)
        return etree.fromstring(body.strip(), etree.XMLParser(resolve_entities=False, no_network=True))
    except (etree.XMLSyntaxError, zlib.error):
        return None


def _links(answer: _Answer, server: Server) -> list[Link]:
    """The links in a page that lead to another address in the app."""
    try:
        # With no declaration lxml assumes Latin-1, and paths in other scripts would come out wrong.
        document = lxml.html.document_fromstring(answer.body, lxml.html.HTMLParser(encoding="utf-8"))
        base = urljoin(server.origin + answer.path, document.xpath("string(//base/@href)"))
    except (etree.ParserError, ValueError):
        return []
    links = []
    for anchor in document.xpath("//a[@href and not(@download)]"):
        href = anchor.get("href").strip().partition("#")[0]
        path = _own_path(href, base, server)
        if href and path and f"{path}/".startswith(f"{server.prefix}/"):
            query = f"?{href.partition('?')[2]}".rstrip("?")
            text = anchor.text_content().strip() or anchor.xpath("string(.//@alt)")
            links.append(Link(server.origin + path + query, text, dict(anchor.attrib)))
    return links


def _own_path(href: str, base: str, server: Server) -> str | None:
    """Where a link leads, if that is on the side's own origin. Queries are dropped, as they have no end."""
    try:
        url = urlsplit(urljoin(base, href.strip()))
    except ValueError:
        return None
    return "/" + url.path.lstrip("/") if f"{url.scheme}://{url.netloc}" == server.origin else None


def _app_path(url: str, server: Server) -> str | None:
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return None
    if parts.scheme not in ("", "http", "https") or not (parts.netloc or parts.path):
        return None
    path = quote(parts.path + (f"?{parts.query}" if parts.query else ""), safe="%/?&=:@!$'()*+,;~[]")
    if f"{path}/".startswith(f"{server.prefix}/"):
        path = path.removeprefix(server.prefix)
    return "/" + path.lstrip("/")


def _may_be_page(path: str) -> bool:
    bare = path.partition("?")[0]
    return bare.endswith((".html", ".htm", ".php")) or not names_a_file(bare)
