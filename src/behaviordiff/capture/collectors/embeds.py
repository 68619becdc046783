"""Adds to a screenshot the frames from other origins, which Chromium paints only while they are in the window."""

import asyncio
import io

from PIL import Image

from behaviordiff.capture.driver import devtools
from behaviordiff.capture.driver.visit import Visit

Area = dict[str, int]


async def with_embeds(visit: Visit, png: bytes, area: Area) -> bytes:
    """`png` shows that area of the page, which is still laid out for its screenshot."""
    config = visit.browser_side.config
    # A blocked frame has nothing to show.
    options = {"ownOnly": config.third_party == "block", "leftOut": [*config.ignore.selectors, *config.mask]}
    if len(visit.page.frames) == 1 or not (count := await visit.inspect("embeds", options)):
        return png
    patches = []
    try:
        for number in range(count):
            place = await visit.inspect("embeds", {"show": number})
            patches.append((await devtools.screenshot(visit, place["from"]), place["to"]))
    finally:
        await visit.inspect("embeds", {"show": -1})
    return await asyncio.to_thread(_pasted, png, area, patches)


def _pasted(png: bytes, area: Area, patches: list[tuple[bytes, Area]]) -> bytes:
    picture = Image.open(io.BytesIO(png))
    for patch, place in patches:
        picture.paste(Image.open(io.BytesIO(patch)), (place["x"] - area["x"], place["y"] - area["y"]))
    picture.save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()
