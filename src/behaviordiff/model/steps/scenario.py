"""Records of a page's controls, and of what a scenario does to the page."""

from base64 import b64decode
from enum import IntEnum
from typing import Literal

from pydantic import Field

from behaviordiff.model.icons import Clue
from behaviordiff.model.record import Record

FaultKind = Literal["500", "empty", "slow", "dropped", "401"]
PROMPT_ANSWER = "Apple"


class Target(Record):
    """What a control is found again by."""

    role: str
    """Empty for an element that has none."""
    name: str = ""
    nth: int = 0
    """Its place among the controls of that role and name."""
    alike: int = 1
    """How many of those there are."""
    row: str = ""
    """The text around it, where the name does not single it out."""
    icon: str | None = None
    """For a control that shows only an icon, the icon's name, which may be empty."""
    beside: str = ""
    """For such a control with no `row`, the nearest text."""
    selector: str = ""
    shape: str = ""
    """Its tag and those above it, without positions, so that it is the same in every row of a list."""
    input_type: str = ""
    """The `type` of an input or a button, or `editor` for a code editor that keeps its text field out of reach."""
    frames: tuple[str, ...] = ()
    """The selectors of the frames that it lies in, the outermost first."""
    in_popup: bool = False


class File(Record):
    """A file to upload."""

    name: str
    content: str = ""
    is_base64: bool = False

    @property
    def data(self) -> bytes:
        return b64decode(self.content) if self.is_base64 else self.content.encode(errors="replace")


class FieldRules(Record):
    """What a field holds and accepts."""

    value: str = ""
    may_copy_value: bool = False
    """Whether the value is short and holds no secret, so that a witness may type it."""
    hint: str = ""
    """Its name, id, `autocomplete` and `inputmode`."""
    min: str = ""
    max: str = ""
    step: str = ""
    min_length: int | None = None
    max_length: int | None = None
    options: list[str] = []
    """The labels of a drop-down's options."""
    asks_for: list[str] = []
    """What a dialog with no other field quotes or stresses, as in: type "DELETE" to confirm."""
    pattern: str = ""
    examples: list[str] = []
    """Values that the page shows for it: its placeholder, its suggestions, and for a search a word from the results."""
    hears_leaving: bool = False
    """Whether the page listens for the focus leaving it."""
    is_one_of_several: bool = False
    """Whether its form has other fields, and a button that sends them."""
    takes_enter: bool = True
    """False where Enter makes a new line, or would press a button that is never used."""


class Control(Record):
    """An element that a user can act on, and the ways to do so."""

    target: Target
    uses: list[str] = []
    """The tags of the actions that it takes."""
    guesses: list[str] = []
    """The tags of those that only an element above it listens for, and that may therefore do nothing."""
    entry: FieldRules | None = None
    checked: bool | None = None
    href: str = ""
    icon_clues: list[Clue] | None = None
    """What the page says of its icon, until `target.icon` has been worked out from that."""
    icon: str = ""
    """For a control with no name, a checksum of its icon, which is all that tells it from those beside it."""
    query: str = ""
    """That of a link. It is kept apart from `href`, since it may hold a token that differs between the sides."""
    leaves: bool = False
    """Whether it is a link to another page."""
    form: int | None = None
    is_required: bool = False
    """Whether it is a box that has to be ticked before its form is sent, and is not."""
    accept: str = ""
    """The types of file that it takes."""
    takes_drop: bool = False
    key_hints: list[str] = []
    """The source of its key listeners, and the keys that its role calls for."""
    listeners: list[str] = []
    """The start of each listener's source. Like `owners`, it is listed only where changed lines are measured."""
    owners: list[str] = []
    """The start of the source of each React or Vue component around it, the nearest first."""
    is_new: bool = False
    """Whether the pull request adds it."""
    pull: float | None = None
    """How near it is to the changed lines, up to 1. Below 0 it leads away. None if no lines are aimed at."""
    point: tuple[float, float] | None = None
    """Where a click reaches it. None if it has to be scrolled to."""


class PageControls(Record):
    """What can be done on a page as it stands."""

    path: str = "/"
    outline: str = ""
    """A digest of the sorts of element that show. Text has no part in it, since text may be noise."""
    controls: list[Control] = []
    can_go_back: bool = False
    skipped: list[tuple[str, str]] = []
    """Each a reason and a control's name."""
    reach: dict[str, bool] = {}
    """See `Step.reach`."""
    delays: list[float] = []
    """In ms, of the timers that the last step started and that were too long to wait for."""
    long_delays: list[float] = []
    """In ms, of all the timers that are too long to wait for, whatever started them."""
    hears: list[str] = []
    """Those of `keydown`, `scroll` and `resize` that the page as a whole listens for."""
    key_hints: list[str] = []
    """The source of the page's key listeners, and the shortcuts that it shows."""
    digest: str = ""
    """A checksum of the text and the fields' values."""
    is_popup: bool = False
    asked: str = ""
    """`confirm` or `prompt`, if the last step opened one."""
    file_picker: str | None = None
    """If the last step opened a file picker, the types of file that it takes."""
    downloads: list[File] = []
    """The text files that the last step downloaded."""


class Fault(Record):
    """What is done to the answers of one endpoint, alike on both sides."""

    request: str
    """Such as `GET /api/plants`."""
    kind: FaultKind


class Effect(IntEnum):
    """How much an action did to the page."""

    NONE = 0
    UNSEEN = 1
    """A request or a console message, and no change to the page."""
    SEEN = 2


class Extras(Record):
    """What is compared only where the changed lines call for it, since it costs time at every step."""

    styles: bool = False
    properties: list[str] = []
    """The CSS properties and pseudo-elements that changed rules name, to be read besides the usual ones."""
    hover: list[str] = []
    """Selectors of elements that a changed rule wants hovered."""
    focus: list[str] = []
    sought: list[str] = Field([], exclude=True)
    """Selectors of the elements that the changes seem to be about. They only order the search, and are not stored."""
    sought_texts: list[str] = Field([], exclude=True)
