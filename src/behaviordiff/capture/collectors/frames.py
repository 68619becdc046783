"""Reads the app's own frames that the snapshot cannot reach."""

import asyncio
from collections import Counter
from contextlib import suppress

from playwright.async_api import Error, Frame

from behaviordiff.capture.collectors.open_page import OpenPage
from behaviordiff.capture.driver import scripts
from behaviordiff.capture.driver.visit import ANSWER_SECONDS
from behaviordiff.capture.scrubber import shortened
from behaviordiff.model.observations import SealedFrames

MAX_CHARACTERS = 50_000


async def collect_sealed_frames(page: OpenPage) -> SealedFrames:
    """A frame from another site is none of the pull request's work, so only its pixels are compared."""
    visit, contents, named = page.visit, {}, Counter[str]()
    own = (visit.browser_side.server.origin + "/", "about:srcdoc", "data:", "blob:")
    for frame in _below(visit.page.main_frame, own):
        if (title := await _title_if_sealed(page, frame)) is None:
            continue
        name = f'frame "{visit.scrubber.text(title)[:50]}"' if title else "frame"
        named[name] += 1
        if named[name] > 1:
            name += f" ({named[name]})"
        try:
            tree = await frame.locator(":root").aria_snapshot(timeout=ANSWER_SECONDS * 1000)
            contents[name] = shortened(visit.scrubber.text(tree), MAX_CHARACTERS)
        except Error:
            if not frame.is_detached():
                page.leave_out("dom", f"The {name} could not be read, so its content was not compared.")
    return SealedFrames(contents=contents)


def _below(frame: Frame, own: tuple[str, ...]) -> list[Frame]:
    """The frames whose addresses start like that. What another site's frame embeds is that site's."""
    found = []
    for child in frame.child_frames:
        if child.url.startswith(own):
            found += [child, *_below(child, own)]
        elif child.url == "about:blank":
            found += _below(child, own)
    return found


async def _title_if_sealed(page: OpenPage, frame: Frame) -> str | None:
    options = {"selector": page.page.selector, "ignore": page.visit.browser_side.config.ignore.selectors}
    # The frame may be gone by now.
    with suppress(Error):
        async with asyncio.timeout(ANSWER_SECONDS):
            title = await (await frame.frame_element()).evaluate(scripts.source("sealed"), options)
            return None if title is None else str(title)
    return None
