"""What every signal's differ is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from behaviordiff.config.settings import Thresholds
from behaviordiff.diff.dom.edits import Edit, find_edits
from behaviordiff.diff.dom.stable import TreePair
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.visual.pixels import Pictures
from behaviordiff.model import signals
from behaviordiff.model.findings.finding import Shots
from behaviordiff.model.record import Record
from behaviordiff.model.run import Run
from behaviordiff.model.sample import Sample

R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class DiffContext:
    """What the differs need besides the samples."""

    thresholds: Thresholds
    noise: BuildNoise
    pictures: Pictures

    @classmethod
    def of(cls, run: Run, pictures: Pictures) -> "DiffContext":
        return cls(run.config.thresholds, BuildNoise.of(run), pictures)


@dataclass(frozen=True)
class SamplePair:
    """Both sides' samples of one page in one viewport. The page loaded in each of them."""

    base: Sequence[Sample]
    pr: Sequence[Sample]
    viewport: str
    context: DiffContext

    def records(self, kind: type[R]) -> tuple[list[R], list[R]]:
        """What a signal's collector returned on each side. Samples that are older than the signal have none."""
        name = signals.signal_name_for(kind)
        base, pr = (
            [kind.model_validate(sample.records[name]) for sample in side if name in sample.records]
            for side in (self.base, self.pr)
        )
        return base, pr

    @cached_property
    def trees(self) -> TreePair | None:
        """None if every sample shows the very same page, which spares the parsing."""
        states = [(one.snapshot, one.screenshot_digest, one.violations, one.walk) for one in (*self.base, *self.pr)]
        return None if all(state == states[0] for state in states) else self.all_trees

    @cached_property
    def all_trees(self) -> TreePair:
        """For a signal that differs where the page itself may not."""
        old, new = ([sample.snapshot for sample in side if sample.snapshot] for side in (self.base, self.pr))
        return TreePair.of(old, new, self.context.noise)

    @property
    def shots(self) -> Shots:
        return Shots(viewport=self.viewport, base=self.base[0].screenshot, pr=self.pr[0].screenshot)

    @cached_property
    def edits(self) -> list[Edit]:
        return find_edits(self.trees) if self.trees else []
