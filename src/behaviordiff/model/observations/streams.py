"""What passes over WebSockets and event streams."""

from behaviordiff.model.record import Record


class Streams(Record):
    """The first messages of each stream, by its address without the query."""

    sent: dict[str, list[str]] = {}
    received: dict[str, list[str]] = {}
