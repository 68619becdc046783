"""Finds the states of a backend in which two sides that agree prove little."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from urllib.parse import urlsplit

from behaviordiff.diff.noise.words import readable
from behaviordiff.diff.result import Result
from behaviordiff.model.finding import Remark
from behaviordiff.model.sample import Exchange, Sample, Snapshot
from behaviordiff.model.trace import Trace

MOST_NAMED = 3
DRIFT_SAMPLES = 4
"""Chance puts so many values in order, the same way on both sides, once in 288 times."""
RESET_ADVICE = "Set commands.reset to a command that puts the server's data back."
_TEXT = re.compile(r"<t(?: [^>]*)?>([^<]+)")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_TIME = re.compile(r"\d:\d\d|\d{9}")


def dead_api(base: Sequence[Sample], pr: Sequence[Sample]) -> list[Remark]:
    """The requests for data that fail in every capture of both sides."""
    failing = [_failing(sample) for sample in (*pr, *base)]
    if not (dead := [f"{name} ({why})" for name, why in failing[0].items() if all(name in one for one in failing)]):
        return []
    named = ", ".join(readable(one, 120) for one in dead[:MOST_NAMED])
    more = f" and {len(dead) - MOST_NAMED} more" * (len(dead) > MOST_NAMED)
    text = (
        f"Its data fails to load on both sides: {named}{more}. "
        "Start the backend for the run, or record it with the command behaviordiff record and set api.har."
    )
    return [Remark(category="network", text=text)]


def _failing(sample: Sample) -> dict[str, str]:
    """A refusal may be what a visitor who is signed out gets, so it counts only where no data came at all."""
    reads = [one for one in sample.requests if one.is_data and (one.method == "GET" or one.operation or _is_down(one))]
    answered = {urlsplit(one.url).netloc for one in reads if not one.failed and not one.blocked}
    failed = {one.endpoint: one for one in reads if one.failed or one.blocked}

    def counts(request: Exchange) -> bool:
        if request.blocked or 400 <= (request.status or 0) < 500:
            return not answered and (len(failed) > 1 or request.status not in (401, 403))
        return not (request.failure or "").startswith("no answer") or not answered

    return {
        name: "blocked by thirdParty" if one.blocked else str(one.failure or one.status)
        for name, one in sorted(failed.items())
        if counts(one)
    }


def _is_down(request: Exchange) -> bool:
    """For a POST, which may be a read. One that cannot reach another site is more often a count of visitors."""
    is_own = urlsplit(request.url).hostname in (None, "localhost", "127.0.0.1")
    return (request.status or 0) >= 500 or (is_own and not request.blocked and "CONNECTION" in (request.failure or ""))


def drift(base: Sequence[Trace], pr: Sequence[Trace]) -> Result:
    """Names a value that moves the same way with each run of a flow that writes."""
    writes = any(one.is_data and one.method != "GET" for step in pr[0].steps for one in step.requests)
    if not writes or min(len(base), len(pr)) < 2:
        return Result()
    ends = [[trace.steps[-1].snapshot for trace in side] for side in (base, pr)]
    old, new = (dict(_drifting([snapshot for snapshot in side if snapshot])) for side in ends)
    if not (name := next((name for name in new if name in old and old[name][0] == new[name][0]), None)):
        return Result()
    if min(len(base), len(pr)) < DRIFT_SAMPLES:
        return Result(samples_wanted=DRIFT_SAMPLES)
    values = ", ".join(f"{value:g}" for value in new[name][1][:DRIFT_SAMPLES])
    text = f"{name} drifts with every play ({values}), and so was not compared. {RESET_ADVICE}"
    return Result(doubts=[Remark(category="interaction", text=text)])


def _drifting(snapshots: list[Snapshot]) -> Iterator[tuple[str, tuple[bool, list[float]]]]:
    """Each such value's name, whether it rises, and what it was in each run."""
    figures = list(map(_figures, snapshots))
    for name in figures[0] if len(figures) > 1 else ():
        values = [one[name] for one in figures if name in one]
        ways = {(after > before) - (after < before) for before, after in pairwise(values)}
        if len(values) == len(figures) and ways in ({1}, {-1}):
            yield name, (1 in ways, values)


def _figures(snapshot: Snapshot) -> dict[str, float]:
    figures = {"The number of elements": float(snapshot.xml.count("<e "))}
    for text in (text for text in _TEXT.findall(snapshot.xml) if not _TIME.search(text)):
        for number in list(_NUMBER.finditer(text))[:5]:
            shape = f"{text[: number.start()]}…{text[number.end() :]}"
            figures.setdefault(f'The number in "{readable(_NUMBER.sub("…", shape), 60)}"', float(number[0]))
    return dict(reversed(figures.items()))
