"""Reads cookies and web storage."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from playwright.async_api import Cookie

from behaviordiff.capture.collectors.open_page import OpenPage
from behaviordiff.capture.driver.visit import Visit
from behaviordiff.capture.scrubber import is_secret, shortened
from behaviordiff.model.storage import Stored

MOST_CHARACTERS = 2000
MOST_DEPTH = 6


async def collect_stored(page: OpenPage) -> Stored:
    return await read_stored(page.visit)


async def read_stored(visit: Visit) -> Stored:
    """Each side's session differs from the other's, so of what `setup` left only the cookies' flags are compared."""
    scrubber, cookies = visit.scrubber, await _own_cookies(visit)
    values = {f"cookie {one['name']}.flags": _flags(one) for one in cookies}
    guarded = tuple(f"cookie {one['name']}" for one in cookies if one.get("httpOnly"))
    for name, value in await stored_fields(visit):
        if (name, value) in visit.browser_side.session_values:
            continue
        if name.startswith(guarded):
            values[name] = scrubber.mark("cookie", value)
        elif is_secret(key := name.partition(" ")[2], value):
            values[name] = scrubber.mark(key, value)
        else:
            values[name] = shortened(scrubber.text(value), MOST_CHARACTERS)
    return Stored(values={scrubber.text(name)[:200]: value for name, value in values.items()})


async def stored_fields(visit: Visit) -> list[tuple[str, str]]:
    items = [("cookie", one["name"], one["value"]) for one in await _own_cookies(visit)]
    fields: list[tuple[str, str]] = []
    for place, key, text in [*items, *await visit.inspect("storage")]:
        value = text
        with suppress(ValueError, RecursionError):
            value = json.loads(text) if text.startswith(("{", "[")) else text
        fields += _flatten(f"{place} {key}", value, MOST_DEPTH)
    return fields


async def _own_cookies(visit: Visit) -> list[Cookie]:
    host = f".{urlsplit(visit.browser_side.server.origin).hostname}"
    return [one for one in await visit.context.cookies() if host.endswith(f".{one['domain'].lstrip('.')}")]


def _flags(cookie: Cookie) -> str:
    flags = ["HttpOnly"] * cookie["httpOnly"] + ["Secure"] * cookie["secure"]
    flags += [f"SameSite={cookie['sameSite']}", f"Path={cookie['path']}"]
    if cookie["expires"] > 0:
        # Coarse, since the sides are not looked at in the same second.
        hours = (cookie["expires"] - time.time()) / 3600
        flags.append(
            f"lasts {round(hours / 24)} days"
            if hours > 40
            else f"lasts {round(hours)} h"
            if hours > 0.7
            else "lasts minutes"
        )
    return "; ".join(flags)


def _flatten(name: str, value: object, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list) and value and depth:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flatten(f"{name}.{key}", inner, depth - 1)
    else:
        yield name, value if isinstance(value, str) else json.dumps(value)
