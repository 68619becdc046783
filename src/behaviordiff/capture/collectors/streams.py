"""Collects the messages that a page's load brought about on its streams."""

from behaviordiff.capture.collectors.open_page import OpenPage
from behaviordiff.model.observations.streams import Streams


async def collect_streams(page: OpenPage) -> Streams:
    return page.visit.payloads.take()
