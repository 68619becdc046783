"""Presses Tab through a page's controls."""

import asyncio

from behaviordiff.capture.driver.visit import ANSWER_SECONDS, Visit
from behaviordiff.model.sample import KeyboardWalk

MOST_PRESSES = 300
TAB = {"type": "rawKeyDown", "key": "Tab", "code": "Tab", "windowsVirtualKeyCode": 9}


async def walk(visit: Visit) -> KeyboardWalk:
    """Needs the snapshot, whose elements the stops refer to."""
    batch = await visit.inspect("walk")
    presses = 0
    while True:
        batch = min(batch, MOST_PRESSES - presses)
        async with asyncio.timeout(ANSWER_SECONDS * 2):
            # The browser keeps key events in order, so none needs to wait for the one before.
            await asyncio.gather(*(visit.cdp.send("Input.dispatchKeyEvent", TAB) for _ in range(batch)))
        presses += batch
        walked = await visit.evaluate("bd.walked")
        if walked["end"] or presses >= MOST_PRESSES:
            return KeyboardWalk(stops=walked["stops"], end=walked["end"] or "cut")
        batch = 15
