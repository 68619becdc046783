"""What a report knows of its review: who accepted what, what an earlier run found, and which rules were kept."""

from behaviordiff.model.record import Record


class Accepted(Record):
    """Who said that a difference is meant."""

    by: str
    """The person's login."""
    commit: str
    """The head of the pull request at the time."""


class Acceptance(Accepted):
    """What one command accepted."""

    marks: dict[str, float] = {}
    """A hash of each finding's id and evidence. A measured figure is never the same twice, so its size is the value."""


class SeenFinding(Record):
    """As much of a finding as a later run needs."""

    id: str
    fingerprint: str = ""
    page: str = ""
    timed: bool = False
    """Whether it takes the timing of pages to find it."""
    title: str = ""
    """Only the finding that heads an entry has one."""


class SeenRun(Record):
    """What an earlier run found."""

    commit: str | None = None
    findings: list[SeenFinding] = []


class Since(Record):
    """How the findings differ from an earlier run's."""

    commit: str | None = None
    """The earlier run's. Null if its pr side was a folder or a URL."""
    new: list[str] = []
    """Ids of the findings that it lacked, or had with other evidence."""
    gone: list[str] = []
    """Ids of its findings that were looked for and no longer show."""
    gone_entries: list[SeenFinding] = []
    """Those of them that headed an entry."""


class KeptRule(Record):
    """An edit by which the pull request's config sees less than the base's, and which the run did without."""

    key: str
    """Such as `ignore.selectors`."""
    values: list[str] = []
    """What was added, the name of what was dropped, or what the pull request has for the key."""
    edit: str
    """In words, such as `adds .price to ignore.selectors`."""

    @property
    def selector(self) -> str | None:
        """The CSS selector that the edit brings, on one line."""
        return " ".join(self.values[0].split()) if self.key in ("mask", "ignore.selectors", "selector") else None
