"""Reads cookies and web storage, where the changed code has to do with them."""

import json
from collections.abc import Iterator
from contextlib import suppress

from behaviordiff.capture.collectors.open_page import OpenPage
from behaviordiff.capture.driver.visit import Visit
from behaviordiff.capture.scrubber import HIDDEN, is_secret
from behaviordiff.model.storage import Stored

MOST_CHARACTERS = 2000
MOST_DEPTH = 6


async def collect_stored(page: OpenPage) -> Stored:
    return await read_stored(page.visit)


async def read_stored(visit: Visit) -> Stored:
    """Each side's session differs from the other's, so what `setup` left is not compared."""
    if not visit.browser_side.extras.storage:
        return Stored()
    session, values = visit.browser_side.session_values, {}
    for name, value in await stored_fields(visit):
        if (name, value) not in session:
            hidden = is_secret(name.partition(" ")[2], value) or name.startswith("HttpOnly")
            values[visit.scrubber.text(name)[:200]] = HIDDEN if hidden else visit.scrubber.text(value)[:MOST_CHARACTERS]
    return Stored(values=values)


async def stored_fields(visit: Visit) -> list[tuple[str, str]]:
    cookies = await visit.context.cookies(visit.browser_side.server.origin)
    items = [("HttpOnly cookie" if one.get("httpOnly") else "cookie", one["name"], one["value"]) for one in cookies]
    fields: list[tuple[str, str]] = []
    for place, key, text in [*items, *await visit.inspect("storage")]:
        value = text
        with suppress(ValueError, RecursionError):
            value = json.loads(text) if text.startswith(("{", "[")) else text
        fields += _flatten(f"{place} {key}", value, MOST_DEPTH)
    return fields


def _flatten(name: str, value: object, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list) and value and depth:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flatten(f"{name}.{key}", inner, depth - 1)
    else:
        yield name, value if isinstance(value, str) else json.dumps(value)
