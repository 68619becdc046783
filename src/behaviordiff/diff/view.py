"""Runs every differ on the samples of one page in one viewport."""

from collections.abc import Sequence
from dataclasses import dataclass

from behaviordiff.diff.a11y import diff_a11y
from behaviordiff.diff.aftermath import diff_late_text
from behaviordiff.diff.buildnoise import BuildNoise
from behaviordiff.diff.bundle import diff_bundle
from behaviordiff.diff.console import diff_console
from behaviordiff.diff.dom import diff_dom
from behaviordiff.diff.edits import find_edits
from behaviordiff.diff.keyboard import diff_keyboard
from behaviordiff.diff.network import diff_network
from behaviordiff.diff.page import diff_page, usable, with_blanks
from behaviordiff.diff.performance import diff_totals
from behaviordiff.diff.pixels import Pictures
from behaviordiff.diff.result import Result
from behaviordiff.diff.steady import Trees
from behaviordiff.diff.visual import diff_visual
from behaviordiff.model.run import Run
from behaviordiff.model.sample import Sample
from behaviordiff.model.settings import Thresholds


@dataclass(frozen=True)
class Setting:
    """What the differs need besides the samples."""

    thresholds: Thresholds
    noise: BuildNoise
    pictures: Pictures

    @classmethod
    def of(cls, run: Run, pictures: Pictures) -> "Setting":
        return cls(run.config.thresholds, BuildNoise.of(run), pictures)


def diff_view(base: Sequence[Sample], pr: Sequence[Sample], viewport: str, setting: Setting) -> Result:
    base, pr = with_blanks(base, pr), with_blanks(pr, base)
    result, comparable = diff_page(base, pr, setting.noise, viewport)
    if not comparable:
        return result
    base, pr = usable(base), usable(pr)
    result += diff_console([sample.messages for sample in base], [sample.messages for sample in pr], setting.noise)
    result += diff_network([sample.requests for sample in base], [sample.requests for sample in pr], setting.noise)
    result += diff_bundle(base, pr, setting.thresholds.bundle_size, setting.noise)
    result += diff_totals(base, pr, setting.thresholds)
    result += diff_state(base, pr, viewport, setting)
    result += diff_late_text(base, pr, setting.noise)
    result.notes += {note.text: note for sample in (base[0], pr[0]) for note in sample.notes}.values()
    return result


def diff_state(base: Sequence[Sample], pr: Sequence[Sample], viewport: str, setting: Setting) -> Result:
    """DOM, pixels, axe and the keyboard walk, for samples whose outcome is `ok`."""
    states = [(sample.snapshot, sample.screenshot_digest, sample.violations, sample.walk) for sample in (*base, *pr)]
    if all(state == states[0] for state in states):
        return Result()
    old, new = ([sample.snapshot for sample in side if sample.snapshot] for side in (base, pr))
    trees = Trees.of(old, new, setting.noise)
    edits = find_edits(trees)
    result = diff_dom(trees, edits)
    result += diff_visual(trees, edits, base, pr, setting.pictures, viewport)
    result += diff_a11y(trees, base, pr)
    result += diff_keyboard(trees, base, pr)
    return result
