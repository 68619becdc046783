"""One look at one page on one side."""

from typing import Any, Literal

from pydantic import Field

from behaviordiff.model.coverage import LineRange
from behaviordiff.model.findings.finding import Remark, Source
from behaviordiff.model.observations import StateStyle
from behaviordiff.model.record import Record

LoadOutcome = Literal["ok", "failed", "blank", "hung", "crashed"]
MISSING = (404, 410)
"""The statuses of a page that is not there."""
Level = Literal["exception", "error", "warning", "log"]


class Message(Record):
    level: Level
    text: str
    source: Source | None = None
    script: str | None = None
    """The URL of the script that it came from."""
    after_failed: str | None = None
    """The URL of a request that had just failed."""


def endpoint_name(method: str, url: str, operation: str | None) -> str:
    """Such as `POST /graphql (Offers)`."""
    return f"{method} {url.partition('?')[0].partition('#')[0]}" + (f" ({operation})" if operation else "")


class Exchange(Record):
    """A request and its answer. URLs on the app's own origin are paths."""

    method: str = "GET"
    url: str
    type: str = "fetch"
    """Playwright's resource type, or `prefetch`."""
    status: int | None = None
    failure: str | None = None
    blocked: bool = False
    """Not sent, because of `thirdParty: block`."""
    held: bool = False
    """Not sent, because it may write. It has no status and no failure."""
    excused: bool = False
    """Whether its failure is no fault of what the pull request adds, such as a form that refuses bad input."""
    from_worker: bool = False
    """Answered by a service worker."""
    at_load: bool = True
    """False if it took scrolling or an action to make it."""
    polled: bool = False
    """One of a run of requests that has no end, so that their number means nothing."""
    operation: str | None = None
    """The GraphQL operation."""
    body: str | None = None
    credentials: list[str] | None = None
    """The names of the credentials among its headers, never their values. None where they are not known."""
    bytes: int = 0
    """The size of the answer's body as it was sent."""
    raw_bytes: int = 0
    """For a script, its size once decoded."""
    gzip_bytes: int = 0
    start_ms: float = 0
    duration_ms: float = 0

    @property
    def endpoint(self) -> str:
        return endpoint_name(self.method, self.url, self.operation)

    @property
    def is_data(self) -> bool:
        return self.type in ("fetch", "xhr")

    @property
    def failed(self) -> bool:
        return not self.blocked and not self.excused and (self.failure is not None or (self.status or 0) >= 400)


class Violation(Record):
    rule: str
    impact: str
    help: str
    element: int
    """The element's position among the snapshot's elements."""


class TabStop(Record):
    """A control that Tab reached."""

    element: int
    visible: bool
    indicated: bool
    """Whether it looks different with focus than without."""


class KeyboardWalk(Record):
    stops: list[TabStop]
    end: Literal["left", "trapped", "cut"]


class Snapshot(Record):
    """The DOM, as the XML that docs/architecture.md describes."""

    xml: str
    properties: list[str] = []
    styles: list[str] = []
    """The distinct computed styles, each as one line a property."""
    classes: dict[str, tuple[int, int]] | None = None
    """For each class that a rule names, checksums of all that is declared for it, and of what does not apply now."""
    viewport_width: int = 0
    scroll_width: int = 0
    """How far the user can scroll sideways."""
    focus: int | None = None


class Sample(Record):
    format_version: Literal[1] = 1
    outcome: LoadOutcome = "ok"
    problem: str = ""
    """In words, why the outcome is not `ok`."""
    status: int | None = None
    unknown_route: bool = False
    """Whether a single-page app shows what it shows for any address that it does not know."""
    asked: str = "/"
    url: str = "/"
    """Where the browser ended up."""
    password_form: bool = False
    characters: int = 0
    """How much text shows, counted up to about a thousand."""
    broken_by_script: bool = Field(default=False, alias="stunted")
    """Whether a script failed, and next to nothing shows or the app's mount point is empty."""
    play_failure: str = ""
    """For a story, in words that follow "it", why its play function did not pass."""
    snapshot: Snapshot | None = None
    screenshot: str | None = None
    """The PNG's path in the run folder."""
    screenshot_digest: str | None = None
    messages: list[Message] = []
    requests: list[Exchange] = []
    violations: list[Violation] | None = None
    """None if axe did not run."""
    undecided: list[Violation] = []
    """Where axe could not tell whether a rule is met."""
    walk: KeyboardWalk | None = None
    late_text: list[str] = []
    """The lines that long timers add to the page, each after `+`, and take from it, each after `-`."""
    late_styles: list[StateStyle] = []
    """What else long timers change on each element."""
    ran: list[LineRange] = []
    """The changed lines that ran. Only the pull request's first sample has them."""
    records: dict[str, dict[str, Any]] = {}
    """By signal, what its collector returned, where the signal has a record of its own."""
    notes: list[Remark] = []
    dropped: list[Remark] = []
    """What a limit left out, which may have differed."""
    hidden: dict[str, int] = {}
    identical: bool = False
    """True for a load of the pull request's page that stands for both sides, as the base serves the very same."""

    def with_record(self, signal: str, record: Record) -> "Sample":
        """Adds what a collector returned. Of a partial sample, lists are appended and other fields are taken over."""
        if not isinstance(record, Sample):
            return self.model_copy(update={"records": self.records | {signal: record.model_dump(mode="json")}})
        pairs = ((name, getattr(self, name), getattr(record, name)) for name in record.model_fields_set)
        return self.model_copy(update={name: own + new if isinstance(own, list) else new for name, own, new in pairs})

    @property
    def failed_requests(self) -> int:
        return sum(request.failed for request in self.requests)


class Work(Record):
    """What a load asked of the network and of the main thread. Unlike its times, it hardly grows on a busy machine."""

    requests: int
    bytes: int
    busy_ms: float
    """CPU time in scripts, styles and layouts."""


class Load(Record):
    """One timed load. Times are milliseconds from the start of the navigation."""

    fcp: float | None = None
    lcp: float | None = None
    cls: float = 0
    tbt: float = 0
    tti: float | None = None
    dom_content_loaded: float | None = None
    script_time: float = 0
    navigation: dict[str, float] = {}
    lcp_element: str | None = None
    shifted_element: str | None = None
    paths: dict[str, list[tuple[str, int]]] = {}
    """By metric, the way from the root to that element: each tag, with its place among the like siblings."""
    work: Work | None = None
    paint_only: bool = False
    """Whether it was ended at the first paint, and so has only `fcp`."""


class Timings(Record):
    """One side's timed loads. The nth load of each side makes a pair."""

    format_version: Literal[1] = 1
    loads: list[Load] = []
    calls: int | None = None
    """Function calls in one load, counted only where script work is in question."""
    problem: str = ""
