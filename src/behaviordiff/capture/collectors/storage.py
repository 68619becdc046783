"""Reads cookies, web storage, IndexedDB, Cache Storage and the private file system."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from playwright.async_api import Cookie

from behaviordiff.capture.collectors.open_page import OpenPage
from behaviordiff.capture.driver.visit import Visit
from behaviordiff.capture.scrubber import shortened
from behaviordiff.model.observations import Stored
from behaviordiff.redaction.names import is_secret

MAX_CHARACTERS = 2000
MAX_DEPTH = 6
DATABASES = {"mostListed": 200, "mostRead": 20_000, "mostBytes": 50_000_000, "waitMs": 10_000}
"""A store's entries beyond those that are listed are compared by one checksum."""
_MAY_BE_MADE_UP = re.compile(r"(?=[\w-]*\d)[\w-]{8,}|[\w-]{20,}")
_TIME_OR_MADE_UP = re.compile(rf"\d{{4}}-\d\d-\d\d[T ][\d:.]+|{_MAY_BE_MADE_UP.pattern}")


async def collect_stored(page: OpenPage) -> Stored:
    """Returns what the page keeps in the browser. Of what `setup` left, only the cookies' flags are compared."""
    visit = page.visit
    scrubber, cookies = visit.scrubber, await _own_cookies(visit)
    fields, unread = await _read_fields(visit, cookies)
    for name in unread:
        page.leave_out("dom", f"Too large or too slow to be read, and so not compared: {name}.")
    values = {f"cookie {one['name']}.flags": _describe_flags(one) for one in cookies}
    guarded = tuple(f"cookie {one['name']}" for one in cookies if one.get("httpOnly"))
    for name, value in fields:
        if (name, value) in visit.browser_side.session.stored_fields:
            continue
        if name.startswith(guarded):
            values[name] = scrubber.mark("cookie", value)
        elif is_secret(key := name.partition(" ")[2], value):
            values[name] = scrubber.mark(key, value)
        else:
            values[name] = shortened(scrubber.text(value), MAX_CHARACTERS)
    return Stored(values={scrubber.text(name)[:200]: value for name, value in values.items()})


async def stored_fields(visit: Visit) -> list[tuple[str, str]]:
    fields, _ = await _read_fields(visit, await _own_cookies(visit))
    return fields


async def _read_fields(visit: Visit, cookies: list[Cookie]) -> tuple[list[tuple[str, str]], list[str]]:
    """Returns each stored value by name, and the names of the stores that could not be read."""
    databases = await visit.inspect("databases", DATABASES, seconds=60)
    items: list[tuple[str, object]] = [(f"cookie {one['name']}", one["value"]) for one in cookies]
    items += [(f"{place} {key}", text) for place, key, text in await visit.inspect("storage")]
    for place, store, entries in databases["stores"]:
        named = _name_records(entries) if place == "IndexedDB" else entries
        items += [(f"{place} {store}".strip() + f".{key}", value) for key, value in named]
    fields = [field for name, value in items for field in _flatten(name, _parsed(value), MAX_DEPTH)]
    return fields, databases["unread"]


def _name_records(entries: list[tuple[object, object]]) -> list[tuple[str, object]]:
    """Names a store's records by key, or by order of content where the key may be an id or a time.

    Under its key it would be another record in each capture, and never be compared. The key is compared as a field.
    """
    named: list[tuple[str, object]] = []
    numbered: list[object] = []
    for key, value in entries:
        name = key if isinstance(key, str) else json.dumps(key)
        if _MAY_BE_MADE_UP.search(name):
            numbered.append({"value": _parsed(value), "id": name})
        else:
            named.append((name, value))
    numbered.sort(key=lambda record: _TIME_OR_MADE_UP.sub("", json.dumps(record)))
    return named + [(f"#{number}", record) for number, record in enumerate(numbered, 1)]


def _parsed(value: object) -> object:
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


async def _own_cookies(visit: Visit) -> list[Cookie]:
    host = f".{urlsplit(visit.browser_side.server.origin).hostname}"
    return [one for one in await visit.context.cookies() if host.endswith(f".{one['domain'].lstrip('.')}")]


def _describe_flags(cookie: Cookie) -> str:
    """Says a cookie's flags, and roughly how long it lasts."""
    flags = [flag for flag, is_set in (("HttpOnly", cookie["httpOnly"]), ("Secure", cookie["secure"])) if is_set]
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
