"""Pauses the whole browser's requests, so that each can be sent on or aborted."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Browser, Error


@dataclass(frozen=True)
class PausedRequest:
    """A request that the browser has not sent yet."""

    method: str
    url: str
    resource_type: str
    """As the DevTools protocol names it, such as "Document" or "XHR"."""
    frame: str
    body: str | None


@asynccontextmanager
async def intercept_requests(
    browser: Browser, resource_types: Iterable[str], allows: Callable[[PausedRequest], bool]
) -> AsyncIterator[None]:
    """Abort the requests of these types that `allows` refuses. Unlike Playwright's routes, it keeps the HTTP cache."""
    cdp = await browser.new_browser_cdp_session()

    async def decide(paused: dict[str, Any]) -> None:
        request, which = paused["request"], {"requestId": paused["requestId"]}
        # The page may have gone meanwhile, and its request with it.
        with suppress(Error):
            about = paused["resourceType"], paused.get("frameId", ""), request.get("postData")
            if allows(PausedRequest(request["method"], request["url"], *about)):
                await cdp.send("Fetch.continueRequest", which)
            else:
                await cdp.send("Fetch.failRequest", which | {"errorReason": "Aborted"})

    cdp.on("Fetch.requestPaused", decide)
    patterns = [{"urlPattern": "http*", "resourceType": kind} for kind in resource_types]
    await cdp.send("Fetch.enable", {"patterns": patterns})
    try:
        yield
    finally:
        with suppress(Exception):
            await asyncio.wait_for(cdp.detach(), 10)
