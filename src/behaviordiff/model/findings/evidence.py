"""What a finding saw, as fields. Its title is worded from these, and code reads these instead of the title.

Values are cut and rounded to what a reader is shown, so two findings with equal evidence say the same thing.
The longer values and the exact figures are in the finding's `before`, `after` and `metric`.
"""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from behaviordiff.model.record import Record


class Place(Record):
    """Where an element is, for one whose own name does not tell. A part that does not apply is empty."""

    name: str = ""
    """The title of the row or card that the element itself is."""
    term: str = ""
    """What it gives the value of, as in a definition list."""
    row: str = ""
    column: str = ""
    item: str = ""
    """The title of its list item or card."""
    heading: str = ""


class ValueChange(Record):
    """A value that changed, was added or was removed. It suits any signal."""

    type: Literal["value"] = "value"
    subject: str
    """What has the value, such as `button "Buy"` or `Cookie`."""
    property: str = ""
    before: str | None = None
    """Absent if it was added. Empty for something that is there but has no value to show."""
    after: str | None = None
    """Absent if it was removed."""
    quoted: bool = False
    """Whether the values are free text, which is shown in quotes."""
    place: Place | None = None


ElementEvent = Literal[
    "added", "removed", "moved", "wrapped", "unwrapped", "shown", "shown-late", "hidden-late",
    "covered", "covered-by", "unclickable", "offscreen", "clipped", "overflows", "shifted", "locked",
    "broken-text", "repainted", "repainted-out-of-view", "text-redrawn",
    "traps-focus", "unreachable", "invisible-on-focus", "no-focus-indicator", "earlier-in-tab-order",
]  # fmt: skip


class ElementChange(Record):
    """Something that happened to one element, or alike to several."""

    type: Literal["element"] = "element"
    subject: str
    """The element's role and name, or a count such as `11 checkboxes`."""
    change: ElementEvent
    reverse: bool = False
    """True if it holds on the base, and no longer on the pull request."""
    several: bool = False
    first: str = ""
    """The first of several."""
    other: str = ""
    """The element that covers it, that it wraps or that it now precedes, or its broken text."""
    distance: str = ""
    """How far it overflows or has shifted."""
    place: Place | None = None


class StyleValue(Record):
    """One CSS property's computed value on each side."""

    name: str
    before: str
    after: str


class Restyling(Record):
    """The CSS properties that changed on one element, or alike on several."""

    type: Literal["style"] = "style"
    subject: str
    properties: tuple[StyleValue, ...]
    more: int = 0
    """How many other properties changed."""
    now: Literal["shown", "hidden"] | None = None
    out_of_view: bool = False
    on_scroll: bool = False
    """Whether it shows only once the page is scrolled."""
    place: Place | None = None


class InertClasses(Record):
    """Class changes that have no effect on style. Only reports of earlier releases have these."""

    type: Literal["classes"] = "classes"
    subject: str
    count: int
    """How many distinct changes there are."""
    only: ValueChange | None = None
    """The change, if there is just one."""


class ConsoleChange(Record):
    """A console message, exception or dialog that only one side has."""

    type: Literal["console"] = "console"
    level: str
    """`exception`, `error`, `warning`, `log` or `dialog`."""
    text: str
    new: bool = True
    intermittent: bool = False


RequestEvent = Literal["failed", "fixed", "added", "removed", "count", "polled", "unpolled", "eager", "lazy", "fields"]


class RequestChange(Record):
    """A change in whether, when or with what an endpoint is requested, or in whether it fails."""

    type: Literal["request"] = "request"
    endpoint: str
    change: RequestEvent
    before: str | None = None
    """The status or failure on the base. Absent if the base does not request it, or if it is beside the point."""
    after: str | None = None
    base_count: int = 0
    pr_count: int = 0
    part: str = ""
    """`query` or `body`, where fields differ."""
    fields: str = ""
    blocked: bool = False
    intermittent: bool = False


