"""Turns what the pull request's worker ran into feedback for the search, and into changed lines."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from behaviordiff.changes.coverage.tracker import Seen, Tracker
from behaviordiff.changes.coverage.v8 import ScriptCoverage, read_events
from behaviordiff.functions.worker import Json

Reach = dict[tuple[str, int], int]
"""For a file or one of its functions, a bit for each line, probe or character that ran."""


@dataclass(frozen=True)
class CallCoverage:
    tracker: Tracker
    root: Path
    in_scripts: Callable[[list[ScriptCoverage]], Seen]
    write_probes: Callable[[Path], None]
    """Files the breakpoints that a JavaScript worker sets as it loads the modules."""

    def seen_in(self, answer: Json) -> Seen:
        if "lines" in answer:
            return self.tracker.python.read(answer)
        events = read_events(answer["events"])
        scripts = [
            ScriptCoverage(path, str(self.root / path), [list(map(tuple, ranges)) for ranges in functions], events)
            for path, functions in answer["blocks"].items()
        ]
        return self.in_scripts(scripts)


def reach_of(answer: Json) -> Reach:
    reach = {(path, 0): sum(1 << line for line in lines) for path, lines in answer.get("lines", {}).items()}
    reach |= {(path, 1): sum(1 << probe for probe in probes) for path, probes in answer.get("probes", {}).items()}
    for path, functions in answer.get("blocks", {}).items():
        for ranges in functions:
            origin, bits = ranges[0][0], 0
            # Each range lies within an earlier one, and overrules it.
            for start, end, count in ranges if ranges[0][2] else ():
                span = ((1 << (end - start)) - 1) << (start - origin)
                bits = bits | span if count else bits & ~span
            reach[path, origin] = reach.get((path, origin), 0) | bits
    return reach


def goes_beyond(reach: Reach, known: Reach) -> bool:
    return any(bits & ~known.get(key, 0) for key, bits in reach.items())
