"""Runs every differ on the samples of one page in one viewport."""

from collections.abc import Sequence
from dataclasses import dataclass

from behaviordiff.config.settings import Thresholds
from behaviordiff.diff.a11y import diff_a11y
from behaviordiff.diff.bundle import diff_bundle
from behaviordiff.diff.console import diff_console
from behaviordiff.diff.dom.edits import find_edits
from behaviordiff.diff.dom.findings import diff_dom
from behaviordiff.diff.dom.stable import TreePair
from behaviordiff.diff.keyboard import diff_keyboard
from behaviordiff.diff.late_text import diff_late_text
from behaviordiff.diff.network import diff_network
from behaviordiff.diff.noise.build import BuildNoise
from behaviordiff.diff.page import diff_page, usable, with_blanks
from behaviordiff.diff.performance import diff_totals
from behaviordiff.diff.result import Result
from behaviordiff.diff.visual.findings import diff_visual
from behaviordiff.diff.visual.pixels import Pictures
from behaviordiff.model.run import Run
from behaviordiff.model.sample import Sample


@dataclass(frozen=True)
class DiffContext:
    """What the differs need besides the samples."""

    thresholds: Thresholds
    noise: BuildNoise
    pictures: Pictures

    @classmethod
    def of(cls, run: Run, pictures: Pictures) -> "DiffContext":
        return cls(run.config.thresholds, BuildNoise.of(run), pictures)


def diff_view(base: Sequence[Sample], pr: Sequence[Sample], viewport: str, context: DiffContext) -> Result:
    base, pr = with_blanks(base, pr), with_blanks(pr, base)
    result, comparable = diff_page(base, pr, context.noise, viewport)
    if not comparable:
        return result
    base, pr = usable(base), usable(pr)
    result += diff_console([sample.messages for sample in base], [sample.messages for sample in pr], context.noise)
    result += diff_network([sample.requests for sample in base], [sample.requests for sample in pr], context.noise)
    result += diff_bundle(base, pr, context.thresholds.bundle_size, context.noise)
    result += diff_totals(base, pr, context.thresholds)
    result += diff_state(base, pr, viewport, context)
    result += diff_late_text(base, pr, context.noise)
    result.notes += {note.text: note for sample in (base[0], pr[0]) for note in sample.notes}.values()
    return result


def diff_state(base: Sequence[Sample], pr: Sequence[Sample], viewport: str, context: DiffContext) -> Result:
    """DOM, pixels, axe and the keyboard walk, for samples whose outcome is `ok`."""
    states = [(sample.snapshot, sample.screenshot_digest, sample.violations, sample.walk) for sample in (*base, *pr)]
    if all(state == states[0] for state in states):
        return Result()
    old, new = ([sample.snapshot for sample in side if sample.snapshot] for side in (base, pr))
    trees = TreePair.of(old, new, context.noise)
    edits = find_edits(trees)
    result = diff_dom(trees, edits)
    result += diff_visual(trees, edits, base, pr, context.pictures, viewport)
    result += diff_a11y(trees, base, pr)
    result += diff_keyboard(trees, base, pr)
    return result
