"""Opens a page's closed shadow roots to our own scripts, and to them alone."""

import asyncio
from contextlib import suppress
from typing import Any

from playwright.async_api import Error

from behaviordiff.capture.driver import scripts
from behaviordiff.capture.driver.visit import ANSWER_SECONDS, Visit


async def reveal_closed_roots(visit: Visit) -> bool:
    """Shows the closed shadow roots to our scripts. Returns False if some could not be listed."""
    if visit.searched_document == visit.documents and not visit.effects.has_new_closed_roots:
        return True
    visit.searched_document, visit.effects.has_new_closed_roots = visit.documents, False
    world, send = await visit.own_world(), visit.cdp.send
    async with asyncio.timeout(ANSWER_SECONDS * 4):
        document = (await send("Runtime.evaluate", {"expression": "document", "contextId": world}))["result"]
        # The markup is many times cheaper than the tree, and few pages have such a root.
        markup = await send("DOM.getOuterHTML", {"objectId": document["objectId"], "includeShadowDOM": True})
        has_closed = 'shadowrootmode="closed"' in markup["outerHTML"]
        if not has_closed and not _has_own_frames(visit):
            return True
        try:
            tree = await send("DOM.describeNode", {"objectId": document["objectId"], "depth": -1, "pierce": True})
        except Error:
            # The protocol cannot carry a tree that is nested very deeply.
            return not has_closed
        await asyncio.gather(*(_reveal(visit, world, root) for root in _list_closed_roots(tree["node"])))
    return True


def _has_own_frames(visit: Visit) -> bool:
    """The page's markup leaves out theirs."""
    own = (visit.browser_side.server.origin + "/", "about:")
    return any(frame.url.startswith(own) for frame in visit.page.main_frame.child_frames)


async def _reveal(visit: Visit, world: int, root: int) -> None:
    # It may be gone by now, or lie in a frame from another origin.
    with suppress(Error, KeyError):
        found = await visit.cdp.send("DOM.resolveNode", {"backendNodeId": root, "executionContextId": world})
        call = {"objectId": found["object"]["objectId"], "functionDeclaration": scripts.source("reveal")}
        await visit.cdp.send("Runtime.callFunctionOn", call)


def _list_closed_roots(document: dict[str, Any]) -> list[int]:
    """Returns the node ids of the closed shadow roots in a DevTools tree."""
    nodes = [document]
    for node in nodes:
        nodes += node.get("children", []) + node.get("shadowRoots", [])
        if "contentDocument" in node:
            nodes.append(node["contentDocument"])
    return [node["backendNodeId"] for node in nodes if node.get("shadowRootType") == "closed"]
