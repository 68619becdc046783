"""Runs axe, once for each distinct page."""

import asyncio
import hashlib
from collections import OrderedDict
from contextlib import suppress
from typing import Any

from axe_playwright_python.base import AXE_SCRIPT

from behaviordiff.capture.collectors.snapshot import SnapshotResult
from behaviordiff.capture.driver.visit import ScriptError, Visit
from behaviordiff.model.sample import Violation

HUGE_ELEMENTS = 10_000
COSTLY_RULES = ["color-contrast", "region"]
"""On 20,000 elements, each can take over a minute."""
MOST_FRAMES = 10


class AxeRunner:
    """axe costs more than the rest of a capture, and says the same of the same DOM, styles and layout."""

    def __init__(self) -> None:
        self._results: OrderedDict[bytes, list[Violation]] = OrderedDict()
        self._locks: dict[bytes, asyncio.Lock] = {}

    async def audit(
        self, visit: Visit, taken: SnapshotResult, selector: str | None
    ) -> tuple[list[Violation], list[str]]:
        huge = taken.elements > HUGE_ELEMENTS
        key = hashlib.sha256("".join([taken.snapshot.xml, *taken.snapshot.styles]).encode()).digest()
        async with self._locks.setdefault(key, asyncio.Lock()):
            if key not in self._results:
                self._results[key] = await _run_axe(visit, selector, COSTLY_RULES * huge)
            violations = self._results[key]
        if len(self._results) > 64:
            self._locks.pop(self._results.popitem(last=False)[0], None)
        notes = [f"Contrast and landmarks were not checked: the page has over {HUGE_ELEMENTS:,} elements."] * huge
        return violations, notes


async def _run_axe(visit: Visit, selector: str | None, disabled: list[str]) -> list[Violation]:
    async def run(frame: str, seconds: float) -> list[Violation]:
        await visit.evaluate(f"void function () {{ {AXE_SCRIPT}\n}}.call(window)", frame=frame, seconds=seconds)
        found = await visit.inspect("axe", {"selector": selector, "disabled": disabled}, frame=frame, seconds=seconds)
        return [Violation.model_validate(violation) for violation in found]

    violations = await run("", 60)
    tree = (await visit.cdp.send("Page.getFrameTree"))["frameTree"]
    for frame in _own_frames(tree, tree["frame"]["securityOrigin"])[:MOST_FRAMES]:
        # A sandboxed frame runs no script, and its content is in no snapshot either.
        with suppress(TimeoutError, ScriptError):
            if await visit.evaluate("top.bd.indexOf.has(document.body)", frame=frame, seconds=2):
                violations += await run(frame, 10)
    return violations


def _own_frames(tree: dict[str, Any], origin: str) -> list[str]:
    found = []
    for child in tree.get("childFrames", []):
        if child["frame"]["securityOrigin"] == origin or child["frame"]["url"].startswith("about:"):
            found += [child["frame"]["id"], *_own_frames(child, origin)]
    return found
