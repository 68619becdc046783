"""Finds the states of a backend in which two sides that agree prove little."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from urllib.parse import urlsplit

from behaviordiff.diff.noise.words import readable
from behaviordiff.diff.result import Result
from behaviordiff.model.findings.finding import Remark
from behaviordiff.model.sample import Exchange, Sample, Snapshot
from behaviordiff.model.steps.trace import Trace

MAX_NAMED = 3
DRIFT_SAMPLES = 4
"""Chance puts so many values in order, the same way on both sides, once in 288 times."""
RESET_ADVICE = "Set commands.reset to a command that puts the server's data back."
_NO_SERVER = re.compile(r"CONNECTION|EMPTY_RESPONSE")
_TEXT = re.compile(r"<t(?: [^>]*)?>([^<]+)")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_TIME = re.compile(r"\d:\d\d|\d{9}")


def find_dead_api(base: Sequence[Sample], pr: Sequence[Sample]) -> Result:
    """Reports the requests for data that fail in every capture of both sides.

    Without the app's own data, its page was not compared. Another host's may only feed a widget, and is a doubt.
    """
    dead = _failing_in_all([_failing(sample.requests) for sample in (*pr, *base)])
    own = [request for request in dead if is_own(request)]
    others = [request for request in dead if not is_own(request)]
    # One address that the server refuses, beside others that it answers, is a fault of the app and no dead API.
    answers = [request for request in pr[0].requests if request.is_data and is_own(request) and _is_answered(request)]
    if not any(map(_names_a_file, own)):
        # A file of translations is served whether or not the API behind a proxy is there.
        answers = [request for request in answers if not _names_a_file(request)]
    if answers and not any(map(is_unreachable, own)):
        return Result(doubts=_describe_dead(dead))
    return Result(not_compared=_describe_dead(own), doubts=_describe_dead(others))


def find_dead_api_in_flow(base: Sequence[Trace], pr: Sequence[Trace]) -> Result:
    """Reports the app's own API if no play reaches it. An error may be what a flow asks for, so that does not count."""
    plays = []
    for trace in (*pr, *base):
        requests = [request for step in trace.steps[1:] for request in step.requests if request.is_data]
        answered = {request.endpoint for request in requests if _is_answered(request)}
        dead = (request for request in requests if is_own(request) and is_unreachable(request))
        plays.append({request.endpoint: request for request in dead if request.endpoint not in answered})
    return Result(not_compared=_describe_dead(_failing_in_all(plays)))


def is_unreachable(request: Exchange) -> bool:
    """Tells whether nothing listens at the address, or a proxy says so."""
    return not request.blocked and (request.status in (502, 504) or bool(_NO_SERVER.search(request.failure or "")))


def _failing_in_all(failing: list[dict[str, Exchange]]) -> list[Exchange]:
    return [request for name, request in sorted(failing[0].items()) if all(name in one for one in failing)]


def _describe_dead(dead: list[Exchange]) -> list[Remark]:
    """Returns one remark that names the failing requests, or none if there are none."""
    if not dead:
        return []
    names = [
        readable(f"{one.endpoint} ({'blocked by thirdParty' if one.blocked else one.failure or one.status})", 120)
        for one in dead[:MAX_NAMED]
    ]
    more = f" and {len(dead) - MAX_NAMED} more" if len(dead) > MAX_NAMED else ""
    text = (
        f"Its data fails to load on both sides: {', '.join(names)}{more}. "
        "Start the backend for the run, or record it with the command behaviordiff record and set api.har."
    )
    return [Remark(category="network", text=text)]


def _failing(requests: list[Exchange]) -> dict[str, Exchange]:
    """Returns the failed reads by endpoint. A 4xx counts only if no data came, as signed-out visitors get those."""
    reads = [one for one in requests if one.is_data and (one.method == "GET" or one.operation or _is_down(one))]
    answered = any(map(_is_answered, reads))
    failed = {one.endpoint: one for one in reads if one.failed or one.blocked}

    def counts(request: Exchange) -> bool:
        if request.blocked or 400 <= (request.status or 0) < 500:
            return not answered and (len(failed) > 1 or request.status not in (401, 403))
        return not (request.failure or "").startswith("no answer") or not answered

    return {name: request for name, request in failed.items() if counts(request)}


def _is_down(request: Exchange) -> bool:
    """Tells whether a POST, which may be a read, found its server down. Failing analytics hosts do not count."""
    return (request.status or 0) >= 500 or (is_own(request) and is_unreachable(request))


def is_own(request: Exchange) -> bool:
    """Tells whether the request goes to the app's origin, or to another port of this machine."""
    return not request.blocked and urlsplit(request.url).hostname in (None, "localhost", "127.0.0.1", "::1")


def _names_a_file(request: Exchange) -> bool:
    return urlsplit(request.url).path.endswith((".json", ".svg", ".wasm", ".txt", ".html"))


def _is_answered(request: Exchange) -> bool:
    return request.status is not None and not request.failed


def find_drift(base: Sequence[Trace], pr: Sequence[Trace]) -> Result:
    """Reports a number that keeps rising or falling as a flow that writes is played again."""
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
    """Yields each number that only rises or only falls: its name, whether it rises, and its value in each play."""
    figures = list(map(_numbers_in, snapshots))
    for name in figures[0] if len(figures) > 1 else ():
        values = [one[name] for one in figures if name in one]
        ways = {(after > before) - (after < before) for before, after in pairwise(values)}
        if len(values) == len(figures) and ways in ({1}, {-1}):
            yield name, (1 in ways, values)


def _numbers_in(snapshot: Snapshot) -> dict[str, float]:
    """Returns the numbers that a page shows, each under a name that is made of the text around it."""
    figures = {"The number of elements": float(snapshot.xml.count("<e "))}
    for text in (text for text in _TEXT.findall(snapshot.xml) if not _TIME.search(text)):
        for number in list(_NUMBER.finditer(text))[:5]:
            shape = f"{text[: number.start()]}…{text[number.end() :]}"
            figures.setdefault(f'The number in "{readable(_NUMBER.sub("…", shape), 60)}"', float(number[0]))
    return dict(reversed(figures.items()))
