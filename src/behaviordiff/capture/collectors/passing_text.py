"""Collects the text that js/watch.js saw pass while the page was scrolled."""

from behaviordiff.capture.collectors.open_page import OpenPage
from behaviordiff.model.observations import PassingText


async def collect_passing_text(page: OpenPage) -> PassingText:
    lines = await page.visit.evaluate("bd.watching?.passed() ?? []")
    return PassingText(lines=[page.visit.scrubber.text(line) for line in lines])
