"""Proves with one load that the pull request cannot have changed a page: the base serves all of it byte for byte."""

import asyncio
import time
from contextlib import suppress
from urllib.parse import urljoin

import httpx
import lxml.html
from lxml import etree

from behaviordiff.capture.api.requests import origin_of
from behaviordiff.capture.collectors.answers import Answered, Content, read_answers
from behaviordiff.capture.driver import devtools
from behaviordiff.capture.driver.loading import load_page
from behaviordiff.capture.driver.visit import PAGE_ERRORS, Visit, open_visit
from behaviordiff.capture.page import DEADLINE_SECONDS, observe, scroll_through
from behaviordiff.config.settings import Page, Viewport
from behaviordiff.diff.view import diff_view
from behaviordiff.model import signals
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.sample import Sample
from behaviordiff.sampling.session import Session

ANSWER_SECONDS = 10
MOST_FILES = 40
TIMING_TRIES = 5
_FILES = "//script/@src | //link[contains(@rel, 'stylesheet') or @rel = 'modulepreload']/@href"
_OF_THE_CONNECTION = ("host", "connection", "proxy-connection")

Clients = dict[Side, httpx.AsyncClient]


async def prove_identical(session: Session, clients: Clients, pages: list[Page]) -> set[tuple[str, str]]:
    """Returns the names of the pages and viewports that need no more than the one sample that this stores."""
    proof = _Proof(session, clients)
    # Each side has a session of its own, and so cannot be asked what the other was.
    public = [page for page in pages if not (page.signed_in and session.sides["pr"].storage)]
    likely = []
    for page in public:
        likely += [page] * await proof.looks_the_same(page)
        if meter := session.sides["pr"].meter:
            await meter.keep_for(page.name)
    proved: set[tuple[str, str]] = set()

    async def prove(page: Page) -> None:
        for viewport in session.config.viewports:
            # What differs in one viewport nearly always does in the next.
            sample = await proof.take(page, viewport)
            # A page that leads to a sign-in form is not compared, however alike the two forms are.
            if not sample or not diff_view([sample], [sample], viewport.name, session.context).loads:
                return
            for side in SIDES:
                session.folder.save_sample(session.folder.place(side, page.name, viewport.name), 1, sample, None)
            proved.add((page.name, viewport.name))
        session.progress(f"Loaded {page.name}, which is identical on both sides")

    await session.for_each_alone(likely, prove)
    return proved


class _Proof:
    """Compares what the two servers answer."""

    def __init__(self, session: Session, clients: Clients) -> None:
        self._session, self._clients = session, clients
        self._servers = {side: session.sides[side].server for side in SIDES}
        self._same_files: dict[str, bool] = {}

    async def looks_the_same(self, page: Page) -> bool:
        """The HTML, scripts and styles, without a browser. It proves nothing, but spares a changed page a load."""
        path = self._servers["pr"].prefix + page.url.partition("#")[0]
        if self._servers["base"].prefix != self._servers["pr"].prefix or not (html := await self._ask_both(path)):
            return False
        try:
            links = lxml.html.document_fromstring(html).xpath(_FILES)
            urls = [urljoin(self._servers["pr"].origin + path, str(link).strip()) for link in links]
        except (etree.ParserError, ValueError):
            return False
        for file in [own for url in urls if (own := self._own_path(url))][:MOST_FILES]:
            if file not in self._same_files:
                self._same_files[file] = await self._ask_both(file) is not None
            if not self._same_files[file]:
                return False
        return True

    async def take(self, page: Page, viewport: Viewport) -> Sample | None:
        """None unless the proof holds."""
        side = self._session.sides["pr"]
        # Late timers may load more. The other collectors only look.
        loading = [signal for signal in signals.SIGNALS if signal.may_load]
        async with open_visit(side, viewport, 1, signed_in=page.signed_in, measure=True) as visit:
            with suppress(*PAGE_ERRORS):
                async with asyncio.timeout(DEADLINE_SECONDS):
                    if (loaded := await load_page(visit, page)).outcome != "ok":
                        return None
                    loaded.notes += await scroll_through(visit, page)
                    sample, _ = await observe(visit, page, loaded, loading, looks=False)
                    if await self._holds(visit):
                        return sample.model_copy(update={"identical": True, "dropped": []})
        return None

    async def _holds(self, visit: Visit) -> bool:
        # What a socket or a worker gets is not among the answers.
        if visit.has_sockets or visit.page.workers or visit.context.service_workers:
            return False
        if await devtools.has_shared_workers(visit):
            return False
        answers = await read_answers(visit)
        thresholds = self._session.config.thresholds
        # Requests for data may come one after the other, and then their delays add up.
        in_a_row = max(2, sum(answer.is_made_anew for answer in answers or []))
        for answer in answers or []:
            slack_ms = min(thresholds.fcp, thresholds.lcp) / (in_a_row if answer.is_made_anew else 2)
            if not await self._is_the_bases(answer, slack_ms):
                return False
        return bool(answers)

    async def _is_the_bases(self, answer: Answered, slack_ms: float) -> bool:
        request, side = answer.tracked.request, self._session.sides["pr"]
        if answer.tracked.third_party and side.is_blocked(request.method, request.url):
            return True
        if not answer.content or answer.content.status >= 400 or request.method != "GET":
            return False
        if not (path := self._own_path(request.url)):
            # Both sides are given one answer from another host, unless it can tell them apart by their origins.
            return not side.even_origin
        sent = {name: value for name, value in (await request.all_headers()).items() if name[0] != ":"}
        base = await self._ask("base", path, sent)
        if not base or base[0] != answer.content:
            return False
        return await self._is_as_quick(path, sent, {"base": base[2], "pr": answer.wait_ms}, slack_ms)

    async def _is_as_quick(self, path: str, sent: dict[str, str], quickest: dict[Side, float], slack_ms: float) -> bool:
        """A busy machine only adds time, so the quickest of a few answers is the server's own."""
        for _ in range(TIMING_TRIES):
            if abs(quickest["pr"] - quickest["base"]) < slack_ms:
                return True
            for side in SIDES:
                if again := await self._ask(side, path, sent):
                    quickest[side] = min(quickest[side], again[2])
        return not self._session.config.timing

    async def _ask_both(self, path: str) -> bytes | None:
        """The body, if both give the same."""
        base, pr = await asyncio.gather(*(self._ask(side, path, {}) for side in SIDES))
        return pr[1] if base and pr and base[0] == pr[0] and pr[0].status < 400 else None

    async def _ask(self, side: Side, path: str, sent: dict[str, str]) -> tuple[Content, bytes, float] | None:
        origins = self._servers["pr"].origin, self._servers[side].origin
        headers = {name: value.replace(*origins) for name, value in sent.items() if name not in _OF_THE_CONNECTION}
        with suppress(httpx.HTTPError, httpx.InvalidURL, TimeoutError, UnicodeError):
            # The client must not send a cookie that the browser did not.
            self._clients[side].cookies.clear()
            began = time.monotonic()
            async with asyncio.timeout(ANSWER_SECONDS), self._clients[side].stream("GET", path, headers=headers) as got:
                body, wait_ms = await got.aread(), (time.monotonic() - began) * 1000
                return Content.of(got.status_code, got.headers.multi_items(), body), body, wait_ms
        return None

    def _own_path(self, url: str) -> str | None:
        server, origin = self._servers["pr"], origin_of(url)
        return url.removeprefix(origin).partition("#")[0] if origin in (server.origin, *server.aliases) else None
