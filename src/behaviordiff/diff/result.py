"""The result that a differ returns, and the limits that all differs share."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from behaviordiff.model.findings.evidence import Omitted
from behaviordiff.model.findings.finding import Finding, Remark
from behaviordiff.model.signals import Category

MAX_FINDINGS = 40
"""For one category on one page. The rest are counted in one more finding."""
RACE_SAMPLES = 8
"""Samples a side for a difference that may be a race. Two coins then differ throughout once in 32,768 times."""
NOISY_SAMPLES = 5
"""Samples a side for a difference beside something unstable, as it may be more of the same."""


@dataclass
class Result:
    """A differ's findings, with what it set aside and what it could not compare."""

    findings: list[Finding] = field(default_factory=list)
    unstable: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    not_compared: list[Remark] = field(default_factory=list)
    samples_wanted: int = 0
    """How many samples a side it takes to be sure, where the usual number may be too few."""
    doubts: list[Remark] = field(default_factory=list)
    signals: set[str] = field(default_factory=set)
    """The names of the signals that the findings come from."""

    def __iadd__(self, other: "Result") -> "Result":
        self.findings += other.findings
        self.unstable += other.unstable
        self.notes += other.notes
        self.not_compared += other.not_compared
        self.doubts += other.doubts
        self.signals |= other.signals
        self.samples_wanted = max(self.samples_wanted, other.samples_wanted)
        return self

    @property
    def loads(self) -> bool:
        """False for a page that neither side shows."""
        return all(remark.category != "page" for remark in self.not_compared)

    def set_aside(self, category: Category, texts: list[str]) -> None:
        distinct = list(dict.fromkeys(texts))
        more = [f"{len(distinct) - 20} more"] if len(distinct) > 20 else []
        self.unstable += [Remark(category=category, text=text) for text in distinct[:20] + more]


Results = dict[tuple[str, str], Result]
"""By page and viewport, what the stored samples show."""


def and_more(category: Category, left_out: int, noun: str, contents: Iterable[str] = ()) -> list[Finding]:
    seen = Omitted(count=left_out, noun=noun)
    more = Finding(category=category, kind="change", rule="more", evidence=seen, key="more", count=left_out)
    return [more.model_copy(update={"fingerprint": repr(sorted(contents))})] if left_out > 0 else []


def capped(findings: list[Finding], noun: str) -> list[Finding]:
    """Keeps the worst findings and counts the rest, so that a flood of changes cannot push a regression out."""
    ordered = sorted(findings, key=lambda finding: finding.kind != "regression")
    if len(ordered) <= MAX_FINDINGS:
        return ordered
    rest = ordered[MAX_FINDINGS:]
    (more,) = and_more(ordered[0].category, len(rest), noun, (one.key for one in rest))
    return [*ordered[:MAX_FINDINGS], more.model_copy(update={"kind": rest[0].kind})]
