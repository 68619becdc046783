"""Collects the messages that a page's load brought about on its streams."""

from behaviordiff.capture.collectors.open_page import OpenPage
from behaviordiff.model.observations import Streams


async def collect_streams(page: OpenPage) -> Streams:
    streams = page.visit.payloads.take()
    # What arrives after a step does so in its own time.
    return Streams(sent=streams.sent) if page.is_step else streams
