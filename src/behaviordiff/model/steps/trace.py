"""What one side did, action by action."""

from typing import Any, Literal

from pydantic import model_validator

from behaviordiff.model.coverage import LineRange
from behaviordiff.model.findings.finding import Remark, Source
from behaviordiff.model.record import Record, Side
from behaviordiff.model.sample import Exchange, Message, Snapshot, Violation
from behaviordiff.model.steps.scenario import Target

TraceEnding = Literal["done", "failed", "hung", "crashed", "unloaded"]


class BrokenText(Record):
    element: int
    """The position of the element that shows it, among the snapshot's elements."""
    text: str
    value: str
    """The part of the text that is broken, such as `undefined`."""


class Step(Record):
    """An action, and what it led to."""

    action: str
    """What was done, in words."""
    source: Source | None = None
    """Where a script takes it."""
    url: str = ""
    snapshot: Snapshot | None = None
    """Without styles and boxes. None if the page could not be read."""
    behind: Snapshot | None = None
    """If the action opened a popup, which `snapshot` then shows, the tab that the action was for."""
    messages: list[Message] = []
    """Since the step before, as are `requests` and `emitted`."""
    requests: list[Exchange] = []
    emitted: list[str] = []
    """The script's own values, as JSON."""
    records: dict[str, dict[str, Any]] = {}
    """By signal, what its collector returned."""
    ran: list[LineRange] = []
    """The changed lines that ran since the step before. Only the pull request's first trace has them."""
    faulted: bool = False
    """Whether a fault was in force."""
    reach: dict[str, bool] = {}
    """In exploration, whether the mouse gets to each control in view, such as `button "Pay" at 8,40,60,21`."""
    taken_by: Side | None = None
    """The side that took this step alone, since the other lacks its control or its page. Both sides' steps have it."""
    control: Target | None = None
    """The control of a step that one side took alone."""
    violations: list[Violation] = []
    """axe's violations in what this step made appear, where that is new in the pull request."""
    broken_texts: list[BrokenText] = []
    """Likewise the texts in which code has written a value such as `NaN`."""

    @model_validator(mode="before")
    @classmethod
    def _read_older_records(cls, given: Any) -> Any:
        """Moves the storage and the streams, which earlier releases kept in fields of their own, into `records`."""
        if not isinstance(given, dict):
            return given
        older = {
            name: given[field] for field, name in (("stored", "storage"), ("streams", "streams")) if field in given
        }
        return given | {"records": older | given.get("records", {})} if older else given


class Flow(Record):
    """Says that a page has a flow, whether or not its traces are there."""

    name: str
    kept_despite: str | None = None
    """If this is the version on the base, the edit by which the pull request would not have run it."""


class SuiteTest(Record):
    """One test of the team's own suite, in one of its projects. Stored as test.json beside its runs."""

    format_version: Literal[1] = 1
    file: str
    """Relative to the config."""
    line: int = 0
    title: str
    project: str
    edited: bool = False
    """Whether the pull request added or changed it."""
    kept_despite: str | None = None
    """If this is the version on the base, the edit by which the pull request would not have run it."""

    @property
    def owner(self) -> str:
        """The name that its runs are stored under, in place of a page's."""
        return f"test {self.project} {self.file} {self.title}"


class Trace(Record):
    """The steps of one flow or scenario on one side, and how it ended."""

    format_version: Literal[1] = 1
    steps: list[Step] = []
    """The first is the state after load, so a step's number is its index. Empty if the ending is `unloaded`."""
    ending: TraceEnding = "done"
    """If it is not `done`, the last step went wrong: its action, or a check that followed it."""
    problem: str = ""
    """In words, why the ending is not `done`."""
    problem_source: Source | None = None
    notes: list[Remark] = []
    dropped: list[Remark] = []
    """What could not be read after some step, and may have differed."""
    video: str | None = None
    """Its path in the run folder."""
    step_seconds: list[float] = []
    """When each action begins in the video."""
    step_points: list[tuple[float, float] | None] = []
    """Where each explored action's control is in the video."""
