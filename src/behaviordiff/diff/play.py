"""Judges a story whose play function fails or does not end."""

from collections.abc import Sequence

from behaviordiff.model.findings.finding import Remark
from behaviordiff.model.sample import Sample


def with_failed_plays(base: list[Sample], pr: list[Sample]) -> tuple[list[Sample], list[Sample]]:
    """Marks a sample whose play function failed as a failed load, unless the story passes on neither side."""
    pr_passes = all(sample.outcome == "ok" and not sample.play_failure for sample in pr)
    if all(sample.play_failure for sample in base) and not pr_passes:
        return base, pr
    return [*map(_as_failed_load, base)], [*map(_as_failed_load, pr)]


def failing_on_both(base: Sequence[Sample], pr: Sequence[Sample]) -> list[Remark]:
    """Returns a note if the story's play function fails on both sides."""
    old, new = (next((one.play_failure for one in side if one.play_failure), "") for side in (base, pr))
    if not old or not new:
        return []
    both = f"On both sides the story {new}" if old == new else f"On base the story {old}; on pr it {new}"
    return [Remark(category="page", text=f"{both.rstrip('.')}. It was compared where it stopped.")]


def _as_failed_load(sample: Sample) -> Sample:
    failed = {"outcome": "failed", "problem": sample.play_failure}
    return sample.model_copy(update=failed) if sample.play_failure else sample
