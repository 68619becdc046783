"""The records in which V8's coverage is handed over, from a page or from Node."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Range = tuple[int, int, int]
"""Start, end and count. Offsets count UTF-16 units from the start of the script."""


@dataclass(frozen=True)
class StackFrame:
    script: str
    """The script's id."""
    source: str
    """The script's text. Empty if it could not be read."""
    line: int
    column: int
    """Both count from 0, at the start of the script."""


@dataclass(frozen=True)
class Throw:
    """An exception, with the stack at the time. The frame that threw comes first."""

    frames: tuple[StackFrame, ...]
    rejects: bool = False
    """Whether it rejects a promise. V8 then says the same of a throw as of a call to `reject`."""


@dataclass(frozen=True)
class Events:
    """What the debugger saw while the blocks were counted."""

    throws: list[Throw] = field(default_factory=list)
    too_many_throws: bool = False
    """Whether it stopped looking, so that the counts cannot be corrected."""
    hits: frozenset[str] = frozenset()
    """The ids of the probes that were hit."""


@dataclass(frozen=True)
class ScriptCoverage:
    """V8's block coverage of one script, since it was last taken."""

    id: str
    """The same for as long as the script lives in its process, and no other script's."""
    url: str
    """Its address, or for a server's script the absolute path of its file."""
    functions: list[list[Range]]
    """For each function, its own range and then those of its blocks."""
    events: Events = field(default_factory=Events)
    """Those of all the scripts that were taken together."""


def read_ranges(functions: list[list[list[int]]]) -> list[list[Range]]:
    return [[(start, end, count) for start, end, count in ranges] for ranges in functions]


def read_events(answer: Mapping[str, Any]) -> Events:
    """Reads the JSON that js/events.cjs writes."""
    throws = [
        Throw(tuple(StackFrame(id_, answer["sources"][id_], line, column) for id_, line, column in frames), rejects)
        for frames, rejects in answer["throws"]
    ]
    return Events(throws, answer["tooManyThrows"], frozenset(answer["hits"]))
