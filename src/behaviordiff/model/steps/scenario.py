"""Records of a page's controls, the actions on them, and the log of its exploration."""

from enum import IntEnum
from pathlib import Path
from typing import Literal

from behaviordiff.model.folder import RunFolder, file_name
from behaviordiff.model.record import Record
from behaviordiff.model.steps.trace import Trace

ActionKind = Literal[
    "click", "dblclick", "toggle", "hover", "focus", "type", "select", "enter", "escape", "back", "reload", "wait",
    "fault", "retries",
]  # fmt: skip
FaultKind = Literal["500", "empty", "slow", "dropped", "401"]
PICKED_TYPES = frozenset(("date", "time", "datetime-local", "month", "week", "range", "color"))
"""Inputs whose value is set as a whole, as their picker would set it."""

WAIT_MS = 3000
"""A `wait` lets the timers run that are due within this time."""
RETRIES_MS = 10_000
"""The step `retries` runs the timers that are due within this time at once, for as long as they lead to requests."""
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
    selector: str = ""
    shape: str = ""
    """Its tag and those above it, without positions, so that it is the same in every row of a list."""
    input_type: str = ""


class FieldRules(Record):
    """What a field holds and accepts."""

    value: str = ""
    hint: str = ""
    """Its name, id, `autocomplete` and `inputmode`."""
    min: str = ""
    max: str = ""
    step: str = ""
    min_length: int | None = None
    max_length: int | None = None
    options: list[str] = []
    """The labels of a drop-down's options."""
    form: int | None = None
    asks_for: list[str] = []
    """What a dialog with no other field quotes or stresses, as in: type "DELETE" to confirm."""
    takes_enter: bool = True
    """False where Enter makes a new line, or would press a button that is never used."""


class Control(Record):
    """An element that a user can act on, and the ways to do so."""

    target: Target
    uses: list[ActionKind] = []
    guesses: list[ActionKind] = []
    """What only an element above it listens for, and so may do nothing."""
    entry: FieldRules | None = None
    checked: bool | None = None
    href: str = ""
    leaves: bool = False
    """Whether it is a link to another page."""
    listeners: list[str] = []
    """The start of each listener's source. Like `owners`, it is listed only where changed lines are measured."""
    owners: list[str] = []
    """The start of the source of each React component around it, the nearest first."""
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
    asked: bool = False
    """Whether the last step opened a `confirm` or a `prompt`."""


class Fault(Record):
    """What is done to the answers of one endpoint, alike on both sides."""

    request: str
    """Such as `GET /api/plants`."""
    kind: FaultKind


class Action(Record):
    """One step of a scenario, such as a click on a control or a reload."""

    use: ActionKind
    target: Target | None = None
    value: str = ""
    then_enter: bool = False
    accepts: bool = False
    """Whether a dialog that it opens is accepted rather than dismissed."""
    tap: bool = False
    """Whether a finger does it in place of the mouse."""
    fault: Fault | None = None
    """For the step `fault`, which loads the page again with it. It lasts to the end of the scenario."""


Scenario = tuple[Action, ...]


class Effect(IntEnum):
    """How much an action did to the page."""

    NONE = 0
    UNSEEN = 1
    """A request or a console message, and no change to the page."""
    SEEN = 2


class StoredWitness(Record):
    """A shrunk scenario, and the runs that confirmed its divergence."""

    actions: Scenario
    key: str
    """That of the divergence at its last step."""
    base: list[Trace]
    pr: list[Trace]
    minimal: bool = True
    """False if the shrinking was cut short, or its result did not repeat."""
    follows: int | None = None
    """An earlier case whose divergence lies on the way to this one."""
    also_after: list[Action] = []
    """Other actions that showed the same divergence."""


class Extras(Record):
    """What is compared only where the changed lines call for it, since it costs time at every step."""

    styles: bool = False
    properties: list[str] = []
    """The CSS properties and pseudo-elements that changed rules name, to be read besides the usual ones."""
    hover: list[str] = []
    """Selectors of elements that a changed rule wants hovered."""
    focus: list[str] = []


class ExplorationLog(Record):
    """What exploring one page tried and found. Stored as exploration.json among the page's samples."""

    format_version: Literal[1] = 1
    viewport: str
    extras: Extras = Extras()
    scenarios: list[Scenario] = []
    states: int = 0
    controls: int = 0
    skipped: list[str] = []
    time_limit_hit: bool = False
    problem: str = ""
    """Why a page that both sides had shown could not be explored to the end."""
    dropped: list[str] = []
    """What could not be read after some step, and may have differed."""
    unstable: list[str] = []
    cases: list[StoredWitness] = []


def exploration_file(folder: RunFolder, page: str, name: str = "") -> Path:
    """Following the diff may explore a page several times, each under a name of its own."""
    return folder.root / "samples" / file_name(page) / f"exploration{name and '.'}{name}.json"
