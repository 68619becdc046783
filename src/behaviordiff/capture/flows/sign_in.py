"""Carries the session that `setup` made into a side's later visits, and keeps its values out of what they record."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from playwright.async_api import BrowserContext, Error

from behaviordiff.capture.collectors.storage import stored_fields
from behaviordiff.capture.driver import scripts
from behaviordiff.capture.driver.visit import PAGE_ERRORS, Visit

# A theme or a user's name is stored too, and is no secret. A token has digits, and is neither address nor date.
_TOKEN = re.compile(r"(?!\d{4}-\d\d-\d\d|https?:|/)(?=.*\d)(?=.*[A-Za-z])[^\s@{\[]{12,}")


async def keep_session(visit: Visit) -> None:
    browser_side, scrubber = visit.browser_side, visit.scrubber
    with suppress(*PAGE_ERRORS):
        browser_side.session_values = set(await stored_fields(visit))
    storage = await visit.context.storage_state(indexed_db=True)
    items: dict[str, list[list[str]]] = {}
    for page in visit.context.pages:
        # A blank tab has no storage.
        with suppress(Error):
            origin, entries = await page.evaluate("[location.origin, Object.entries(sessionStorage)]")
            items.setdefault(origin, entries)

    async def restore(context: BrowserContext) -> None:
        await context.add_init_script(scripts.call("session", items))

    browser_side.storage, browser_side.prepare_session = storage, restore if any(items.values()) else None
    stored = [
        ("cookie" if cookie.get("httpOnly") else cookie["name"], cookie["value"]) for cookie in storage["cookies"]
    ]
    stored += [(name, value) for entries in items.values() for name, value in entries]
    for name, value in _values("", [*({name: value} for name, value in stored), storage["origins"]]):
        scrubber.learn_named("token" if _TOKEN.fullmatch(value) else name, value)
    browser_side.secrets |= scrubber.secrets.keys()


def _values(name: str, value: object) -> Iterator[tuple[str, str]]:
    """Each string with the name that it is stored under, also within JSON."""
    match value:
        case {"name": str(own), "value": inner} | {"key": str(own), "value": inner} | {"k": str(own), "v": inner}:
            yield from _values(own, inner)
        case dict():
            for key, inner in value.items():
                # In a storage state, this is the name of a database or of a store.
                yield from _values(key, inner) if key != "name" else ()
        case list():
            for inner in value:
                yield from _values(name, inner)
        case str():
            yield name, value
            with suppress(ValueError, RecursionError):
                yield from _values(name, json.loads(value))
