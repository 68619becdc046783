"""What the server says of a document besides its content."""

from behaviordiff.model.record import Record


class Headers(Record):
    """The response headers that change how browsers, caches and search engines treat the page."""

    values: dict[str, str] = {}
