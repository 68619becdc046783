"""Opens a Storybook story, and waits for a bounded time until its play function has ended."""

import asyncio
import re
import time

from playwright.async_api import Error

from behaviordiff.capture.driver import scripts
from behaviordiff.capture.driver.settle import settle
from behaviordiff.capture.driver.visit import ScriptError, Visit
from behaviordiff.config.settings import Page

PLAY_SECONDS = 30
MAX_REASON_CHARACTERS = 300
_STORY_URL = re.compile(r"/iframe(\.html)?\?(.*&)?(id=|path=/story/)[^&]*--")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# Testing Library goes on to print the DOM.
_DOM_DUMP = re.compile(r"\n+(Ignored nodes:|Here are the |<\w).*", re.DOTALL)


def is_story(page: Page) -> bool:
    return page.selector == "#storybook-root" or bool(_STORY_URL.search(page.url))


async def play_story(visit: Visit, page: Page) -> str:
    """Opens a story and waits for its play function. Returns how it fails, in words that are part of a key."""
    await visit.page.add_init_script(scripts.call("play"))
    await visit.goto(page.url)
    deadline, settled = time.monotonic() + PLAY_SECONDS, False
    while (visit.status or 0) < 400:
        late = time.monotonic() > deadline
        try:
            state = await visit.activity("story", late) or {"phase": "absent"}
            parsing = state["phase"] == "absent" and await visit.evaluate("document.readyState") != "complete"
        except (Error, ScriptError):
            if late or visit.crashed or visit.page.is_closed():
                raise
            # A navigation took the document away from under the script.
            await asyncio.sleep(0.05)
            continue
        if state["phase"] == "ended":
            return "" if state["failure"] is None else await _take_failure(visit, state["failure"])
        if state["phase"] == "absent" and (settled or late):
            break
        if late:
            what = "its play function" if state["phase"] == "playing" else "rendering"
            return f"does not finish {what} in {PLAY_SECONDS} s"
        if state["phase"] == "absent" and not parsing:
            # The preview may be in a script that is fetched later, or this is no Storybook.
            await settle(visit)
            settled = True
        await asyncio.sleep(0.05)
    return ""


async def _take_failure(visit: Visit, message: str) -> str:
    """Takes Storybook's own report of the failure out of the console, so that it is said once."""
    await settle(visit)
    start = re.escape(message.strip().partition("\n")[0].strip())
    echo = re.compile(rf"Error rendering story '|(\w*: )?({start}|ignoredException)\s*(\n|$)")
    visit.console.lines[:] = [line for line in visit.console.lines if not echo.match(line.text)]
    reason = " ".join(_DOM_DUMP.sub("", _COLOUR.sub("", message)).split())
    return f"fails its play function: {visit.scrubber.text(reason)[:MAX_REASON_CHARACTERS]}"
