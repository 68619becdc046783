"""The app's own frames that a snapshot cannot reach, because they are sandboxed."""

from behaviordiff.model.record import Record


class SealedFrames(Record):
    contents: dict[str, str] = {}
    """By what a report calls the frame, its accessibility tree: roles, text, values and the addresses of links."""
