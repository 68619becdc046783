"""What moves on a page, which a still picture cannot show."""

from behaviordiff.model.record import Record


class Offset(Record):
    """How far the page or a panel is scrolled."""

    left: int = 0
    top: int = 0
    extent: tuple[int, int] | None = None
    """The width and height of its content."""


class Motion(Record):
    """Elements go by their positions among the snapshot's elements."""

    animations: dict[int, str] = {}
    """The course of each element's animations. It is empty where a script draws each frame."""
    canvases: dict[int, int] = {}
    """After a step, which has no screenshot, a checksum of each canvas that stands still."""
    offsets: dict[int, Offset] = {}
    """The page's, and that of each panel that is not at its start."""
    scrolls_itself: bool = False
    """Whether the page may have scrolled without us, in this load or since the step before."""
