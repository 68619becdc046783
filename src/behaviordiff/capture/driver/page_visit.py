"""Opens a visit for one of the run's pages, under the guard that the page needs."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from behaviordiff.capture.driver.visit import BrowserSide, Visit, open_visit
from behaviordiff.config.settings import Page, Viewport


@asynccontextmanager
async def open_page_visit(
    browser_side: BrowserSide,
    page: Page,
    viewport: Viewport,
    number: int,
    *,
    sizes_scripts: bool = True,
    measure: bool = False,
) -> AsyncIterator[Visit]:
    """Opens a visit under the guard that its page needs.

    A page that the user listed sends what it likes, but its popups do not. Any other page may only read.
    """
    router = browser_side.router
    is_listed = router.policy.is_listed(page.url)
    router.policy.keep_open(page.url)
    async with (
        router.gate.loading(is_listed) as guard,
        AsyncExitStack() as after_closing,
        open_visit(
            browser_side, viewport, number, signed_in=page.signed_in, sizes_scripts=sizes_scripts, measure=measure
        ) as visit,
    ):
        if guard:
            await guard.guard_sockets(visit.context, await visit.frame_id())
        else:
            await after_closing.enter_async_context(router.gate.watching_for_popups(await visit.frame_id()))
        yield visit
