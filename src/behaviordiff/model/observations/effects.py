"""What a page has the browser do outside the document."""

from behaviordiff.model.record import Record


class BrowserEffect(Record):
    kind: str
    """In a report's words, such as `download` or `clipboard text`."""
    name: str = ""
    """That of a downloaded file."""
    content: str = ""


class BrowserEffects(Record):
    """Those of the load, or those since the step before."""

    effects: list[BrowserEffect] = []
