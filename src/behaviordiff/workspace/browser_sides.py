"""Gives each side its relay and its share of the browser."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from playwright.async_api import Browser

from behaviordiff.capture.api.playback import Recording
from behaviordiff.capture.api.router import Router
from behaviordiff.capture.collectors.sourcemaps import SourceMaps
from behaviordiff.capture.coverage.meter import CoverageMeter
from behaviordiff.capture.driver.interception import FILE_PATTERNS, intercept_requests
from behaviordiff.capture.driver.visit import BrowserSide
from behaviordiff.capture.world.gate import Gate
from behaviordiff.capture.world.relay import relay
from behaviordiff.capture.world.request_guard import RequestGuard
from behaviordiff.config.settings import Ignore
from behaviordiff.model.previews import TOOLBAR_SELECTORS, TOOLBAR_URLS
from behaviordiff.model.record import Side
from behaviordiff.model.run import Run, Server
from behaviordiff.model.steps.scenario import Extras
from behaviordiff.safety.policy import WritePolicy


@asynccontextmanager
async def open_browser_sides(
    browser: Browser,
    servers: dict[Side, Server],
    run: Run,
    policy: WritePolicy,
    recording: Recording | None,
    meter: CoverageMeter | None,
    extras: Extras,
) -> AsyncIterator[dict[Side, BrowserSide]]:
    config = run.config
    if any(server.host for server in servers.values()):
        config = config.model_copy(update={"ignore": _with_toolbars(config.ignore)})
    gate = Gate(RequestGuard.for_loads(servers.values(), config.explore, policy))
    router = Router(servers.values(), gate, recording)
    gate.pausing_files = partial(intercept_requests, browser, router.holds_back, FILE_PATTERNS)
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(intercept_requests(browser, router.handle, router.patterns))
        sides = {}
        for side, server in servers.items():
            sides[side] = BrowserSide(
                browser,
                server,
                proxy=await stack.enter_async_context(relay(server, config.third_party == "block", gate.holds_message)),
                config=config,
                clock_start=run.clock_start,
                even_origin=len({(one.origin, one.prefix) for one in servers.values()}) > 1,
                source_maps=SourceMaps(server.origin, server.access.headers),
                router=router,
                secrets={*(recording.secrets if recording else ()), *server.access.secrets},
                extras=extras,
                watched=[rule.selector for rule in run.kept_rules if rule.selector],
                meter=meter if side == "pr" and meter and meter.is_needed else None,
            )
            router.shared.session_secrets.append(sides[side].secrets)
        yield sides


def _with_toolbars(ignore: Ignore) -> Ignore:
    """A message names a toolbar's script if the page's content security policy refuses it."""
    added = {"selectors": TOOLBAR_SELECTORS, "urls": TOOLBAR_URLS, "messages": TOOLBAR_URLS}
    return ignore.model_copy(update={key: [*getattr(ignore, key), *rules] for key, rules in added.items()})
