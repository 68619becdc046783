"""Asks the servers where changed and new links lead, and stores the answers."""

import asyncio
from contextlib import suppress
from urllib.parse import urldefrag, urljoin, urlsplit

import httpx
from playwright.async_api import StorageState

from behaviordiff.capture.scrubber import Scrubber
from behaviordiff.concurrency import each
from behaviordiff.config.settings import Page, Viewport
from behaviordiff.diff.dom import names
from behaviordiff.diff.dom.tree import Node, Tree
from behaviordiff.diff.network.links import EditedLink, edited_links, link_targets
from behaviordiff.diff.page import usable
from behaviordiff.diff.pair import SamplePair
from behaviordiff.model.links import CheckedLink, LinkChecks, link_checks_file
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.sample import Sample
from behaviordiff.redaction.redactor import is_hidden
from behaviordiff.safety.policy import Link, cleared_by
from behaviordiff.sampling.pages.refetch import ANSWER_SECONDS, path_on
from behaviordiff.workspace.workspace import Workspace

MAX_LINKS = 50
"""For one page in one viewport."""
MAX_OTHER_LINKS = 3
MAX_REDIRECTS = 5
AT_ONCE = 6


async def check_links(workspace: Workspace, views: list[tuple[Page, Viewport]]) -> None:
    """Checks the edited links of these views. No page may be open meanwhile, as the server's coverage is discarded."""
    checker = _Checker(workspace)
    for page, viewport in views:
        result = workspace.captured.results.get((page.name, viewport.name))
        if result and "dom" in result.signals:
            checks = await checker.check(page, viewport)
            if checks.links:
                workspace.folder.save(link_checks_file(workspace.folder, page.name, viewport.name), checks)
    if checker.statuses and (meter := workspace.meter):
        # What the pull request's server ran for a check must not count as run.
        await meter.look_at_server()


class _Checker:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._policy = workspace, workspace.router.policy
        self._servers = {side: workspace.sides[side].server for side in SIDES}
        self.statuses: dict[tuple[Side, str, bool], int | None] = {}

    async def check(self, page: Page, viewport: Viewport) -> LinkChecks:
        workspace = self._workspace
        base, pr = (
            usable(workspace.folder.samples(workspace.folder.place(side, page.name, viewport.name))) for side in SIDES
        )
        pair = SamplePair(base, pr, viewport.name, workspace.context)
        edited = await asyncio.to_thread(edited_links, pair)
        if not edited or not pair.trees:
            return LinkChecks()
        old = self._own_links("base", pair.trees.base.tree, base[0])
        new = self._own_links("pr", pair.trees.pr.tree, pr[0])
        by_url = {new[link.node]: link for link in edited if link.node in new}
        wanted = [link for url, link in by_url.items() if self._policy.may_open(url)]
        scrubber = Scrubber(workspace.sides["pr"].server, False, workspace.sides["pr"].secrets)

        async def check_one(link: EditedLink) -> CheckedLink:
            url = new[link.node]
            checked = CheckedLink(
                url=scrubber.url(url),
                label=link.label,
                subjects=names.subjects([link.node]),
                status=await self._status("pr", url, page),
                is_new=link.old not in old,
            )
            if (checked.status or 0) < 400:
                return checked
            if link.old in old:
                return checked.model_copy(update={"base_status": await self._status("base", old[link.old], page)})
            return checked.model_copy(update={"base_status": await self._worst_status_on_base(url, old, page)})

        links = await each(wanted[:MAX_LINKS], check_one, AT_ONCE)
        return LinkChecks(links=links, unchecked=len(wanted[MAX_LINKS:]))

    def _own_links(self, side: Side, tree: Tree, sample: Sample) -> dict[Node, str]:
        """Returns the links to other addresses of this side's app, and shows each to the write policy."""
        server = self._servers[side]
        app_url = server.origin + server.prefix
        page_url = urldefrag(sample.url if urlsplit(sample.url).scheme else app_url + sample.url).url
        links = {}
        for node, whole_url in link_targets(tree, page_url, app_url):
            url = urldefrag(whole_url).url
            if url != page_url and f"{url}/".startswith((f"{app_url}/", f"{app_url}?")) and not is_hidden(url):
                links[node] = url
                self._policy.read_links([Link(url, names.text_of(tree, node), node.attributes)])
        return links

    async def _worst_status_on_base(self, url: str, on_base: dict[Node, str], page: Page) -> int:
        """Returns the base's status for this link, or else its worst for a few others, in case all links fail."""
        path = path_on(self._servers["pr"], url)
        others = dict.fromkeys(other for other in on_base.values() if not self._policy.objection(other))
        same = [other for other in others if path_on(self._servers["base"], other) == path]
        statuses = [await self._status("base", other, page) for other in same or list(others)[:MAX_OTHER_LINKS]]
        return max(filter(None, statuses), default=200)

    async def _status(self, side: Side, url: str, page: Page) -> int | None:
        key = side, url, page.signed_in
        if key not in self.statuses:
            status, ends_session = await self._fetch_status(side, url, None)
            # A private page may answer a stranger with 404, or send them to sign in whether or not it exists.
            storage = self._workspace.sides[side].session.storage if page.signed_in and not ends_session else None
            if storage:
                status, _ = await self._fetch_status(side, url, storage)
            # A failure counts only if it repeats.
            if not status or status >= 400:
                status, _ = await self._fetch_status(side, url, storage)
            self.statuses[key] = status
        return self.statuses[key]

    async def _fetch_status(self, side: Side, url: str, storage: StorageState | None) -> tuple[int | None, bool]:
        """Follows redirects within the side. Returns the last status, and whether an answer clears the session."""
        client, status, ends_session = self._workspace.clients[side], None, False
        with suppress(httpx.HTTPError, httpx.InvalidURL, TimeoutError, ValueError):
            async with asyncio.timeout(ANSWER_SECONDS):
                for hop in range(MAX_REDIRECTS):
                    path = path_on(self._servers[side], url)
                    if not path or not self._policy.may_open(url, is_redirect=hop > 0):
                        break
                    client.cookies.clear()
                    async with client.stream("GET", path, headers=_cookies_for(url, storage)) as answer:
                        status = answer.status_code
                        ends_session |= bool(cleared_by(answer.headers.multi_items()))
                        if not answer.has_redirect_location:
                            break
                        url = urljoin(url, answer.headers["location"])
        return status, ends_session


def _cookies_for(url: str, storage: StorageState | None) -> dict[str, str]:
    parts, pairs = urlsplit(url), []
    for cookie in storage["cookies"] if storage else []:
        is_for_the_host = f".{parts.hostname}".endswith("." + cookie["domain"].lstrip("."))
        if is_for_the_host and parts.path.startswith(cookie["path"]):
            pairs.append(f"{cookie['name']}={cookie['value']}")
    return {"cookie": "; ".join(pairs)} if pairs else {}