class MetricChange(Record):
    """A timing, a count or a size that passed its threshold. Each figure has its unit."""

    type: Literal["metric"] = "metric"
    name: str
    delta: str
    threshold: str
    share: str = ""
    """The delta as a percentage of the base's figure."""
    main_file: str = ""
    """The file that makes up most of the delta."""


class ViolationChange(Record):
    """An axe rule that some elements break on one side only."""

    type: Literal["violation"] = "violation"
    subject: str
    rule: str
    impact: str
    help: str
    new: bool = True
    place: Place | None = None


PageEvent = Literal["new", "new-and-broken", "gone", "broken", "intermittent", "fixed", "redirect"]


class PageLink(Record):
    """A link on one of the pull request's pages."""

    page: str
    """The name of the page that has it."""
    text: str = ""


class PageChange(Record):
    """A page that fails, is new, is gone or leads elsewhere."""

    type: Literal["page"] = "page"
    change: PageEvent
    problem: str = ""
    """What the side that does not show it does instead, such as `answers 404`."""
    before: str | None = None
    """Where the base redirects to."""
    after: str | None = None
    url: str = ""
    """That of a page that is gone."""
    links: tuple[PageLink, ...] = ()
    """For a page that is gone, the first link to it on each page that still has one."""


class StepChange(Record):
    """A difference in where a step leads: its URL, focus or emitted value, the next step, or a failure."""

    type: Literal["step"] = "step"
    change: Literal["url", "focus", "emitted", "next-step", "broken", "mended"]
    before: str | None = None
    after: str | None = None
    fields: str = ""
    """The fields that differ in an emitted object."""
    intermittent: bool = False
    explored: bool = False
    """For a failure, whether exploration met it, and not a flow."""


class CallChange(Record):
    """What a call of an export gives on each side, such as `returns 4`."""

    type: Literal["call"] = "call"
    call: str
    before: str
    after: str


class Omitted(Record):
    """Changes that are counted and not listed."""

    type: Literal["omitted"] = "omitted"
    count: int
    noun: str


ElementObservation = ValueChange | ElementChange | Restyling | ViolationChange
Observation = (
    ValueChange
    | ElementChange
    | Restyling
    | InertClasses
    | ConsoleChange
    | RequestChange
    | MetricChange
    | ViolationChange
    | PageChange
    | StepChange
    | CallChange
    | Omitted
)


class AfterAction(Record):
    """What exploration saw after the last action of a witness."""

    type: Literal["action"] = "action"
    action: str
    waited: bool = False
    seen: Annotated[Observation, Field(discriminator="type")]


Evidence = Annotated[Observation | AfterAction, Field(discriminator="type")]


def place_in(evidence: Evidence | None) -> Place | None:
    seen = evidence.seen if isinstance(evidence, AfterAction) else evidence
    return seen.place if isinstance(seen, ElementObservation) else None


def at_place(evidence: Evidence, place: Place | None) -> Evidence:
    """The same evidence with another place, if it is of a sort that has one."""
    if isinstance(evidence, AfterAction):
        return evidence.model_copy(update={"seen": at_place(evidence.seen, place)})
    return evidence.model_copy(update={"place": place}) if isinstance(evidence, ElementObservation) else evidence


def shared_place(places: list[Place | None]) -> Place | None:
    """The parts that all have in common, such as the column of cells in several rows."""
    parts = {name: {getattr(place, name, "") for place in places} for name in Place.model_fields}
    shared = {name: values.pop() for name, values in parts.items() if len(values) == 1}
    return Place(**shared) if any(shared.values()) else None


def mentions(evidence: Evidence, text: str) -> bool:
    """Whether one of the evidence's values holds the text."""
    return any(text in value for value in _texts(evidence))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple):
        yield from (text for item in value for text in _texts(item))
    elif isinstance(value, Record):
        yield from _texts(tuple(field for name, field in value if name not in ("type", "change")))
