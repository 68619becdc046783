"""Both sides' workers, which always get the same calls, so that their modules stay in the same state."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import TracebackType
from typing import Self

from behaviordiff.diff.calls import CallDifference, diff_step, is_confusion
from behaviordiff.functions.worker import Json, Runtime, Worker
from behaviordiff.model.functions import Member, Outcome
from behaviordiff.model.record import SIDES, Side
from behaviordiff.scenarios.calls.terms import Play, Trust, within

Outcomes = dict[Side, list[Outcome]]


@dataclass(frozen=True)
class PlayedCalls:
    play: Play
    outcomes: Outcomes
    compared: int
    """How many of its steps count as compared."""
    difference: CallDifference | None = None

    def notes(self, key: str) -> list[str]:
        """What either side's outcomes have under this key."""
        return [outcome[key] for side in SIDES for outcome in self.outcomes[side] if key in outcome]


class WorkerPair:
    def __init__(
        self, runtimes: Mapping[Side, Runtime], hash_seed: int = 0, on_load: Callable[[Json], None] | None = None
    ) -> None:
        """With `on_load` the pull request's worker measures what runs, and that gets what ran as it loaded."""
        self.runtimes, self._on_load = runtimes, on_load
        self.workers = {side: Worker(runtimes[side], bool(on_load) and side == "pr", hash_seed) for side in SIDES}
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
        compared += step.kind != "wait"
    return PlayedCalls(play, outcomes, compared)
