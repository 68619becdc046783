"""Carries the session that `setup` made into a side's later visits, and keeps its values out of what they record."""

import re
from contextlib import suppress

from playwright.async_api import BrowserContext, Error, StorageState

from behaviordiff.capture.collectors.storage import stored_fields
from behaviordiff.capture.driver import scripts
from behaviordiff.capture.driver.visit import PAGE_ERRORS, Visit
from behaviordiff.capture.scrubber import named_strings

# A theme or a user's name is stored too, and is no secret. A token has digits, and is neither address nor date.
_TOKEN = re.compile(r"(?!\d{4}-\d\d-\d\d|https?:|/)(?=.*\d)(?=.*[A-Za-z])[^\s@{\[]{12,}")


async def keep_session(visit: Visit) -> None:
    """Saves a visit's cookies and storage as the session that its side's later visits start with."""
    browser_side = visit.browser_side
    with suppress(*PAGE_ERRORS):
        browser_side.session.stored_fields = set(await stored_fields(visit))
    storage = await visit.context.storage_state(indexed_db=True)
    browser_side.session.recording_place = visit.api.place
    items: dict[str, list[list[str]]] = {}
    for page in visit.context.pages:
        # A blank tab has no storage.
        with suppress(Error):
            origin, entries = await page.evaluate("[location.origin, Object.entries(sessionStorage)]")
            items.setdefault(origin, entries)

    async def restore(context: BrowserContext) -> None:
        await context.add_init_script(scripts.call("session", items))

    browser_side.session.storage, browser_side.session.restore = storage, restore if any(items.values()) else None
    learn_session_secrets(visit, storage, items)


def learn_session_secrets(visit: Visit, storage: StorageState, items: dict[str, list[list[str]]]) -> None:
    """Tells the scrubber which stored values are secrets. `items` is the session storage, by origin."""
    scrubber = visit.scrubber
    stored = [
        ("cookie" if cookie.get("httpOnly") else cookie["name"], cookie["value"]) for cookie in storage["cookies"]
    ]
    stored += [(name, value) for entries in items.values() for name, value in entries]
    for name, value in named_strings("", [*({name: value} for name, value in stored), storage["origins"]]):
        scrubber.learn_named("token" if _TOKEN.fullmatch(value) else name, value)
    visit.browser_side.secrets.update(scrubber.secrets)
