"""Asks both servers for a page without the browser, which costs little and tells whether to compare it."""

import re
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress

import httpx
import lxml.html
from lxml.etree import ParserError

from behaviordiff.config.settings import Page
from behaviordiff.model.record import SIDES, Side
from behaviordiff.workspace.workspace import Workspace

SECONDS = 10
_TOKEN = re.compile(r"(?=[\w.=+-]*\d)[\w.=+-]{16,}")
_PER_REQUEST = "//input[@type='hidden']/@value | //meta/@content | //@nonce"


async def compare_answers(workspace: Workspace, page: Page) -> set[Hashable]:
    """Returns the parts in which the sides' answers differ, of those that the base says alike each time."""
    base, pr, again = [await _fetch_parts(workspace, side, page) for side in (*SIDES, "base")]
    if workspace.meter:
        # What these requests ran was not compared.
        await workspace.meter.look_at_server()
    if len(base) != len(again):
        return set()
    if len(base) == len(pr):
        return {(old, new) for old, new, repeat in zip(base, pr, again, strict=True) if old == repeat != new}
    removed, added = (Counter(base) & Counter(again)) - Counter(pr), Counter(pr) - (Counter(base) | Counter(again))
    return {(part, None) for part in removed} | {(None, part) for part in added}


async def _fetch_parts(workspace: Workspace, side: Side, page: Page) -> list[Hashable]:
    """Returns the status, and the tags, attributes and texts of the answer, without tokens."""
    own = workspace.sides[side]
    cookies = own.session.storage.get("cookies", []) if page.signed_in and own.session.storage else []
    headers = {"cookie": "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in cookies)}
    parts: list[Hashable] = []
    with suppress(httpx.HTTPError, ParserError):
        url = own.server.prefix + page.url.partition("#")[0]
        answer = await workspace.clients[side].get(url, headers=headers, timeout=SECONDS)
        workspace.clients[side].cookies.clear()
        parts += [answer.status_code, answer.headers.get("location")]
        if answer.is_success:
            document = lxml.html.document_fromstring(answer.content)
            for value in document.xpath(_PER_REQUEST):
                value.getparent().set(value.attrname, "")
            for node in document.iter():
                parts += [
                    _TOKEN.sub("", str(one or "")).strip() for one in (node.tag, node.items(), node.text, node.tail)
                ]
    return parts
