"""Plays calls of one export on both sides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from behaviordiff.functions.diff.key_order import KeyOrder
from behaviordiff.functions.inputs.spelling import Speller
from behaviordiff.functions.inputs.terms import Play
from behaviordiff.functions.search.pair import PlayedCalls, WorkerPair, judge
from behaviordiff.functions.worker import Json
from behaviordiff.model.functions import Language
from behaviordiff.model.record import Side


@dataclass(frozen=True)
class Caller:
    spellers: Mapping[Side, Speller]
    seed: int
    key_order: KeyOrder

    @property
    def languages(self) -> dict[Side, Language]:
        return {side: speller.language for side, speller in self.spellers.items()}

    def spell(self, plays: Sequence[Play]) -> dict[Side, list[list[Json]]]:
        return {side: [list(map(speller.call, play)) for play in plays] for side, speller in self.spellers.items()}

    async def play(self, pair: WorkerPair, plays: Sequence[Play], seconds: float, reseed: int = 0) -> list[PlayedCalls]:
        """The list ends early, with a play that hung or crashed."""
        across_languages = len(set(self.languages.values())) > 1
        answers = await pair.call(self.spell(plays), self.seed + reseed, seconds)
        return [
            judge(play, self.key_order.even_out(outcomes, any(step.arguments for step in play)), across_languages)
            for play, outcomes in zip(plays, answers, strict=False)
        ]
