"""Both sides' workers, which always get the same calls, so that their modules stay in the same state."""

import asyncio
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import TracebackType
from typing import Self

from behaviordiff.functions.diff.calls import CallDifference, diff_step, is_confusion, unseen_in
from behaviordiff.functions.inputs.terms import Play, Trust, within
from behaviordiff.functions.worker import Json, Runtime, Worker
from behaviordiff.model.functions import Member, Outcome
from behaviordiff.model.record import SIDES, Side

Outcomes = dict[Side, list[Outcome]]
SIZE_LIMIT = re.compile(r"\bover \d")
"""How a worker describes what it cut for its size."""
SMALL_NUMBER = 20
"""A larger argument may be what makes a result too large to compare, as it may be what makes a call hang."""


@dataclass(frozen=True)
class PlayedCalls:
    play: Play
    outcomes: Outcomes
    compared: int
    """How many of its steps count as compared."""
    difference: CallDifference | None = None
    unseen: tuple[str, ...] = ()
    """What the workers could not see into."""

    def notes(self, key: str) -> list[str]:
        """What either side's outcomes have under this key."""
        return [outcome[key] for side in SIDES for outcome in self.outcomes[side] if key in outcome]


class WorkerPair:
    def __init__(
        self,
        runtimes: Mapping[Side, Runtime],
        hash_seed: int = 0,
        on_load: Callable[[Json], None] | None = None,
        probes: Json | None = None,
    ) -> None:
        """With `on_load` the pull request's worker measures what runs, and that gets what ran as it loaded."""
        self.runtimes, self._on_load = runtimes, on_load
        measures: dict[Side, Json] = {
            "base": {"measure": False},
            "pr": {"measure": bool(on_load), "probes": probes or {}},
        }
        self.workers = {side: Worker(runtimes[side], measures[side], hash_seed) for side in SIDES}
        self.members: dict[Side, dict[str, list[Member]]] = {side: {} for side in SIDES}
        """By the shape of a result."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.stop()

    def stop(self) -> None:
        for worker in self.workers.values():
            worker.stop()

    async def start(self) -> None:
        if self._on_load and not self.workers["pr"].is_running:
            self._on_load(await self.workers["pr"].coverage())

    async def call(self, calls: Mapping[Side, Sequence[Sequence[Json]]], seed: int, seconds: float) -> list[Outcomes]:
        """The list ends early, with a play that hung or crashed on either side."""
        await self.start()
        base, pr = await asyncio.gather(*(self.workers[side].call(calls[side], seed, seconds) for side in SIDES))
        if not all(worker.is_running for worker in self.workers.values()):
            self.stop()
        for side, plays in zip(SIDES, (base, pr), strict=True):
            for outcome in (outcome for outcomes in plays for outcome in outcomes if "members" in outcome):
                self.members[side][outcome["shape"]] = list(map(Member.model_validate, outcome.pop("members")))
        return [{"base": old, "pr": new} for old, new in zip(base, pr, strict=False)]


def judge(play: Play, outcomes: Outcomes, across_languages: bool) -> PlayedCalls:
    """A guessed argument that the base trips over is no input of its callers, so nothing follows from it."""
    compared, is_guessed = 0, False
    for index, (step, base, pr) in enumerate(zip(play, outcomes["base"], outcomes["pr"], strict=False)):
        is_guessed = is_guessed or any(one.trust < Trust.TYPE for one in within(step.arguments))
        # What the base ignores, as far as can be seen, its callers have no reason to pass.
        is_idle = any(one.optional and one.trust == Trust.NOTHING for one in step.arguments)
        is_wrong = is_guessed and (is_confusion(base) or (is_confusion(pr) and (is_idle or "raised" in base)))
        if is_wrong or "skipped" in base or "skipped" in pr:
            if base == pr:
                continue
            break
        if difference := diff_step(index, base, pr, across_languages):
            return PlayedCalls(play, outcomes, compared + 1, difference)
        if "ended" in base or "stopped" in base:
            break
        if unseen := unseen_in(base, pr):
            if _is_oversized(play, unseen):
                break
            return PlayedCalls(play, outcomes, compared + 1, unseen=tuple(unseen))
        compared += step.kind != "wait"
    return PlayedCalls(play, outcomes, compared)


def _is_oversized(play: Play, unseen: list[str]) -> bool:
    """Whether we asked for too much. Such a call is dropped: it is not counted, and neither is the code that it ran."""
    terms = (one.term for step in play if step.kind != "wait" for one in within(step.arguments))
    numbers = (
        float(term.value) if term.kind == "float" else term.value for term in terms if term.kind in ("int", "float")
    )
    return any(abs(one) > SMALL_NUMBER for one in numbers) and all(SIZE_LIMIT.search(what) for what in unseen)
