"""What every kind of evidence has in common: it is read into the changed pieces that ran."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.project import Project
from behaviordiff.changes.syntax.tokens import Rule
from behaviordiff.model.coverage import LineRange

MAX_RANGES = 30
Evidence = TypeVar("Evidence")
RuleState = Literal["applied", "other-media", "other-condition", "other-state", "loaded"]
"""Best first: a rule applies; or would under its media query, under a condition such as `@container`, or once
something is hovered or opened; or is only there."""


@dataclass
class Seen:
    """What some evidence shows of the changed files. Add evidence up with `|=`."""

    ran: dict[ChangedFile, set[int]] = field(default_factory=lambda: defaultdict(set))
    """Places in each file's `wanted`."""
    nearness: dict[ChangedFile, float] = field(default_factory=dict)
    """For each file that was loaded, about how much of it was in use, from 0 to 1. It only steers the search."""
    around: dict[ChangedFile, float] = field(default_factory=dict)
    """The same for the files that import each, since a dialog is closed where the page around it runs."""
    rules: dict[Rule, RuleState] = field(default_factory=dict)

    def __ior__(self, other: "Seen") -> "Seen":
        for file, places in other.ran.items():
            self.ran[file] |= places
        for own, theirs in ((self.nearness, other.nearness), (self.around, other.around)):
            own |= {file: max(share, own.get(file, 0)) for file, share in theirs.items()}
        self.rules |= other.rules
        return self

    @property
    def lines(self) -> list[LineRange]:
        """The changed lines in which something ran, with neighbours joined."""
        ranges: list[LineRange] = []
        for file, places in self.ran.items():
            for line in sorted({file.line_of(place) for place in places if place < len(file.changed)}):
                joins = bool(ranges) and (ranges[-1].path, ranges[-1].last) == (file.path, line - 1)
                ranges.append(LineRange(path=file.path, first=ranges.pop().first if joins else line, last=line))
        return ranges[:MAX_RANGES]


@dataclass(frozen=True)
class PageEvidence:
    """What a page had at one moment."""

    url: str
    xml: str
    """The page's snapshot, so that only what is compared counts."""
    rules: Mapping[Rule, Mapping[str, RuleState]]
    """For each rule, its state by the address of each sheet that has one like it. An inline sheet's is empty."""
    requested: list[str]
    pictures_in_view: list[str]


class CoverageSource(ABC, Generic[Evidence]):
    """Turns one kind of evidence into the changed pieces that ran. In doubt, a piece did not run.

    To add one, subclass this in a file beside it, and add it to `Tracker.sources`. One that reads `PageEvidence` goes
    in `Tracker.page_sources`, and gets every page. Any other is called by whoever collects its evidence: the meter for
    the browser, a stack's `ServerLines` for a server.
    """

    def __init__(self, files: list[ChangedFile], project: Project) -> None:
        self.files, self.project = files, project

    @abstractmethod
    def read(self, evidence: Evidence) -> Seen: ...

    def explain(self, file: ChangedFile, left: list[int], total: Seen) -> Iterable[str]:
        """Says why the evidence fell short for the places that are `left`. Nothing if they were simply not reached."""
        return ()
