"""Gives each side its relay and its share of the browser."""

from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime
from functools import partial

from playwright.async_api import Browser

from behaviordiff.capture.api.playback import Recording
from behaviordiff.capture.api.router import Router
from behaviordiff.capture.collectors.sourcemaps import SourceMaps
from behaviordiff.capture.driver import scripts
from behaviordiff.capture.driver.interception import FILE_PATTERNS, intercept_requests
from behaviordiff.capture.driver.visit import BrowserSide
from behaviordiff.capture.world.gate import Gate
from behaviordiff.capture.world.relay import relay
from behaviordiff.capture.world.request_guard import RequestGuard
from behaviordiff.config.settings import Config, Ignore
from behaviordiff.model.failure import RunError
from behaviordiff.model.previews import TOOLBAR_SELECTORS, TOOLBAR_URLS
from behaviordiff.model.record import Side
from behaviordiff.model.run import Server
from behaviordiff.safety.policy import WritePolicy


@asynccontextmanager
async def open_browser_sides(
    browser: Browser,
    servers: dict[Side, Server],
    config: Config,
    clock_start: datetime,
    recording: Recording | None = None,
    policy: WritePolicy | None = None,
) -> AsyncIterator[dict[Side, BrowserSide]]:
    """Without a `policy`, every page of the config counts as one that the user listed."""
    policy = policy or WritePolicy(servers.values(), (page.url for page in config.pages))
    gate = Gate(RequestGuard.for_loads(servers.values(), config.explore, policy))
    differ = len({(server.origin, server.prefix) for server in servers.values()}) > 1
    if any(server.host for server in servers.values()):
        config = config.model_copy(update={"ignore": _with_toolbars(config.ignore)})
    async with AsyncExitStack() as stack:
        sides, router = {}, Router(servers.values(), gate, recording)
        await stack.enter_async_context(intercept_requests(browser, router.handle, router.patterns))
        gate.pausing_files = partial(intercept_requests, browser, router.holds_back, FILE_PATTERNS)
        for side, server in servers.items():
            proxy = await stack.enter_async_context(relay(server, config.third_party == "block", gate.holds_message))
            maps = SourceMaps(server.origin, server.access.headers)
            secrets = {*(recording.secrets if recording else ()), *server.access.secrets}
            sides[side] = BrowserSide(
                browser, server, proxy, config, clock_start, differ, maps, router, secrets=secrets
            )
            router.shared.session_secrets.append(secrets)
        yield sides


def _with_toolbars(ignore: Ignore) -> Ignore:
    """A message names a toolbar's script if the page's content security policy refuses it."""
    added = {"selectors": TOOLBAR_SELECTORS, "urls": TOOLBAR_URLS, "messages": TOOLBAR_URLS}
    return ignore.model_copy(update={key: [*getattr(ignore, key), *rules] for key, rules in added.items()})


async def check_selectors(browser: Browser, config: Config, watched: Iterable[str] = ()) -> None:
    """Have the browser judge the config's selectors, before anything is built."""
    selectors = [*watched, *config.mask, *config.ignore.selectors, *(config.explore.avoid if config.explore else [])]
    selectors += [selector for page in config.pages for selector in (page.wait_for, page.selector) if selector]
    if selectors:
        async with await browser.new_page() as page:
            if wrong := await page.evaluate(scripts.source("selectors"), selectors):
                raise RunError(f"The config has a selector that is not valid CSS: {wrong[0]}")
