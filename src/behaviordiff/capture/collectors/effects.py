"""Collects what the page had the browser do outside the document."""

from behaviordiff.capture.collectors.open_page import OpenPage
from behaviordiff.model.observations import BrowserEffects


async def collect_effects(page: OpenPage) -> BrowserEffects:
    """Returns the scrubbed effects since the last look, and lists those that could not be read."""
    effects, unread = await page.visit.effects.take()
    scrub = page.visit.scrubber.text
    for reason in unread:
        page.leave_out("interaction", f"{reason}, so not all of it was compared.")
    return BrowserEffects(
        effects=[
            one.model_copy(update={"kind": scrub(one.kind), "name": scrub(one.name), "content": scrub(one.content)})
            for one in effects
        ]
    )
