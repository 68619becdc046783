"""The records that signals store with a sample or a step. An element goes by its position in the snapshot."""

from behaviordiff.model.record import Record


class BrowserEffect(Record):
    """Something that a page had the browser do outside the document."""

    kind: str
    """In a report's words, such as `download` or `clipboard text`."""
    name: str = ""
    """The name of a downloaded file."""
    content: str = ""
    is_text: bool = False
    """Whether it is a download whose content is the file's own text."""


class BrowserEffects(Record):
    effects: list[BrowserEffect] = []
    """Those of the load, or those since the step before."""


class SealedFrames(Record):
    """The app's own frames that a snapshot cannot reach, because they are sandboxed."""

    contents: dict[str, str] = {}
    """By what a report calls the frame, its accessibility tree: roles, text, values and the addresses of links."""


class Headers(Record):
    values: dict[str, str] = {}
    """The response headers that change how browsers, caches and search engines treat the page."""


class Offset(Record):
    """How far the page or a panel is scrolled."""

    left: int = 0
    top: int = 0
    extent: tuple[int, int] | None = None
    """The width and height of its content."""


class Motion(Record):
    """What moves on a page, by element."""

    animations: dict[int, str] = {}
    """The course of each element's animations. It is empty where a script draws each frame."""
    canvases: dict[int, int] = {}
    """After a step, which has no screenshot, a checksum of each picture, and of each canvas that stands still."""
    offsets: dict[int, Offset] = {}
    """The page's, and that of each panel that is not at its start."""
    scrolls_itself: bool = False
    """Whether the page may have scrolled without us, in this load or since the step before."""


class PassingText(Record):
    lines: list[str] = []
    """The lines that came and went again while the page was scrolled, such as the far rows of a virtual list."""


class StateStyle(Record):
    """How an element looks in a state that no screenshot shows."""

    element: int
    state: str
    """Such as `on hover` or `::after on focus`."""
    values: dict[str, str]
    """The computed value of each property that the state changes."""
    by_script: bool
    """Whether one of its rules is in no file as the server sent it, so that a script may have made it."""


class StateStyles(Record):
    styles: list[StateStyle] | None = None
    """None after a step on a page whose rules all come from files."""


class Stored(Record):
    """Cookies, web storage, IndexedDB, Cache Storage and private files, without what `setup` put there."""

    values: dict[str, str] = {}
    """By a name such as `localStorage basket.items.0`. A JSON value is split into its fields."""


class Streams(Record):
    """The first messages of each WebSocket and event stream, by its address without the query."""

    sent: dict[str, list[str]] = {}
    received: dict[str, list[str]] = {}
