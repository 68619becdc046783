"""What a page shows only while it is scrolled."""

from behaviordiff.model.record import Record


class PassingText(Record):
    """The lines that came and went again, such as the far rows of a virtual list."""

    lines: list[str] = []
